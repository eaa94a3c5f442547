//! A disk in memory that loses what a real one may lose, for tests.
//!
//! Paths are absolute. The same seed and the same calls give the same losses.

mod medium;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use self::medium::{Entry, Inode, Medium};
use crate::aligned::BLOCK_BYTES;
use crate::{Access, File, FileSystem};

/// What [`SimDisk::inject`] can make happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Nothing works until [`SimDisk::restart`]. Sectors that were not synced are then dropped,
    /// garbled or kept, in any combination, and so are changes to folders.
    PowerCut,
    /// Nothing works until [`SimDisk::restart`], but the cache survives, still not durable.
    Kill,
    /// That one operation fails. A failed write may have happened in part. A failed sync loses
    /// some of the data, and a later sync will not say so.
    Error,
}

/// A simulated disk. Clones are handles to the same one.
#[derive(Clone)]
pub struct SimDisk(Arc<Mutex<Machine>>);

struct Machine {
    medium: Medium,
    locks: BTreeMap<PathBuf, Holders>,
    /// The folders that are file systems of a limited size.
    capacities: BTreeMap<PathBuf, u64>,
    /// Counts restarts, each of which invalidates the files and locks of the process before.
    boot: u64,
    io_count: u64,
    planned: Option<(u64, Fault)>,
    halted_by: Option<Fault>,
    ignores_syncs: Box<dyn Fn(&Path) -> bool + Send>,
}

enum Holders {
    One,
    Sharing(usize),
}

impl SimDisk {
    /// An empty disk.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Machine {
            medium: Medium::new(seed),
            locks: BTreeMap::new(),
            capacities: BTreeMap::new(),
            boot: 0,
            io_count: 0,
            planned: None,
            halted_by: None,
            ignores_syncs: Box::new(|_| false),
        })))
    }

    /// The number of I/Os so far: writes, syncs and changes to folders. Reads do not count.
    pub fn io_count(&self) -> u64 {
        self.0.lock().io_count
    }

    /// Lets `after` more I/Os succeed, and strikes the next. This replaces any earlier plan.
    pub fn inject(&self, after: u64, fault: Fault) {
        let mut machine = self.0.lock();
        machine.planned = Some((machine.io_count + after, fault));
    }

    /// Whether an injected fault has yet to strike.
    pub fn is_fault_pending(&self) -> bool {
        self.0.lock().planned.is_some()
    }

    /// Starts a new process: open files and locks are gone, and so is a fault that has not struck.
    pub fn restart(&self) {
        let mut machine = self.0.lock();
        if machine.halted_by.take() == Some(Fault::PowerCut) {
            machine.medium.lose_power();
        }
        machine.planned = None;
        machine.locks.clear();
        machine.boot += 1;
    }

    /// Cuts the power now, and restarts.
    pub fn cut_power(&self) {
        self.0.lock().halted_by = Some(Fault::PowerCut);
        self.restart();
    }

    /// Makes syncs of the chosen files and folders succeed without doing anything. A crash test
    /// that still passes is not testing much.
    pub fn ignore_syncs(&self, chosen: impl Fn(&Path) -> bool + Send + 'static) {
        self.0.lock().ignores_syncs = Box::new(chosen);
    }

    /// Makes a folder a file system of its own, in which files cannot grow beyond this total.
    pub fn set_capacity(&self, folder: &Path, bytes: u64) {
        self.0.lock().capacities.insert(folder.to_owned(), bytes);
    }

    /// The disk space of all the files in and below a folder.
    pub fn used_bytes(&self, folder: &Path) -> u64 {
        self.0.lock().medium.used_bytes(folder)
    }

    /// Every file's path, in order.
    pub fn files(&self) -> Vec<PathBuf> {
        self.0.lock().medium.files()
    }

    /// A copy of a file's contents.
    pub fn contents(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.lock().medium.file(path)?.lock().contents().to_vec())
    }

    /// Changes a file durably and behind everyone's back, as a bad disk does.
    pub fn tamper(&self, path: &Path, change: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        self.0.lock().medium.file(path)?.lock().tamper(change);
        Ok(())
    }

    fn running(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let machine = self.0.lock();
        if machine.halted_by.is_some() { Err(injected()) } else { Ok(machine) }
    }

    /// Counts an I/O that does not happen at all if a fault strikes it.
    fn changing(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let mut machine = self.running()?;
        if machine.count_io().is_some() { Err(injected()) } else { Ok(machine) }
    }
}

impl Machine {
    fn free_bytes(&self, path: &Path) -> u64 {
        let limit = path.ancestors().find_map(|folder| self.capacities.get_key_value(folder));
        limit.map_or(u64::MAX, |(folder, bytes)| {
            bytes.saturating_sub(self.medium.used_bytes(folder))
        })
    }

    /// Counts an I/O, and returns the fault that strikes it.
    fn count_io(&mut self) -> Option<Fault> {
        let fault = self.planned.take_if(|(at, _)| *at == self.io_count).map(|(_, fault)| fault);
        self.io_count += 1;
        self.halted_by = fault.filter(|&fault| fault != Fault::Error);
        fault
    }
}

fn injected() -> io::Error {
    io::Error::other("simulated fault")
}

