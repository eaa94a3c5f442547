//! An SFTP server, through libssh2.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    path::{Path, PathBuf},
    time::Duration,
};

use client::discovery::Secret;
use ssh2::{
    ErrorCode, FileStat, KeyboardInteractivePrompt, MethodType, Prompt, RenameFlags, Session,
};

use super::{
    Entry, HostKeys, Kind, Sink, Stamp, Volume, failed, host_keys::fingerprint, line::Line,
};

/// For connecting, and for each answer of the server's.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A server shows one key in a handshake, and only one of its keys may be known. So each kind is
/// tried in turn. Signatures with SHA-1 are left out.
const HOST_KEY_KINDS: [&str; 3] = [
    "ssh-ed25519",
    "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521",
    "rsa-sha2-512,rsa-sha2-256",
];

/// A server that lists more than this is going round in circles.
const ENTRIES_MAX: usize = 5_000_000;

/// libssh2's code for the end of a listing.
const END_OF_FOLDER: ErrorCode = ErrorCode::Session(-16);
const NO_SUCH_FILE: ErrorCode = ErrorCode::SFTP(2);
/// The request is forbidden, or unknown.
const CANNOT_SYNC: [ErrorCode; 2] = [ErrorCode::SFTP(3), ErrorCode::SFTP(8)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::transfer) struct Server {
    pub(in crate::transfer) host: String,
    pub(in crate::transfer) port: u16,
    pub(in crate::transfer) user: String,
    pub(in crate::transfer) host_keys: HostKeys,
}

pub(in crate::transfer) enum Credential {
    Password(Secret),
    Key { file: PathBuf, passphrase: Option<Secret> },
}

pub(in crate::transfer) struct Sftp {
    session: ssh2::Sftp,
    line: Line,
}

impl Sftp {
    /// The credential is shown only to a server whose key is known.
    pub(in crate::transfer) fn connect(
        server: &Server,
        credential: &Credential,
    ) -> io::Result<Self> {
        let connect = || {
            let session = known_session(server)?;
            log_in(&session, &server.user, credential)?;
            io::Result::Ok(Self { session: session.sftp()?, line: Line::default() })
        };
        connect().map_err(|error| {
            let Server { host, port, .. } = server;
            io::Error::new(error.kind(), format!("the SFTP server {host}:{port}: {error}"))
        })
    }

    fn ask<T>(
        &self,
        request: impl FnOnce(&ssh2::Sftp) -> Result<T, ssh2::Error>,
    ) -> Result<T, ssh2::Error> {
        self.line.ask(|| request(&self.session))
    }

    fn opened(&self, file: ssh2::File, path: &Path) -> Box<SftpFile> {
        Box::new(SftpFile { file, path: path.to_owned(), line: self.line.clone() })
    }
}

fn known_session(server: &Server) -> io::Result<Session> {
    let (mut shown, mut failure) = (Vec::new(), None);
    for kinds in HOST_KEY_KINDS {
        let mut session = Session::new()?;
        session.set_timeout(TIMEOUT.as_millis() as u32);
        session.method_pref(MethodType::HostKey, kinds)?;
        session.set_tcp_stream(dial(server)?);
        if let Err(error) = session.handshake() {
            failure = Some(error);
        } else if server.host_keys.accept(&session, &server.host, server.port)? {
            return Ok(session);
        } else {
            shown.extend(session.host_key().map(|(key, _)| fingerprint(key)));
        }
    }
    match failure {
        Some(error) if shown.is_empty() => Err(error.into()),
        _ => Err(io::Error::other(format!(
            "its host key is not known. It has {}, and {}",
            shown.join(" and "),
            server.host_keys.remedy()
        ))),
    }
}

fn dial(server: &Server) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in (server.host.as_str(), server.port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    outcome.and_then(|socket| socket.set_nodelay(true).map(|()| socket))
}

fn log_in(session: &Session, user: &str, credential: &Credential) -> io::Result<()> {
    let (outcome, suspects) = match credential {
        Credential::Key { file, passphrase } => {
            std::fs::File::open(file).map_err(failed("read the private key", file))?;
            let passphrase = passphrase.as_ref().map(Secret::expose);
            let outcome = session.userauth_pubkey_file(user, None, file, passphrase);
            (outcome, "private_key, its passphrase, and the keys that the server admits")
        }
        Credential::Password(password) => {
            let methods: Vec<_> = session.auth_methods(user)?.split(',').collect();
            // A server that leaves passwords to PAM asks for them as a question.
            let outcome = match methods.contains(&"password") {
                true => session.userauth_password(user, password.expose()),
                false => {
                    session.userauth_keyboard_interactive(user, &mut Answer(password.expose()))
                }
            };
            (outcome, "the password, and that the server accepts passwords")
        }
    };
    outcome.map_err(|error| {
        io::Error::other(format!(
            "cannot log in as {user:?} ({}). Check {suspects}",
            error.message()
        ))
    })
}

