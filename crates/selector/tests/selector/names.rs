//! The names of JMS header fields and descriptor fields.

use mqi::{Descriptor, Id, consts::*};
use selector::Selector;

use crate::{Message, Truth::*};

fn id(start: &[u8]) -> Id {
    let mut id = Id::NONE;
    id.0[..start.len()].copy_from_slice(start);
    id
}

fn descriptor() -> Descriptor {
    Descriptor {
        report: MQRO_COA_WITH_DATA | MQRO_PASS_MSG_ID,
        expiry: 50,
        priority: 7,
        persistence: MQPER_PERSISTENT,
        msg_id: Id([0xab; 24]),
        correl_id: id(b"order"),
        backout_count: 2,
        reply_to_q: "REPLIES".into(),
        reply_to_q_mgr: "QM1".into(),
        user_identifier: "app".into(),
        put_appl_name: "shop".into(),
        put_date: "20010909".into(),
        put_time: "01464025".into(),
        group_id: id(b"g"),
        msg_seq_number: 4,
        msg_flags: MQMF_MSG_IN_GROUP | MQMF_LAST_MSG_IN_GROUP,
        ..Descriptor::default()
    }
}

#[test]
fn jms_fields_come_from_the_descriptor_without_folders() {
    Message::new(descriptor(), &[]).check(
        True,
        &[
            "JMSPriority = 7",
            "JMSDeliveryMode = 'PERSISTENT'",
            "JMSTimestamp = 1000000000250",
            "JMSExpiration = 1000000005250",
            "JMSDeliveryTime = JMSTimestamp",
            "JMSRedelivered",
            "JMSXDeliveryCount = 3",
            "JMSReplyTo = 'queue://QM1/REPLIES'",
            "JMSType IS NULL",
            "JMSXUserID = 'app'",
            "JMSXAppID LIKE '%op'",
            "JMSXGroupID = 'ID:67'",
            "JMSXGroupSeq = 4",
            "JMS_IBM_Last_Msg_In_Group",
            "JMS_IBM_MsgType = 8",
            "JMS_IBM_PutDate = '20010909'",
            "JMS_IBM_Report_COA = 768",
            "JMS_IBM_Report_COD IS NULL",
            "JMS_IBM_Report_Pass_Msg_ID = 128",
        ],
    );
    Message::new(Descriptor::default(), &[]).check(
        True,
        &[
            "JMSDeliveryMode = 'NON_PERSISTENT'",
            "JMSExpiration = 0",
            "JMSTimestamp IS NULL",
            "NOT JMSRedelivered",
            "JMSCorrelationID IS NULL",
            "JMSReplyTo IS NULL",
            "JMSXGroupID IS NULL",
            "JMSXGroupSeq IS NULL",
            "JMS_IBM_Retain IS NULL",
        ],
    );
}

#[test]
fn folders_win_over_the_descriptor() {
    let message = Message::new(
        descriptor(),
        &[
            "<mcd><Msd>jms_text</Msd><Type>car</Type></mcd>",
            "<jms><Dst>topic://a</Dst><Rto>topic://b</Rto><Tms>5</Tms><Exp>6</Exp><Dlv>1</Dlv>\
         <Cid>order</Cid><Gid>g</Gid><Seq>9</Seq></jms>",
            "<mqext><Dtm>7</Dtm></mqext>",
            "<mqps><Top>a</Top><Ret dt='boolean'>1</Ret></mqps>",
            "<usr><JMSXOwn>x</JMSXOwn></usr>",
        ],
    );
    message.check(
        True,
        &[
            "JMSType = 'car'",
            "JMSDestination = 'topic://a'",
            "JMSReplyTo = 'topic://b'",
            "JMSTimestamp = 5",
            "JMSExpiration = 6",
            "JMSDeliveryTime = 7",
            "jms.Tms = 5",
            "JMSDeliveryMode = 'NON_PERSISTENT'",
            "JMSCorrelationID = 'order'",
            "JMSXGroupID = 'g'",
            "JMSCorrelationID = 'ID:6f72646572'",
            "JMSXGroupSeq = 9",
            "MQTopicString = 'a'",
            "JMS_IBM_Retain = 1",
            "JMSXOwn = 'x'",
            "JMS_IBM_Format = 'MQSTR'",
            "JMS_IBM_Character_Set = 819",
            "Root.MQMD.Format = 'MQHRF2'",
        ],
    );
}

#[test]
fn a_type_that_the_client_split_is_joined_again() {
    for (elements, expected) in [
        ("<Set>s</Set><Type>t</Type><Fmt>f</Fmt>", "JMSType = 'mcd://mrm/s/t?format=f'"),
        ("<Type>t</Type>", "JMSType = 'mcd://mrm//t'"),
        ("", "JMSType = 'mcd://mrm'"),
    ] {
        let folder = format!("<mcd><Msd>mrm</Msd>{elements}</mcd>");
        Message::new(descriptor(), &[&folder]).check(True, &[expected]);
    }
}

#[test]
fn an_id_in_hex_is_compared_with_the_bytes_of_the_descriptor() {
    let message = Message::new(descriptor(), &[]);
    message.check(
        True,
        &[
            &format!("JMSMessageID = 'ID:{}'", "aB".repeat(24)),
            &format!("Root.MQMD.MsgId = 0x\"{}\"", "ab".repeat(24)),
            "JMSMessageID LIKE 'ID:abab%'",
            "'ID:6F72646572' = JMSCorrelationID",
            "JMSCorrelationID IN ('x', 'ID:6f7264657200')",
            "JMSCorrelationID NOT IN ('x', 'ID:6f')",
            "JMSCorrelationID = 0x\"6f72646572\"",
            "JMSMessageID <> JMSCorrelationID",
        ],
    );
    message.check(
        False,
        &[
            "JMSMessageID = 'ID:ab'",
            "JMSCorrelationID = 'order'",
            "JMSCorrelationID = 'ID:6f7'",
            "Root.MQMD.CorrelId = 0x\"6f72646572\"",
        ],
    );
    Message::new(Descriptor::default(), &[]).check(Unknown, &["JMSCorrelationID <> 'ID:01'"]);
}

#[test]
fn descriptor_text_is_compared_without_its_padding() {
    Message::new(descriptor(), &[]).check(
        True,
        &[
            "Root.MQMD.Format = 'MQSTR   '",
            "Root.MQMD.Format = 'MQSTR'",
            "Root.MQMD.ReplyToQ IN ('REPLIES  ')",
            "Root.MQMD.ApplOriginData = ' '",
            "Root.MQMD.BackoutCount = 2",
            "JMS_IBM_MQMD_Priority = 7",
        ],
    );
}

#[test]
fn a_selector_knows_which_ids_it_mentions() {
    for (text, expected) in [
        ("a = 'JMSMessageID'", (false, false)),
        ("a OR JMSMessageID = 'ID:01'", (true, false)),
        ("JMSCorrelationID LIKE 'a%'", (false, true)),
        ("Root.MQMD.MsgId = JMS_IBM_MQMD_CorrelId", (true, true)),
    ] {
        let selector = Selector::parse(text).unwrap().unwrap();
        assert_eq!((selector.mentions_message_id(), selector.mentions_correl_id()), expected);
    }
}
