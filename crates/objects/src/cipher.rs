//! IBM's names for cipher suites, and its aliases for groups of them.

use std::{fmt, str::FromStr};

use Protocol::{Tls12, Tls13};

/// A version of TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// TLS 1.2.
    Tls12,
    /// TLS 1.3.
    Tls13,
}

/// One cipher suite of one protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CipherSpec {
    /// IBM's name for it.
    pub name: &'static str,
    /// The protocol that it belongs to.
    pub protocol: Protocol,
    openssl: &'static str,
}

const fn tls13(name: &'static str) -> CipherSpec {
    CipherSpec { name, protocol: Tls13, openssl: name }
}

const fn tls12(name: &'static str, openssl: &'static str) -> CipherSpec {
    CipherSpec { name, protocol: Tls12, openssl }
}

/// In order of preference: forward secrecy first, then authenticated encryption.
const SPECS: [CipherSpec; 16] = [
    tls13("TLS_AES_256_GCM_SHA384"),
    tls13("TLS_CHACHA20_POLY1305_SHA256"),
    tls13("TLS_AES_128_GCM_SHA256"),
    tls13("TLS_AES_128_CCM_SHA256"),
    tls12("ECDHE_ECDSA_AES_256_GCM_SHA384", "ECDHE-ECDSA-AES256-GCM-SHA384"),
    tls12("ECDHE_RSA_AES_256_GCM_SHA384", "ECDHE-RSA-AES256-GCM-SHA384"),
    tls12("ECDHE_ECDSA_AES_128_GCM_SHA256", "ECDHE-ECDSA-AES128-GCM-SHA256"),
    tls12("ECDHE_RSA_AES_128_GCM_SHA256", "ECDHE-RSA-AES128-GCM-SHA256"),
    tls12("ECDHE_ECDSA_AES_256_CBC_SHA384", "ECDHE-ECDSA-AES256-SHA384"),
    tls12("ECDHE_RSA_AES_256_CBC_SHA384", "ECDHE-RSA-AES256-SHA384"),
    tls12("ECDHE_ECDSA_AES_128_CBC_SHA256", "ECDHE-ECDSA-AES128-SHA256"),
    tls12("ECDHE_RSA_AES_128_CBC_SHA256", "ECDHE-RSA-AES128-SHA256"),
    tls12("TLS_RSA_WITH_AES_256_GCM_SHA384", "AES256-GCM-SHA384"),
    tls12("TLS_RSA_WITH_AES_128_GCM_SHA256", "AES128-GCM-SHA256"),
    tls12("TLS_RSA_WITH_AES_256_CBC_SHA256", "AES256-SHA256"),
    tls12("TLS_RSA_WITH_AES_128_CBC_SHA256", "AES128-SHA256"),
];

const ALIASES: [(&str, &[Protocol]); 5] = [
    ("ANY", &[Tls12, Tls13]),
    ("ANY_TLS12", &[Tls12]),
    ("ANY_TLS12_OR_HIGHER", &[Tls12, Tls13]),
    ("ANY_TLS13", &[Tls13]),
    ("ANY_TLS13_OR_HIGHER", &[Tls13]),
];

/// What is wrong with a name that has this in it, once `_` is added at both its ends.
const FLAWS: [(&str, &str); 11] = [
    ("_NULL_", "it does not encrypt"),
    ("_RC4_", "RC4 is broken"),
    ("_RC2_", "RC2 is broken"),
    ("_TRIPLE_DES_", "triple DES is broken"),
    ("_3DES_", "triple DES is broken"),
    ("_DES_", "DES is broken"),
    ("_AES_SHA_US_", "it belongs to SSL 3, which is broken"),
    ("_SSL3_", "SSL 3 is broken"),
    ("_SSLV3_", "SSL 3 is broken"),
    ("_CBC_SHA_", "it belongs to TLS 1.0, which is withdrawn"),
    ("_CCM_8_", "its 64-bit tag is too short"),
];

