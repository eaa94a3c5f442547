//! Finds the files of a key store, and tells when they have changed.

use std::{
    fmt,
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use super::StoreError;

/// IBM's settings name a store without its extension.
const IMPLIED_EXTENSIONS: [&str; 4] = ["", ".p12", ".pem", ".kdb"];
/// The files of a folder that are read.
const EXTENSIONS: [&str; 4] = ["key", "crt", "pem", "cer"];
const ENTRIES_MAX: usize = 1024;

/// Where a key store is.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Source {
    /// A PEM or PKCS#12 file; a folder of PEM files; or a folder that holds `keys/LABEL/` and
    /// `trust/`.
    pub path: PathBuf,
    /// For PKCS#12 and for encrypted PEM keys.
    pub password: String,
    /// A further file or folder of certificates to trust.
    pub trust: Option<PathBuf>,
}

/// Files that belong together.
pub(super) struct Part {
    pub(super) path: PathBuf,
    pub(super) files: Vec<PathBuf>,
    /// For a key that has no label of its own. `None` where only certificates count.
    pub(super) label: Option<String>,
}

/// Differs whenever a file has been written, replaced, added or removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamp(Vec<(PathBuf, u64, u64, i64, i64)>);

impl Source {
    pub(super) fn parts(&self) -> Result<Vec<Part>, StoreError> {
        let path = locate(&self.path)?;
        let (keys, trust) = (path.join("keys"), path.join("trust"));
        let mut parts = Vec::new();
        if keys.is_dir() || trust.is_dir() {
            for folder in entries(&keys)?.into_iter().filter(|entry| entry.is_dir()) {
                parts.push(Part::new(folder)?);
            }
            if trust.is_dir() {
                parts.extend(trusted_parts(trust)?);
            }
        } else {
            parts.push(Part::new(path)?);
        }
        if let Some(trust) = &self.trust {
            parts.extend(trusted_parts(locate(trust)?)?);
        }
        Ok(parts)
    }

    pub(super) fn stamp(&self) -> Stamp {
        Stamp::of(self.parts().unwrap_or_default().into_iter().flat_map(|part| part.files))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Source").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Part {
    fn new(path: PathBuf) -> Result<Self, StoreError> {
        let is_read = |file: &PathBuf| {
            file.is_file()
                && file.extension().is_some_and(|end| EXTENSIONS.iter().any(|e| end == *e))
        };
        let (files, label) = match path.is_dir() {
            true => (entries(&path)?.into_iter().filter(is_read).collect(), path.file_name()),
            false => (vec![path.clone()], path.file_stem()),
        };
        let label = Some(label.unwrap_or_default().to_string_lossy().into_owned());
        Ok(Self { path, files, label })
    }
}

impl Stamp {
    pub(crate) fn of(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let mark = |path: PathBuf| {
            let file = fs::metadata(&path).ok()?;
            Some((path, file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
        };
        Self(files.into_iter().filter_map(mark).collect())
    }
}

fn locate(path: &Path) -> Result<PathBuf, StoreError> {
    for extension in IMPLIED_EXTENSIONS {
        let mut candidate = path.to_owned();
        candidate.as_mut_os_string().push(extension);
        if candidate.try_exists().map_err(|cause| StoreError::Unreadable(path.to_owned(), cause))? {
            return Ok(candidate);
        }
    }
    Err(StoreError::Missing(path.to_owned()))
}

/// A file, or a folder and those directly in it.
fn trusted_parts(path: PathBuf) -> Result<Vec<Part>, StoreError> {
    let folders = entries(&path)?.into_iter().filter(|entry| entry.is_dir());
    folders.chain([path]).map(|path| Ok(Part { label: None, ..Part::new(path)? })).collect()
}

/// Hidden entries are left out: Kubernetes keeps the versions of a secret in them.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let list = || {
        let mut paths = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if paths.len() == ENTRIES_MAX {
                return Err(io::Error::other(format!("it has more than {ENTRIES_MAX} entries")));
            } else if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                paths.push(entry.path());
            }
        }
        paths.sort();
        Ok(paths)
    };
    list().map_err(|cause| StoreError::Unreadable(folder.to_owned(), cause))
}

pub(crate) fn read_limited(path: &Path, bytes_max: usize) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(bytes_max as u64 + 1).read_to_end(&mut bytes)? > bytes_max {
        return Err(io::Error::other(format!("it is larger than {bytes_max} bytes")));
    }
    Ok(bytes)
}
