//! MQSTS.

use super::variable::{TailReader, TailWriter, VariableString};
use crate::{
    Name, OpenOptions, Reason, SubscribeOptions,
    codec::{Error, Field, Reader, Writer},
    consts::*,
};

/// MQSTS: the outcome of earlier asynchronous puts, as MQSTAT returns it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusReport {
    /// 1 or 2.
    pub version: i32,
    /// The completion code of the first failure or warning.
    pub comp_code: i32,
    /// Its reason.
    pub reason: Reason,
    /// Puts that succeeded.
    pub put_success_count: i32,
    /// Puts that ended with a warning.
    pub put_warning_count: i32,
    /// Puts that failed.
    pub put_failure_count: i32,
    /// The type of the object that the first failure concerned.
    pub object_type: i32,
    /// Its name.
    pub object_name: Name,
    /// Its queue manager.
    pub object_q_mgr_name: Name,
    /// The queue that the name led to.
    pub resolved_object_name: Name,
    /// The queue manager of that queue.
    pub resolved_q_mgr_name: Name,
    /// From version 2: the topic string.
    pub object_string: VariableString,
    /// From version 2: the subscription.
    pub sub_name: VariableString,
    /// From version 2: how the object was opened.
    pub open_options: OpenOptions,
    /// From version 2: how the subscription was made.
    pub sub_options: SubscribeOptions,
}

impl StatusReport {
    const VERSION_2_BYTES: usize = 272;
}

impl Field for StatusReport {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let mut tail = TailReader::new(reader.clone(), Self::VERSION_2_BYTES);
        let mut report = Self {
            version: reader.version("STAT", MQSTS_VERSION_2)?,
            comp_code: reader.read()?,
            reason: reader.read()?,
            put_success_count: reader.read()?,
            put_warning_count: reader.read()?,
            put_failure_count: reader.read()?,
            object_type: reader.read()?,
            object_name: reader.read()?,
            object_q_mgr_name: reader.read()?,
            resolved_object_name: reader.read()?,
            resolved_q_mgr_name: reader.read()?,
            ..Self::default()
        };
        if report.version >= 2 {
            report.object_string = tail.string(reader)?;
            report.sub_name = tail.string(reader)?;
            report.open_options = reader.read()?;
            report.sub_options = reader.read()?;
            *reader = tail.finish()?;
        }
        Ok(report)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.version("STAT", self.version);
        writer.write(&self.comp_code);
        writer.write(&self.reason);
        writer.write(&self.put_success_count);
        writer.write(&self.put_warning_count);
        writer.write(&self.put_failure_count);
        writer.write(&self.object_type);
        writer.write(&self.object_name);
        writer.write(&self.object_q_mgr_name);
        writer.write(&self.resolved_object_name);
        writer.write(&self.resolved_q_mgr_name);
        if self.version >= 2 {
            let mut tail = TailWriter::new(Self::VERSION_2_BYTES);
            tail.string(&self.object_string, writer);
            tail.string(&self.sub_name, writer);
            writer.write(&self.open_options);
            writer.write(&self.sub_options);
            tail.finish(writer);
        }
    }
}

impl Default for StatusReport {
    fn default() -> Self {
        Self {
            version: MQSTS_VERSION_1,
            comp_code: MQCC_OK,
            reason: Reason::NONE,
            put_success_count: 0,
            put_warning_count: 0,
            put_failure_count: 0,
            object_type: MQOT_Q,
            object_name: Name::BLANK,
            object_q_mgr_name: Name::BLANK,
            resolved_object_name: Name::BLANK,
            resolved_q_mgr_name: Name::BLANK,
            object_string: VariableString::default(),
            sub_name: VariableString::default(),
            open_options: OpenOptions::empty(),
            sub_options: SubscribeOptions::empty(),
        }
    }
}
