//! MQCONN, MQCONNX and MQDISC, the calls that end a unit of work, and MQSTAT.

use std::{sync::Arc, thread};

use client::raw;
use mqi::{Reason, Status, consts::*};

use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQBO, MQCNO, MQSTS},
    },
    connect::{self, Plan},
    connections::{self, Sharing},
    consumers::Consumers,
    fault::{Outcome, ensure},
    properties::table,
};

pub(crate) fn connect(name: Ptr, hconn: Ptr<i32>) -> Outcome {
    establish(name, None, hconn)
}

pub(crate) fn connect_with(name: Ptr, cno: Ptr, hconn: Ptr<i32>) -> Outcome {
    hconn.write(MQHC_UNUSABLE_HCONN);
    establish(name, Structure::optional(cno)?, hconn)
}

fn establish(name: Ptr, cno: Option<Structure<MQCNO>>, hconn: Ptr<i32>) -> Outcome {
    hconn.required(Reason::HCONN_ERROR)?.write(MQHC_UNUSABLE_HCONN);
    let name = connect::text(&name.field(MQ_Q_MGR_NAME_LENGTH as isize));
    let sharing = sharing(cno.as_ref().map_or(MQCNO_NONE, |cno| cno.Options), &name)?;
    if let Sharing::None(..) = sharing
        && let Some(handle) = connections::of_this_thread(&name)
    {
        hconn.write(handle);
        return Ok(Status::warning(Reason::ALREADY_CONNECTED));
    }

    let Plan { settings, is_local } = connect::plan(&name, cno.as_ref())?;
    let consumers = Consumers::new(connections::new_handle());
    let listener = Arc::clone(&consumers);
    let client = raw::Connection::connect(&settings.on_event(move |event| listener.tell(event)))?;
    if let Some(cno) = cno {
        connect::answer(cno, &client.details());
    }
    hconn.write(consumers.hconn);
    connections::add(client, consumers, is_local, sharing);
    Ok(Status::OK)
}

fn sharing(options: i32, queue_manager: &str) -> Result<Sharing, Reason> {
    const ALL: i32 =
        MQCNO_HANDLE_SHARE_NONE | MQCNO_HANDLE_SHARE_BLOCK | MQCNO_HANDLE_SHARE_NO_BLOCK;
    match options & ALL {
        0 | MQCNO_HANDLE_SHARE_NONE => {
            Ok(Sharing::None(thread::current().id(), queue_manager.into()))
        }
        MQCNO_HANDLE_SHARE_BLOCK => Ok(Sharing::Block),
        MQCNO_HANDLE_SHARE_NO_BLOCK => Ok(Sharing::NoBlock(Default::default())),
        _ => Err(Reason::OPTIONS_ERROR),
    }
}

pub(crate) fn disconnect(hconn: Ptr<i32>) -> Outcome {
    let handle = hconn.read().ok_or(Reason::HCONN_ERROR)?;
    let connection = connections::find(handle)?;
    connection.consumers.end();
    connection.in_turn(|| {
        let outcome = connection.client.disconnect();
        connections::remove(handle);
        table::remove_all(handle);
        hconn.write(MQHC_UNUSABLE_HCONN);
        Ok(outcome?)
    })
}

/// The queue manager coordinates no databases, so a unit of work needs no beginning.
pub(crate) fn begin(hconn: i32, bo: Ptr) -> Outcome {
    connections::with(hconn, |connection| {
        let bo = Structure::<MQBO>::optional(bo)?;
        ensure(bo.is_none_or(|bo| bo.Options == MQBO_NONE), Reason::OPTIONS_ERROR)?;
        ensure(connection.is_local, Reason::ENVIRONMENT_ERROR)?;
        Ok(Status::warning(Reason::NO_EXTERNAL_PARTICIPANTS))
    })
}

pub(crate) fn commit(hconn: i32) -> Outcome {
    connections::with(hconn, |connection| Ok(connection.client.commit()?))
}

pub(crate) fn back_out(hconn: i32) -> Outcome {
    connections::with(hconn, |connection| Ok(connection.client.backout()?))
}

pub(crate) fn stat(hconn: i32, kind: i32, sts: Ptr) -> Outcome {
    connections::with(hconn, |connection| {
        let mut sts = Structure::<MQSTS>::read(sts)?;
        let origin = sts.origin();
        let mut report = sts.load();
        report.object_string = sts.ObjectString.room(origin, Reason::OBJECT_STRING_ERROR)?;
        report.sub_name = sts.SubName.room(origin, Reason::SUB_NAME_ERROR)?;
        let status = connection.client.stat(kind, &mut report)?;
        sts.update(&report);
        sts.ObjectString.update(origin, &report.object_string);
        sts.SubName.update(origin, &report.sub_name);
        sts.store();
        Ok(status)
    })
}
