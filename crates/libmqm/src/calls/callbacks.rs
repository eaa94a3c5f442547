//! MQCB and MQCTL.

use client::raw::Handle;
use mqi::{MESSAGE_BYTES_MAX, Reason, Status, consts::*};

use crate::{
    boundary::{
        Function, Ptr, Structure,
        layouts::{MQCBD, MQCTLO, MQGMO, MQMD},
    },
    connections::{self, Connection},
    consumers::{Callback, Consumer},
    fault::{Outcome, ensure},
    reception::Reception,
};

const CALLBACK_OPTIONS: i32 = MQCBDO_START_CALL
    | MQCBDO_STOP_CALL
    | MQCBDO_REGISTER_CALL
    | MQCBDO_DEREGISTER_CALL
    | MQCBDO_EVENT_CALL
    | MQCBDO_MC_EVENT_CALL
    | MQCBDO_FAIL_IF_QUIESCING;

pub(crate) fn manage(
    hconn: i32,
    operation: i32,
    cbd: Ptr,
    hobj: i32,
    md: Ptr,
    gmo: Ptr,
) -> Outcome {
    const REGISTER_SUSPENDED: i32 = MQOP_REGISTER | MQOP_SUSPEND;
    const REGISTER_RESUMED: i32 = MQOP_REGISTER | MQOP_RESUME;

    connections::with(hconn, |connection| {
        let (consumers, queue) = (&connection.consumers, Handle(hobj));
        let cbd = Structure::<MQCBD>::optional(cbd)?;
        let is_for_events = match cbd.as_ref().map(|cbd| cbd.CallbackType) {
            Some(MQCBT_EVENT_HANDLER) => true,
            Some(MQCBT_MESSAGE_CONSUMER) => false,
            Some(_) => return Err(Reason::CALLBACK_TYPE_ERROR.into()),
            None => hobj == MQHO_NONE,
        };
        match operation {
            MQOP_REGISTER if is_for_events => consumers.handle_events(callback(cbd.as_deref())?)?,
            MQOP_REGISTER | REGISTER_SUSPENDED | REGISTER_RESUMED if !is_for_events => {
                let mut consumer = consumer(connection, cbd.as_deref(), queue, md, gmo)?;
                consumer.is_suspended = operation == REGISTER_SUSPENDED;
                consumers.register(queue, consumer);
            }
            MQOP_DEREGISTER => consumers.deregister((!is_for_events).then_some(queue))?,
            MQOP_SUSPEND | MQOP_RESUME if !is_for_events => {
                consumers.suspend_one(queue, operation == MQOP_SUSPEND)?;
            }
            _ => return Err(Reason::OPERATION_ERROR.into()),
        }
        Ok(Status::OK)
    })
}

pub(crate) fn control(hconn: i32, operation: i32, ctlo: Ptr) -> Outcome {
    let connection = connections::find(hconn)?;
    let ctlo = Structure::<MQCTLO>::optional(ctlo)?.map(|ctlo| *ctlo).unwrap_or_default();
    let known = MQCTLO_THREAD_AFFINITY | MQCTLO_FAIL_IF_QUIESCING;
    ensure(ctlo.Options & !known == 0, Reason::OPTIONS_ERROR)?;
    let consumers = &connection.consumers;
    match operation {
        MQOP_START => consumers.start(&connection, ctlo.ConnectionArea)?,
        MQOP_START_WAIT => return Ok(consumers.run(&connection, ctlo.ConnectionArea)?),
        MQOP_STOP => consumers.stop(),
        MQOP_SUSPEND => consumers.suspend()?,
        MQOP_RESUME => consumers.resume()?,
        _ => return Err(Reason::OPERATION_ERROR.into()),
    }
    Ok(Status::OK)
}

fn callback(cbd: Option<&MQCBD>) -> Result<Callback, Reason> {
    let cbd = cbd.ok_or(Reason::CBD_ERROR)?;
    ensure(cbd.Options & !CALLBACK_OPTIONS == 0, Reason::CBD_OPTIONS_ERROR)?;
    let function = Function::new(cbd.CallbackFunction).ok_or(Reason::CALLBACK_ROUTINE_ERROR)?;
    Ok(Callback { function, area: cbd.CallbackArea, options: cbd.Options })
}

fn consumer(
    connection: &Connection,
    cbd: Option<&MQCBD>,
    queue: Handle,
    md: Ptr,
    gmo: Ptr,
) -> Result<Consumer, Reason> {
    let callback = callback(cbd)?;
    ensure(connection.objects.lock().contains(&queue), Reason::HOBJ_ERROR)?;
    let room = match cbd.map_or(MQCBD_FULL_MSG_LENGTH, |cbd| cbd.MaxMsgLength) {
        MQCBD_FULL_MSG_LENGTH => MESSAGE_BYTES_MAX,
        length => usize::try_from(length).map_err(|_| Reason::MAX_MSG_LENGTH_ERROR)?,
    };
    let md = Structure::<MQMD>::optional(md)?;
    let gmo = *Structure::<MQGMO>::read(gmo)?;
    ensure(gmo.WaitInterval >= MQWI_UNLIMITED, Reason::WAIT_INTERVAL_ERROR)?;
    let reception = Reception::new(connection, md.as_deref(), &gmo, room)?;
    Ok(Consumer::new(callback, reception, gmo))
}
