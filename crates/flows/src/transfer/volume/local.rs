//! This machine's file systems.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use rustix::{
    fs::{CWD, Mode, OFlags, RenameFlags},
    io::Errno,
};

use super::{Entry, Kind, Sink, Stamp, Volume, Writers, failed, writers};

#[derive(Default)]
pub(in crate::transfer) struct Local {
    watch: Option<writers::Watch>,
}

impl Volume for Local {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed("list", folder))? {
            let entry = entry.map_err(failed("list", folder))?;
            // It may have gone since it was listed.
            if let Some(stamp) = self.look(&entry.path())? {
                entries.push(Entry { name: entry.file_name(), stamp });
            }
        }
        Ok(entries)
    }

    fn look(&self, path: &Path) -> io::Result<Option<Stamp>> {
        match fs::symlink_metadata(path) {
            Ok(metadata) => Ok(Some(stamp(&metadata))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed("examine", path)(error)),
        }
    }

    fn check_folder(&self, folder: &Path) -> io::Result<()> {
        open(folder, OFlags::DIRECTORY | OFlags::PATH).map(drop).map_err(failed("open", folder))
    }

    fn read(&self, file: &Path) -> io::Result<Box<dyn Read>> {
        // Whoever can write to the folder could have swapped the file for a link or a pipe.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        Ok(Box::new(open(file, flags).map_err(failed("read", file))?))
    }

    fn write(&self, file: &Path) -> io::Result<Box<dyn Sink>> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::NOFOLLOW;
        let opened = open(file, flags).map_err(failed("create", file))?;
        Ok(Box::new(LocalSink { file: opened, path: file.to_owned() }))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // NFS cannot refuse to replace, so there the check is a step of its own.
            Err(Errno::INVAL) if self.look(to)?.is_some() => Err(Errno::EXIST),
            Err(Errno::INVAL) => rustix::fs::rename(from, to),
            outcome => outcome,
        }
        .map_err(failed(&format!("move {from:?} to"), to))
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        fs::remove_file(file).map_err(failed("delete", file))
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        match fs::create_dir(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            outcome => outcome.map_err(failed("make the folder", folder)),
        }
    }

    fn remove_folder(&self, folder: &Path) -> io::Result<()> {
        fs::remove_dir(folder).map_err(failed("delete", folder))
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        File::open(folder).and_then(|folder| folder.sync_all()).map_err(failed("sync", folder))
    }

    fn writers(&mut self, file: &Path) -> Writers {
        match writers::by_lease(file) {
            Writers::Unknown if self.watch.as_mut().is_some_and(|it| it.is_written(file)) => {
                Writers::Some
            }
            answer => answer,
        }
    }

    fn watch(&mut self, folder: &Path) {
        match &mut self.watch {
            Some(watch) => watch.catch_up(),
            None => self.watch = writers::Watch::start(folder).ok(),
        }
    }
}

struct LocalSink {
    file: File,
    path: PathBuf,
}

impl Write for LocalSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(failed("write", &self.path))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for LocalSink {
    fn finish(self: Box<Self>) -> io::Result<()> {
        self.file.sync_data().map_err(failed("sync", &self.path))
    }
}

pub(super) fn open(path: &Path, flags: OFlags) -> Result<File, Errno> {
    rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::from_raw_mode(0o666)).map(File::from)
}

fn stamp(metadata: &Metadata) -> Stamp {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        _ => Kind::Other,
    };
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Stamp {
        kind,
        bytes: metadata.len(),
        modified: modified.unwrap_or_default(),
        inode: metadata.ino(),
    }
}
