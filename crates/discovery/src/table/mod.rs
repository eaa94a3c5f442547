//! Client channel definition tables, in both of IBM's forms.

mod binary;
mod json;
mod node;

use crate::{Channel, Error};

const CHANNELS_MAX: usize = 10_000;

/// Tells the form by the contents. `file` is for errors.
pub(crate) fn parse(file: &str, bytes: &[u8], default_port: u16) -> Result<Vec<Channel>, Error> {
    let file = file.to_owned();
    if bytes.starts_with(binary::MARK) {
        let damaged = |(offset, cause): binary::Damage| Error::Damaged {
            file,
            offset,
            cause: cause.to_owned(),
        };
        return binary::parse(bytes, default_port).map_err(damaged);
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    json::parse(&text, default_port).map_err(|fault| Error::Line {
        file,
        line: fault.line,
        cause: fault.cause,
    })
}
