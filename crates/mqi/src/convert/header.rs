//! Converts IBM's headers and the trigger message, field by field.

use std::ops::Range;

use super::{
    Target, integer_form, pcf, source_form, source_set,
    text::{CharacterSet, UTF_16_BY_ENCODING},
};
use crate::{
    Reason,
    charset::Charset,
    codec::{ByteOrder, Form, Reader},
    consts::*,
    headers::{Content, Header, Kind, LENGTH_OFFSET, TriggerMessage},
};
use Fields::{Binary, Integers, Texts};

/// Neighbouring fields of one sort.
#[derive(Clone, Copy)]
enum Fields {
    /// So many integers.
    Integers(usize),
    /// Text fields of these widths.
    Texts(&'static [usize]),
    /// So many bytes that are never converted.
    Binary(usize),
}

const COMMON: &[Fields] = &[Texts(&[4]), Integers(4), Texts(&[8]), Integers(1)];
const COMMON_BYTES: usize = 32;

#[rustfmt::skip]
mod layouts {
    use super::{Binary, Fields, Integers, Texts};

    pub(super) const DLH: &[Fields] = &[
        Texts(&[4]), Integers(2), Texts(&[48, 48]), Integers(2), Texts(&[8]), Integers(1),
        Texts(&[28, 8, 8]),
    ];
    pub(super) const XQH: &[Fields] = &[
        Texts(&[4]), Integers(1), Texts(&[48, 48, 4]), Integers(7), Texts(&[8]), Integers(2),
        Binary(48), Integers(1), Texts(&[48, 48, 12]), Binary(32), Texts(&[32]), Integers(1),
        Texts(&[28, 8, 8, 4]),
    ];
    pub(super) const TM: &[Fields] = &[
        Texts(&[4]), Integers(1), Texts(&[48, 48, 64]), Integers(1), Texts(&[256, 128, 128]),
    ];

    // These follow the common 32 bytes.
    pub(super) const MDE: &[Fields] = &[Binary(24), Integers(4)];
    pub(super) const RMH: &[Fields] = &[Texts(&[8]), Binary(24), Integers(11)];
    pub(super) const WIH: &[Fields] = &[Texts(&[32, 8]), Binary(16), Texts(&[32])];
    pub(super) const IIH: &[Fields] = &[Texts(&[8, 8, 8, 8]), Binary(16), Texts(&[1, 1, 1, 1])];
    pub(super) const CIH: &[Fields] = &[
        Integers(11), Binary(8), Texts(&[4, 4, 8, 8, 8, 4, 4, 4, 4, 4, 4, 4, 4, 8, 8]),
    ];
}

/// The fields that an MQPMR may have, in order.
const PUT_RECORD: [(i32, Fields); 5] = [
    (MQPMRF_MSG_ID, Binary(24)),
    (MQPMRF_CORREL_ID, Binary(24)),
    (MQPMRF_GROUP_ID, Binary(24)),
    (MQPMRF_FEEDBACK, Integers(1)),
    (MQPMRF_ACCOUNTING_TOKEN, Binary(32)),
];

pub(super) fn convert(header: &Header<'_>, target: Target) -> Result<Vec<u8>, Reason> {
    let mut copy = Structure::new(header.content, header.bytes, header.form.order, target)?;
    if copy.sets.0.is_ebcdic() != header.form.charset.is_ebcdic() {
        return Err(Reason::SOURCE_CCSID_ERROR);
    }
    if !matches!(header.kind, Kind::DeadLetter | Kind::Transmission) {
        copy.fields(COMMON)?;
    }
    match header.kind {
        Kind::DeadLetter => copy.fields(layouts::DLH)?,
        Kind::Transmission => copy.fields(layouts::XQH)?,
        Kind::Extension => copy.fields(layouts::MDE)?,
        Kind::Work => copy.fields(layouts::WIH)?,
        Kind::Ims => copy.fields(layouts::IIH)?,
        Kind::Cics => copy.cics()?,
        Kind::Rfh2 => copy.folders()?,
        Kind::Rfh => copy.name_value_string()?,
        Kind::Distribution => copy.distribution_records()?,
        Kind::Reference => copy.reference_strings()?,
        Kind::EmbeddedPcf => {
            copy.output.truncate(COMMON_BYTES);
            pcf::convert(header.content, header.reader(COMMON_BYTES), target, &mut copy.output)?;
            copy.set_length(LENGTH_OFFSET, copy.output.len());
        }
    }
    Ok(copy.output)
}

/// How to write the link of a converted header. Formats are spelled alike in all EBCDIC pages.
pub(super) fn link_form(header: &Header<'_>, target: Target) -> Result<Form, Reason> {
    let charset = match target.character_set()? {
        _ if target.ccsid == header.content.ccsid => header.form.charset,
        set if set.is_ebcdic() => Charset::new(target.ccsid).unwrap_or(Charset::EBCDIC),
        _ => Charset::LATIN_1,
    };
    Ok(Form { charset, ..target.form()? })
}

pub(super) fn convert_trigger(
    content: Content,
    body: &[u8],
    target: Target,
) -> Result<Vec<u8>, Reason> {
    if body.len() != TriggerMessage::BYTES {
        return Err(Reason::FORMAT_ERROR);
    }
    let mut copy = Structure::new(content, body, source_form(content)?.order, target)?;
    copy.fields(layouts::TM).map(|()| copy.output)
}

/// A copy of a structure, in which fields are replaced by their conversions.
struct Structure<'a> {
    source: &'a [u8],
    output: Vec<u8>,
    /// Where the next field is.
    position: usize,
    /// From and to.
    sets: (CharacterSet, CharacterSet),
    orders: (ByteOrder, ByteOrder),
}

