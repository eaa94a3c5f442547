//! QSTATUS and RESET QSTATS.

use std::collections::BTreeSet;

use engine::{HandleStatus, HandleTarget, QueueStatus, Time};
use mqi::{OpenOptions, consts::*};
use objects::{Namespace, Value};

use super::{
    connections,
    values::{Values, capped, megabytes, seconds},
};
use crate::{Failure, Host, Query, Row, definitions::not_found};

/// What IBM MQ reports for MAXFSIZE(DEFAULT), in megabytes.
const DEFAULT_FILE_SIZE_MAX: i32 = 2_088_960;

/// A local queue's MAXFSIZE, in megabytes.
pub fn file_size_max(queue: &objects::Object) -> i32 {
    Some(queue.int(MQIA_MAX_Q_FILE_SIZE)).filter(|&size| size > 0).unwrap_or(DEFAULT_FILE_SIZE_MAX)
}

pub(super) fn statuses(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (queues, now) = local_queues(host, query)?;
    if query.selector(MQIACF_Q_STATUS_TYPE) == Some(MQIACF_Q_HANDLE) {
        return Ok(handles(host, query, &queues));
    }
    let page_bytes = host.page_bytes();
    let monitoring = host.engine(|engine, _| engine.queue_manager().int(MQIA_MONITORING_Q));
    let row = |queue: &QueueStatus| {
        let (object, activity) = (&queue.object, &queue.activity);
        let waits = activity.wait_us.map_or([MQMON_NOT_AVAILABLE; 2], |waits| waits.map(capped));
        let monitoring = match object.int(MQIA_MONITORING_Q) {
            _ if monitoring == MQMON_NONE => MQMON_OFF,
            MQMON_Q_MGR => monitoring,
            own => own,
        };
        Values::new(host)
            .set(MQCA_Q_NAME, object.name.as_str())
            .set(MQIACF_Q_STATUS_TYPE, MQIACF_Q_STATUS)
            .amount(MQIA_CURRENT_Q_DEPTH, queue.depth)
            .amount(MQIACF_CUR_Q_FILE_SIZE, megabytes(page_bytes.get(&queue.id).map_or(0, |b| *b)))
            .set(MQIACF_CUR_MAX_FILE_SIZE, file_size_max(object))
            .amount(MQIA_OPEN_INPUT_COUNT, queue.inputs)
            .amount(MQIA_OPEN_OUTPUT_COUNT, queue.outputs)
            .moment([MQCACF_LAST_GET_DATE, MQCACF_LAST_GET_TIME], activity.gets.last)
            .moment([MQCACF_LAST_PUT_DATE, MQCACF_LAST_PUT_TIME], activity.puts.last)
            .set(MQCACF_MEDIA_LOG_EXTENT_NAME, "")
            .set(MQIA_MONITORING_Q, monitoring)
            .amount(MQIACF_OLDEST_MSG_AGE, seconds(queue.oldest.unwrap_or(now), now))
            .set(MQIACF_Q_TIME_INDICATOR, Value::Ints(waits.into()))
            .amount(MQIACF_UNCOMMITTED_MSGS, queue.uncommitted)
            .row(&["QSTATUS"])
    };
    Ok(queues.iter().map(row).collect())
}

pub(super) fn turnovers(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (queues, _) = local_queues(host, query)?;
    let row = |queue: &QueueStatus| {
        let (turnover, now) =
            host.engine(|engine, now| (engine.reset_turnover(now, queue.id), now));
        let turnover = turnover?;
        let values = Values::new(host)
            .set(MQCA_Q_NAME, queue.object.name.as_str())
            .amount(MQIA_TIME_SINCE_RESET, seconds(turnover.since, now))
            .amount(MQIA_HIGH_Q_DEPTH, turnover.high_depth)
            .amount(MQIA_MSG_ENQ_COUNT, turnover.puts)
            .amount(MQIA_MSG_DEQ_COUNT, turnover.gets);
        Some(values.row(&["QSTATS"]))
    };
    Ok(queues.iter().filter_map(row).collect())
}

fn local_queues(host: &dyn Host, query: &Query) -> Result<(Vec<QueueStatus>, Time), Failure> {
    host.engine(|engine, now| {
        let queues = engine.queue_statuses(query.pattern.trim_end_matches('*'));
        let queues: Vec<_> = queues.take_while(|queue| query.names(&queue.object.name)).collect();
        if queues.is_empty() && engine.object(Namespace::Queue, &query.pattern).is_none() {
            return Err(not_found(engine, Namespace::Queue, &query.pattern));
        }
        Ok((queues, now))
    })
}

/// A handle on an alias counts for the queue behind it.
fn handles(host: &dyn Host, query: &Query, queues: &[QueueStatus]) -> Vec<Row> {
    let names: BTreeSet<_> = queues.iter().map(|queue| queue.object.name.as_str()).collect();
    let is_wanted = |handle: &HandleStatus| match query.selector(MQIACF_OPEN_TYPE) {
        Some(MQQSOT_INPUT) => input_type(handle.options) != MQQSO_NO,
        Some(MQQSOT_OUTPUT) => handle.options.contains(OpenOptions::OUTPUT),
        _ => true,
    };
    let mut rows = Vec::new();
    for connection in host.engine(|engine, _| engine.connection_statuses()) {
        for handle in connection.handles.iter().filter(|handle| is_wanted(handle)) {
            let HandleTarget::Queue { resolved, .. } = &handle.target else { continue };
            let Some(&name) = names.get(&*resolved.text()) else { continue };
            let has = |option| handle.options.contains(option);
            let values = connections::describe(Values::new(host), &connection)
                .set(MQCA_Q_NAME, name)
                .set(MQIACF_Q_STATUS_TYPE, MQIACF_Q_HANDLE)
                .flag(MQIACF_HANDLE_STATE, handle.is_waiting)
                .flag(MQIACF_OPEN_BROWSE, has(OpenOptions::BROWSE))
                .set(MQIACF_OPEN_INPUT_TYPE, input_type(handle.options))
                .flag(MQIACF_OPEN_INQUIRE, has(OpenOptions::INQUIRE))
                .flag(MQIACF_OPEN_OUTPUT, has(OpenOptions::OUTPUT))
                .flag(MQIACF_OPEN_SET, has(OpenOptions::SET));
            rows.push(values.row(&["QSTATUS", "QSTATUS/HANDLE"]));
        }
    }
    rows.sort_by(|left, right| left.text(MQCA_Q_NAME).cmp(right.text(MQCA_Q_NAME)));
    rows
}

fn input_type(options: OpenOptions) -> i32 {
    match options {
        _ if options.contains(OpenOptions::INPUT_EXCLUSIVE) => MQQSO_EXCLUSIVE,
        _ if options.contains(OpenOptions::INPUT_SHARED) => MQQSO_SHARED,
        _ => MQQSO_NO,
    }
}
