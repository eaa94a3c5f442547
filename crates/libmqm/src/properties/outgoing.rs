//! What the two message handles of an MQPMO make of a message.

use mqi::{Descriptor, Id, Reason, consts::*};

use super::{Property, table};
use crate::{boundary::layouts::MQPMO, fault::ensure};

pub(crate) struct Outgoing {
    original: Option<table::Shared>,
    new: Option<table::Shared>,
    action: i32,
}

impl Outgoing {
    pub(crate) fn new(hconn: i32, pmo: &MQPMO) -> Result<Self, Reason> {
        ensure((MQACTP_NEW..=MQACTP_REPORT).contains(&pmo.Action), Reason::ACTION_ERROR)?;
        Ok(Self {
            original: table::optional(hconn, pmo.OriginalMsgHandle)?,
            new: table::optional(hconn, pmo.NewMsgHandle)?,
            action: pmo.Action,
        })
    }

    /// The descriptor that was given, or else one that follows from the original message. Fields
    /// that were set in the new handle beat both.
    pub(crate) fn descriptor(&self, given: Option<Descriptor>) -> Result<Descriptor, Reason> {
        let mut descriptor = match (given, &self.original) {
            (Some(given), _) => given,
            (None, Some(original)) => self.derived(&original.lock().descriptor),
            (None, None) if self.new.is_some() => Descriptor::default(),
            (None, None) => return Err(Reason::MD_ERROR),
        };
        if let Some(new) = &self.new {
            let new = new.lock();
            new.fields_set.iter().try_for_each(|it| it.copy(&new.descriptor, &mut descriptor))?;
        }
        Ok(descriptor)
    }

    /// Those of the original that this action copies, and those of the new handle in their place.
    pub(crate) fn properties(&self) -> Vec<Property> {
        let all = |message: &Option<table::Shared>| {
            message.as_ref().map(|message| message.lock().properties.clone()).unwrap_or_default()
        };
        let (mut properties, new) = (all(&self.original), all(&self.new));
        let is_copied = |property: &Property| match self.action {
            MQACTP_FORWARD => property.traits.copy & (MQCOPY_ALL | MQCOPY_FORWARD) != 0,
            MQACTP_REPLY => property.traits.copy & (MQCOPY_ALL | MQCOPY_REPLY) != 0,
            MQACTP_REPORT => property.traits.copy & (MQCOPY_ALL | MQCOPY_REPORT) != 0,
            _ => true,
        };
        properties.retain(|old| is_copied(old) && new.iter().all(|it| it.name != old.name));
        properties.extend(new);
        properties
    }

    /// Lets the new handle show what the queue manager filled in.
    pub(crate) fn sent(&self, descriptor: &Descriptor) {
        if let Some(new) = &self.new {
            new.lock().descriptor = descriptor.clone();
        }
    }

    fn derived(&self, original: &Descriptor) -> Descriptor {
        let msg_type = match self.action {
            MQACTP_REPLY => MQMT_REPLY,
            MQACTP_REPORT => MQMT_REPORT,
            _ => return original.clone(),
        };
        let asks = |option| original.report & option != 0;
        let passes_expiry = asks(MQRO_PASS_DISCARD_AND_EXPIRY);
        Descriptor {
            msg_type,
            report: if passes_expiry { original.report & MQRO_DISCARD_MSG } else { MQRO_NONE },
            expiry: if passes_expiry { original.expiry } else { MQEI_UNLIMITED },
            msg_id: if asks(MQRO_PASS_MSG_ID) { original.msg_id } else { Id::NONE },
            correl_id: if asks(MQRO_PASS_CORREL_ID) { original.correl_id } else { original.msg_id },
            encoding: original.encoding,
            ccsid: original.ccsid,
            format: original.format,
            priority: original.priority,
            persistence: original.persistence,
            ..Descriptor::default()
        }
    }
}
