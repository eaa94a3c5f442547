//! Turns a PCF message into a [`Command`].

use mqi::{
    Id, Reason,
    consts::*,
    pcf::{Message, Value},
};
use objects::{Access, Kind, Namespace};

use super::{
    inquire,
    parameters::{Parameters, missing, unknown},
};
use crate::{
    Arguments, Command, Definition, Existing, Failure, Inquiry, ObjectType, Operation, Subject,
    command::check_name,
};

pub(crate) fn read(message: Message) -> Result<Command, Failure> {
    let (code, rest) = (message.command, Parameters::new(message.parameters)?);
    if code == MQCMD_NONE {
        return Err(Failure::UnknownPcf(code));
    }
    if let Some(operation) = Operation::all().iter().find(|row| row.code == code) {
        let settings = rest.settings(operation.parameters())?;
        return Arguments::new(operation, settings).map(Command::Operate);
    }
    if let Some(inquiry) = Inquiry::all().iter().find(|row| row.pcf[0] == code) {
        return inquire::read(Subject::Status(inquiry), rest).map(Command::Display);
    }
    for object_type in ObjectType::all() {
        let pcf = &object_type.pcf;
        let read = match code {
            _ if code == pcf.create => create,
            _ if code == pcf.copy[0] => copy,
            _ if code == pcf.change => change,
            _ if code == pcf.delete => delete,
            _ if code == pcf.inquire[0] => display,
            _ if code == pcf.names[0] => display_names,
            _ => continue,
        };
        return read(object_type, rest);
    }
    Err(Failure::UnknownPcf(code))
}

fn create(object_type: &'static ObjectType, mut rest: Parameters) -> Result<Command, Failure> {
    let name = name(object_type, object_type.name_attribute().id, &mut rest)?;
    define(object_type, name, None, rest)
}

fn copy(object_type: &'static ObjectType, mut rest: Parameters) -> Result<Command, Failure> {
    let [_, from, to] = object_type.pcf.copy;
    let like = name(object_type, from, &mut rest)?;
    define(object_type, name(object_type, to, &mut rest)?, Some(like), rest)
}

fn define(
    object_type: &ObjectType,
    name: String,
    like: Option<String>,
    mut rest: Parameters,
) -> Result<Command, Failure> {
    let replace = rest.switch(MQIACF_REPLACE, false)?;
    let existing = Existing::chosen(replace, rest.switch(MQIACF_IGNORE_STATE, false)?);
    Ok(Command::Define { definition: definition(object_type, name, rest)?, like, existing })
}

fn change(object_type: &'static ObjectType, mut rest: Parameters) -> Result<Command, Failure> {
    let (name, id) = name_or_id(object_type, &mut rest)?;
    Ok(Command::Alter(definition(object_type, name, rest)?).by_id(id))
}

fn delete(object_type: &'static ObjectType, mut rest: Parameters) -> Result<Command, Failure> {
    let (name, id) = name_or_id(object_type, &mut rest)?;
    let kind = given_kind(object_type, &mut rest)?;
    let namespace = match rest.int(MQIACH_CHANNEL_TABLE)? {
        Some(MQCHTAB_CLNTCONN) if object_type.namespace == Namespace::Channel => {
            Namespace::ClientChannel
        }
        _ => kind.map_or(object_type.namespace, Kind::namespace),
    };
    let purge = rest.switch(MQIACF_PURGE, false)?;
    let ignore_state = rest.switch(MQIACF_IGNORE_STATE, false)?;
    let authorities = rest.switch(MQIACF_REMOVE_AUTHREC, true)?;
    rest.finish()?;
    Ok(Command::Delete { namespace, kind, name, purge, ignore_state, authorities }.by_id(id))
}

fn display(object_type: &'static ObjectType, rest: Parameters) -> Result<Command, Failure> {
    inquire::read(Subject::Objects(object_type), rest).map(Command::Display)
}

fn display_names(object_type: &'static ObjectType, rest: Parameters) -> Result<Command, Failure> {
    let query = inquire::read(Subject::Objects(object_type), rest)?;
    Ok(Command::Display(query.only([])))
}

fn definition(
    object_type: &ObjectType,
    name: String,
    mut rest: Parameters,
) -> Result<Definition, Failure> {
    let kind = match object_type.subtype {
        0 => object_type.kinds().next(),
        _ => given_kind(object_type, &mut rest)?,
    };
    let kind = kind.ok_or_else(|| missing(object_type.subtype))?;
    let force = rest.switch(MQIACF_FORCE, false)?;
    let settable = kind.attributes().iter().filter(|row| row.access == Access::Settable);
    Ok(Definition { kind, name, settings: rest.settings(settable)?, force })
}

fn given_kind(object_type: &ObjectType, rest: &mut Parameters) -> Result<Option<Kind>, Failure> {
    let id = object_type.subtype;
    let reason = match id {
        MQIA_Q_TYPE => Reason::CF_Q_TYPE_ERROR,
        MQIACH_CHANNEL_TYPE => Reason::CF_CHANNEL_TYPE_ERROR,
        _ => Reason::CF_PARM_VALUE_ERROR,
    };
    let kind = |subtype| object_type.kind(subtype).ok_or(Failure::Parameter { id, reason });
    rest.int(id)?.map(kind).transpose()
}

fn name(object_type: &ObjectType, id: i32, rest: &mut Parameters) -> Result<String, Failure> {
    let name = rest.text(id)?.ok_or_else(|| missing(id))?;
    check_name(object_type.namespace, &name).map(|()| name)
}

/// The queue manager needs no name, and a subscription may be given by its id.
fn name_or_id(
    object_type: &ObjectType,
    rest: &mut Parameters,
) -> Result<(String, Option<Id>), Failure> {
    match (object_type.namespace, rest.take(MQBACF_SUB_ID)) {
        (Namespace::Subscription, Some(Value::Bytes(bytes))) => {
            let wrong =
                Failure::Parameter { id: MQBACF_SUB_ID, reason: Reason::CF_CFBS_LENGTH_ERROR };
            Ok((String::new(), Some(Id(bytes.try_into().map_err(|_| wrong)?))))
        }
        (_, Some(other)) => Err(unknown(MQBACF_SUB_ID, &other)),
        (Namespace::QueueManager, None) => Ok((String::new(), None)),
        (_, None) => Ok((name(object_type, object_type.name_attribute().id, rest)?, None)),
    }
}
