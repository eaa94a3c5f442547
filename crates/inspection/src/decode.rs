//! Takes a message apart for people and for scripts: descriptor, headers, properties and body.

use mqi::{
    Chars, Descriptor, Reason,
    codec::Field,
    headers::{Chain, Content, DeadLetterHeader, Header, Kind},
    properties, symbols,
};
use serde_json::{Map, Value, json};

use crate::body::Body;

/// Where the names of the remote queue begin in an MQXQH, and the pairs in an MQRFH.
const XQH_NAMES_OFFSET: usize = 8;
const RFH_PAIRS_OFFSET: usize = 32;
/// Where the group's fields begin in an MQMDE.
const MDE_GROUP_OFFSET: usize = 32;

/// Fields have the names that the MQI gives them. Bytes are in hex.
pub fn decode(descriptor: &Descriptor, data: &[u8]) -> Value {
    let headers: Vec<_> = Chain::new(descriptor, data).map(|found| header(&found)).collect();
    let mut by_name = Map::new();
    for (name, value) in properties::list(descriptor, data) {
        by_name.entry(name).or_insert_with(|| property(value));
    }
    json!({
        "descriptor": self::descriptor(descriptor),
        "headers": headers,
        "properties": by_name,
        "body": body(&Body::after_headers(descriptor, data)),
    })
}

/// The name of a reason or feedback code, or else its number.
pub fn reason_name(reason: Reason) -> String {
    let name = reason.name().or_else(|| symbols::name("MQFB_", reason.0));
    name.map_or_else(|| reason.0.to_string(), str::to_owned)
}

/// A put date and time as in ISO 8601, or as they stand if they are not digits.
pub fn timestamp(date: &Chars<8>, time: &Chars<8>) -> String {
    let text = format!("{date}{time}");
    let parsed = jiff::civil::DateTime::strptime("%Y%m%d%H%M%S%f", &text);
    parsed.map_or(text, |parsed| format!("{parsed:.2}Z"))
}

fn descriptor(of: &Descriptor) -> Value {
    json!({
        "MsgId": of.msg_id.to_string(),
        "CorrelId": of.correl_id.to_string(),
        "MsgType": of.msg_type,
        "Persistence": of.persistence,
        "Priority": of.priority,
        "Expiry": of.expiry,
        "Report": of.report,
        "Feedback": of.feedback,
        "BackoutCount": of.backout_count,
        "Format": of.format.text(),
        "CodedCharSetId": of.ccsid,
        "Encoding": of.encoding,
        "ReplyToQ": of.reply_to_q.text(),
        "ReplyToQMgr": of.reply_to_q_mgr.text(),
        "UserIdentifier": of.user_identifier.text(),
        "AccountingToken": hex::encode_upper(of.accounting_token),
        "ApplIdentityData": of.appl_identity_data.text(),
        "PutApplType": of.put_appl_type,
        "PutApplName": of.put_appl_name.text(),
        "PutDateTime": timestamp(&of.put_date, &of.put_time),
        "ApplOriginData": of.appl_origin_data.text(),
        "GroupId": of.group_id.to_string(),
        "MsgSeqNumber": of.msg_seq_number,
        "Offset": of.offset,
        "MsgFlags": of.msg_flags,
        "OriginalLength": of.original_length,
    })
}

fn header(header: &Header) -> Value {
    let Content { format, ccsid, encoding } = header.next;
    let mut fields = json!({
        "Type": structure_name(header.kind),
        "StrucLength": header.bytes.len(),
        "Format": format.text(),
        "CodedCharSetId": ccsid,
        "Encoding": encoding,
    });
    let own = own_fields(header).unwrap_or_else(|| json!({"Hex": hex::encode_upper(header.bytes)}));
    if let (Value::Object(fields), Value::Object(own)) = (&mut fields, own) {
        fields.extend(own);
    }
    fields
}

fn own_fields(header: &Header) -> Option<Value> {
    Some(match header.kind {
        // Its folders are shown as properties.
        Kind::Rfh2 => json!({}),
        Kind::Rfh => {
            let pairs = header.reader(RFH_PAIRS_OFFSET).text(header.bytes.len() - RFH_PAIRS_OFFSET);
            let pairs = String::from_utf8_lossy(&pairs.ok()?).into_owned();
            json!({"NameValueString": pairs.trim_end_matches([' ', '\0'])})
        }
        Kind::DeadLetter => {
            let fields: DeadLetterHeader = field(header, 0)?;
            json!({
                "Reason": fields.reason.0,
                "ReasonName": reason_name(fields.reason),
                "DestQName": fields.dest_q_name.text(),
                "DestQMgrName": fields.dest_q_mgr_name.text(),
                "PutApplType": fields.put_appl_type,
                "PutApplName": fields.put_appl_name.text(),
                "PutDateTime": timestamp(&fields.put_date, &fields.put_time),
            })
        }
        Kind::Transmission => {
            let names: Vec<mqi::Name> = header.reader(XQH_NAMES_OFFSET).list(2).ok()?;
            json!({"RemoteQName": names[0].text(), "RemoteQMgrName": names[1].text()})
        }
        Kind::Extension => {
            let mut reader = header.reader(MDE_GROUP_OFFSET);
            let (group, numbers) = (reader.read::<mqi::Id>().ok()?, reader.list::<i32>(4).ok()?);
            json!({
                "GroupId": group.to_string(),
                "MsgSeqNumber": numbers[0],
                "Offset": numbers[1],
                "MsgFlags": numbers[2],
                "OriginalLength": numbers[3],
            })
        }
        _ => return None,
    })
}

fn field<T: Field>(header: &Header, offset: usize) -> Option<T> {
    header.reader(offset).read().ok()
}

fn structure_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Rfh2 => "MQRFH2",
        Kind::Rfh => "MQRFH",
        Kind::DeadLetter => "MQDLH",
        Kind::Transmission => "MQXQH",
        Kind::Extension => "MQMDE",
        Kind::Distribution => "MQDH",
        Kind::Reference => "MQRMH",
        Kind::Work => "MQWIH",
        Kind::EmbeddedPcf => "MQEPH",
        Kind::Cics => "MQCIH",
        Kind::Ims => "MQIIH",
    }
}

fn property(value: properties::Value) -> Value {
    use properties::Value::*;
    // JSON has no infinity.
    let real = |text: String| serde_json::from_str(&text).unwrap_or(Value::String(text));
    match value {
        Null => Value::Null,
        Boolean(truth) => truth.into(),
        Integer(number) => number.into(),
        Float(number) => real(format!("{number:?}")),
        Double(number) => real(format!("{number:?}")),
        Text(text) => text.into(),
        Bytes(bytes) => json!({"Hex": hex::encode_upper(bytes)}),
    }
}

fn body(body: &Body) -> Value {
    let mut fields = json!({
        "Format": body.content.format.text(),
        "CodedCharSetId": body.content.ccsid,
        "Length": body.bytes.len(),
    });
    match body.text().and_then(|text| String::from_utf8(text.into_owned()).ok()) {
        Some(text) => fields["Text"] = text.into(),
        None => fields["Hex"] = hex::encode_upper(body.bytes).into(),
    }
    fields
}
