//! Reads the keys and certificates in one file, whatever its name.

use std::path::Path;

use openssl::{
    error::ErrorStack,
    pkey::{PKey, Private},
    x509::X509,
};
use p12_keystore::{Pkcs12Archive, error::Error};

use super::{StoreError, read_limited};
use crate::handshake::reasons;

const FILE_BYTES_MAX: usize = 4 << 20;
const BEGIN: &str = "-----BEGIN ";
const CMS_MAGIC: &[u8] = &[0x37, 0x48];
const JAVA_MAGICS: [&[u8]; 2] = [&[0xFE, 0xED, 0xFE, 0xED], &[0xCE, 0xCE, 0xCE, 0xCE]];

#[derive(Default)]
pub(super) struct Contents {
    /// Each with its label, if the format has labels.
    pub(super) keys: Vec<(Option<String>, PKey<Private>)>,
    pub(super) certificates: Vec<X509>,
}

impl Contents {
    pub(super) fn read(&mut self, path: &Path, password: &str) -> Result<(), StoreError> {
        let bytes = read_limited(path, FILE_BYTES_MAX)
            .map_err(|cause| StoreError::Unreadable(path.to_owned(), cause))?;
        let text = String::from_utf8_lossy(&bytes);
        if text.contains(BEGIN) {
            self.read_pem(path, &text, password)
        } else if bytes.starts_with(CMS_MAGIC) || path.extension().is_some_and(|end| end == "kdb") {
            Err(StoreError::Cms(path.to_owned()))
        } else if JAVA_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
            Err(StoreError::Jks(path.to_owned()))
        } else if let Ok(certificate) = X509::from_der(&bytes) {
            self.certificates.push(certificate);
            Ok(())
        } else {
            self.read_pkcs12(path, &bytes, password)
        }
    }

    fn read_pem(&mut self, path: &Path, text: &str, password: &str) -> Result<(), StoreError> {
        for rest in text.split(BEGIN).skip(1) {
            let block = format!("{BEGIN}{rest}");
            let kind = rest.split('-').next().unwrap_or_default();
            if kind == "CERTIFICATE" {
                self.certificates.push(X509::from_pem(block.as_bytes()).map_err(malformed(path))?);
            } else if kind.ends_with("PRIVATE KEY") {
                // With no callback, OpenSSL would ask at the terminal.
                let key = PKey::private_key_from_pem_callback(block.as_bytes(), |buffer| {
                    let length = password.len().min(buffer.len());
                    buffer[..length].copy_from_slice(&password.as_bytes()[..length]);
                    Ok(length)
                });
                let key = key.map_err(|errors| match block.contains("ENCRYPTED") {
                    true => StoreError::Password(path.to_owned()),
                    false => malformed(path)(errors),
                })?;
                self.keys.push((None, key));
            }
        }
        Ok(())
    }

    fn read_pkcs12(&mut self, path: &Path, bytes: &[u8], password: &str) -> Result<(), StoreError> {
        let archive = Pkcs12Archive::from_pkcs12(bytes, password).map_err(|error| match error {
            Error::MacError(_) | Error::UnpadError => StoreError::Password(path.to_owned()),
            error => StoreError::Malformed(path.to_owned(), error.to_string()),
        })?;
        for bag in archive.keys {
            let key = PKey::private_key_from_pkcs8(bag.key.as_der()).map_err(malformed(path))?;
            self.keys.push((bag.friendly_name, key));
        }
        for bag in archive.certs {
            self.certificates.push(X509::from_der(bag.cert.as_der()).map_err(malformed(path))?);
        }
        Ok(())
    }
}

fn malformed(path: &Path) -> impl Fn(ErrorStack) -> StoreError {
    move |errors| StoreError::Malformed(path.to_owned(), reasons(&errors))
}
