//! LSSTATUS and SVSTATUS. Only what is running has a status.

use mqi::consts::*;

use super::values::Values;
use crate::{Failure, Host, Program, Query, Row};

pub(super) fn listeners(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let started = [MQCACH_LISTENER_START_DATE, MQCACH_LISTENER_START_TIME];
    Ok(rows(host, query, Program::Listener, (MQIACH_LISTENER_STATUS, started)))
}

pub(super) fn services(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let started = [MQCACF_SERVICE_START_DATE, MQCACF_SERVICE_START_TIME];
    Ok(rows(host, query, Program::Service, (MQIACF_SERVICE_STATUS, started)))
}

fn rows(host: &dyn Host, query: &Query, program: Program, ids: (i32, [i32; 2])) -> Vec<Row> {
    let (status_id, started_ids) = ids;
    let named = host.running(program).into_iter().filter(|one| query.names(&one.definition.name));
    let rows = named.map(|running| {
        let definition = &running.definition;
        Values::new(host)
            .set(query.subject.name_attribute().id, definition.name.as_str())
            .copy(definition, definition.kind.attributes().iter().map(|attribute| attribute.id))
            .set(status_id, MQSVC_STATUS_RUNNING)
            .amount(MQIACF_PROCESS_ID, running.process_id)
            .moment(started_ids, running.started)
            .row(&[query.subject.keyword()])
    });
    rows.collect()
}
