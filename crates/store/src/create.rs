//! Makes a new store.

use std::io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};
use std::path::Path;
use std::sync::Arc;

use crate::error::Context;
use crate::file::{Files, Identity, Magic, NamedFile};
use crate::lock::lock_with_log;
use crate::manifest::Manifest;
use crate::pages::Catalogue;
use crate::segments::{self, Segment};
use crate::{Access, Cut, Error, FileSystem, Layout, LogSettings, Result};

/// Makes a store whose first checkpoint holds `state`, and any folders that it needs.
///
/// This refuses to overwrite a store, or what is left of one, and to use a folder that holds
/// another store's log. If it is interrupted, it can be repeated.
pub fn create(
    fs: Arc<dyn FileSystem>,
    layout: &Layout,
    settings: &LogSettings,
    state: &[u8],
) -> Result<()> {
    settings.validate()?;
    for folder in [&layout.pages_dir(), &layout.log_dir] {
        fs.create_dir(folder).context("create", folder)?;
    }
    let lock = lock_with_log(&*fs, layout)?;
    let identity = Identity::random().context("choose an identity for", &layout.data_dir)?;
    let files = Files::new(fs, layout, identity, lock);
    check_data_is_vacant(&files)?;
    vacate_log(&files)?;

    // The draft comes first, so that a second attempt can tell whose the segment is.
    Manifest::draft(&files, layout, Cut::ORIGIN, &Catalogue::default(), state)?;
    files.sync_dir(&layout.data_dir)?;
    sync_parents(&files, &layout.data_dir)?;
    sync_parents(&files, &layout.log_dir)?;
    Segment::create(&files, Cut::ORIGIN.position.segment, settings.first_segment_bytes())?;
    if settings.is_linear {
        let images = layout.images();
        files.create_data_dir(&images)?;
        Manifest::draft(&files, &images, Cut::ORIGIN, &Catalogue::default(), state)?;
        Manifest::publish(&files, &images)?;
    }
    Manifest::publish(&files, layout)
}

fn check_data_is_vacant(files: &Files) -> Result<()> {
    let layout = &files.layout;
    let checkpoint = layout.checkpoint();
    if files.list(&layout.data_dir)?.iter().any(|name| checkpoint.ends_with(name))
        || files
            .list(&layout.pages_dir())?
            .iter()
            .any(|name| layout.parse_page_file(name).is_some())
    {
        return Err(Error::AlreadyExists { directory: layout.data_dir.clone() });
    }
    Ok(())
}

/// Deletes the segment that an interrupted creation of this store left, and refuses any other.
fn vacate_log(files: &Files) -> Result<()> {
    let Some(&newest) = segments::list(files)?.last() else { return Ok(()) };
    let path = files.layout.segment(newest);
    let header = NamedFile::open(&*files.fs, path.clone(), Access::Read)?.header(Magic::SEGMENT)?;
    match Manifest::read(&*files.fs, files.layout.checkpoint_draft()) {
        Ok((identity, draft)) if identity == header.identity && draft.cut == Cut::ORIGIN => {
            files.remove(&path)?;
            files.sync_dir(&files.layout.log_dir)
        }
        _ => Err(Error::Foreign { file: path }),
    }
}

/// Makes the way to a folder durable, since any part of it may be new.
fn sync_parents(files: &Files, folder: &Path) -> Result<()> {
    let folder = std::path::absolute(folder).context("find", folder)?;
    for parent in folder.ancestors().skip(1) {
        match files.fs.sync_dir(parent) {
            // A folder that cannot be opened or synced at all is not one that has just been made.
            Err(error)
                if matches!(error.kind(), PermissionDenied | InvalidInput | ReadOnlyFilesystem) => {
            }
            other => other.context("sync", parent)?,
        }
    }
    Ok(())
}