impl<'a> Structure<'a> {
    fn new(
        content: Content,
        source: &'a [u8],
        order: ByteOrder,
        target: Target,
    ) -> Result<Self, Reason> {
        let sets = (source_set(content.ccsid, content.encoding)?, target.character_set()?);
        if content.ccsid != target.ccsid && (sets.0.is_utf_16() || sets.1.is_utf_16()) {
            return Err(Reason::NOT_CONVERTED);
        }
        let orders = (order, target.form()?.order);
        Ok(Self { source, output: source.to_vec(), position: 0, sets, orders })
    }

    fn fields(&mut self, layout: &[Fields]) -> Result<(), Reason> {
        layout.iter().try_for_each(|fields| match *fields {
            Integers(count) => (0..count).try_for_each(|_| self.integer().map(drop)),
            Texts(widths) => widths.iter().try_for_each(|&width| self.text(width).map(drop)),
            Binary(length) => self.advance(length).map(drop),
        })
    }

    fn cics(&mut self) -> Result<(), Reason> {
        self.fields(layouts::CIH)?;
        let is_version_1 = self.position == self.source.len();
        if is_version_1 { Ok(()) } else { self.fields(&[Integers(4)]) }
    }

    /// The folders of an MQRFH2 keep their character set, but UTF-16 follows the byte order.
    fn folders(&mut self) -> Result<(), Reason> {
        let is_utf_16 = UTF_16_BY_ENCODING.contains(&self.integer()?);
        while self.position < self.source.len() {
            let length = self.count()?;
            let folder = self.advance(length)?;
            if is_utf_16 && self.orders.0 != self.orders.1 {
                self.output[folder].chunks_exact_mut(2).for_each(<[u8]>::reverse);
            }
        }
        Ok(())
    }

    /// The string of an MQRFH, which grows if it must.
    fn name_value_string(&mut self) -> Result<(), Reason> {
        let (string, padding) = self.converted_text(COMMON_BYTES..self.source.len())?;
        let needed = COMMON_BYTES + string.len();
        let length =
            if needed > self.source.len() { needed.next_multiple_of(4) } else { self.source.len() };
        self.output.splice(COMMON_BYTES.., string);
        self.output.resize(length, padding);
        self.set_length(LENGTH_OFFSET, length);
        Ok(())
    }

