//! PCF messages, as the command server receives and answers them.

use mqi::{
    Descriptor, Format, Reason, Status,
    consts::*,
    pcf::{self, Message, Value},
};

use crate::harness::QueueManager;

fn replies(change: impl FnOnce(&mut Descriptor, &mut Message)) -> Vec<Message> {
    let decode = |data: &Vec<u8>| Message::decode(data, pcf::ENCODING, pcf::CCSID).unwrap();
    let (mut descriptor, data) = admin::escape("DISPLAY CHANNEL(*)");
    let mut message = decode(&data);
    change(&mut descriptor, &mut message);
    QueueManager::new().answer(&descriptor, &message.encode()).iter().map(decode).collect()
}

#[track_caller]
fn check(expected: Reason, change: impl FnOnce(&mut Descriptor, &mut Message)) {
    let replies: Vec<_> = replies(change).iter().map(|reply| (reply.status, reply.last)).collect();
    assert_eq!(replies, [(Status::failed(expected), true)]);
}

#[test]
fn each_object_has_a_reply_and_the_last_is_flagged() {
    let headers: Vec<_> = (replies(|_, _| {}).iter())
        .map(|reply| (reply.message_type, reply.command, reply.sequence, reply.last))
        .collect();
    assert_eq!(
        headers,
        [(MQCFT_RESPONSE, MQCMD_ESCAPE, 1, false), (MQCFT_RESPONSE, MQCMD_ESCAPE, 2, true)]
    );
}

#[test]
fn anything_but_an_escape_with_mqsc_gets_one_error_reply() {
    check(Reason::CF_MD_FORMAT_ERROR, |descriptor, _| descriptor.format = Format::new("MQSTR"));
    check(Reason::CF_CCSID_ERROR, |descriptor, _| descriptor.ccsid = 1200);
    check(Reason::CF_ENCODING_ERROR, |descriptor, _| descriptor.encoding = 0);
    check(Reason::CF_CFH_LENGTH_ERROR, |descriptor, _| descriptor.encoding = 0x111);
    check(Reason::CF_CFH_TYPE_ERROR, |_, message| message.message_type = MQCFT_RESPONSE);
    check(Reason::CF_CFH_VERSION_ERROR, |_, message| message.version = 4);
    check(Reason::CF_CFH_MSG_SEQ_NUMBER_ERR, |_, message| message.sequence = 2);
    check(Reason::CF_CFH_CONTROL_ERROR, |_, message| message.last = false);
    check(Reason::CF_CFH_COMMAND_ERROR, |_, message| message.command = MQCMD_INQUIRE_Q);
    check(Reason::CF_PARM_COUNT_TOO_SMALL, |_, message| message.parameters.truncate(1));
    check(Reason::CF_PARM_COUNT_TOO_BIG, |_, message| message.parameters.extend_from_within(..));
    check(Reason::CF_ESCAPE_TYPE_ERROR, |_, message| message.parameters[0].value = Value::Int(2));
}

#[test]
fn the_reply_to_a_huge_faulty_command_fits_the_smallest_reply_queue() {
    let huge = "X".repeat(30_000);
    for command in [
        huge.repeat(2),
        format!("DEFINE QLOCAL({huge})"),
        format!("ALTER QMGR {huge}"),
        format!("ALTER QMGR DESCR('{huge}') NONSENSE"),
        format!("DISPLAY QUEUE(*) WHERE({huge} EQ 1)"),
        format!("DEFINE CHANNEL(A) CHLTYPE({huge})"),
    ] {
        let [reply] = &QueueManager::new().run(&command)[..] else { panic!("one reply is due") };
        assert!(reply.failure.is_some() && reply.text.len() < 4000, "{:.200}", reply.text);
    }
}
