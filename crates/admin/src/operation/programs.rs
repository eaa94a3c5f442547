//! Starting and stopping listeners and services.

use std::sync::Arc;

use mqi::{Reason, consts::*};
use objects::{Namespace, Object};

use super::Arguments;
use crate::{Failure, Host, Outcome, Program, definitions::find};

pub(super) fn start_listener(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let listener = named(host, Namespace::Listener, arguments.text(MQCACH_LISTENER_NAME))?;
    start(host, arguments, Program::Listener, &listener, 8021)
}

pub(super) fn stop_listener(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let listener = named(host, Namespace::Listener, arguments.text(MQCACH_LISTENER_NAME))?;
    stop(host, arguments, Program::Listener, &listener, 8706)
}

pub(super) fn start_service(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let service = named(host, Namespace::Service, arguments.text(MQCA_SERVICE_NAME))?;
    if service.text(MQCA_SERVICE_START_COMMAND).is_empty() {
        let problem = format!("Service {} has no STARTCMD to run.", service.name);
        return Err(Failure::Definition { reason: Reason::CF_NO_START_CMD, problem });
    }
    start(host, arguments, Program::Service, &service, 8733)
}

pub(super) fn stop_service(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let service = named(host, Namespace::Service, arguments.text(MQCA_SERVICE_NAME))?;
    if is_command(&service) && service.text(MQCA_SERVICE_STOP_COMMAND).is_empty() {
        let problem = format!("Service {} has no STOPCMD to run.", service.name);
        return Err(Failure::Definition { reason: Reason::CF_NO_STOP_CMD, problem });
    }
    stop(host, arguments, Program::Service, &service, 8732)
}

pub(crate) fn is_running(host: &dyn Host, program: Program, name: &str) -> bool {
    host.running(program).iter().any(|running| running.definition.name == name)
}

fn start(
    host: &dyn Host,
    arguments: &Arguments,
    program: Program,
    definition: &Arc<Object>,
    message: u16,
) -> Result<Outcome, Failure> {
    let name = &definition.name;
    if is_running(host, program, name) {
        return already(arguments, program, name, true);
    }
    host.start(program, definition).map_err(|problem| Failure::Program { program, problem })?;
    Ok(Outcome::done(message, format_args!("{program:?} {name} started.")))
}

fn stop(
    host: &dyn Host,
    arguments: &Arguments,
    program: Program,
    definition: &Arc<Object>,
    message: u16,
) -> Result<Outcome, Failure> {
    let name = &definition.name;
    if !is_running(host, program, name) && !is_command(definition) {
        return already(arguments, program, name, false);
    }
    host.stop(program, definition).map_err(|problem| Failure::Program { program, problem })?;
    let how_far = if program == Program::Listener { "stopped" } else { "was told to stop" };
    Ok(Outcome::done(message, format_args!("{program:?} {name} {how_far}.")))
}

fn already(
    arguments: &Arguments,
    program: Program,
    name: &str,
    is_running: bool,
) -> Result<Outcome, Failure> {
    match arguments.ignores_state() {
        true => Ok(Outcome::unchanged(&format!("{program:?}"), name)),
        false => Err(Failure::Already { program, name: name.to_owned(), is_running }),
    }
}

/// A service of this type is run and forgotten, so it is never known to be running.
fn is_command(definition: &Object) -> bool {
    definition.get(MQIA_SERVICE_TYPE) == Some(&MQSVC_TYPE_COMMAND.into())
}

fn named(host: &dyn Host, namespace: Namespace, name: &str) -> Result<Arc<Object>, Failure> {
    host.engine(|engine, _| find(engine, namespace, name).cloned())
}
