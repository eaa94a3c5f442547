//! Programmable command format: the messages of administration, events and statistics.
//!
//! A message is read in any known form, and always written little-endian, in UTF-8.

use crate::{
    Completion, Format, Reason, Status,
    charset::Charset,
    codec::{self, Form, Reader, Writer, padding},
    consts::*,
};

/// The format of commands and their replies.
pub const FORMAT: Format = Format::literal(MQFMT_ADMIN);
/// The encoding in which messages are written.
pub const ENCODING: i32 = Form::NATIVE.encoding();
/// The character set in which messages are written.
pub const CCSID: i32 = 1208;

/// Bounds the memory that a message can claim by its counts alone.
const ITEMS_MAX: usize = 1 << 16;

/// MQCFH and the parameters that follow it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// `MQCFT_COMMAND`, `MQCFT_RESPONSE` and so on.
    pub message_type: i32,
    /// Of the header, 1 to 3.
    pub version: i32,
    /// `MQCMD_*`.
    pub command: i32,
    /// Its place in a set of messages, from 1.
    pub sequence: i32,
    /// Whether it ends that set.
    pub last: bool,
    /// In a reply, how the command ended.
    pub status: Status,
    /// The parameters, in order.
    pub parameters: Vec<Parameter>,
}

/// One parameter of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// `MQIA_*`, `MQCA_*` and so on.
    pub id: i32,
    /// What it holds.
    pub value: Value,
}

/// What a parameter holds. Text has no padding. A filter holds its `MQCFOP_*` first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Value {
    Int(i32),
    Ints(Vec<i32>),
    Long(i64),
    Longs(Vec<i64>),
    Text(String),
    Texts(Vec<String>),
    Bytes(Vec<u8>),
    IntFilter(i32, i32),
    TextFilter(i32, String),
    BytesFilter(i32, Vec<u8>),
    /// Groups do not nest.
    Group(Vec<Parameter>),
}

/// Why bytes are not a PCF message, as the reason code for the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the PCF message cannot be read: reason {0}")]
pub struct Malformed(pub Reason);

/// Bytes that end too soon, or a negative count, are a fault in a length.
impl From<codec::Error> for Malformed {
    fn from(_: codec::Error) -> Self {
        Self(Reason::CF_MSG_LENGTH_ERROR)
    }
}

impl Message {
    /// A command that is complete in one message.
    pub fn command(command: i32, parameters: Vec<Parameter>) -> Self {
        let (message_type, version, status) = (MQCFT_COMMAND, MQCFH_VERSION_1, Status::OK);
        Self { message_type, version, command, sequence: 1, last: true, status, parameters }
    }

    /// The value of the first parameter with this id.
    pub fn get(&self, id: i32) -> Option<&Value> {
        self.parameters.iter().find(|parameter| parameter.id == id).map(|found| &found.value)
    }

    /// Reads a message whose descriptor has this encoding and character set.
    pub fn decode(bytes: &[u8], encoding: i32, ccsid: i32) -> Result<Self, Malformed> {
        let ccsid = if ccsid == MQCCSI_Q_MGR { CCSID } else { ccsid };
        Charset::new(ccsid).ok_or(Malformed(Reason::CF_CCSID_ERROR))?;
        let form = Form::new(encoding, ccsid).ok_or(Malformed(Reason::CF_ENCODING_ERROR))?;
        let reader = &mut Reader::new(bytes, form);
        let message_type = reader.read()?;
        ensure(reader.read::<i32>()? == MQCFH_STRUC_LENGTH, Reason::CF_CFH_LENGTH_ERROR)?;
        let version = reader.read()?;
        ensure((1..=MQCFH_VERSION_3).contains(&version), Reason::CF_CFH_VERSION_ERROR)?;
        let (command, sequence) = (reader.read()?, reader.read()?);
        let last = match reader.read()? {
            MQCFC_LAST => true,
            MQCFC_NOT_LAST => false,
            _ => return Err(Malformed(Reason::CF_CFH_CONTROL_ERROR)),
        };
        let completion = match reader.read()? {
            MQCC_OK => Completion::Ok,
            MQCC_WARNING => Completion::Warning,
            _ => Completion::Failed,
        };
        let status = Status { completion, reason: reader.read()? };
        let count = read_count(reader).map_err(|_| Malformed(Reason::CF_CFH_PARM_COUNT_ERROR))?;
        let parameters = read_parameters(reader, count, false)?;
        ensure(reader.rest().is_empty(), Reason::CF_MSG_LENGTH_ERROR)?;
        Ok(Self { message_type, version, command, sequence, last, status, parameters })
    }

