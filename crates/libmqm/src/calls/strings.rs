//! MQCHARV: a string that lies at a pointer, or at an offset from the structure that holds it.

use mqi::{Reason, VariableString, consts::*};

use crate::{
    boundary::{Ptr, layouts::MQCHARV},
    fault::ensure,
    properties::text::real_ccsid,
};

/// No string of the MQI is longer than a topic string or a selector.
const BYTES_MAX: usize = MQ_TOPIC_STR_LENGTH as usize;

impl MQCHARV {
    /// The string, for input. `holder` is where the structure that holds it starts.
    pub(super) fn load(&self, holder: Ptr, error: Reason) -> Result<VariableString, Reason> {
        let start = holder.or_offset(self.VSPtr, self.VSOffset);
        let buffer = match self.VSLength {
            MQVS_NULL_TERMINATED => start.terminated(),
            length => start.buffer(length, error, error)?,
        };
        ensure(buffer.len() <= BYTES_MAX, error)?;
        Ok(VariableString { bytes: buffer.read(), ..self.room(holder, error)? })
    }

    /// An empty string with the application's room for an answer.
    pub(super) fn room(&self, holder: Ptr, error: Reason) -> Result<VariableString, Reason> {
        let has_memory = !holder.or_offset(self.VSPtr, self.VSOffset).is_null();
        ensure(self.VSBufSize <= 0 || has_memory, error)?;
        let (buffer_size, ccsid) = (self.VSBufSize.max(0), real_ccsid(self.VSCCSID));
        Ok(VariableString { bytes: Vec::new(), buffer_size, ccsid })
    }

    /// Writes as much of the answer as there is room for, and its whole length.
    pub(super) fn update(&mut self, holder: Ptr, answer: &VariableString) {
        let start = holder.or_offset(self.VSPtr, self.VSOffset);
        if let Ok(buffer) = start.buffer(self.VSBufSize, Reason::NONE, Reason::NONE) {
            buffer.write(&answer.bytes);
        }
        self.VSLength = answer.bytes.len() as i32;
        if !answer.bytes.is_empty() {
            self.VSCCSID = real_ccsid(answer.ccsid);
        }
    }
}
