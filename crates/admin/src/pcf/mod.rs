//! PCF, the form in which programs send commands.

pub(crate) mod escape;
mod inquire;
mod parameters;
mod read;
mod write;

pub use inquire::{inquiry, row};
use mqi::{
    Descriptor, Reason, Status,
    consts::*,
    pcf::{self, Malformed, Message, Parameter},
};
pub(crate) use read::read;
pub use write::parameter;
pub(crate) use write::replies;

/// A reply, but for the fields that tie it to its request.
pub(crate) type Response = (Status, Vec<Parameter>);

/// The descriptor for a command. The sender adds its reply queue.
pub fn request_descriptor() -> Descriptor {
    Descriptor {
        msg_type: MQMT_REQUEST,
        format: pcf::FORMAT,
        encoding: pcf::ENCODING,
        ccsid: pcf::CCSID,
        persistence: MQPER_NOT_PERSISTENT,
        ..Descriptor::default()
    }
}

/// Reads a command or a reply.
pub fn decode(descriptor: &Descriptor, data: &[u8]) -> Result<Message, Malformed> {
    if descriptor.format.normalized() != pcf::FORMAT {
        return Err(Malformed(Reason::CF_MD_FORMAT_ERROR));
    }
    Message::decode(data, descriptor.encoding, descriptor.ccsid)
}
