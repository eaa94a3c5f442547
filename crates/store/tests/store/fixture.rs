//! A small store on a simulated disk, and ways to use and to harm it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use store::sim::SimDisk;
use store::{FileSystem, Layout, Log, LogSettings, Opened, Recovery, Result};

pub(crate) const KIB: usize = 1024;
pub(crate) const BLOCK: usize = 4 * KIB;
pub(crate) const SMALL: LogSettings = LogSettings {
    segment_bytes: LogSettings::SEGMENT_BYTES_MIN,
    primary: 3,
    secondary: 1,
    is_linear: false,
};

pub(crate) struct Fixture {
    pub(crate) disk: SimDisk,
    pub(crate) layout: Layout,
    pub(crate) settings: LogSettings,
}

impl Fixture {
    /// A disk with no store on it yet.
    pub(crate) fn blank(seed: u64) -> Self {
        let layout = Layout { data_dir: "/qmgrs/QM1".into(), log_dir: "/log/QM1".into() };
        Self { disk: SimDisk::new(seed), layout, settings: SMALL }
    }

    pub(crate) fn new() -> Self {
        Self::with(SMALL)
    }

    pub(crate) fn with(settings: LogSettings) -> Self {
        let fixture = Self { settings, ..Self::blank(0) };
        fixture.create(b"first").unwrap();
        fixture
    }

    pub(crate) fn fs(&self) -> Arc<dyn FileSystem> {
        Arc::new(self.disk.clone())
    }

    pub(crate) fn create(&self, state: &[u8]) -> Result<()> {
        store::create(self.fs(), &self.layout, &self.settings, state)
    }

    pub(crate) fn recovery(&self) -> Result<Recovery> {
        store::open(self.fs(), &self.layout, &self.settings)
    }

    /// Recovers in a new process.
    pub(crate) fn recover(&self) -> Result<(Vec<Vec<u8>>, Opened)> {
        self.disk.restart();
        replay(self.recovery()?)
    }

    pub(crate) fn open(&self) -> Opened {
        self.recover().unwrap().1
    }

    pub(crate) fn records(&self) -> Vec<Vec<u8>> {
        self.recover().unwrap().0
    }

    pub(crate) fn refusal(&self) -> store::Error {
        self.recover().err().expect("recovery is refused")
    }

    pub(crate) fn files(&self, extension: &str) -> Vec<PathBuf> {
        let mut files = self.disk.files();
        files.retain(|path| path.extension().is_some_and(|found| found == extension));
        files
    }

    pub(crate) fn checkpoint_file(&self) -> PathBuf {
        self.layout.data_dir.join("checkpoint")
    }

    pub(crate) fn flip(&self, path: &Path, offset: usize) {
        self.disk.tamper(path, |bytes| bytes[offset] ^= 1 << (offset % 8)).unwrap();
    }
}

pub(crate) fn replay(mut recovery: Recovery) -> Result<(Vec<Vec<u8>>, Opened)> {
    let mut records = Vec::new();
    while let Some(record) = recovery.next_record()? {
        records.push(record.to_vec());
    }
    Ok((records, recovery.finish()?))
}

pub(crate) fn commit(log: &mut Log, record: &[u8]) {
    log.append(|writer| writer.write_all(record)).unwrap();
    log.sync().unwrap();
}

/// Bytes that depend on `seed`. Their period is prime, so that no two sectors are alike.
pub(crate) fn pattern(seed: u64, length: usize) -> Vec<u8> {
    let mut period = [0; 1021];
    fastrand::Rng::with_seed(seed).fill(&mut period);
    let mut bytes = period.repeat(length.div_ceil(period.len()));
    bytes.truncate(length);
    bytes
}
