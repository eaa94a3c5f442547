//! Shapes a message for the application that got it. No lock is held meanwhile.

use bytes::Bytes;
use engine::{Delivery, GetRequest};
use mqi::{Descriptor, GetOptions, MessageFlags, Reason, consts::*};

/// A message as it is sent.
#[derive(Default)]
pub(super) struct Presented {
    pub(super) descriptor: Descriptor,
    /// Cut to the application's buffer.
    pub(super) data: Bytes,
    /// The stored message's, which a version 1 descriptor lacks.
    pub(super) flags: MessageFlags,
    pub(super) full_length: usize,
    pub(super) warning: Reason,
}

/// `wanted` is the CCSID and the encoding to convert to, if the get asks for that.
pub(super) fn present(
    delivery: &Delivery,
    request: &GetRequest,
    wanted: (i32, i32),
    client_ccsid: i32,
) -> Presented {
    let (mut descriptor, mut data) = delivery.content();
    let (mut warning, mut full_length) = (delivery.warning, data.len());
    if request.options.contains(GetOptions::CONVERT) && warning != Reason::TRUNCATED_MSG_FAILED {
        let ccsid = target_ccsid(wanted.0, client_ccsid);
        let accept_truncated = request.options.contains(GetOptions::ACCEPT_TRUNCATED_MSG);
        let conversion;
        (data, conversion) = mqi::convert(
            &mut descriptor,
            data,
            ccsid,
            wanted.1,
            request.buffer_bytes,
            accept_truncated,
        );
        // The message may have shrunk to fit, or grown past the buffer.
        if conversion == Reason::TRUNCATED_MSG_ACCEPTED || data.len() > request.buffer_bytes {
            warning = Reason::TRUNCATED_MSG_ACCEPTED;
        } else if full_length <= request.buffer_bytes || conversion == Reason::NONE {
            full_length = data.len();
            if matches!(warning, Reason::NONE | Reason::TRUNCATED_MSG_ACCEPTED) {
                warning = conversion;
            }
        }
    }
    data.truncate(request.buffer_bytes);
    Presented { descriptor, data, flags: delivery.flags(), full_length, warning }
}

/// The start of a converted message with its converted length, if it is too long for the buffer.
pub(super) fn overflow(
    delivery: &Delivery,
    buffer_bytes: usize,
    wanted: (i32, i32),
    client_ccsid: i32,
) -> Option<Presented> {
    let (mut descriptor, data) = delivery.content();
    let ccsid = target_ccsid(wanted.0, client_ccsid);
    let (data, _) = mqi::convert(&mut descriptor, data, ccsid, wanted.1, usize::MAX, false);
    (data.len() > buffer_bytes).then(|| Presented {
        descriptor,
        data: data.slice(..buffer_bytes),
        flags: delivery.flags(),
        full_length: data.len(),
        warning: Reason::TRUNCATED_MSG_FAILED,
    })
}

fn target_ccsid(wanted: i32, client_ccsid: i32) -> i32 {
    if matches!(wanted, MQCCSI_Q_MGR | MQCCSI_APPL) { client_ccsid } else { wanted }
}
