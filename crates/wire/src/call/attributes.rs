//! MQINQ and MQSET.

use mqi::codec::{Error, Reader, Writer};

/// The arguments of MQINQ and MQSET. Values travel in the reply to one and the call of the other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// `MQIA_*` and `MQCA_*`, in any mix.
    pub selectors: Vec<i32>,
    /// Only in an MQINQ call: the most integers to return. A peer may claim any number.
    pub integer_room: usize,
    /// Only in an MQINQ call: the most characters to return. A peer may claim any number.
    pub character_room: usize,
    /// The integer values, in the order of their selectors.
    pub integers: Vec<i32>,
    /// The character values in the order of theirs, each at its fixed width, in ISO 8859-1.
    pub characters: Vec<u8>,
}

impl Attributes {
    pub(super) fn reply_room(&self) -> usize {
        self.integer_room.saturating_mul(4).saturating_add(self.character_room).saturating_add(1)
    }

    pub(super) fn read_question(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let count = reader.count("number of selectors")?;
        Ok(Self {
            integer_room: reader.count("number of integers")?,
            character_room: reader.count("number of characters")?,
            selectors: reader.list(count)?,
            ..Self::default()
        })
    }

    pub(super) fn read_values(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let counted = Self::read_question(reader)?;
        Ok(Self {
            integers: reader.list(counted.integer_room)?,
            characters: reader.text(counted.character_room)?,
            selectors: counted.selectors,
            ..Self::default()
        })
    }

    pub(super) fn write_question(&self, writer: &mut Writer<'_>) {
        self.write_selectors(self.integer_room, self.character_room, writer);
    }

    pub(super) fn write_values(&self, writer: &mut Writer<'_>) {
        self.write_selectors(self.integers.len(), self.characters.len(), writer);
        writer.list(&self.integers);
        writer.text(&self.characters);
    }

    fn write_selectors(&self, integers: usize, characters: usize, writer: &mut Writer<'_>) {
        writer.count(self.selectors.len());
        writer.count(integers);
        writer.count(characters);
        writer.list(&self.selectors);
    }
}
