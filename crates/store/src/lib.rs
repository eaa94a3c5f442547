//! The recovery log, checkpoints and pages.
//!
//! A store holds a *checkpoint* (some state and a set of pages) and a *log* of the records appended
//! since. It never knows what any of those bytes mean, and has no threads and no clock. The files
//! and the rules of recovery are described in `docs/storage.md`.
//!
//! ```
//! # use std::sync::Arc;
//! use store::{Layout, LogSettings, Opened, sim::SimDisk};
//!
//! let disk = Arc::new(SimDisk::new(1));
//! let layout = Layout { data_dir: "/qmgrs/QM1".into(), log_dir: "/log/QM1".into() };
//! let settings = LogSettings::default();
//! store::create(disk.clone(), &layout, &settings, b"no queues")?;
//!
//! let Opened { mut log, .. } = store::open(disk.clone(), &layout, &settings)?.finish()?;
//! log.append(|record| record.write_all(b"define a queue"))?;
//! log.sync()?;
//! disk.cut_power();
//!
//! let mut recovery = store::open(disk, &layout, &settings)?;
//! assert_eq!(recovery.state(), b"no queues");
//! assert_eq!(recovery.next_record()?, Some(&b"define a queue"[..]));
//! assert_eq!(recovery.next_record()?, None);
//! # Ok::<(), store::Error>(())
//! ```

mod aligned;
mod aside;
mod assembly;
mod batch;
mod checkpoint;
mod create;
mod discard;
mod disk;
mod error;
mod fence;
mod file;
mod fs;
mod inspection;
mod layout;
mod lock;
mod log;
mod manifest;
mod media;
mod pages;
mod recovery;
mod replay;
mod salvage;
mod scan;
mod segments;
pub mod sim;
mod space;
mod tidy;
mod torn;
mod window;

pub use aligned::AlignedBuffer;
pub use batch::Cut;
pub use checkpoint::{Checkpoint, Checkpointer, Import};
pub use create::create;
pub use discard::Discard;
pub use disk::Disk;
pub use error::{Damage, Error, Result};
pub use fence::{Fence, is_shared};
pub use fs::{Access, File, FileSystem};
pub use inspection::{Inspection, PageFile, inspect};
pub use layout::{Layout, LogSettings, is_log_file};
pub use lock::{Lock, is_locked, lock};
pub use log::Log;
pub use media::{Direction, mend_checkpoint};
pub use pages::{PageId, PageReader};
pub use recovery::{Opened, Recovery, open, take_over};
pub use salvage::{Renewal, Salvage, salvage};
pub use scan::{Entry, History, LogScan};
pub use segments::Spares;
pub use space::{Shortage, Space};
pub use torn::Torn;

/// The size of the largest record, and of the largest page.
pub const ITEM_BYTES_MAX: usize = 128 << 20;