    /// The bytes of the message, in [`ENCODING`] and [`CCSID`].
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let writer = &mut Writer::new(&mut bytes, Form::NATIVE);
        let control = if self.last { MQCFC_LAST } else { MQCFC_NOT_LAST };
        writer.list(&[self.message_type, MQCFH_STRUC_LENGTH, self.version, self.command]);
        writer.list(&[self.sequence, control, self.status.completion as i32, self.status.reason.0]);
        writer.count(self.parameters.len());
        self.parameters.iter().for_each(|parameter| write_parameter(writer, parameter));
        bytes
    }
}

fn ensure(condition: bool, reason: Reason) -> Result<(), Malformed> {
    if condition { Ok(()) } else { Err(Malformed(reason)) }
}

fn read_count(reader: &mut Reader<'_>) -> Result<usize, Malformed> {
    let count = reader.count("count")?;
    ensure(count <= ITEMS_MAX, Reason::CF_MSG_LENGTH_ERROR).map(|()| count)
}

fn read_parameters(
    reader: &mut Reader<'_>,
    count: usize,
    in_group: bool,
) -> Result<Vec<Parameter>, Malformed> {
    (0..count).map(|_| read_parameter(reader, in_group)).collect()
}

fn read_parameter(outer: &mut Reader<'_>, in_group: bool) -> Result<Parameter, Malformed> {
    let structure_type = outer.read()?;
    // The length counts the two fields that have been read by then.
    let length =
        outer.count("length")?.checked_sub(8).ok_or(Malformed(Reason::CF_MSG_LENGTH_ERROR))?;
    let reader = &mut outer.part(length)?;
    let id = reader.read()?;
    let value = match structure_type {
        MQCFT_INTEGER => Value::Int(reader.read()?),
        MQCFT_INTEGER_LIST => Value::Ints(read_list(reader)?),
        MQCFT_INTEGER64 => Value::Long(reader.bytes(4).and_then(|_| reader.read())?),
        MQCFT_INTEGER64_LIST => Value::Longs(read_list(reader)?),
        MQCFT_STRING => Value::Text(unpadded(id, read_text(reader)?)),
        MQCFT_STRING_LIST => {
            Value::Texts(read_texts(reader)?.into_iter().map(|text| unpadded(id, text)).collect())
        }
        MQCFT_BYTE_STRING => Value::Bytes(read_bytes(reader)?.to_vec()),
        MQCFT_INTEGER_FILTER => Value::IntFilter(reader.read()?, reader.read()?),
        MQCFT_STRING_FILTER => Value::TextFilter(reader.read()?, unpadded(id, read_text(reader)?)),
        MQCFT_BYTE_STRING_FILTER => Value::BytesFilter(reader.read()?, read_bytes(reader)?.into()),
        MQCFT_GROUP if !in_group => {
            Value::Group(read_parameters(outer, read_count(reader)?, true)?)
        }
        _ => return Err(Malformed(Reason::CF_STRUCTURE_TYPE_ERROR)),
    };
    Ok(Parameter { id, value })
}

fn read_list<T: codec::Field>(reader: &mut Reader<'_>) -> Result<Vec<T>, Malformed> {
    let count = reader.count("count")?;
    Ok(reader.list(count)?)
}

fn read_bytes<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], Malformed> {
    let length = reader.count("length")?;
    Ok(reader.bytes(length)?)
}

fn read_charset(reader: &mut Reader<'_>) -> Result<Charset, Malformed> {
    match reader.read()? {
        MQCCSI_DEFAULT => Ok(reader.form().charset),
        ccsid => Charset::new(ccsid).ok_or(Malformed(Reason::CF_CCSID_ERROR)),
    }
}

fn read_text(reader: &mut Reader<'_>) -> Result<String, Malformed> {
    let charset = read_charset(reader)?;
    decode_text(read_bytes(reader)?, charset)
}

fn read_texts(reader: &mut Reader<'_>) -> Result<Vec<String>, Malformed> {
    let (charset, count) = (read_charset(reader)?, read_count(reader)?);
    let length = reader.count("length")?;
    ensure(count <= reader.rest().len().max(1), Reason::CF_CFSL_COUNT_ERROR)?;
    (0..count).map(|_| decode_text(reader.bytes(length)?, charset)).collect()
}

/// Text that cannot be converted exactly is refused, since it may be the name of an object.
fn decode_text(bytes: &[u8], charset: Charset) -> Result<String, Malformed> {
    let mut bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default().to_vec();
    charset.decode(&mut bytes);
    Ok(if i32::from(charset.ccsid()) == CCSID {
        String::from_utf8(bytes).map_err(|_| Malformed(Reason::CF_CCSID_ERROR))?
    } else {
        let is_latin_1 = charset == Charset::LATIN_1 || charset.is_ebcdic() || bytes.is_ascii();
        ensure(is_latin_1, Reason::CF_CCSID_ERROR)?;
        bytes.into_iter().map(char::from).collect()
    })
}

