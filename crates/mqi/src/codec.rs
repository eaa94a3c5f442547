//! Checked reading and writing of structures, in a byte order and character set known at run time.

use crate::{
    Chars, CloseOptions, GetOptions, Id, MatchOptions, OpenOptions, PutOptions, Reason,
    SubscribeOptions, Token, charset::Charset, consts::*,
};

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

/// Implements [`Field`] from one list of fields, so that reading and writing cannot disagree.
///
/// A number in a list stands for that many reserved bytes. A structure with an identifier has a
/// `version` field and one list for what each version adds; later fields keep their defaults.
#[macro_export]
macro_rules! layout {
    ($type:ty: [$($item:tt),* $(,)?]) => {
        impl $crate::codec::Field for $type {
            fn read(reader: &mut $crate::codec::Reader<'_>) -> Result<Self, $crate::codec::Error> {
                let mut value = Self::default();
                $($crate::layout!(@read reader value $item);)*
                Ok(value)
            }

            fn write(&self, writer: &mut $crate::codec::Writer<'_>) {
                $($crate::layout!(@write writer self $item);)*
            }
        }
    };
    ($type:ty = $identifier:literal, $($version:literal: [$($item:tt),* $(,)?]),+ $(,)?) => {
        impl $crate::codec::Field for $type {
            fn read(reader: &mut $crate::codec::Reader<'_>) -> Result<Self, $crate::codec::Error> {
                let version = reader.version($identifier, [$($version),+].len() as i32)?;
                let mut value = Self { version, ..Self::default() };
                $(if version >= $version { $($crate::layout!(@read reader value $item);)* })+
                Ok(value)
            }

            fn write(&self, writer: &mut $crate::codec::Writer<'_>) {
                writer.version($identifier, self.version);
                $(if self.version >= $version { $($crate::layout!(@write writer self $item);)* })+
            }
        }
    };
    (@read $reader:ident $value:ident $field:ident) => { $value.$field = $reader.read()? };
    (@read $reader:ident $value:ident $reserved:literal) => { $reader.bytes($reserved)? };
    (@write $writer:ident $value:ident $field:ident) => { $writer.write(&$value.$field) };
    (@write $writer:ident $value:ident $reserved:literal) => { $writer.zeros($reserved) };
}

/// Implements [`Field`] for types that wrap one field, or for `flags` made by `bitflags!`.
#[macro_export]
macro_rules! transparent_layout {
    (flags $($type:ty),+) => {
        $($crate::transparent_layout!(@ $type, Self::from_bits_retain, value => value.bits());)+
    };
    (@ $type:ty, $wrap:expr, $value:ident => $unwrap:expr) => {
        impl $crate::codec::Field for $type {
            #[inline]
            fn read(reader: &mut $crate::codec::Reader<'_>) -> Result<Self, $crate::codec::Error> {
                reader.read().map($wrap)
            }

            #[inline]
            fn write(&self, writer: &mut $crate::codec::Writer<'_>) {
                let $value = self;
                writer.write(&$unwrap);
            }
        }
    };
    ($($type:ty),+) => { $($crate::transparent_layout!(@ $type, Self, value => value.0);)+ };
}

transparent_layout!(Id, Reason, Token);
transparent_layout!(flags CloseOptions, GetOptions, MatchOptions, OpenOptions, PutOptions);
transparent_layout!(flags SubscribeOptions);

macro_rules! integer_layout {
    ($($type:ty),+) => {$(
        impl Field for $type {
            #[inline]
            fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
                let bytes = reader.read()?;
                Ok(match reader.form.order {
                    ByteOrder::Big => Self::from_be_bytes(bytes),
                    ByteOrder::Little => Self::from_le_bytes(bytes),
                })
            }

            #[inline]
            fn write(&self, writer: &mut Writer<'_>) {
                writer.bytes(&match writer.form.order {
                    ByteOrder::Big => self.to_be_bytes(),
                    ByteOrder::Little => self.to_le_bytes(),
                });
            }
        }
    )+};
}

integer_layout!(u8, u16, i32, u32, i64);

macro_rules! array_layout {
    ($($type:ty),+) => {$(
        impl<const N: usize> Field for [$type; N] {
            fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
                let mut values = [0; N];
                for value in &mut values {
                    *value = reader.read()?;
                }
                Ok(values)
            }

            fn write(&self, writer: &mut Writer<'_>) {
                writer.list(self);
            }
        }
    )+};
}

array_layout!(u16, i32);

impl<const N: usize> Field for [u8; N] {
    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let (bytes, rest) = reader.rest.split_first_chunk().ok_or(Error::Truncated)?;
        reader.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn write(&self, writer: &mut Writer<'_>) {
        writer.bytes(self);
    }
}

impl<const N: usize> Field for Chars<N> {
    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let mut text: [u8; N] = reader.read()?;
        reader.form.charset.decode(&mut text);
        Ok(Self(text))
    }

    #[inline]
    fn write(&self, writer: &mut Writer<'_>) {
        writer.text(&self.0);
    }
}

impl<T: Field> Field for Box<T> {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        reader.read().map(Self::new)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        T::write(self, writer);
    }
}