/// Why a name is not a usable CipherSpec.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CipherError {
    /// It is known, and unsafe.
    #[error("the CipherSpec {0:?} is refused, because {1}. Use ANY_TLS12_OR_HIGHER")]
    Broken(String, &'static str),
    /// It is another spelling of a CipherSpec: Java's, OpenSSL's, or in lower case.
    #[error("{0:?} is not a CipherSpec. That cipher is written {1}")]
    Misspelt(String, &'static str),
    /// It is not known.
    #[error("{0:?} is not a CipherSpec. ANY_TLS12_OR_HIGHER allows all that are supported")]
    Unknown(String),
}

/// A set of CipherSpecs, in order of preference. It is read from a name or an alias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ciphers(Vec<CipherSpec>);

impl CipherSpec {
    /// The one that OpenSSL calls this.
    pub fn from_openssl(name: &str) -> Option<Self> {
        SPECS.into_iter().find(|spec| spec.openssl == name)
    }

    /// The name that the RFCs and Java use.
    pub fn standard_name(&self) -> String {
        match self.name.strip_prefix("ECDHE_") {
            Some(rest) => format!("TLS_ECDHE_{}", rest.replacen("_AES", "_WITH_AES", 1)),
            None => self.name.to_owned(),
        }
    }
}

impl Ciphers {
    /// Reads names and aliases with commas between them.
    pub fn from_list(text: &str) -> Result<Self, CipherError> {
        let mut all = Vec::new();
        for name in text.split(',') {
            let Self(mut specs) = name.parse()?;
            specs.retain(|spec| !all.contains(spec));
            all.append(&mut specs);
        }
        Ok(Self(all))
    }

    /// The same, without the CipherSpecs of one protocol.
    pub fn without(mut self, protocol: Protocol) -> Self {
        self.0.retain(|spec| spec.protocol != protocol);
        self
    }

    /// Its members, the most preferred first.
    pub fn specs(&self) -> &[CipherSpec] {
        &self.0
    }

    /// Those of one protocol, as OpenSSL's settings take them.
    pub fn openssl_list(&self, protocol: Protocol) -> String {
        let specs = self.0.iter().filter(|spec| spec.protocol == protocol);
        specs.map(|spec| spec.openssl).collect::<Vec<_>>().join(":")
    }
}

impl Default for Ciphers {
    /// All that are supported.
    fn default() -> Self {
        Self(SPECS.to_vec())
    }
}

impl FromStr for Ciphers {
    type Err = CipherError;

    fn from_str(name: &str) -> Result<Self, CipherError> {
        let name = name.trim();
        if let Some(spec) = SPECS.into_iter().find(|spec| spec.name == name) {
            return Ok(Self(vec![spec]));
        }
        if let Some((_, protocols)) = ALIASES.into_iter().find(|(alias, _)| *alias == name) {
            let specs = SPECS.into_iter().filter(|spec| protocols.contains(&spec.protocol));
            return Ok(Self(specs.collect()));
        }
        let upper = name.to_ascii_uppercase();
        let standard = upper.replacen("SSL_", "TLS_", 1);
        let is_meant = |spec: &CipherSpec| {
            [spec.name, spec.openssl].contains(&upper.as_str()) || spec.standard_name() == standard
        };
        let meant = (SPECS.into_iter().find(is_meant).map(|spec| spec.name))
            .or(ALIASES.into_iter().map(|(alias, _)| alias).find(|alias| *alias == upper));
        let padded = format!("_{upper}_");
        Err(match (meant, FLAWS.into_iter().find(|(part, _)| padded.contains(part))) {
            (Some(meant), _) => CipherError::Misspelt(name.to_owned(), meant),
            (None, Some((_, flaw))) => CipherError::Broken(name.to_owned(), flaw),
            (None, None) => CipherError::Unknown(name.to_owned()),
        })
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Tls12 => "TLS 1.2",
            Tls13 => "TLS 1.3",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_stands_for_the_specs_of_its_protocols() {
        let count = |name: &str| name.parse::<Ciphers>().unwrap().specs().len();
        assert_eq!(ALIASES.map(|(alias, _)| count(alias)), [16, 12, 16, 4, 4]);
        let list = Ciphers::from_list("TLS_AES_128_GCM_SHA256, ANY_TLS13").unwrap();
        assert_eq!((list.specs().len(), list.specs()[0].name), (4, "TLS_AES_128_GCM_SHA256"));
    }

    #[test]
    fn a_bad_name_is_told_what_is_wrong_with_it() {
        for (name, reason) in [
            ("NULL_MD5", "does not encrypt"),
            ("ECDHE_RSA_NULL_SHA256", "does not encrypt"),
            ("RC4_SHA_US", "RC4"),
            ("TRIPLE_DES_SHA_US", "triple DES"),
            ("DES_SHA_EXPORT", "because DES"),
            ("AES_SHA_US", "SSL 3"),
            ("TLS_RSA_WITH_AES_128_CBC_SHA", "TLS 1.0"),
            ("TLS_AES_128_CCM_8_SHA256", "64-bit"),
            ("SSL_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "written ECDHE_RSA_AES_128_GCM_SHA256"),
            ("any_tls13", "written ANY_TLS13"),
            ("", "not a CipherSpec"),
        ] {
            let error = name.parse::<Ciphers>().unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