/// A topic string's trailing blanks count, unless it has nothing else.
fn unpadded(id: i32, mut text: String) -> String {
    let length = text.trim_end_matches(' ').len();
    if id != MQCA_TOPIC_STRING || length == 0 {
        text.truncate(length);
    }
    text
}

fn write_parameter(writer: &mut Writer<'_>, parameter: &Parameter) {
    let start = writer.position();
    let mut begin = |structure_type: i32, fields: &[i32]| {
        writer.list(&[structure_type, 0, parameter.id]);
        writer.list(fields);
    };
    match &parameter.value {
        Value::Int(number) => begin(MQCFT_INTEGER, &[*number]),
        Value::IntFilter(operator, number) => begin(MQCFT_INTEGER_FILTER, &[*operator, *number]),
        Value::Ints(numbers) => {
            begin(MQCFT_INTEGER_LIST, &[]);
            write_list(writer, numbers);
        }
        Value::Long(number) => {
            begin(MQCFT_INTEGER64, &[0]);
            writer.write(number);
        }
        Value::Longs(numbers) => {
            begin(MQCFT_INTEGER64_LIST, &[]);
            write_list(writer, numbers);
        }
        Value::Text(text) => {
            begin(MQCFT_STRING, &[CCSID]);
            write_list(writer, text.as_bytes());
        }
        Value::TextFilter(operator, text) => {
            begin(MQCFT_STRING_FILTER, &[*operator, CCSID]);
            write_list(writer, text.as_bytes());
        }
        Value::Texts(texts) => {
            begin(MQCFT_STRING_LIST, &[CCSID]);
            write_texts(writer, texts);
        }
        Value::Bytes(bytes) => {
            begin(MQCFT_BYTE_STRING, &[]);
            write_list(writer, bytes);
        }
        Value::BytesFilter(operator, bytes) => {
            begin(MQCFT_BYTE_STRING_FILTER, &[*operator]);
            write_list(writer, bytes);
        }
        Value::Group(members) => {
            begin(MQCFT_GROUP, &[]);
            writer.count(members.len());
        }
    }
    writer.zeros(padding(writer.position() - start));
    writer.set_count(start + 4, writer.position() - start);
    if let Value::Group(members) = &parameter.value {
        members.iter().for_each(|member| write_parameter(writer, member));
    }
}

fn write_list<T: codec::Field>(writer: &mut Writer<'_>, items: &[T]) {
    writer.count(items.len());
    writer.list(items);
}

fn write_texts(writer: &mut Writer<'_>, texts: &[String]) {
    let length = texts.iter().map(String::len).fold(1, usize::max);
    writer.count(texts.len());
    writer.count(length);
    for text in texts {
        writer.bytes(text.as_bytes());
        writer.bytes(&b" ".repeat(length - text.len()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Message {
        let numbered = |values: Vec<Value>| -> Vec<_> {
            (1..).zip(values).map(|(id, value)| Parameter { id, value }).collect()
        };
        let values = vec![
            Value::Int(-7),
            Value::Ints(vec![1, 2]),
            Value::Long(1 << 40),
            Value::Longs(vec![-1]),
            Value::Group(numbered(vec![Value::Text("é€".into()), Value::Bytes(vec![0, 1, 2])])),
            Value::Texts(vec!["A".into(), String::new(), "LONGER".into()]),
            Value::IntFilter(MQCFOP_GREATER, 0),
            Value::TextFilter(MQCFOP_LIKE, "APP*".into()),
            Value::BytesFilter(MQCFOP_EQUAL, vec![9]),
        ];
        Message::command(MQCMD_INQUIRE_Q, numbered(values))
    }

    #[test]
    fn every_sort_of_parameter_is_read_as_it_was_written() {
        assert_eq!(Message::decode(&sample().encode(), ENCODING, CCSID), Ok(sample()));
    }

    #[test]
    fn a_message_that_is_cut_short_or_runs_on_is_refused() {
        let mut bytes = sample().encode();
        for length in 0..bytes.len() {
            assert!(Message::decode(&bytes[..length], ENCODING, CCSID).is_err(), "{length}");
        }
        bytes.extend([0; 4]);
        assert_eq!(
            Message::decode(&bytes, ENCODING, CCSID),
            Err(Malformed(Reason::CF_MSG_LENGTH_ERROR))
        );
    }

    #[test]
    fn a_big_endian_ebcdic_command_is_read() {
        let words = [1, 36, 1, 38, 1, 1, 0, 0, 1, 4, 24, 3014, 0, 4_i32];
        let mut bytes: Vec<_> = words.into_iter().flat_map(i32::to_be_bytes).collect();
        bytes.extend(b"\xc4\xc9\xe2\x40");
        let text = Parameter { id: MQCACF_ESCAPE_TEXT, value: Value::Text("DIS".into()) };
        assert_eq!(Message::decode(&bytes, 0x111, 500), Ok(Message::command(38, vec![text])));
    }
}
