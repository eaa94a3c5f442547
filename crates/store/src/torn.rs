//! Keeps what there was of a torn write, before the log goes on over it.

use std::fmt;
use std::path::PathBuf;

use crate::Result;
use crate::batch::Position;
use crate::file::{Files, Magic};

/// An incomplete last batch, which recovery left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Torn {
    /// The segment that held the batch.
    pub file: PathBuf,
    /// Where in that segment it began.
    pub offset: u64,
    /// The file that now holds a copy.
    pub saved_as: PathBuf,
}

impl Torn {
    pub(crate) fn set_aside(files: &Files, position: Position, bytes: &[u8]) -> Result<Self> {
        let Position { segment, offset } = position;
        let layout = &files.layout;
        let saved_as = layout.torn(segment, offset);
        // If an interrupted recovery made a copy, that one is closer to the original.
        if !files.list(&layout.log_dir)?.iter().any(|name| saved_as.ends_with(name)) {
            files.write(layout.torn_draft(), Magic::TORN, bytes)?;
            files.rename_durably(&layout.torn_draft(), &saved_as)?;
        }
        Ok(Self { file: layout.segment(segment), offset, saved_as })
    }
}

impl fmt::Display for Torn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "the last write to the log, at offset {} of {}, is incomplete, as after a power cut; \
             it was left out and saved as {}",
            self.offset,
            self.file.display(),
            self.saved_as.display()
        )
    }
}
