//! The signatures of JSON Web Tokens (RFC 7518, section 3).

use openssl::{
    bn::BigNum,
    ecdsa::EcdsaSig,
    error::ErrorStack,
    hash::MessageDigest,
    memcmp,
    nid::Nid,
    pkey::{Id, PKey, Private, Public},
    rsa::Padding,
    sign::{RsaPssSaltlen, Signer, Verifier},
};

const RSA_BITS_MIN: u32 = 2048;

/// A key is of one sort, so a public key can never be taken for a shared secret.
pub(super) enum Key {
    Public(PKey<Public>),
    Secret(PKey<Private>),
}

#[derive(Clone, Copy)]
enum Family {
    Hmac,
    Rsa,
    RsaPss,
    Ecdsa,
}

#[derive(Clone, Copy)]
pub(super) struct Algorithm {
    family: Family,
    digest: MessageDigest,
    curve: Nid,
}

/// Whether a key is strong enough, and of a sort that some algorithm uses.
pub(super) fn is_fit(key: &PKey<Public>) -> bool {
    key.id() == Id::EC || (key.id() == Id::RSA && key.bits() >= RSA_BITS_MIN)
}

impl Algorithm {
    pub(super) fn named(name: &str) -> Option<Self> {
        let (family, bits) = name.split_at_checked(2)?;
        let family = match family {
            "HS" => Family::Hmac,
            "RS" => Family::Rsa,
            "PS" => Family::RsaPss,
            "ES" => Family::Ecdsa,
            _ => return None,
        };
        let (digest, curve) = match bits {
            "256" => (MessageDigest::sha256(), Nid::X9_62_PRIME256V1),
            "384" => (MessageDigest::sha384(), Nid::SECP384R1),
            "512" => (MessageDigest::sha512(), Nid::SECP521R1),
            _ => return None,
        };
        Some(Self { family, digest, curve })
    }

    pub(super) fn verifies(self, key: &Key, signed: &[u8], signature: &[u8]) -> bool {
        self.check(key, signed, signature).unwrap_or(false)
    }

    fn check(self, key: &Key, signed: &[u8], signature: &[u8]) -> Result<bool, ErrorStack> {
        match (self.family, key) {
            (Family::Hmac, Key::Secret(key)) => {
                let right = Signer::new(self.digest, key)?.sign_oneshot_to_vec(signed)?;
                Ok(right.len() == signature.len() && memcmp::eq(&right, signature))
            }
            (Family::Rsa, Key::Public(key)) if key.id() == Id::RSA => {
                Verifier::new(self.digest, key)?.verify_oneshot(signature, signed)
            }
            (Family::RsaPss, Key::Public(key)) if key.id() == Id::RSA => {
                let mut verifier = Verifier::new(self.digest, key)?;
                verifier.set_rsa_padding(Padding::PKCS1_PSS)?;
                verifier.set_rsa_pss_saltlen(RsaPssSaltlen::DIGEST_LENGTH)?;
                verifier.verify_oneshot(signature, signed)
            }
            (Family::Ecdsa, Key::Public(key)) if key.id() == Id::EC => {
                let half = key.bits().div_ceil(8) as usize;
                let is_right_curve = key.ec_key()?.group().curve_name() == Some(self.curve);
                if !is_right_curve || signature.len() != 2 * half {
                    return Ok(false);
                }
                let (r, s) = signature.split_at(half);
                let pair = EcdsaSig::from_private_components(
                    BigNum::from_slice(r)?,
                    BigNum::from_slice(s)?,
                )?;
                Verifier::new(self.digest, key)?.verify_oneshot(&pair.to_der()?, signed)
            }
            _ => Ok(false),
        }
    }
}