struct Answer<'a>(&'a str);

impl KeyboardInteractivePrompt for Answer<'_> {
    fn prompt(&mut self, _user: &str, _instructions: &str, prompts: &[Prompt<'_>]) -> Vec<String> {
        prompts.iter().map(|prompt| if prompt.echo { "" } else { self.0 }.to_owned()).collect()
    }
}

impl Volume for Sftp {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut listing = self.ask(|it| it.opendir(folder)).map_err(failed("list", folder))?;
        let mut entries = Vec::new();
        for _ in 0..ENTRIES_MAX {
            let (name, status) = match self.line.ask(|| listing.readdir()) {
                Err(error) if error.code() == END_OF_FOLDER => return Ok(entries),
                outcome => outcome.map_err(failed("list", folder))?,
            };
            // That leaves out `.` and `..`, and any name that would lead out of the folder.
            if name.file_name() == Some(name.as_os_str()) {
                entries.push(Entry { name: name.into(), stamp: stamp(&status) });
            }
        }
        let cause = format!("it has over {ENTRIES_MAX} entries. Move some elsewhere");
        Err(failed("list", folder)(io::Error::other(cause)))
    }

    fn look(&self, path: &Path) -> io::Result<Option<Stamp>> {
        match self.ask(|it| it.lstat(path)) {
            Ok(status) => Ok(Some(stamp(&status))),
            Err(error) if error.code() == NO_SUCH_FILE => Ok(None),
            Err(error) => Err(failed("examine", path)(error)),
        }
    }

    fn check_folder(&self, folder: &Path) -> io::Result<()> {
        match self.ask(|it| it.stat(folder)).map_err(failed("open", folder))?.is_dir() {
            true => Ok(()),
            false => Err(failed("open", folder)(ErrorKind::NotADirectory)),
        }
    }

    fn read(&self, file: &Path) -> io::Result<Box<dyn Read>> {
        Ok(self.opened(self.ask(|it| it.open(file)).map_err(failed("read", file))?, file))
    }

    fn write(&self, file: &Path) -> io::Result<Box<dyn Sink>> {
        Ok(self.opened(self.ask(|it| it.create(file)).map_err(failed("create", file))?, file))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let verb = format!("move {from:?} to");
        // The protocol forbids replacing, but some servers do. And they have no code for refusing.
        if self.look(to)?.is_none() {
            match self.ask(|it| it.rename(from, to, Some(RenameFlags::empty()))) {
                Ok(()) => return Ok(()),
                Err(error) if self.look(to)?.is_none() => return Err(failed(&verb, to)(error)),
                Err(_) => {}
            }
        }
        Err(failed(&verb, to)(ErrorKind::AlreadyExists))
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        self.ask(|it| it.unlink(file)).map_err(failed("delete", file))
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let made =
            self.ask(|it| it.mkdir(folder, 0o777)).map_err(failed("make the folder", folder));
        made.or_else(|error| self.check_folder(folder).map_err(|_| error))
    }

    fn remove_folder(&self, folder: &Path) -> io::Result<()> {
        self.ask(|it| it.rmdir(folder)).map_err(failed("delete", folder))
    }

    /// The protocol has no such request, but OpenSSH opens and syncs a folder as it does a file.
    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        match self.ask(|it| it.open(folder)?.fsync()) {
            Err(error) if matches!(error.code(), ErrorCode::SFTP(_)) => Ok(()),
            outcome => outcome.map_err(failed("sync", folder)),
        }
    }
}

struct SftpFile {
    file: ssh2::File,
    path: PathBuf,
    line: Line,
}

impl Read for SftpFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.line.carry(|| self.file.read(buffer)).map_err(failed("read", &self.path))
    }
}

impl Write for SftpFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.line.carry(|| self.file.write(bytes)).map_err(failed("write", &self.path))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for SftpFile {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        match self.line.ask(|| self.file.fsync()) {
            Err(error) if CANNOT_SYNC.contains(&error.code()) => {}
            outcome => outcome.map_err(failed("sync", &self.path))?,
        }
        self.line.ask(|| self.file.close()).map_err(failed("close", &self.path))
    }
}

fn stamp(status: &FileStat) -> Stamp {
    let kind = match status.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        _ => Kind::Other,
    };
    let modified = Duration::from_secs(status.mtime.unwrap_or_default());
    Stamp { kind, bytes: status.size.unwrap_or_default(), modified, inode: 0 }
}
