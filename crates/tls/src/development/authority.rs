//! A small certificate authority.

use jiff::Timestamp;
use openssl::{
    asn1::Asn1Time,
    bn::{BigNum, MsbOption},
    ec::{EcGroup, EcKey},
    error::ErrorStack,
    hash::MessageDigest,
    nid::Nid,
    pkey::{PKey, Private},
    rsa::Rsa,
    x509::{
        X509, X509Extension, X509Name,
        extension::{
            AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage,
            SubjectAlternativeName, SubjectKeyIdentifier,
        },
    },
};

const ORGANIZATION: &str = "Quaymaster development";
/// Certificates start this long ago, for peers whose clocks are behind.
const BACKDATING_SECONDS: i64 = 3600;

/// A private key and its certificate.
#[derive(Clone)]
pub(crate) struct Credential {
    pub(crate) key: PKey<Private>,
    pub(crate) certificate: X509,
}

/// What a certificate is to say.
pub(crate) struct Request<'a> {
    pub(crate) common_name: &'a str,
    pub(crate) key: PKey<Private>,
    pub(crate) days: i64,
    pub(crate) extensions: Vec<X509Extension>,
    /// Host names and addresses.
    pub(crate) hosts: &'a [String],
}

impl<'a> Request<'a> {
    pub(crate) fn authority(common_name: &'a str) -> Result<Self, ErrorStack> {
        let extensions = vec![
            BasicConstraints::new().critical().ca().build()?,
            KeyUsage::new().critical().key_cert_sign().crl_sign().digital_signature().build()?,
        ];
        Ok(Self { common_name, key: new_key()?, days: 3650, extensions, hosts: &[] })
    }

    pub(crate) fn client(common_name: &'a str) -> Result<Self, ErrorStack> {
        Self::leaf(common_name, ExtendedKeyUsage::new().client_auth())
    }

    /// A queue manager is also the client of other queue managers.
    pub(crate) fn server(common_name: &'a str, hosts: &'a [String]) -> Result<Self, ErrorStack> {
        let leaf = Self::leaf(common_name, ExtendedKeyUsage::new().server_auth().client_auth())?;
        Ok(Self { hosts, ..leaf })
    }

    /// Browsers take ECDSA, whose keys are made in no time. Apple's allow no more days.
    pub(crate) fn web_server(
        common_name: &'a str,
        hosts: &'a [String],
    ) -> Result<Self, ErrorStack> {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?;
        let extensions = vec![
            BasicConstraints::new().critical().build()?,
            ExtendedKeyUsage::new().server_auth().build()?,
        ];
        let key = PKey::from_ec_key(EcKey::generate(&curve)?)?;
        Ok(Self { common_name, key, days: 820, extensions, hosts })
    }

    fn leaf(common_name: &'a str, usage: &ExtendedKeyUsage) -> Result<Self, ErrorStack> {
        let extensions = vec![
            BasicConstraints::new().critical().build()?,
            KeyUsage::new().critical().digital_signature().key_encipherment().build()?,
            usage.build()?,
        ];
        Ok(Self { common_name, key: new_key()?, days: 365, extensions, hosts: &[] })
    }

    /// With no issuer, the certificate signs itself.
    pub(crate) fn sign(self, issuer: Option<&Credential>) -> Result<Credential, ErrorStack> {
        let mut name = X509Name::builder()?;
        name.append_entry_by_text("O", ORGANIZATION)?;
        name.append_entry_by_text("CN", self.common_name)?;
        let name = name.build();
        let mut serial = BigNum::new()?;
        serial.rand(127, MsbOption::ONE, false)?;
        let now = Timestamp::now().as_second();
        let end = now + self.days * 86_400;
        let above = issuer.map(|issuer| &*issuer.certificate);

        let mut draft = X509::builder()?;
        draft.set_version(2)?;
        draft.set_serial_number(&*serial.to_asn1_integer()?)?;
        draft.set_subject_name(&name)?;
        draft.set_issuer_name(above.map_or(&name, |above| above.subject_name()))?;
        draft.set_not_before(&*Asn1Time::from_unix((now.min(end) - BACKDATING_SECONDS) as _)?)?;
        draft.set_not_after(&*Asn1Time::from_unix(end as _)?)?;
        draft.set_pubkey(&self.key)?;
        let mut extensions = self.extensions;
        let context = draft.x509v3_context(above, None);
        extensions.push(SubjectKeyIdentifier::new().build(&context)?);
        if above.is_some() {
            extensions.push(AuthorityKeyIdentifier::new().keyid(true).build(&context)?);
        }
        if !self.hosts.is_empty() {
            let mut names = SubjectAlternativeName::new();
            for host in self.hosts {
                match host.parse::<std::net::IpAddr>() {
                    Ok(_) => names.ip(host),
                    Err(_) => names.dns(host),
                };
            }
            extensions.push(names.build(&context)?);
        }
        extensions.into_iter().try_for_each(|extension| draft.append_extension(extension))?;
        draft.sign(issuer.map_or(&self.key, |issuer| &issuer.key), MessageDigest::sha256())?;
        Ok(Credential { key: self.key, certificate: draft.build() })
    }
}

impl Credential {
    /// Its key and certificate, and then some CAs.
    pub(crate) fn to_pem(&self, authorities: &[&Self]) -> Result<Vec<u8>, ErrorStack> {
        let mut pem = self.key.private_key_to_pem_pkcs8()?;
        for credential in [self].iter().chain(authorities) {
            pem.extend(credential.certificate.to_pem()?);
        }
        Ok(pem)
    }
}

/// RSA, which suits more of IBM's CipherSpecs than ECDSA does.
fn new_key() -> Result<PKey<Private>, ErrorStack> {
    PKey::from_rsa(Rsa::generate(2048)?)
}
