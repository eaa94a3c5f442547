//! The built-in password file. Each line is `USER:HASH:GROUP,GROUP`, a `#` comment or blank.

use std::{
    collections::BTreeMap,
    fs::{self, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, fchown},
    path::{Path, PathBuf},
};

use crate::{NAME_LENGTH_MAX, hashes, quoted};

const FILE: &str = "passwords";
/// Stands for the hash of a user with no password. An empty field would do so by accident.
const NO_PASSWORD: &str = "none";
/// IBM's clients send no more.
const PASSWORD_LENGTH_MAX: usize = 256;

/// The password file of one queue manager, which need not exist yet.
#[derive(Clone, Debug)]
pub struct PasswordFile {
    folder: PathBuf,
}

/// A user in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The name. Case matters.
    pub user: String,
    /// If not, whatever is sent as this user's password is ignored.
    pub has_password: bool,
    /// The groups.
    pub groups: Vec<String>,
}

/// Why the file cannot be read or changed. None holds a password or a hash.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what the variants are")]
pub enum Error {
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("line {number} of {} is wrong: {problem}", path.display())]
    Line { path: PathBuf, number: usize, problem: &'static str },
    #[error("{} cannot be a name: a name is 1 to 64 of A-Z a-z 0-9 . _ - @ +", quoted(.0))]
    Name(String),
    #[error("the password cannot be used: {0}")]
    Password(&'static str),
}

pub(crate) struct Record {
    pub(crate) hash: Option<String>,
    pub(crate) groups: Vec<String>,
    /// Its index among the file's lines.
    line: usize,
}

#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) users: BTreeMap<String, Record>,
    lines: Vec<String>,
}

impl PasswordFile {
    /// The file of the queue manager with this data folder.
    pub fn in_folder(data_dir: &Path) -> Self {
        Self { folder: data_dir.to_owned() }
    }

    /// Where the file is.
    pub fn path(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    /// Adds a user, or replaces the password and the groups of one.
    pub fn set(&self, user: &str, password: Option<&str>, groups: &[String]) -> Result<(), Error> {
        let mut names = groups.iter().map(String::as_str).chain([user]);
        if let Some(name) = names.find(|name| !is_name(name)) {
            return Err(Error::Name(name.to_owned()));
        }
        let hash = password.map(hash).transpose()?;
        let line =
            format!("{user}:{}:{}", hash.as_deref().unwrap_or(NO_PASSWORD), groups.join(","));
        let _lock = self.lock()?;
        let Contents { users, mut lines } = self.read()?;
        match users.get(user) {
            Some(record) => lines[record.line] = line,
            None => lines.push(line),
        }
        self.write(&lines)
    }

    /// Removes a user, and tells whether there was one.
    pub fn remove(&self, user: &str) -> Result<bool, Error> {
        let _lock = self.lock()?;
        let Contents { users, mut lines } = self.read()?;
        let Some(record) = users.get(user) else { return Ok(false) };
        lines.remove(record.line);
        self.write(&lines).map(|()| true)
    }

    /// The users, in the order of their names.
    pub fn list(&self) -> Result<Vec<Entry>, Error> {
        let entry = |(user, record): (String, Record)| Entry {
            user,
            has_password: record.hash.is_some(),
            groups: record.groups,
        };
        Ok(self.read()?.users.into_iter().map(entry).collect())
    }

    /// Copies the file, if there is one, into another folder.
    pub fn copy_to(&self, folder: &Path) -> Result<(), Error> {
        let Contents { lines, .. } = self.read()?;
        if lines.is_empty() { Ok(()) } else { Self::in_folder(folder).write(&lines) }
    }

    pub(crate) fn read(&self) -> Result<Contents, Error> {
        let path = self.path();
        match fs::read(&path) {
            Ok(bytes) => parse(&String::from_utf8_lossy(&bytes))
                .map_err(|(number, problem)| Error::Line { path, number, problem }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Contents::default()),
            Err(cause) => Err(Error::Io { verb: "read", path, cause }),
        }
    }

    /// Keeps other commands from changing the file. The server needs no lock to read it.
    fn lock(&self) -> Result<File, Error> {
        let path = self.path().with_extension("lock");
        let lock = self.create(&path).and_then(|file| file.lock().map(|()| file));
        lock.map_err(|cause| Error::Io { verb: "lock", path, cause })
    }

    /// Replaces the file in one step that survives a power cut.
    fn write(&self, lines: &[String]) -> Result<(), Error> {
        let draft = self.path().with_extension("new");
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let write = || {
            let mut file = self.create(&draft)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, self.path())?;
            File::open(&self.folder)?.sync_all()
        };
        write().map_err(|cause| Error::Io { verb: "write", path: self.path(), cause })
    }

