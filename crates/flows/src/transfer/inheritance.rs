//! Has a transfer's journal and spool follow it when it is renamed, or its flows file is moved.
//!
//! Each state folder says whose it is. A transfer that has none takes one whose owner is gone, and
//! had the same two ends.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    Transfer,
    definition::{Direction, Object},
    journal::{self, DECISION, LOCK},
    receiving::has_spooled,
    site::Site,
    volume::{Local, Volume},
};
use crate::{
    Definitions, Kind,
    log::make_private_folder,
    runner::{STATE_FOLDERS, Services, Work},
};

const OWNER: &str = "owner.json";

#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Owner {
    /// The flows file.
    file: PathBuf,
    ends: String,
}

/// Gives each transfer its state folder, and warns of unfinished work that none takes on.
pub(crate) fn hand_down(definitions: &Definitions, services: &Services) {
    let section = services.folder.join(Kind::Transfer.section());
    let owners = definitions.jobs.iter().filter_map(|(name, job)| match &job.definition {
        Work::Transfer(it) => Some((section.join(name), Owner::of(it, definitions))),
        Work::Flow(_) => None,
    });
    let owners: BTreeMap<_, _> = owners.collect();
    let runners = children(&services.host.data_root.join(STATE_FOLDERS));
    let others = runners.map(|it| it.join(Kind::Transfer.section())).filter(|it| *it != section);
    for folder in children(&section).chain(others.flat_map(|it| children(&it))) {
        let Ok(Some(former)) = journal::load::<Owner>(&folder.join(OWNER)) else { continue };
        let is_gone = match folder.starts_with(&section) {
            true => !owners.contains_key(&folder),
            false => {
                former.file == definitions.source.path
                    || matches!(fs::exists(&former.file), Ok(false))
            }
        };
        if !is_gone {
            continue;
        }
        let heir = owners.iter().find(|(own, owner)| owner.ends == former.ends && !own.exists());
        match heir.map(|(own, _)| take_over(&folder, own).map(|()| own)) {
            Some(Ok(own)) => services.log.info(format_args!("{folder:?} is now {own:?}")),
            Some(Err(error)) => services.log.warning(format_args!(
                "cannot take over {folder:?}, which may hold unfinished work: {error}"
            )),
            None if has_spooled(&folder) || folder.join(DECISION).exists() => {
                services.log.warning(format_args!(
                    "{folder:?} holds files that are not delivered, {}. Define that transfer again, under a new name",
                    former.ends
                ));
            }
            None => {}
        }
    }
    for (folder, owner) in owners {
        if let Err(error) = owner.sign(&folder) {
            services.log.warning(format_args!("cannot write in {folder:?}: {error}"));
        }
    }
}

impl Owner {
    fn of(transfer: &Transfer, definitions: &Definitions) -> Self {
        let (file, Site { folder, remote }) = (definitions.source.path.clone(), &transfer.site);
        // A folder beside the file moves with it.
        let beside =
            file.parent().filter(|_| remote.is_none()).and_then(|it| folder.strip_prefix(it).ok());
        let site = Site { folder: beside.unwrap_or(folder).to_owned(), remote: remote.clone() };
        let (Object::Queue(object) | Object::Topic(object)) = &transfer.object;
        let way = &definitions.endpoints[&transfer.endpoint].definition.way;
        let ends = match transfer.direction {
            Direction::Send(_) => format!("from {site} to {object} at {way}"),
            Direction::Receive(_) => format!("from {object} at {way} to {site}"),
        };
        Self { file, ends }
    }

    fn sign(&self, folder: &Path) -> io::Result<()> {
        let path = folder.join(OWNER);
        if journal::load::<Self>(&path).is_ok_and(|it| it.as_ref() == Some(self)) {
            return Ok(());
        }
        make_private_folder(folder)?;
        journal::store(&path, self)
    }
}

/// It fails while the former owner still runs.
fn take_over(folder: &Path, own: &Path) -> io::Result<()> {
    let (lock, volume) = (File::create(folder.join(LOCK))?, Local::default());
    lock.try_lock()?;
    own.parent().map_or(Ok(()), make_private_folder)?;
    volume.rename(folder, own)?;
    own.ancestors().for_each(|above| _ = volume.sync_folder(above));
    Ok(())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
