//! One message as amqsbcg lays it out. Scripts and other tools read this layout.

use std::io::{self, BufWriter, Write};

use client::Message;
use mqi::Descriptor;

use crate::messages::details::dotted;

const ROW_BYTES: usize = 16;

pub(super) fn print(number: u64, message: &Message) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    writeln!(output, "\n MQGET of message number {number}, CompCode:0 Reason:0")?;
    writeln!(output, "****Message descriptor****\n\n{}", describe(&message.descriptor))?;
    let length = message.data.len();
    writeln!(output, "\n****   Message      ****\n\n length - {length} of {length} bytes\n")?;
    for (row, bytes) in message.data.chunks(ROW_BYTES).enumerate() {
        let pairs: Vec<_> = bytes.chunks(2).map(hex::encode_upper).collect();
        let (offset, pairs) = (row * ROW_BYTES, pairs.join(" "));
        writeln!(output, "{offset:08X}:  {pairs:<39} '{:<16}'", dotted(bytes))?;
    }
    output.flush()
}

fn describe(of: &Descriptor) -> String {
    [
        "  StrucId  : 'MD  '  Version : 2".to_owned(),
        format!("  Report   : {}  MsgType : {}", of.report, of.msg_type),
        format!("  Expiry   : {}  Feedback : {}", of.expiry, of.feedback),
        format!("  Encoding : {}  CodedCharSetId : {}", of.encoding, of.ccsid),
        format!("  Format : '{}'", dotted(&of.format.0)),
        format!("  Priority : {}  Persistence : {}", of.priority, of.persistence),
        format!("  MsgId : X'{}'", of.msg_id),
        format!("  CorrelId : X'{}'", of.correl_id),
        format!("  BackoutCount : {}", of.backout_count),
        format!("  ReplyToQ       : '{}'", dotted(&of.reply_to_q.0)),
        format!("  ReplyToQMgr    : '{}'", dotted(&of.reply_to_q_mgr.0)),
        "  ** Identity Context".to_owned(),
        format!("  UserIdentifier : '{}'", dotted(&of.user_identifier.0)),
        format!("  AccountingToken : \n   X'{}'", hex::encode_upper(of.accounting_token)),
        format!("  ApplIdentityData : '{}'", dotted(&of.appl_identity_data.0)),
        "  ** Origin Context".to_owned(),
        format!("  PutApplType    : '{}'", of.put_appl_type),
        format!("  PutApplName    : '{}'", dotted(&of.put_appl_name.0)),
        format!(
            "  PutDate  : '{}'    PutTime  : '{}'",
            dotted(&of.put_date.0),
            dotted(&of.put_time.0)
        ),
        format!("  ApplOriginData : '{}'\n", dotted(&of.appl_origin_data.0)),
        format!("  GroupId : X'{}'", of.group_id),
        format!("  MsgSeqNumber   : '{}'", of.msg_seq_number),
        format!("  Offset         : '{}'", of.offset),
        format!("  MsgFlags       : '{}'", of.msg_flags),
        format!("  OriginalLength : '{}'", of.original_length),
    ]
    .join("\n")
}
