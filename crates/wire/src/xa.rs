//! The calls of a transaction manager, and their replies.

use bitflags::bitflags;
use mqi::{
    Name, Xid,
    codec::{Error, Reader, Writer},
    transparent_layout,
};

use crate::{Kind, codes::codes, delivery::read_name};

/// Open and close carry a length byte, this many bytes of text, and three of padding.
const INFO_BYTES: usize = 256;

bitflags! {
    /// X/Open's `TM*` flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct XaFlags: i32 {
        /// Join a branch that exists.
        const JOIN = 0x0020_0000;
        /// End a recovery scan.
        const END_SCAN = 0x0080_0000;
        /// Begin a recovery scan.
        const START_SCAN = 0x0100_0000;
        /// Leave the branch for now.
        const SUSPEND = 0x0200_0000;
        /// The work is done.
        const SUCCESS = 0x0400_0000;
        /// Return to a branch that was suspended.
        const RESUME = 0x0800_0000;
        /// The work has failed.
        const FAIL = 0x2000_0000;
        /// Commit without a prepare.
        const ONE_PHASE = 0x4000_0000;
    }
}

transparent_layout!(flags XaFlags);

codes! {
    /// X/Open's `XA_*` and `XAER_*` return values.
    XaResult(i32) {
        OK = 0,
        READ_ONLY = 3,
        RETRY = 4,
        HEURISTIC_MIXED = 5,
        HEURISTIC_ROLLBACK = 6,
        HEURISTIC_COMMIT = 7,
        HEURISTIC_HAZARD = 8,
        NO_MIGRATE = 9,
        ROLLED_BACK = 100,
        ROLLED_BACK_COMMUNICATION = 101,
        ROLLED_BACK_DEADLOCK = 102,
        ROLLED_BACK_INTEGRITY = 103,
        ROLLED_BACK_OTHER = 104,
        ROLLED_BACK_PROTOCOL = 105,
        ROLLED_BACK_TIMEOUT = 106,
        ROLLED_BACK_TRANSIENT = 107,
        ASYNCHRONOUS = -2,
        RESOURCE_MANAGER_ERROR = -3,
        UNKNOWN_XID = -4,
        INVALID = -5,
        PROTOCOL = -6,
        RESOURCE_MANAGER_FAILED = -7,
        DUPLICATE_XID = -8,
        OUTSIDE = -9,
    }
}

/// An XA call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct XaCall {
    /// How to do it.
    pub flags: XaFlags,
    /// The transaction manager's number for this session.
    pub resource_manager: i32,
    /// What to do.
    pub verb: XaVerb,
}

/// What an XA call asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum XaVerb {
    /// `xa_open` of the queue manager with this name.
    Open(Name),
    /// `xa_close` of it.
    Close(Name),
    /// A step in the life of a branch.
    Branch(BranchVerb, Xid),
    /// `xa_recover`.
    Recover {
        /// The most branches to list.
        room: usize,
    },
}

/// The XA calls that name a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the X/Open call of that name")]
pub enum BranchVerb {
    Start,
    End,
    Prepare,
    Commit,
    Rollback,
    Forget,
    Complete,
}

impl XaVerb {
    /// The type of the segment that carries the call.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Open(_) => Kind::XA_OPEN,
            Self::Close(_) => Kind::XA_CLOSE,
            Self::Branch(BranchVerb::Start, _) => Kind::XA_START,
            Self::Branch(BranchVerb::End, _) => Kind::XA_END,
            Self::Branch(BranchVerb::Prepare, _) => Kind::XA_PREPARE,
            Self::Branch(BranchVerb::Commit, _) => Kind::XA_COMMIT,
            Self::Branch(BranchVerb::Rollback, _) => Kind::XA_ROLLBACK,
            Self::Branch(BranchVerb::Forget, _) => Kind::XA_FORGET,
            Self::Branch(BranchVerb::Complete, _) => Kind::XA_COMPLETE,
            Self::Recover { .. } => Kind::XA_RECOVER,
        }
    }
}

impl XaCall {
    /// The reply to this call, with no branches recovered.
    pub fn reply(&self, result: XaResult) -> XaReply {
        let Self { flags, resource_manager, .. } = *self;
        XaReply { call: self.verb.kind(), result, flags, resource_manager, recovered: Vec::new() }
    }

    pub(crate) fn read(kind: Kind, reader: &mut Reader<'_>) -> Result<Self, Error> {
        let _hint_and_result = reader.bytes(8)?;
        let flags = reader.read()?;
        let resource_manager = reader.read()?;
        let verb = match kind {
            Kind::XA_OPEN => XaVerb::Open(read_info(reader)?),
            Kind::XA_CLOSE => XaVerb::Close(read_info(reader)?),
            Kind::XA_RECOVER => XaVerb::Recover { room: reader.count("room")? },
            Kind::XA_START => XaVerb::Branch(BranchVerb::Start, reader.read()?),
            Kind::XA_END => XaVerb::Branch(BranchVerb::End, reader.read()?),
            Kind::XA_PREPARE => XaVerb::Branch(BranchVerb::Prepare, reader.read()?),
            Kind::XA_COMMIT => XaVerb::Branch(BranchVerb::Commit, reader.read()?),
            Kind::XA_ROLLBACK => XaVerb::Branch(BranchVerb::Rollback, reader.read()?),
            Kind::XA_FORGET => XaVerb::Branch(BranchVerb::Forget, reader.read()?),
            Kind::XA_COMPLETE => XaVerb::Branch(BranchVerb::Complete, reader.read()?),
            _ => return Err(Error::Value("type", kind.0.into())),
        };
        Ok(Self { flags, resource_manager, verb })
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>) {
        writer.write(&[0, 0, self.flags.bits(), self.resource_manager]);
        match &self.verb {
            XaVerb::Open(name) | XaVerb::Close(name) => {
                let name = name.trimmed();
                writer.write(&(name.len() as u8));
                writer.text(name);
                writer.zeros(INFO_BYTES - name.len() + 3);
            }
            XaVerb::Branch(_, xid) => writer.write(xid),
            XaVerb::Recover { room } => writer.count(*room),
        }
    }
}

/// What lies beyond the length is left over from the client's earlier segments, so it is not kept.
fn read_info(reader: &mut Reader<'_>) -> Result<Name, Error> {
    let length = reader.read::<u8>()?.into();
    read_name(&mut reader.part(INFO_BYTES)?, length).map(Name::normalized)
}

/// The reply to an XA call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct XaReply {
    /// The type of the call.
    pub call: Kind,
    /// How it ended.
    pub result: XaResult,
    /// As in the call.
    pub flags: XaFlags,
    /// As in the call.
    pub resource_manager: i32,
    /// The prepared branches, in answer to `xa_recover`.
    pub recovered: Vec<Xid>,
}

impl XaReply {
    pub(crate) fn read(call: Kind, reader: &mut Reader<'_>) -> Result<Self, Error> {
        let _hint = reader.bytes(4)?;
        let (result, flags, resource_manager) = (reader.read()?, reader.read()?, reader.read()?);
        let count = if call == Kind::XA_RECOVER { reader.count("number of branches")? } else { 0 };
        Ok(Self { call, result, flags, resource_manager, recovered: reader.list(count)? })
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>) {
        writer.write(&[0, self.result.0, self.flags.bits(), self.resource_manager]);
        if self.call == Kind::XA_RECOVER {
            writer.count(self.recovered.len());
            writer.list(&self.recovered);
        }
    }
}
