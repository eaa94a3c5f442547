//! The body of a message: who sent it and in what order, and then bytes that are the same in all.

use std::fmt;

use anyhow::{Result, ensure};
use bytes::{Buf, BufMut, Bytes};

pub(super) const HEADER_BYTES: usize = 12;

/// Names one message of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) sender: u32,
    pub(super) sequence: u64,
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "message {} of sender {}", self.sequence, self.sender)
    }
}

pub(super) struct Bodies {
    /// Random, so that nothing on the way can compress it.
    filler: Vec<u8>,
}

impl Bodies {
    pub(super) fn new(size: usize) -> Result<Self> {
        let mut filler = vec![0; size - HEADER_BYTES];
        getrandom::fill(&mut filler)?;
        Ok(Self { filler })
    }

    pub(super) fn make(&self, stamp: Stamp) -> Bytes {
        let mut body = Vec::with_capacity(HEADER_BYTES + self.filler.len());
        body.put_u32(stamp.sender);
        body.put_u64(stamp.sequence);
        body.put_slice(&self.filler);
        body.into()
    }

    pub(super) fn check(&self, mut body: &[u8]) -> Result<Stamp> {
        ensure!(
            body.get(HEADER_BYTES..) == Some(&self.filler),
            "got a message of {} bytes that is damaged, or that this program did not send",
            body.len()
        );
        Ok(Stamp { sender: body.get_u32(), sequence: body.get_u64() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_or_shortened_body_is_refused() {
        let (bodies, stamp) = (Bodies::new(100).unwrap(), Stamp { sender: 3, sequence: 1 << 40 });
        let mut body = bodies.make(stamp).to_vec();
        assert_eq!((body.len(), bodies.check(&body).unwrap()), (100, stamp));
        assert!(bodies.check(&body[..99]).is_err() && bodies.check(&body[..5]).is_err());
        body[99] ^= 1;
        assert!(bodies.check(&body).is_err());
    }
}