    fn distribution_records(&mut self) -> Result<(), Reason> {
        let (present, count) = (self.integer()?, self.count()?);
        let (objects_offset, puts_offset) = (self.count()?, self.count()?);
        if count == 0 {
            return Ok(());
        }
        self.seek(objects_offset, MQDH_LENGTH_1)?;
        (0..count).try_for_each(|_| self.fields(&[Texts(&[48, 48])]))?;
        let chosen = PUT_RECORD.iter().filter(|(flag, _)| present & flag != 0);
        let put_record: Vec<_> = chosen.map(|&(_, fields)| fields).collect();
        if put_record.is_empty() {
            return Ok(());
        }
        self.seek(puts_offset, MQDH_LENGTH_1)?;
        (0..count).try_for_each(|_| self.fields(&put_record))
    }

    /// The four strings of an MQRMH, each given by a length and an offset, stay where they are.
    fn reference_strings(&mut self) -> Result<(), Reason> {
        self.fields(layouts::RMH)?;
        for length_offset in [64, 72, 80, 88] {
            self.position = length_offset;
            let (length, offset) = (self.count()?, self.count()?);
            if length > 0 && offset > 0 {
                self.seek(offset, MQRMH_LENGTH_1)?;
                let converted_length = self.text(length)?;
                self.set_length(length_offset, converted_length);
            }
        }
        Ok(())
    }

    /// Goes to an offset that the structure gives, which must lie after its fixed part.
    fn seek(&mut self, offset: usize, fixed_bytes: i32) -> Result<(), Reason> {
        self.position = offset;
        if offset < fixed_bytes as usize { Err(Reason::FORMAT_ERROR) } else { Ok(()) }
    }

    fn advance(&mut self, length: usize) -> Result<Range<usize>, Reason> {
        let field = self.position..self.position.saturating_add(length);
        self.position = field.end;
        if field.end <= self.source.len() { Ok(field) } else { Err(Reason::FORMAT_ERROR) }
    }

    fn integer(&mut self) -> Result<i32, Reason> {
        let field = self.advance(4)?;
        let mut reader = Reader::new(&self.source[field.clone()], integer_form(self.orders.0));
        let value = reader.read().map_err(|_| Reason::FORMAT_ERROR)?;
        self.set_integer(field.start, value);
        Ok(value)
    }

    fn count(&mut self) -> Result<usize, Reason> {
        self.integer()?.try_into().map_err(|_| Reason::FORMAT_ERROR)
    }

    /// Returns the length of the converted text, without its padding.
    fn text(&mut self, width: usize) -> Result<usize, Reason> {
        let field = self.advance(width)?;
        if self.sets.0 == self.sets.1 {
            return Ok(width);
        }
        let (mut text, padding) = self.converted_text(field.clone())?;
        let length = text.len();
        if length > width {
            return Err(Reason::CONVERTED_STRING_TOO_BIG);
        }
        text.resize(width, padding);
        self.output[field].copy_from_slice(&text);
        Ok(length)
    }

    /// The text of a field, and the byte to pad it with. What follows a NUL is not text.
    fn converted_text(&self, field: Range<usize>) -> Result<(Vec<u8>, u8), Reason> {
        let ((from, to), field) = (self.sets, &self.source[field]);
        let (text, padding) = match field.iter().position(|&byte| byte == 0) {
            Some(end) => (&field[..end], 0),
            None => (from.trim(field), to.blank()),
        };
        let mut converted = Vec::new();
        from.convert(text, to, &mut converted).map(|()| (converted, padding))
    }

    fn set_length(&mut self, offset: usize, length: usize) {
        self.set_integer(offset, length.try_into().unwrap_or(i32::MAX));
    }

    fn set_integer(&mut self, offset: usize, value: i32) {
        self.output[offset..offset + 4].copy_from_slice(&match self.orders.1 {
            ByteOrder::Big => value.to_be_bytes(),
            ByteOrder::Little => value.to_le_bytes(),
        });
    }
}