impl FileSystem for SimDisk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        let (inode, boot) = if access == Access::Create {
            let mut machine = self.changing()?;
            (machine.medium.create_file(path)?, machine.boot)
        } else {
            let machine = self.running()?;
            (machine.medium.file(path)?, machine.boot)
        };
        Ok(Box::new(SimFile { disk: self.clone(), path: path.to_owned(), inode, access, boot }))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let medium = &mut self.changing()?.medium;
        let entry = Entry::File(medium.file(from)?);
        medium.change(vec![(from.to_owned(), None), (to.to_owned(), Some(entry))]);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let medium = &mut self.changing()?.medium;
        medium.file(path)?;
        medium.change(vec![(path.to_owned(), None)]);
        Ok(())
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.changing()?.medium.create_folder(path);
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.running()?.medium.list(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.changing()?;
        machine.medium.check_folder(path)?;
        if !(machine.ignores_syncs)(path) {
            machine.medium.sync_folder(path);
        }
        Ok(())
    }

    fn try_lock(&self, path: &Path) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let mut machine = self.running()?;
        machine.medium.check_folder(path.parent().ok_or(ErrorKind::NotFound)?)?;
        if machine.locks.contains_key(path) {
            return Ok(None);
        }
        machine.locks.insert(path.to_owned(), Holders::One);
        let lock = SimLock { disk: self.clone(), path: path.to_owned(), boot: machine.boot };
        Ok(Some(Box::new(lock)))
    }

    /// A simulation has one thread, so this fails where a real disk would wait.
    fn lock_shared(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        let mut machine = self.running()?;
        machine.medium.check_folder(path.parent().ok_or(ErrorKind::NotFound)?)?;
        match machine.locks.entry(path.to_owned()).or_insert(Holders::Sharing(0)) {
            Holders::One => return Err(ErrorKind::WouldBlock.into()),
            Holders::Sharing(count) => *count += 1,
        }
        Ok(Box::new(SimLock { disk: self.clone(), path: path.to_owned(), boot: machine.boot }))
    }

    fn free_bytes(&self, path: &Path) -> io::Result<u64> {
        Ok(self.running()?.free_bytes(path))
    }
}

struct SimLock {
    disk: SimDisk,
    path: PathBuf,
    boot: u64,
}

impl Drop for SimLock {
    fn drop(&mut self) {
        let mut machine = self.disk.0.lock();
        if machine.boot == self.boot {
            match machine.locks.get_mut(&self.path) {
                Some(Holders::Sharing(count @ 2..)) => *count -= 1,
                _ => _ = machine.locks.remove(&self.path),
            }
        }
    }
}

struct SimFile {
    disk: SimDisk,
    path: PathBuf,
    inode: Arc<Mutex<Inode>>,
    access: Access,
    boot: u64,
}

impl SimFile {
    fn running(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let machine = self.disk.running()?;
        if machine.boot == self.boot { Ok(machine) } else { Err(injected()) }
    }

    fn check_alignment(&self, offset: u64, buffer: &[u8]) -> io::Result<()> {
        let is_aligned = [offset as usize, buffer.len(), buffer.as_ptr().addr()]
            .iter()
            .all(|number| number.is_multiple_of(BLOCK_BYTES));
        if matches!(self.access, Access::Direct | Access::DirectRead) && !is_aligned {
            return Err(ErrorKind::InvalidInput.into());
        }
        Ok(())
    }
}

impl File for SimFile {
    fn size(&self) -> io::Result<u64> {
        let _machine = self.running()?;
        Ok(self.inode.lock().length())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.check_alignment(offset, buffer)?;
        let _machine = self.running()?;
        let inode = self.inode.lock();
        let range = offset as usize..offset as usize + buffer.len();
        buffer.copy_from_slice(inode.contents().get(range).ok_or(ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.check_alignment(offset, bytes)?;
        if matches!(self.access, Access::Read | Access::DirectRead) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let mut machine = self.running()?;
        let growth = (offset + bytes.len() as u64).saturating_sub(self.inode.lock().length());
        if growth > 0 && growth > machine.free_bytes(&self.path) {
            return Err(ErrorKind::StorageFull.into());
        }
        let fault = machine.count_io();
        let length =
            if fault.is_some() { machine.medium.cut_short(bytes.len()) } else { bytes.len() };
        self.inode.lock().write(offset as usize, &bytes[..length]);
        fault.map_or(Ok(()), |_| Err(injected()))
    }

    fn allocate(&self, length: u64) -> io::Result<()> {
        self.write_at(0, &vec![0; length as usize])
    }

    fn punch_hole(&self, offsets: Range<u64>) -> io::Result<()> {
        let end = offsets.end.min(self.size()?);
        self.write_at(offsets.start, &vec![0; end.saturating_sub(offsets.start) as usize])?;
        self.inode.lock().holes.extend((offsets.start..end).step_by(BLOCK_BYTES));
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut machine = self.running()?;
        let fault = machine.count_io();
        match fault {
            None if !(machine.ignores_syncs)(&self.path) => self.inode.lock().sync(),
            Some(Fault::Error) => machine.medium.lose_writes(&self.inode),
            _ => {}
        }
        fault.map_or(Ok(()), |_| Err(injected()))
    }
}
