//! The layouts of single values, and the macros that build a structure's layout from them.

use super::{ByteOrder, Error, Field, Reader, Writer};
use crate::{
    Chars, CloseOptions, GetOptions, Id, MatchOptions, OpenOptions, PutOptions, Reason,
    SubscribeOptions, Token,
};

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
        let field = Self(reader.read()?);
        if !reader.form.charset.is_ebcdic() {
            return Ok(field);
        }
        let mut text = field.0;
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
