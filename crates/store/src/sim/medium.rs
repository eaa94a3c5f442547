//! What a simulated disk holds, twice over: as programs see it, and as a power cut would find it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use crate::aligned::BLOCK_BYTES;

const SECTOR_BYTES: usize = 512;

#[derive(Clone)]
pub(super) enum Entry {
    Folder,
    File(Arc<Mutex<Inode>>),
}

/// Entries of one folder that are set or removed together, or not at all.
type Change = Vec<(PathBuf, Option<Entry>)>;
type Tree = BTreeMap<PathBuf, Entry>;

pub(super) struct Medium {
    rng: Rng,
    visible: Tree,
    durable: Tree,
    unsynced: Vec<Change>,
}

impl Medium {
    pub(super) fn new(seed: u64) -> Self {
        let root = Tree::from([("/".into(), Entry::Folder)]);
        Self { rng: Rng::with_seed(seed), visible: root.clone(), durable: root, unsynced: vec![] }
    }

    pub(super) fn file(&self, path: &Path) -> io::Result<Arc<Mutex<Inode>>> {
        match self.visible.get(path) {
            Some(Entry::File(inode)) => Ok(inode.clone()),
            _ => Err(ErrorKind::NotFound.into()),
        }
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.visible.keys().filter(|path| self.file(path).is_ok()).cloned().collect()
    }

    pub(super) fn used_bytes(&self, folder: &Path) -> u64 {
        let within = self.visible.iter().filter(|(path, _)| path.starts_with(folder));
        let used = |(_, entry): (_, &Entry)| match entry {
            Entry::File(inode) => inode.lock().used_bytes(),
            Entry::Folder => 0,
        };
        within.map(used).sum()
    }

    pub(super) fn check_folder(&self, path: &Path) -> io::Result<()> {
        match self.visible.get(path) {
            Some(Entry::Folder) => Ok(()),
            _ => Err(ErrorKind::NotFound.into()),
        }
    }

    pub(super) fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.check_folder(folder)?;
        let children = self.visible.keys().filter(|path| path.parent() == Some(folder));
        Ok(children.filter_map(|path| Some(path.file_name()?.to_string_lossy().into())).collect())
    }

    /// Empties a file in place, as `O_TRUNC` does, or else makes one.
    pub(super) fn create_file(&mut self, path: &Path) -> io::Result<Arc<Mutex<Inode>>> {
        if let Ok(inode) = self.file(path) {
            inode.lock().tamper(Vec::clear);
            return Ok(inode);
        }
        if self.check_folder(path).is_ok() {
            return Err(ErrorKind::IsADirectory.into());
        }
        self.check_folder(path.parent().ok_or(ErrorKind::NotFound)?)?;
        let inode = Arc::<Mutex<Inode>>::default();
        self.change(vec![(path.to_owned(), Some(Entry::File(inode.clone())))]);
        Ok(inode)
    }

    pub(super) fn create_folder(&mut self, path: &Path) {
        for folder in path.ancestors() {
            if !self.visible.contains_key(folder) {
                self.change(vec![(folder.to_owned(), Some(Entry::Folder))]);
            }
        }
    }

    pub(super) fn change(&mut self, change: Change) {
        apply(&mut self.visible, change.clone());
        self.unsynced.push(change);
    }

    pub(super) fn sync_folder(&mut self, folder: &Path) {
        for change in self.unsynced.extract_if(.., |change| change[0].0.parent() == Some(folder)) {
            apply(&mut self.durable, change);
        }
    }

    /// How much of an interrupted write happens.
    pub(super) fn cut_short(&mut self, length: usize) -> usize {
        self.rng.usize(..=length / SECTOR_BYTES) * SECTOR_BYTES
    }

    pub(super) fn lose_writes(&mut self, inode: &Mutex<Inode>) {
        inode.lock().lose_writes(&mut self.rng);
    }

    pub(super) fn lose_power(&mut self) {
        for change in mem::take(&mut self.unsynced) {
            if self.rng.bool() {
                apply(&mut self.durable, change);
            }
        }
        // Parents sort before their children, so a lost folder takes all below it along.
        self.visible.clear();
        for (path, entry) in mem::take(&mut self.durable) {
            if path.parent().is_none_or(|parent| self.visible.contains_key(parent)) {
                if let Entry::File(inode) = &entry {
                    self.lose_writes(inode);
                }
                self.visible.insert(path, entry);
            }
        }
        self.durable = self.visible.clone();
    }
}

fn apply(tree: &mut Tree, change: Change) {
    for (path, entry) in change {
        match entry {
            Some(entry) => tree.insert(path, entry),
            None => tree.remove(&path),
        };
    }
}

/// The contents of a file.
#[derive(Default)]
pub(super) struct Inode {
    visible: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<(usize, Vec<u8>)>,
    /// The offsets of the blocks that take no space.
    pub(super) holes: BTreeSet<u64>,
}

impl Inode {
    pub(super) fn length(&self) -> u64 {
        self.visible.len() as u64
    }

    fn used_bytes(&self) -> u64 {
        self.length().saturating_sub((self.holes.len() * BLOCK_BYTES) as u64)
    }

    pub(super) fn contents(&self) -> &[u8] {
        &self.visible
    }

    pub(super) fn write(&mut self, offset: usize, bytes: &[u8]) {
        overwrite(&mut self.visible, offset, bytes);
        self.unsynced.push((offset, bytes.to_vec()));
    }

    pub(super) fn sync(&mut self) {
        for (offset, bytes) in self.unsynced.drain(..) {
            overwrite(&mut self.durable, offset, &bytes);
        }
    }

    pub(super) fn tamper(&mut self, change: impl FnOnce(&mut Vec<u8>)) {
        change(&mut self.visible);
        self.durable.clone_from(&self.visible);
        self.unsynced.clear();
        self.holes.clear();
    }

    /// Settles each unsynced write by chance, regardless of the order in which they were made.
    fn lose_writes(&mut self, rng: &mut Rng) {
        if self.unsynced.is_empty() {
            return;
        }
        for (offset, mut bytes) in self.unsynced.drain(..) {
            match rng.u8(..4) {
                0 => {}
                1 => overwrite(&mut self.durable, offset, &bytes),
                2 => overwrite(&mut self.durable, offset, &bytes[..rng.usize(..=bytes.len())]),
                _ => {
                    for (index, sector) in bytes.chunks_mut(SECTOR_BYTES).enumerate() {
                        if rng.u8(..16) == 0 {
                            rng.fill(sector);
                        }
                        if rng.u8(..4) != 0 {
                            overwrite(&mut self.durable, offset + index * SECTOR_BYTES, sector);
                        }
                    }
                }
            }
        }
        self.visible.clone_from(&self.durable);
    }
}

fn overwrite(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    if offset > file.len() {
        file.extend_from_slice(&vec![0; offset - file.len()]);
    }
    let (within, beyond) = bytes.split_at(bytes.len().min(file.len() - offset));
    file[offset..offset + within.len()].copy_from_slice(within);
    file.extend_from_slice(beyond);
}
