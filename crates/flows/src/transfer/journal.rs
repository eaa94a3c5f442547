//! The record of the one batch that is decided and not finished.
//!
//! A batch's messages are prepared, then the decision is synced, then they are committed. So after
//! any failure:
//!
//! | The batch is | Its branch | Its hidden folder |
//! |---|---|---|
//! | In the journal | Is committed, unless it has been | Is finished: the files are deleted, or get their names |
//! | Not in it | Is rolled back | Is undone: the files go back, or are deleted |
//!
//! A hidden folder outlasts its entry. So one that is missing is not finished: it is out of sight.

use std::{
    ffi::OsStr,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use client::{Connection, Vote, raw::XaResult};
use mqi::Xid;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{
    trouble::Trouble,
    volume::{Local, Volume},
};
use crate::log::Log;

/// Begins the name of every folder that a transfer makes among its users' files.
pub(super) const HIDDEN: &str = ".quaymaster-";

/// `QMFT`, the format of our XIDs.
const XID_FORMAT: i32 = 0x514D_4654;
/// Of the files in a transfer's state folder.
const VERSION: u32 = 1;
const IDENTITY: &str = "identity.json";
pub(super) const DECISION: &str = "decision.json";
pub(super) const LOCK: &str = "lock";

pub(super) struct Journal {
    folder: PathBuf,
    /// Begins the name of each of this transfer's batches, and of no other's.
    identity: String,
    route: String,
    log: Log,
    _lock: File,
}

/// A batch's name, which is never used again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Batch(pub(super) String);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Decision {
    pub(super) batch: Batch,
    /// What the files that were received are to be called, in order.
    pub(super) arrivals: Vec<Arrival>,
    route: String,
    queue_manager_id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Arrival {
    pub(super) name: String,
    /// How it differs from what was sent.
    pub(super) damage: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    content: T,
}

impl Batch {
    pub(super) fn xid(&self) -> Xid {
        Xid { format_id: XID_FORMAT, global: self.0.clone().into(), branch: b"1".into() }
    }

    /// Its hidden folder inside `folder`.
    pub(super) fn within(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{HIDDEN}{}", self.0))
    }
}

impl Journal {
    /// Waits for an earlier run that has outstayed its stop. `route` says where the files are.
    pub(super) async fn open(folder: &Path, route: String, log: &Log) -> io::Result<Self> {
        let lock = File::create(folder.join(LOCK))?;
        while let Err(error) = lock.try_lock() {
            match error {
                TryLockError::WouldBlock => tokio::time::sleep(Duration::from_millis(100)).await,
                TryLockError::Error(error) => return Err(error),
            }
        }
        let identity = match load(&folder.join(IDENTITY))? {
            Some(identity) => identity,
            None => {
                // The folder may be new too. One above it that cannot be read is not.
                folder.ancestors().for_each(|above| _ = Local::default().sync_folder(above));
                let identity = Uuid::new_v4().simple().to_string()[20..].to_owned();
                store(&folder.join(IDENTITY), &identity).map(|()| identity)?
            }
        };
        Ok(Self { folder: folder.to_owned(), identity, route, log: log.clone(), _lock: lock })
    }

    pub(super) fn new_batch(&self) -> Batch {
        Batch(format!("{}-{}", self.identity, Uuid::new_v4().simple()))
    }

    /// Whether this is the name of a hidden folder of one of its batches.
    pub(super) fn owns(&self, name: &OsStr) -> bool {
        name.to_str().and_then(|it| it.strip_prefix(HIDDEN)).is_some_and(|it| self.is_own(it))
    }

    /// Commits a batch whose branch has ended and whose hidden folder is synced.
    pub(super) async fn commit(
        &self,
        connection: &mut Connection,
        batch: Batch,
        arrivals: Vec<Arrival>,
    ) -> Result<Decision, Trouble> {
        let xid = batch.xid();
        let vote = connection.xa_prepare(&xid).await?;
        let decision = self.decide(connection, batch, arrivals)?;
        if vote == Vote::Prepared {
            connection.xa_commit(&xid).await?;
        }
        Ok(decision)
    }

    /// Says that the decided batch is finished.
    pub(super) fn clear(&self) -> io::Result<()> {
        Local::default().remove(&self.folder.join(DECISION))?;
        Local::default().sync_folder(&self.folder)
    }

    /// Fails unless the decided batch's `hidden` folder is there. A bare mount point would look as
    /// if the batch was finished, and the batch would be undone once the disk was back.
    pub(super) fn check_hidden(&self, volume: &dyn Volume, hidden: &Path) -> Result<(), Trouble> {
        volume.look(hidden)?.map(drop).ok_or_else(|| {
            Trouble::Passing(format!(
                "{hidden:?} holds a committed batch, and is missing. Mount its disk or, if it is \
                 gone for good, delete {:?}",
                self.folder.join(DECISION)
            ))
        })
    }

    /// Settles branches until it has a committed batch to finish, or none is in doubt.
    pub(super) async fn recover(
        &self,
        connection: &mut Connection,
    ) -> Result<Option<Decision>, Trouble> {
        let path = self.folder.join(DECISION);
        if let Some(decision) = load::<Decision>(&path)? {
            self.check_surroundings(&decision, connection)?;
            // The process that wrote it may have died before this.
            Local::default().sync_folder(&self.folder)?;
            if self.commit_again(connection, &decision.batch).await? {
                return Ok(Some(decision));
            }
        }
        for xid in connection.xa_recover().await? {
            let name = str::from_utf8(&xid.global).ok().filter(|_| xid.format_id == XID_FORMAT);
            let Some(name) = name.filter(|name| self.is_own(name)) else { continue };
            match outcome(connection.xa_rollback(&xid).await)? {
                XaResult::HEURISTIC_COMMIT => {
                    self.log.warning(format_args!("an administrator committed batch {name}"));
                    let decision = self.decide(connection, Batch(name.into()), Vec::new())?;
                    connection.xa_forget(&xid).await?;
                    return Ok(Some(decision));
                }
                XaResult::HEURISTIC_ROLLBACK => connection.xa_forget(&xid).await?,
                _ => {}
            }
        }
        Ok(None)
    }

    /// False if an administrator has rolled it back. The decision is then withdrawn.
    async fn commit_again(
        &self,
        connection: &mut Connection,
        batch: &Batch,
    ) -> Result<bool, Trouble> {
        let xid = batch.xid();
        let result = outcome(connection.xa_commit(&xid).await)?;
        if result == XaResult::HEURISTIC_ROLLBACK {
            self.log.warning(format_args!("an administrator rolled back batch {}", batch.0));
            self.clear()?;
        }
        if matches!(result, XaResult::HEURISTIC_COMMIT | XaResult::HEURISTIC_ROLLBACK) {
            connection.xa_forget(&xid).await?;
        }
        Ok(result != XaResult::HEURISTIC_ROLLBACK)
    }

    /// Another queue manager would not know the branch, and another folder would not have the
    /// files. Either would look as if the batch was finished.
    fn check_surroundings(
        &self,
        decision: &Decision,
        connection: &Connection,
    ) -> Result<(), Trouble> {
        let reached = connection.details().queue_manager_id;
        if decision.route != self.route {
            Err(Trouble::Lasting(format!(
                "a batch of files {} is not finished. Run the transfer as it was defined then, \
                 before changing it",
                decision.route
            )))
        } else if decision.queue_manager_id != reached {
            Err(Trouble::Passing(format!(
                "a batch is in doubt on the queue manager {}, and the endpoint leads to {reached}. \
                 If the first is gone for good, delete {:?}: the batch is then taken as undone",
                decision.queue_manager_id,
                self.folder.join(DECISION)
            )))
        } else {
            Ok(())
        }
    }

    fn decide(
        &self,
        connection: &Connection,
        batch: Batch,
        arrivals: Vec<Arrival>,
    ) -> io::Result<Decision> {
        let queue_manager_id = connection.details().queue_manager_id;
        let decision = Decision { batch, arrivals, route: self.route.clone(), queue_manager_id };
        store(&self.folder.join(DECISION), &decision).map(|()| decision)
    }

    /// Any client can prepare a branch, so its name is checked before it is part of a path.
    fn is_own(&self, batch: &str) -> bool {
        let rest = batch.strip_prefix(&self.identity).and_then(|rest| rest.strip_prefix('-'));
        rest.is_some_and(|rest| Uuid::try_parse(rest).is_ok())
    }
}

/// A branch that is unknown, or that an administrator has settled, is an answer and no failure.
fn outcome(result: Result<(), client::Error>) -> Result<XaResult, client::Error> {
    let settled = [XaResult::UNKNOWN_XID, XaResult::HEURISTIC_COMMIT, XaResult::HEURISTIC_ROLLBACK];
    result
        .map(|()| XaResult::OK)
        .or_else(|error| error.xa_result().filter(|result| settled.contains(result)).ok_or(error))
}

/// Replaces a file, wholly or not at all.
pub(super) fn store(path: &Path, content: &impl Serialize) -> io::Result<()> {
    let (volume, draft) = (Local::default(), path.with_extension("new"));
    let mut file = volume.write(&draft)?;
    file.write_all(&serde_json::to_vec(&Versioned { version: VERSION, content })?)?;
    file.finish()?;
    fs::rename(draft, path)?;
    volume.sync_folder(path.parent().unwrap_or(path))
}

pub(super) fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let file = match Local::default().read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        outcome => io::BufReader::new(outcome?),
    };
    let unreadable = |cause: &dyn std::fmt::Display| {
        io::Error::other(format!("{path:?} is damaged, or from a later Quaymaster: {cause}"))
    };
    match serde_json::from_reader(file).map_err(|error| unreadable(&error))? {
        Versioned { version: VERSION, content } => Ok(Some(content)),
        Versioned { version, .. } => Err(unreadable(&format_args!("its version is {version}"))),
    }
}
