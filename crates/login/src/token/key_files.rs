//! Issuers' keys in files.

use std::{fs, path::Path};

use openssl::{pkey::PKey, x509::X509};
use zeroize::Zeroizing;

use super::signature::{self, Key};
use crate::{network::Problem, quoted};

const SECRET_BYTES_MIN: usize = 32;
const BEGIN: &str = "-----BEGIN ";
const LABEL: &str = "friendlyName:";

/// The keys of a PEM file's certificates and public keys. A label is the `friendlyName` that
/// `openssl pkcs12` writes above a block. With no labels, all are taken.
pub(super) fn public_keys(path: &Path, labels: &[String]) -> Result<Vec<Key>, Problem> {
    let bytes = Zeroizing::new(fs::read(path)?);
    let text = String::from_utf8_lossy(&bytes);
    let pieces: Vec<_> = text.split(BEGIN).collect();
    let (mut keys, mut found) = (Vec::new(), Vec::new());
    for (above, block) in pieces.iter().zip(&pieces[1..]) {
        let label = above.lines().find_map(|line| line.trim().strip_prefix(LABEL)).map(str::trim);
        if !labels.is_empty() && !labels.iter().any(|wanted| Some(wanted.as_str()) == label) {
            continue;
        }
        let pem = || format!("{BEGIN}{block}").into_bytes();
        let key = match block.split("-----").next() {
            Some("CERTIFICATE") => X509::from_pem(&pem()).and_then(|found| found.public_key()),
            Some("PUBLIC KEY") => PKey::public_key_from_pem(&pem()),
            _ => continue,
        };
        let key = key.map_err(|_| "a certificate or key in it is damaged")?;
        if !signature::is_fit(&key) {
            return Err("each key must be an EC key, or an RSA key of 2048 bits or more".into());
        }
        keys.push(Key::Public(key));
        found.extend(label);
    }
    if pieces.len() == 1 {
        return Err("it is not PEM; export the issuer's certificate to a PEM file".into());
    }
    match labels.iter().find(|label| !found.contains(&label.as_str())) {
        Some(label) => Err(format!("nothing in it has the friendlyName {}", quoted(label)).into()),
        None if keys.is_empty() => Err("it has no CERTIFICATE or PUBLIC KEY".into()),
        None => Ok(keys),
    }
}

/// A file's bytes, but for a line break at their end.
pub(super) fn secret(path: &Path) -> Result<Vec<Key>, Problem> {
    let bytes = Zeroizing::new(fs::read(path)?);
    let secret = bytes.strip_suffix(b"\r\n").or(bytes.strip_suffix(b"\n")).unwrap_or(&bytes);
    if secret.len() < SECRET_BYTES_MIN {
        return Err(format!("a secret must have {SECRET_BYTES_MIN} bytes or more").into());
    }
    if secret.windows(BEGIN.len()).any(|window| window == BEGIN.as_bytes()) {
        return Err("it is PEM, and so no shared secret; name it as the KeyStore".into());
    }
    Ok(vec![Key::Secret(PKey::hmac(secret)?)])
}
