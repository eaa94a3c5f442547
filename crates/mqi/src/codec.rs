//! Checked reading and writing of structures, in a byte order and character set known at run time.

mod fields;

use crate::{charset::Charset, consts::*};

/// The order of an integer's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// The most significant first.
    Big,
    /// The least significant first.
    Little,
}

/// How integers and text are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// Of integers.
    pub order: ByteOrder,
    /// Of text.
    pub charset: Charset,
}

impl Form {
    /// Little-endian ISO 8859-1.
    pub const NATIVE: Self = Self { order: ByteOrder::Little, charset: Charset::LATIN_1 };

    /// The form that an MQ encoding and a CCSID describe, if both are known.
    pub fn new(encoding: i32, ccsid: i32) -> Option<Self> {
        let order = match encoding & MQENC_INTEGER_MASK {
            MQENC_INTEGER_NORMAL => ByteOrder::Big,
            MQENC_INTEGER_REVERSED => ByteOrder::Little,
            _ => return None,
        };
        Some(Self { order, charset: Charset::new(ccsid)? })
    }

    /// The MQ encoding with this byte order throughout.
    pub const fn encoding(self) -> i32 {
        match self.order {
            ByteOrder::Big => 0x111,
            ByteOrder::Little => 0x222,
        }
    }
}

/// Why bytes are not the structure that they should be. No variant repeats the peer's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The bytes end too soon.
    #[error("it is cut short")]
    Truncated,
    /// The structure with this identifier should come next, and does not.
    #[error("its {} structure is missing", .0.trim_end())]
    Identifier(&'static str),
    /// The identifier of a structure, and a version that it does not have.
    #[error("its {} structure has the unknown version {}", .0.trim_end(), .1)]
    Version(&'static str, i32),
    /// The name of a field, and a value that it cannot have.
    #[error("its {0} cannot be {1}")]
    Value(&'static str, i64),
}

/// A cursor that never reads past the end of its bytes.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    form: Form,
}

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8], form: Form) -> Self {
        Self { rest: bytes, form }
    }

    /// How the bytes are written.
    #[inline]
    pub fn form(&self) -> Form {
        self.form
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The next value.
    #[inline]
    pub fn read<T: Field>(&mut self) -> Result<T, Error> {
        T::read(self)
    }

    /// The next `count` values. Memory grows only with the values that are really there.
    pub fn list<T: Field>(&mut self, count: usize) -> Result<Vec<T>, Error> {
        (0..count).map(|_| self.read()).collect()
    }

    /// An `i32` that counts something, and so cannot be negative. `what` names it in an error.
    #[inline]
    pub fn count(&mut self, what: &'static str) -> Result<usize, Error> {
        let count: i32 = self.read()?;
        usize::try_from(count).map_err(|_| Error::Value(what, count.into()))
    }

    /// The next `length` bytes, as they are.
    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Error> {
        self.rest.split_off(..length).ok_or(Error::Truncated)
    }

    /// The next `length` characters, in ISO 8859-1.
    pub fn text(&mut self, length: usize) -> Result<Vec<u8>, Error> {
        let mut text = self.bytes(length)?.to_vec();
        self.form.charset.decode(&mut text);
        Ok(text)
    }

    /// Moves past the next `length` bytes, and returns a reader of those alone.
    pub fn part(&mut self, length: usize) -> Result<Self, Error> {
        Ok(Self::new(self.bytes(length)?, self.form))
    }

    /// Moves past the padding that makes `length` a multiple of 4. The last item may lack it.
    pub fn skip_padding(&mut self, length: usize) {
        self.rest = self.rest.get(padding(length)..).unwrap_or_default();
    }

    /// Moves past the four characters that must begin a structure. They may be in ASCII even where
    /// other text is not, which is how IBM's Java client writes them.
    #[inline]
    pub fn identifier(&mut self, expected: &'static str) -> Result<(), Error> {
        let mut found: [u8; 4] = self.read()?;
        if found != expected.as_bytes() {
            self.form.charset.decode(&mut found);
        }
        if found == expected.as_bytes() { Ok(()) } else { Err(Error::Identifier(expected)) }
    }

    /// Whether a structure with this identifier comes next.
    pub fn is_at(&self, identifier: &'static str) -> bool {
        self.clone().identifier(identifier).is_ok()
    }

    /// Moves past an identifier and returns the version after it, which is 1 to `latest`.
    #[inline]
    pub fn version(&mut self, identifier: &'static str, latest: i32) -> Result<i32, Error> {
        self.identifier(identifier)?;
        match self.read()? {
            version if (1..=latest).contains(&version) => Ok(version),
            version => Err(Error::Version(identifier, version)),
        }
    }
}

/// Appends values to a buffer.
#[derive(Debug)]
pub struct Writer<'a> {
    output: &'a mut Vec<u8>,
    form: Form,
}

impl<'a> Writer<'a> {
    /// Starts after what `output` already holds.
    #[inline]
    pub fn new(output: &'a mut Vec<u8>, form: Form) -> Self {
        Self { output, form }
    }

    /// How the bytes are written.
    #[inline]
    pub fn form(&self) -> Form {
        self.form
    }

    /// Where in the buffer the next byte goes.
    #[inline]
    pub fn position(&self) -> usize {
        self.output.len()
    }

    /// Appends a value.
    #[inline]
    pub fn write<T: Field>(&mut self, value: &T) {
        value.write(self);
    }

    /// Appends values, without their number.
    pub fn list<T: Field>(&mut self, values: &[T]) {
        values.iter().for_each(|value| value.write(self));
    }

    /// Appends a length or a count as an `i32`.
    #[inline]
    pub fn count(&mut self, count: usize) {
        self.write(&i32::try_from(count).unwrap_or(i32::MAX));
    }

    /// Replaces the `i32` written at `position`, for a length that is known only afterwards.
    pub fn set_count(&mut self, position: usize, count: usize) {
        let end = self.position();
        self.count(count);
        self.output.copy_within(end.., position);
        self.output.truncate(end);
    }

    /// Appends bytes as they are.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
    }

    /// Appends text that is given in ISO 8859-1.
    #[inline]
    pub fn text(&mut self, text: &[u8]) {
        let start = self.position();
        self.bytes(text);
        self.form.charset.encode(&mut self.output[start..]);
    }

    /// Appends zeros.
    #[inline]
    pub fn zeros(&mut self, count: usize) {
        self.output.resize(self.position() + count, 0);
    }

    /// Appends the identifier and the version that begin a structure.
    #[inline]
    pub fn version(&mut self, identifier: &str, version: i32) {
        self.text(identifier.as_bytes());
        self.write(&version);
    }
}

/// How many bytes bring `length` to a multiple of 4.
pub const fn padding(length: usize) -> usize {
    length.wrapping_neg() % 4
}

/// A value with one layout in bytes.
pub trait Field: Sized {
    /// Reads the value.
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error>;

    /// Writes the value.
    fn write(&self, writer: &mut Writer<'_>);
}
