//! The flags that choose among messages.

use std::ops::RangeInclusive;

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use mqi::{Descriptor, Id, charset::Charset};

use super::Item;

/// A search string. clap would take a bare `Vec<u8>` for a list of numbers.
#[derive(Clone)]
struct Needle(Vec<u8>);

#[derive(Clone)]
struct Identifier {
    field: fn(&Descriptor) -> Id,
    id: Id,
}

#[derive(clap::Args)]
pub(super) struct Selection {
    /// Only message X, X..Y, X#COUNT or #COUNT, counting from 1
    #[arg(short = 'r', value_parser = range)]
    range: Option<RangeInclusive<u64>>,
    /// Only those with this message, correlation or group id: mTEXT, cTEXT, gTEXT, xmHEX, xcHEX, xgHEX
    #[arg(short = 'g', value_name = "ID", value_parser = identifier)]
    identifiers: Vec<Identifier>,
    /// Only those older than the first age and younger than the second: [[DD:]HH:]MM[,[[DD:]HH:]MM]
    #[arg(short = 'T', value_parser = ages)]
    ages: Option<RangeInclusive<SignedDuration>>,
    /// Only those that hold this text
    #[arg(short = 's', value_name = "TEXT", value_parser = ascii)]
    with_text: Vec<Needle>,
    /// Only those that do not
    #[arg(short = 'S', value_name = "TEXT", value_parser = ascii)]
    without_text: Vec<Needle>,
    /// Only those that hold this text in EBCDIC
    #[arg(short = 'e', value_name = "TEXT", value_parser = ebcdic)]
    with_ebcdic: Vec<Needle>,
    /// Only those that do not
    #[arg(short = 'E', value_name = "TEXT", value_parser = ebcdic)]
    without_ebcdic: Vec<Needle>,
    /// Only those that hold these bytes
    #[arg(short = 'x', value_name = "HEX", value_parser = bytes)]
    with_bytes: Vec<Needle>,
    /// Only those that do not
    #[arg(short = 'X', value_name = "HEX", value_parser = bytes)]
    without_bytes: Vec<Needle>,
}

impl Selection {
    /// Whether no message after this one can be chosen.
    pub(super) fn ends_at(&self, index: u64) -> bool {
        self.range.as_ref().is_some_and(|range| index >= *range.end())
    }

    pub(super) fn takes(&self, index: u64, Item { descriptor, data }: &Item) -> bool {
        let holds = |Needle(needle): &Needle| memchr::memmem::find(data, needle).is_some();
        let wanted = [&self.with_text, &self.with_ebcdic, &self.with_bytes];
        let unwanted = [&self.without_text, &self.without_ebcdic, &self.without_bytes];
        self.range.as_ref().is_none_or(|range| range.contains(&index))
            && self.identifiers.iter().all(|wanted| (wanted.field)(descriptor) == wanted.id)
            && self
                .ages
                .as_ref()
                .is_none_or(|ages| age(descriptor).is_some_and(|a| ages.contains(&a)))
            && wanted.into_iter().flatten().all(holds)
            && !unwanted.into_iter().flatten().any(holds)
    }
}

fn age(descriptor: &Descriptor) -> Option<SignedDuration> {
    let text = format!("{}{}", descriptor.put_date, descriptor.put_time);
    let put = Offset::UTC.to_timestamp(DateTime::strptime("%Y%m%d%H%M%S%f", text).ok()?).ok()?;
    Some(Timestamp::now().duration_since(put))
}

fn range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let number = |text: &str, usual| if text.is_empty() { Some(usual) } else { text.parse().ok() };
    let parse = || {
        if let Some((first, last)) = text.split_once("..") {
            return Some(number(first, 1)?..=number(last, u64::MAX)?);
        }
        let (first, count) = text.split_once('#').unwrap_or((text, "1"));
        let first = number(first, 1)?;
        Some(first..=first.checked_add(count.parse().ok()?)?.checked_sub(1)?)
    };
    let range = parse().filter(|range| *range.start() > 0 && !range.is_empty());
    range.ok_or("it must be X, X..Y, X#COUNT or #COUNT, counting from 1")
}

fn identifier(text: &str) -> Result<Identifier, &'static str> {
    let (is_hex, text) = text.strip_prefix('x').map_or((false, text), |rest| (true, rest));
    let (letter, value) = text.split_at_checked(1).unwrap_or_default();
    let field: fn(&Descriptor) -> Id = match letter {
        "m" => |descriptor| descriptor.msg_id,
        "c" => |descriptor| descriptor.correl_id,
        "g" => |descriptor| descriptor.group_id,
        _ => return Err("it must begin with m, c, g, xm, xc or xg"),
    };
    let Needle(value) = if is_hex { bytes(value)? } else { ascii(value)? };
    let mut id = Id::NONE;
    id.0.get_mut(..value.len()).ok_or("an id has 24 bytes")?.copy_from_slice(&value);
    Ok(Identifier { field, id })
}

fn ages(text: &str) -> Result<RangeInclusive<SignedDuration>, &'static str> {
    let age = |text: &str, usual| {
        if text.is_empty() {
            return Some(usual);
        }
        let mut minutes_in = [1, 60, 24 * 60].into_iter();
        let parts = text
            .rsplit(':')
            .map(|part| Some(i64::from(part.parse::<u32>().ok()?) * minutes_in.next()?));
        parts.sum::<Option<i64>>().map(SignedDuration::from_mins)
    };
    let (older, younger) = text.split_once(',').unwrap_or((text, ""));
    let ages = age(older, SignedDuration::MIN).zip(age(younger, SignedDuration::MAX));
    ages.map(|(least, most)| least..=most).ok_or("an age is [[DD:]HH:]MM")
}

fn ascii(text: &str) -> Result<Needle, &'static str> {
    if text.is_empty() { Err("it must not be empty") } else { Ok(Needle(text.into())) }
}

fn ebcdic(text: &str) -> Result<Needle, &'static str> {
    let latin_1 = text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>();
    let mut text = latin_1.ok().filter(|text| !text.is_empty()).ok_or("it must be Latin text")?;
    Charset::EBCDIC.encode(&mut text);
    Ok(Needle(text))
}

fn bytes(digits: &str) -> Result<Needle, &'static str> {
    let bytes = hex::decode(digits).ok().filter(|bytes| !bytes.is_empty());
    bytes.map(Needle).ok_or("it must be pairs of hex digits")
}
