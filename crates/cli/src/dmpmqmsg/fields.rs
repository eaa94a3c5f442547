//! The file format's names for the fields of a descriptor, which reading and writing share.
//!
//! A message is an `A NAME value` line for each field, or `N` for none, and then its data in `X`
//! (hex), `S` (quoted) or `T` (text) lines. A line that begins with `*` is a comment.

use mqi::Descriptor;

/// Begins a comment that gives the length of the data, by which a file that was cut short is known.
pub(super) const LENGTH_COMMENT: &str = "* Length ";
/// Begins a comment with the bytes of a text field that its own line cannot hold.
pub(super) const EXACT_COMMENT: &str = "* Exactly ";
/// In an `S` line, it comes before a quote and before itself.
pub(super) const ESCAPE: u8 = b'~';

pub(super) enum Field<'a> {
    Number(&'a mut i32),
    Text(&'a mut [u8]),
    Hex(&'a mut [u8]),
}

/// In the order of the file. Two fields have a name for text and another for hex.
pub(super) const NAMES: [&str; 29] = [
    "RPT", "MST", "EXP", "FDB", "ENC", "CCS", "FMT", "PRI", "PER", "MSI", "COI", "BOC", "RTQ",
    "RTM", "USR", "ACC", "AID", "AIX", "PAT", "PAN", "PTD", "PTT", "AOD", "AOX", "GRP", "MSQ",
    "OFF", "MSF", "ORL",
];

pub(super) fn field<'a>(of: &'a mut Descriptor, name: &str) -> Option<Field<'a>> {
    use Field::*;
    Some(match name {
        "RPT" => Number(&mut of.report),
        "MST" => Number(&mut of.msg_type),
        "EXP" => Number(&mut of.expiry),
        "FDB" => Number(&mut of.feedback),
        "ENC" => Number(&mut of.encoding),
        "CCS" => Number(&mut of.ccsid),
        "FMT" => Text(&mut of.format.0),
        "PRI" => Number(&mut of.priority),
        "PER" => Number(&mut of.persistence),
        "MSI" => Hex(&mut of.msg_id.0),
        "COI" => Hex(&mut of.correl_id.0),
        "BOC" => Number(&mut of.backout_count),
        "RTQ" => Text(&mut of.reply_to_q.0),
        "RTM" => Text(&mut of.reply_to_q_mgr.0),
        "USR" => Text(&mut of.user_identifier.0),
        "ACC" => Hex(&mut of.accounting_token),
        "AID" => Text(&mut of.appl_identity_data.0),
        "AIX" => Hex(&mut of.appl_identity_data.0),
        "PAT" => Number(&mut of.put_appl_type),
        "PAN" => Text(&mut of.put_appl_name.0),
        "PTD" => Text(&mut of.put_date.0),
        "PTT" => Text(&mut of.put_time.0),
        "AOD" => Text(&mut of.appl_origin_data.0),
        "AOX" => Hex(&mut of.appl_origin_data.0),
        "GRP" => Hex(&mut of.group_id.0),
        "MSQ" => Number(&mut of.msg_seq_number),
        "OFF" => Number(&mut of.offset),
        "MSF" => Number(&mut of.msg_flags),
        "ORL" => Number(&mut of.original_length),
        _ => return None,
    })
}
