//! Distribution lists: one call for several queues, each with an outcome of its own.
//!
//! The engine has a handle for each queue. The client knows the list by the first of them.

use engine::{ConnectionId, Hobj, OpenRequest, Sent};
use mqi::{
    CloseOptions, Completion, ObjectDescriptor, OpenOptions, Reason, ResponseRecord, Status,
    consts::*,
};
use wire::{Open, Put};

use super::{
    Answer, Conversation, Socket,
    opens::{NO_HANDLE, open_request},
    puts::Way,
};

/// For each queue of a list, its handle or why it has none.
pub(super) type List = Vec<Result<Hobj, Reason>>;

impl Conversation {
    pub(super) fn open_list(
        &mut self,
        id: ConnectionId,
        open: &mut Open,
        socket: &mut Socket,
    ) -> Answer {
        let forbidden = OpenOptions::INPUT_AS_Q_DEF
            | OpenOptions::INPUT_SHARED
            | OpenOptions::INPUT_EXCLUSIVE
            | OpenOptions::BROWSE
            | OpenOptions::INQUIRE
            | OpenOptions::SET;
        let targets = match targets(&open.object, open.options, socket) {
            Ok(_) if open.options.intersects(forbidden) => {
                return Answer::new(Err(Reason::OPTION_NOT_VALID_FOR_TYPE), NO_HANDLE);
            }
            Ok(targets) => targets,
            Err(reason) => return Answer::new(Err(reason), NO_HANDLE),
        };
        let mut open_one =
            |target| self.engine(id, socket, |engine, now| engine.open(now, id, target));
        let list: List = targets.iter().map(|target| Ok(open_one(target)?.hobj)).collect();
        let statuses: Vec<Status> = list.iter().map(|opened| opened.map(drop).into()).collect();
        // Left unset, it makes Java clients put asynchronously, and so never learn the outcomes.
        open.defaults.put_response = MQPRT_SYNC_RESPONSE;
        let object = &mut open.object;
        (object.known_dest_count, object.invalid_dest_count) = counts(&statuses);
        let hobj = list.iter().find_map(|opened| opened.ok());
        self.lists.extend(hobj.map(|hobj| (hobj, list)));
        Answer::new(
            sum_up(&statuses, &mut object.response_records),
            hobj.map_or(NO_HANDLE, |hobj| hobj.0),
        )
    }

    /// Closes the rest of a list whose first handle has been closed.
    pub(super) fn close_list(&mut self, id: ConnectionId, first: Hobj, socket: &mut Socket) {
        for hobj in self.lists.remove(&first).into_iter().flatten().flatten().skip(1) {
            _ = self.engine(id, socket, |engine, now| {
                engine.close(now, id, hobj, CloseOptions::empty())
            });
        }
    }

    pub(super) fn put_to_list(
        &mut self,
        id: ConnectionId,
        list: &List,
        put: &mut Put,
        socket: &mut Socket,
    ) -> Status {
        let ways =
            list.iter().map(|opened| opened.map(Way::Handle).map_err(|_| Reason::OPEN_FAILED));
        self.put_to_each(id, ways, put, socket)
    }

    pub(super) fn put1_to_list(
        &mut self,
        id: ConnectionId,
        object: &mut ObjectDescriptor,
        targets: &[OpenRequest],
        put: &mut Put,
        socket: &mut Socket,
    ) -> Status {
        // MQPUT1 reports in the records of its MQOD.
        std::mem::swap(&mut object.response_records, &mut put.options.response_records);
        let status =
            self.put_to_each(id, targets.iter().map(|target| Ok(Way::Name(target))), put, socket);
        std::mem::swap(&mut object.response_records, &mut put.options.response_records);
        (object.known_dest_count, object.invalid_dest_count) =
            (put.options.known_dest_count, put.options.invalid_dest_count);
        status
    }

    fn put_to_each<'a>(
        &mut self,
        id: ConnectionId,
        ways: impl Iterator<Item = Result<Way<'a>, Reason>>,
        put: &mut Put,
        socket: &mut Socket,
    ) -> Status {
        let (mut records, fields) =
            (std::mem::take(&mut put.options.put_records), put.options.put_msg_rec_fields);
        let mut responses = std::mem::take(&mut put.options.response_records);
        let (mut statuses, mut returned) = (Vec::new(), None);
        for (index, way) in ways.enumerate() {
            let mut own = put.clone();
            let descriptor = &mut own.descriptor;
            if let Some(record) = records.get(index) {
                let has = |field| fields & field != 0;
                descriptor.msg_id =
                    if has(MQPMRF_MSG_ID) { record.msg_id } else { descriptor.msg_id };
                descriptor.correl_id =
                    if has(MQPMRF_CORREL_ID) { record.correl_id } else { descriptor.correl_id };
                descriptor.group_id =
                    if has(MQPMRF_GROUP_ID) { record.group_id } else { descriptor.group_id };
                descriptor.feedback =
                    if has(MQPMRF_FEEDBACK) { record.feedback } else { descriptor.feedback };
                if has(MQPMRF_ACCOUNTING_TOKEN) {
                    descriptor.accounting_token = record.accounting_token;
                }
            }
            let sent = way.and_then(|way| self.send_message(id, way, &mut own, 0, socket));
            statuses.push(sent.as_ref().map_or_else(
                |&reason| Status::failed(reason),
                |Sent { warning, .. }| Status::warning(*warning),
            ));
            let descriptor = own.descriptor;
            if let Some(record) = records.get_mut(index) {
                (record.msg_id, record.correl_id, record.group_id) =
                    (descriptor.msg_id, descriptor.correl_id, descriptor.group_id);
            }
            returned = returned.or(sent.is_ok().then_some(descriptor));
        }
        let status = sum_up(&statuses, &mut responses);
        put.descriptor = returned.unwrap_or_else(|| put.descriptor.clone());
        put.data.clear();
        let options = &mut put.options;
        (options.known_dest_count, options.invalid_dest_count) = counts(&statuses);
        (options.put_records, options.response_records) = (records, responses);
        status
    }
}

pub(super) fn targets(
    object: &ObjectDescriptor,
    options: OpenOptions,
    socket: &Socket,
) -> Result<Vec<OpenRequest>, Reason> {
    if object.object_type != MQOT_Q {
        return Err(Reason::RECS_PRESENT_ERROR);
    }
    let common = open_request(object, options, socket)?;
    let records = object.object_records.iter();
    Ok(records
        .map(|record| OpenRequest {
            name: record.object_name,
            queue_manager: record.object_q_mgr_name,
            ..common.clone()
        })
        .collect())
}

/// How many succeeded, and how many failed.
fn counts(statuses: &[Status]) -> (i32, i32) {
    let failed = statuses.iter().filter(|status| status.completion == Completion::Failed).count();
    ((statuses.len() - failed) as i32, failed as i32)
}

/// Fills in the response records, and returns the outcome of the whole call.
fn sum_up(statuses: &[Status], responses: &mut [ResponseRecord]) -> Status {
    for (response, status) in responses.iter_mut().zip(statuses) {
        *response = ResponseRecord { comp_code: status.completion as i32, reason: status.reason };
    }
    match statuses {
        [first, rest @ ..] if rest.iter().all(|status| status == first) => *first,
        _ if counts(statuses).0 == 0 => Status::failed(Reason::MULTIPLE_REASONS),
        _ => Status::warning(Reason::MULTIPLE_REASONS),
    }
}
