//! The process's message handles.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use mqi::{Reason, consts::*};
use parking_lot::{Mutex, RwLock};

use super::message::Message;
use crate::connections;

pub(crate) type Shared = Arc<Mutex<Message>>;

/// Each with the connection that it was made for, which may be `MQHC_UNASSOCIATED_HCONN`.
static MESSAGES: RwLock<BTreeMap<i64, (i32, Shared)>> = RwLock::new(BTreeMap::new());

pub(crate) fn add(hconn: i32, message: Message) -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    let handle = NEXT.fetch_add(1, Ordering::Relaxed);
    MESSAGES.write().insert(handle, (hconn, Arc::new(Mutex::new(message))));
    handle
}

pub(crate) fn check_connection(hconn: i32) -> Result<(), Reason> {
    if hconn == MQHC_UNASSOCIATED_HCONN { Ok(()) } else { connections::find(hconn).map(drop) }
}

pub(crate) fn find(hconn: i32, hmsg: i64) -> Result<Shared, Reason> {
    check_connection(hconn)?;
    match MESSAGES.read().get(&hmsg) {
        Some((owner, message)) if [hconn, MQHC_UNASSOCIATED_HCONN].contains(owner) => {
            Ok(Arc::clone(message))
        }
        _ => Err(Reason::HMSG_ERROR),
    }
}

/// For a field that may hold no handle.
pub(crate) fn optional(hconn: i32, hmsg: i64) -> Result<Option<Shared>, Reason> {
    (hmsg != i64::from(MQHM_NONE)).then(|| find(hconn, hmsg)).transpose()
}

pub(crate) fn remove(hmsg: i64) {
    MESSAGES.write().remove(&hmsg);
}

/// Removes those of a connection that has ended.
pub(crate) fn remove_all(hconn: i32) {
    MESSAGES.write().retain(|_, (owner, _)| *owner != hconn);
}
