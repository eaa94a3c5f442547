//! Where a channel table is, and how its bytes are fetched.

use std::{
    ffi::OsString,
    fmt,
    fs::File,
    io::{self, Read},
    net::IpAddr,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use zeroize::Zeroizing;

use crate::{Channel, Error, PasswordProtection, Secret, table};

const TABLE_BYTES_MAX: usize = 16 << 20;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30);

/// Where a channel table is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// On this machine.
    File(PathBuf),
    /// At an `http://` URL, which may hold a password.
    Http(Secret),
}

impl Location {
    /// Reads a `file:` or `http:` URL, or a plain path.
    pub fn parse(url: &str) -> Result<Self, Error> {
        let url = url.trim();
        let refuse = |cause: &str| Err(Error::Url { url: shown(url), cause: cause.to_owned() });
        let Some((scheme, rest)) = url.split_once(':') else { return Ok(Self::File(url.into())) };
        match (scheme.to_ascii_lowercase().as_str(), rest.strip_prefix("//")) {
            ("http", Some(rest)) => Ok(Self::Http(format!("http://{rest}").into())),
            ("file", after_slashes) => {
                let path = after_slashes.unwrap_or(rest);
                let path = path.strip_prefix("localhost").filter(|path| path.starts_with('/'));
                let path = path.or(after_slashes).unwrap_or(rest);
                Ok(Self::File(OsString::from_vec(percent_decode_str(path).collect()).into()))
            }
            (_, Some(_)) => refuse("cannot be fetched: use a file:// or an http:// URL"),
            (_, None) => Ok(Self::File(url.into())),
        }
    }

    /// Every channel of the table, in its order. Addresses that name no port get `default_port`.
    pub async fn read(&self, default_port: u16) -> Result<Vec<Channel>, Error> {
        let name = self.to_string();
        match self {
            Self::File(path) => {
                let path = path.clone();
                match tls::aside(move || read_file(&path)).await.flatten() {
                    Ok(bytes) => table::parse(&name, &bytes, default_port),
                    Err(cause) => Err(Error::Unreadable { file: name, cause }),
                }
            }
            Self::Http(url) => {
                let login = login(url.expose());
                let login = login.as_ref().map(|login| login.as_slice());
                match tls::download(url.expose(), login, TABLE_BYTES_MAX, DOWNLOAD_TIMEOUT).await {
                    Ok(bytes) => table::parse(&name, &bytes, default_port),
                    Err(cause) => Err(Error::Url {
                        url: name,
                        cause: format!("is missing: its server {cause}"),
                    }),
                }
            }
        }
    }

    /// Refuses a URL whose password would travel further in clear than `protection` allows.
    pub(crate) fn check_privacy(&self, protection: PasswordProtection) -> Result<(), Error> {
        let Self::Http(url) = self else { return Ok(()) };
        let Some((_, place)) = authority(url.expose()).and_then(|it| it.rsplit_once('@')) else {
            return Ok(());
        };
        let host = match place.strip_prefix('[') {
            Some(rest) => rest.split(']').next(),
            None => place.split(':').next(),
        };
        let is_here = host.is_some_and(|host| {
            host.eq_ignore_ascii_case("localhost")
                || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        });
        match protection {
            PasswordProtection::Optional => Ok(()),
            PasswordProtection::Compatible if is_here => Ok(()),
            _ => Err(Error::Url {
                url: self.to_string(),
                cause: "was not fetched, because its password would travel without TLS. Use a \
                        copy in a file, or set PasswordProtection=optional"
                    .to_owned(),
            }),
        }
    }

    /// A file in this directory.
    pub(crate) fn join(self, file: &str) -> Self {
        match self {
            Self::File(path) => Self::File(path.join(file)),
            Self::Http(url) => {
                Self::Http(format!("{}/{file}", url.expose().trim_end_matches('/')).into())
            }
        }
    }
}

/// The path, or the URL without its user, password and query.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Http(url) => formatter.write_str(&shown(url.expose())),
        }
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(TABLE_BYTES_MAX as u64 + 1).read_to_end(&mut bytes)? > TABLE_BYTES_MAX
    {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    Ok(bytes)
}

fn authority(url: &str) -> Option<&str> {
    url.split_once("://")?.1.split(['/', '?', '#']).next()
}

fn login(url: &str) -> Option<Zeroizing<Vec<u8>>> {
    Some(Zeroizing::new(percent_decode_str(authority(url)?.rsplit_once('@')?.0).collect()))
}

fn shown(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    // A password may hold a slash that was not escaped, but IBM's own folder is called `@ipcc`.
    let at = rest.rmatch_indices('@').find(|&(at, _)| !rest[..at].ends_with('/'));
    let rest = at.map_or(rest, |(at, _)| &rest[at + 1..]);
    format!("{scheme}://{:.256}", rest.split('?').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_urls_password_leaves_the_machine_only_when_that_is_allowed() {
        use PasswordProtection::*;

        for (url, allowed) in [
            ("http://tables.invalid/@ipcc/t", [true; 3]),
            ("http://a:b@tables.invalid/t", [false, false, true]),
            ("http://localhost:b@192.0.2.1:80/t", [false, false, true]),
            ("http://a:b@localhost/t", [false, true, true]),
            ("http://a:b@[::1]:80/t", [false, true, true]),
        ] {
            let location = Location::parse(url).unwrap();
            let found = [Always, Compatible, Optional].map(|it| location.check_privacy(it).is_ok());
            assert_eq!(found, allowed, "{url}");
        }
    }
}
