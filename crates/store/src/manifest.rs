//! The checkpoint file, which is the root of everything else in a store.

use std::path::PathBuf;

use borsh::BorshDeserialize;

use crate::file::{
    CHECKSUM_BYTES, FILE_HEADER_BYTES, Files, Identity, Magic, NamedFile, seal, unseal,
};
use crate::pages::Catalogue;
use crate::{Access, Cut, Error, FileSystem, Layout, Result};

/// The contents of the checkpoint file.
#[derive(BorshDeserialize)]
pub(crate) struct Manifest {
    pub(crate) cut: Cut,
    pub(crate) catalogue: Catalogue,
    pub(crate) state: Vec<u8>,
}

impl Manifest {
    pub(crate) fn read(fs: &dyn FileSystem, path: PathBuf) -> Result<(Identity, Self)> {
        let file = NamedFile::open(fs, path, Access::Read)?;
        let header = file.header(Magic::CHECKPOINT)?;
        let start = FILE_HEADER_BYTES as u64;
        let mut bytes = vec![0; (header.file_bytes - start) as usize];
        file.read_at(start, &mut bytes)?;
        match unseal(&bytes) {
            Some((manifest, _)) => Ok((header.identity, manifest)),
            None => Err(file.damaged(start, "its contents fail their checksum")),
        }
    }

    /// Writes the next checkpoint beside the current one. The fields are borrowed, as the state
    /// may be large.
    pub(crate) fn draft(
        files: &Files,
        layout: &Layout,
        cut: Cut,
        catalogue: &Catalogue,
        state: &[u8],
    ) -> Result<()> {
        let fields = (cut, catalogue, state);
        let length = borsh::object_length(&fields).map_err(|_| Error::TooLarge)?;
        let mut bytes = vec![0; length + CHECKSUM_BYTES];
        seal(&fields, &mut bytes);
        let path = layout.checkpoint_draft();
        // Half a checkpoint would only make a full disk fuller.
        files
            .write(path.clone(), Magic::CHECKPOINT, &bytes)
            .inspect_err(|_| _ = files.remove(&path))
    }

    /// Makes the draft the current checkpoint.
    pub(crate) fn publish(files: &Files, layout: &Layout) -> Result<()> {
        files.rename_durably(&layout.checkpoint_draft(), &layout.checkpoint())
    }
}
