//! The X/Open name of a transaction branch.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::codec::{Error, Field, Reader, Writer, padding};

/// Names one branch of a global transaction. Its layout is part of the disk format.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct Xid {
    /// The transaction manager's naming scheme; -1 means no transaction.
    pub format_id: i32,
    /// The global transaction.
    pub global: Vec<u8>,
    /// The branch of it.
    pub branch: Vec<u8>,
}

impl Xid {
    /// The most bytes that X/Open allows in either part.
    pub const PART_BYTES_MAX: usize = 64;

    /// Whether X/Open allows this name. One that it does not is answered with `XAER_INVAL`.
    pub fn is_valid(&self) -> bool {
        self.format_id != -1
            && (1..=Self::PART_BYTES_MAX).contains(&self.global.len())
            && self.branch.len() <= Self::PART_BYTES_MAX
    }
}

impl Field for Xid {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let format_id = reader.read()?;
        let [global_length, branch_length] = reader.read::<[u8; 2]>()?.map(usize::from);
        let global = reader.bytes(global_length)?.to_vec();
        let branch = reader.bytes(branch_length)?.to_vec();
        reader.skip_padding(2 + global_length + branch_length);
        Ok(Self { format_id, global, branch })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        let [global, branch] =
            [&self.global, &self.branch].map(|part| &part[..part.len().min(u8::MAX.into())]);
        writer.write(&self.format_id);
        writer.bytes(&[global.len() as u8, branch.len() as u8]);
        writer.bytes(global);
        writer.bytes(branch);
        writer.zeros(padding(2 + global.len() + branch.len()));
    }
}
