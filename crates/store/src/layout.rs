//! Where a store's files are, what they are called, and how large the log is.

use std::path::PathBuf;

use crate::aligned::BLOCK_BYTES;
use crate::pages::PageFileId;
use crate::{Error, Result};

/// The name of the lock file, in each of the two folders.
pub(crate) const LOCK_FILE: &str = "store.lock";
/// The name of the file that holds space for a full disk, in each of the two folders.
pub(crate) const RESERVE_FILE: &str = "reserve";
/// Ends the name of a file that a replica has given up.
pub(crate) const DISCARDED: &str = ".damaged";
/// Ends the name of a file that is still being written.
pub(crate) const DRAFT: &str = ".new";
const IMAGES_DIR: &str = "images";
const SEGMENT_DRAFT: &str = "segment.new";
const TORN_DRAFT: &str = "torn.new";

/// Whether a store may have made the file or folder of this name in its log folder.
pub fn is_log_file(name: &str) -> bool {
    let is_numbered = |stem: &str| {
        stem.len() >= 12 && stem.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    let name = name.strip_suffix(DISCARDED).unwrap_or(name);
    [LOCK_FILE, RESERVE_FILE, IMAGES_DIR, SEGMENT_DRAFT, TORN_DRAFT].contains(&name)
        || name.starts_with("segment.") && name.ends_with(DRAFT)
        || name.strip_suffix(".log").or_else(|| name.strip_suffix(".torn")).is_some_and(is_numbered)
}

/// The two folders of a store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Holds the checkpoint and the pages. Other files in it are left alone.
    pub data_dir: PathBuf,
    /// Holds the log, and belongs to this store alone.
    pub log_dir: PathBuf,
}

impl Layout {
    /// The media images of a linear log are a second data folder, inside the log's.
    pub(crate) fn images(&self) -> Self {
        Self { data_dir: self.log_dir.join(IMAGES_DIR), log_dir: self.log_dir.clone() }
    }

    /// Everywhere that a checkpoint is written, the data folder first.
    pub(crate) fn copies(&self, settings: &LogSettings) -> Vec<Self> {
        [self.clone()].into_iter().chain(settings.is_linear.then(|| self.images())).collect()
    }

    pub(crate) fn checkpoint(&self) -> PathBuf {
        self.data_dir.join("checkpoint")
    }

    pub(crate) fn checkpoint_draft(&self) -> PathBuf {
        self.data_dir.join("checkpoint.new")
    }

    /// Readers in other processes share this lock, and space is given back only without them.
    pub(crate) fn readers_lock(&self) -> PathBuf {
        self.data_dir.join("readers.lock")
    }

    /// Says which instance may write a store that several machines share.
    pub(crate) fn fence(&self) -> PathBuf {
        self.data_dir.join("fence")
    }

    /// Exists while a replica knows that one of its pages is damaged.
    pub(crate) fn damage_mark(&self) -> PathBuf {
        self.data_dir.join("pages.mark")
    }

    pub(crate) fn menders_lock(&self) -> PathBuf {
        self.data_dir.join("menders.lock")
    }

    pub(crate) fn page_file_draft(&self) -> PathBuf {
        self.pages_dir().join("pages.new")
    }

    pub(crate) fn pages_dir(&self) -> PathBuf {
        self.data_dir.join("pages")
    }

    pub(crate) fn page_file(&self, PageFileId { owner, number }: PageFileId) -> PathBuf {
        self.pages_dir().join(format!("{owner}-{number:010}.pages"))
    }

    /// What a page file's name says.
    pub(crate) fn parse_page_file(&self, name: &str) -> Option<PageFileId> {
        let (owner, number) = name.strip_suffix(".pages")?.split_once('-')?;
        let id = PageFileId { owner: owner.parse().ok()?, number: number.parse().ok()? };
        self.page_file(id).ends_with(name).then_some(id)
    }

    pub(crate) fn segment(&self, number: u64) -> PathBuf {
        self.log_dir.join(format!("{number:012}.log"))
    }

    /// The number in a segment's name.
    pub(crate) fn parse_segment(&self, name: &str) -> Option<u64> {
        let number = name.strip_suffix(".log")?.parse().ok()?;
        self.segment(number).ends_with(name).then_some(number)
    }

    pub(crate) fn segment_draft(&self) -> PathBuf {
        self.log_dir.join(SEGMENT_DRAFT)
    }

    pub(crate) fn torn(&self, segment: u64, offset: u64) -> PathBuf {
        self.log_dir.join(format!("{segment:012}-{offset}.torn"))
    }

    pub(crate) fn torn_draft(&self) -> PathBuf {
        self.log_dir.join(TORN_DRAFT)
    }
}

/// The size and kind of the log. They may differ from one opening to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogSettings {
    /// The size of each new segment: a multiple of 4 KiB, and at least 256 KiB.
    pub segment_bytes: u64,
    /// The number of segments that are kept for reuse. At least one.
    pub primary: u32,
    /// The number of further segments that may fill before the log counts as full.
    pub secondary: u32,
    /// Whether each checkpoint is also written to the log's folder, as a media image, so that the
    /// data folder can be rebuilt from the log's alone.
    pub is_linear: bool,
}

impl Default for LogSettings {
    fn default() -> Self {
        Self { segment_bytes: 16 << 20, primary: 3, secondary: 2, is_linear: false }
    }
}

impl LogSettings {
    /// The size of the smallest segment.
    pub const SEGMENT_BYTES_MIN: u64 = 256 << 10;

    pub(crate) fn validate(&self) -> Result<()> {
        let requirement = if self.segment_bytes < Self::SEGMENT_BYTES_MIN {
            "a segment must be at least 256 KiB"
        } else if !self.segment_bytes.is_multiple_of(BLOCK_BYTES as u64) {
            "a segment must be a multiple of 4 KiB"
        } else if self.primary == 0 {
            "there must be at least one primary segment"
        } else {
            return Ok(());
        };
        Err(Error::InvalidSettings { requirement })
    }

    /// The first segment is small, so that a queue manager starts at once.
    pub(crate) fn first_segment_bytes(&self) -> u64 {
        self.segment_bytes.min(1 << 20)
    }

    pub(crate) fn total_segments(&self) -> u64 {
        u64::from(self.primary) + u64::from(self.secondary)
    }

    /// The size of the primary segments together.
    pub fn primary_bytes(&self) -> u64 {
        self.segment_bytes.saturating_mul(self.primary.into())
    }

    pub(crate) fn total_bytes(&self) -> u64 {
        self.segment_bytes.saturating_mul(self.total_segments())
    }
}
