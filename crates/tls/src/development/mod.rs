//! A certificate authority for development, and the key stores that it issues.

pub(crate) mod authority;

use std::{
    fs::{self, DirBuilder, OpenOptions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use openssl::{error::ErrorStack, pkey::PKey, x509::X509};
use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};

use self::authority::{Credential, Request};

/// The name of the server's stores, and the label of its key.
pub const SERVER: &str = "server";
const AUTHORITY: &str = "ca";
const PASSWORD_FILE: &str = "password";
/// The longest common name in a certificate.
const NAME_MAX: usize = 64;

/// Why a store could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder cannot be used.
    #[error("{0:?} cannot be used: {1}")]
    File(PathBuf, io::Error),
    /// A client's name does not suit a file or a certificate.
    #[error(
        "{0:?} cannot be a client's name. Use up to {NAME_MAX} letters, digits and characters from \
         ._- and neither {AUTHORITY} nor {SERVER}"
    )]
    Name(String),
    /// A host's name does not suit a certificate.
    #[error("{0:?} is not a host name or an address")]
    Host(String),
    /// OpenSSL failed.
    #[error("OpenSSL failed: {}", crate::handshake::reasons(.0))]
    Openssl(#[from] ErrorStack),
    /// The PKCS#12 encoder failed.
    #[error(transparent)]
    Pkcs12(#[from] p12_keystore::error::Error),
}

/// Writes a web server's key, with a certificate that signs itself, and that certificate alone
/// beside it with the extension `crt`.
pub fn self_signed(pem: &Path, common_name: &str, hosts: &[String]) -> Result<(), Error> {
    let own = Request::web_server(common_name, hosts)?.sign(None)?;
    replace(&pem.with_extension("crt"), &own.certificate.to_pem()?)?;
    replace(pem, &own.to_pem(&[])?)
}

/// A folder that holds a CA and what it has issued.
pub struct Authority {
    folder: PathBuf,
    own: Credential,
    password: String,
}

impl Authority {
    /// Opens the CA in a folder, first making either if need be. Only the owner can read them.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(at(folder))?;
        let folder = folder.canonicalize().map_err(at(folder))?;
        let file = |extension| folder.join(format!("{AUTHORITY}.{extension}"));
        let password_file = folder.join(PASSWORD_FILE);
        if !file("key").exists() {
            // Two CAs with one name would confuse a store that trusts both.
            let name = format!("Development CA {}", random_hex::<4>()?);
            let own = Request::authority(&name)?.sign(None)?;
            let password = random_hex::<16>()?;
            create(&password_file, password.as_bytes())?;
            create(&file("crt"), &own.certificate.to_pem()?)?;
            create(&file("p12"), &pkcs12(&[], &own, &password)?)?;
            create(&file("key"), &own.key.private_key_to_pem_pkcs8()?)?;
        }
        let read = |path: &Path| fs::read_to_string(path).map_err(at(path));
        let own = Credential {
            key: PKey::private_key_from_pem_passphrase(read(&file("key"))?.as_bytes(), b"")?,
            certificate: X509::from_pem(read(&file("crt"))?.as_bytes())?,
        };
        Ok(Self { own, password: read(&password_file)?.trim_end().to_owned(), folder })
    }

    /// The path of the PEM store with this name.
    pub fn pem(&self, name: &str) -> PathBuf {
        self.file(name, "pem")
    }

    /// Makes the server's stores. Returns false, and does nothing, if they are there.
    pub fn issue_server(&self, hosts: &[String]) -> Result<bool, Error> {
        if let Some(host) = hosts.iter().find(|host| !is_made_of(host, "._-:*")) {
            return Err(Error::Host(host.clone()));
        }
        self.issue(Request::server(SERVER, hosts)?)
    }

    /// Makes a client's stores, and a file of arguments that tells Java of them. Returns false,
    /// and does nothing, if they are there.
    pub fn issue_client(&self, name: &str) -> Result<bool, Error> {
        if !is_made_of(name, "._-") || name.len() > NAME_MAX || [AUTHORITY, SERVER].contains(&name)
        {
            return Err(Error::Name(name.to_owned()));
        }
        if !self.issue(Request::client(name)?)? {
            return Ok(false);
        }
        let mut arguments = String::new();
        for (role, store) in [("keyStore", name), ("trustStore", AUTHORITY)] {
            let path = self.file(store, "p12").display().to_string();
            let path = path.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            arguments += &format!("\"-Djavax.net.ssl.{role}={path}\"\n");
            arguments += &format!("-Djavax.net.ssl.{role}Password={}\n", self.password);
        }
        arguments += "-Dcom.ibm.mq.cfg.useIBMCipherMappings=false\n";
        replace(&self.file(name, "args"), arguments.as_bytes())?;
        Ok(true)
    }

    /// The PEM store marks a name as issued, so removing it renews all of that name's files.
    fn issue(&self, request: Request) -> Result<bool, Error> {
        let name = request.common_name;
        if self.pem(name).exists() {
            return Ok(false);
        }
        let issued = request.sign(Some(&self.own))?;
        replace(&self.file(name, "p12"), &pkcs12(&[(name, &issued)], &self.own, &self.password)?)?;
        create(&self.pem(name), &issued.to_pem(&[&self.own])?)?;
        Ok(true)
    }

    fn file(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{name}.{extension}"))
    }
}

/// A store of labelled keys, with their CA marked as trusted in the way that Java needs.
pub(crate) fn pkcs12(
    keys: &[(&str, &Credential)],
    authority: &Credential,
    password: &str,
) -> Result<Vec<u8>, Error> {
    let root = Certificate::from_der(&authority.certificate.to_der()?)?;
    let mut store = KeyStore::new();
    for (label, Credential { key, certificate }) in keys {
        let key = PrivateKey::from_der(&key.private_key_to_pkcs8()?)?;
        let chain = [Certificate::from_der(&certificate.to_der()?)?, root.clone()];
        let entry = KeyStoreEntry::PrivateKeyChain(PrivateKeyChain::new(*label, key, chain));
        store.add_entry(label, entry);
    }
    store.add_entry(AUTHORITY, KeyStoreEntry::Certificate(root));
    Ok(store.writer(password).write()?)
}

fn is_made_of(name: &str, punctuation: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn random_hex<const BYTES: usize>() -> Result<String, ErrorStack> {
    let mut bytes = [0; BYTES];
    openssl::rand::rand_bytes(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn create(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(bytes)).map_err(at(path))
}

fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    // If this fails, so does what follows, unless there was nothing to remove.
    _ = fs::remove_file(path);
    create(path, bytes)
}

fn at(path: &Path) -> impl Fn(io::Error) -> Error + use<> {
    let path = path.to_owned();
    move |cause| Error::File(path.clone(), cause)
}