    /// An empty file for the folder's owner alone, even when root runs the command.
    fn create(&self, path: &Path) -> io::Result<File> {
        let file = (OpenOptions::new().write(true).create(true).truncate(true).mode(0o600))
            .custom_flags(nix::libc::O_NOFOLLOW)
            .open(path)?;
        if nix::unistd::geteuid().is_root() {
            fchown(&file, Some(fs::metadata(&self.folder)?.uid()), None)?;
        }
        Ok(file)
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    (1..=NAME_LENGTH_MAX).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-@+".contains(&byte))
}

fn hash(password: &str) -> Result<String, Error> {
    let problem = if password.is_empty() {
        "it is empty"
    } else if password.chars().count() > PASSWORD_LENGTH_MAX {
        "it has over 256 characters"
    } else if password.contains(char::is_control) {
        "it has a control character"
    } else if password.contains(|character| character > '\u{ff}') {
        "it has a character outside ISO 8859-1, which IBM's Java client cannot send"
    } else {
        return hashes::make(password).map_err(|_| Error::Password("it could not be hashed"));
    };
    Err(Error::Password(problem))
}

/// An error has the line's number and its problem.
fn parse(text: &str) -> Result<Contents, (usize, &'static str)> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines: Vec<_> = text.split_terminator(['\n', '\r']).map(str::to_owned).collect();
    let mut users = BTreeMap::new();
    for (index, line) in lines.iter().map(|line| line.trim()).enumerate() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (user, record) = parse_line(line, index).map_err(|problem| (index + 1, problem))?;
        if users.insert(user.to_owned(), record).is_some() {
            return Err((index + 1, "an earlier line has the same user"));
        }
    }
    Ok(Contents { users, lines })
}

fn parse_line(text: &str, line: usize) -> Result<(&str, Record), &'static str> {
    if text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Err("it is not UTF-8 text; save the file as UTF-8");
    }
    let (user, hash, groups) = match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [user, hash] => (user, hash, ""),
        [user, hash, groups] => (user, hash, groups),
        _ => return Err("it must be USER:HASH:GROUPS, with commas between the groups"),
    };
    let groups: Vec<_> =
        groups.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
    if !is_name(user) || !groups.iter().all(|group: &String| is_name(group)) {
        return Err("the name of a user or group is 1 to 64 of A-Z a-z 0-9 . _ - @ +");
    }
    let hash = (hash != NO_PASSWORD).then(|| hash.to_owned());
    if !hash.as_deref().is_none_or(hashes::is_usable) {
        return Err("its second field must be an Argon2 hash of at most 256 MiB and 16 passes");
    }
    Ok((user, Record { hash, groups, line }))
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn a_change_keeps_the_other_lines_and_is_for_the_owner_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = PasswordFile::in_folder(folder.path());
        fs::write(file.path(), "\u{feff}# Mine\r\nann : none : a, b \r\n\r\nbob:none").unwrap();
        assert_eq!(file.list().unwrap()[0].groups, ["a", "b"]);
        file.set("ann", None, &["c".into()]).unwrap();
        assert!(file.remove("bob").unwrap() && !file.remove("bob").unwrap());
        assert_eq!(fs::read_to_string(file.path()).unwrap(), "# Mine\nann:none:c\n\n");
        assert_eq!(fs::metadata(file.path()).unwrap().mode() & 0o777, 0o600);
    }

    #[test]
    fn changes_at_the_same_time_are_all_kept() {
        let folder = tempfile::tempdir().unwrap();
        let file = &PasswordFile::in_folder(folder.path());
        thread::scope(|scope| {
            for number in 0..8 {
                scope.spawn(move || file.set(&format!("u{number}"), None, &[]).unwrap());
            }
        });
        assert_eq!(file.list().unwrap().len(), 8);
    }

    #[test]
    fn a_line_that_makes_no_sense_is_named() {
        for line in ["bob", "bob::", "bob:hunter2:", "bob:none:a b", "ann:none", "b:none:a:b"] {
            assert_eq!(parse(&format!("ann:none\n{line}")).err().unwrap().0, 2, "{line}");
        }
    }

    #[test]
    fn what_could_not_be_read_back_or_sent_is_not_written() {
        let folder = tempfile::tempdir().unwrap();
        let file = PasswordFile::in_folder(folder.path());
        assert!(matches!(file.set("a:none\nb", None, &[]), Err(Error::Name(_))));
        assert!(matches!(file.set("a", None, &["b,mqm".into()]), Err(Error::Name(_))));
        for password in ["", "€", "a\tb", &"x".repeat(257)] {
            assert!(matches!(file.set("a", Some(password), &[]), Err(Error::Password(_))));
        }
        assert!(!file.path().exists());
    }
}
