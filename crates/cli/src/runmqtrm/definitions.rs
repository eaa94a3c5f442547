//! Decides what a trigger message starts.
//!
//! Any application can put a message on an initiation queue, so only the name of the triggered
//! queue is taken from it. The rest is read from the definitions, which only an administrator can
//! change. A forged message can thus do no more than a put to that queue could.

use anyhow::Result;
use client::Message;
use mqi::{Name, Reason, consts::*, headers::TriggerMessage};
use objects::{Kind, Namespace, is_valid_name};

use super::{Rejection, launch::Launch};
use crate::command_client::CommandClient;

/// The objects of the queue manager, as they are now.
pub(super) struct Definitions(pub(super) CommandClient);

impl Definitions {
    /// What to start for a message from `initiation_queue`. The outer error ends the monitor.
    pub(super) fn launch_for(
        &mut self,
        message: &Message,
        initiation_queue: &str,
        queue_manager: &Name,
    ) -> Result<Result<Launch, Rejection>> {
        let reject = |feedback, problem| Ok(Err(Rejection { reason: Reason(feedback), problem }));
        let claimed = TriggerMessage::decode(&message.descriptor, &message.data).ok();
        let Some(queue) = (claimed.map(|claimed| claimed.q_name.to_string()))
            .filter(|name| is_valid_name(name, Namespace::Queue.name_length_max()))
        else {
            let problem = format!("A message on {initiation_queue} is not a trigger message");
            return reject(MQFB_TM_ERROR, problem);
        };
        let its_own = self.text(Kind::LocalQueue, &queue, MQCA_INITIATION_Q_NAME)?;
        if self.base_queue(&its_own)? != self.base_queue(initiation_queue)? {
            let problem = format!("{queue} is not a local queue with INITQ({initiation_queue})");
            return reject(MQFB_TM_ERROR, problem);
        }
        let process = self.text(Kind::LocalQueue, &queue, MQCA_PROCESS_NAME)?;
        match self.text(Kind::Process, &process, MQIA_APPL_TYPE)?.as_str() {
            "UNIX" => {}
            "" => return reject(MQFB_APPL_CANNOT_BE_STARTED, format!("{queue} has no process")),
            other => {
                let problem = format!("Process {process} has APPLTYPE({other}), and not UNIX");
                return reject(MQFB_APPL_TYPE_ERROR, problem);
            }
        }
        let application = self.text(Kind::Process, &process, MQCA_APPL_ID)?;
        let environment = self.text(Kind::Process, &process, MQCA_ENV_DATA)?;
        let trigger = TriggerMessage {
            q_name: Name::new(&queue),
            process_name: Name::new(&process),
            trigger_data: self.text(Kind::LocalQueue, &queue, MQCA_TRIGGER_DATA)?.as_str().into(),
            appl_id: application.as_str().into(),
            env_data: environment.as_str().into(),
            user_data: self.text(Kind::Process, &process, MQCA_USER_DATA)?.as_str().into(),
            ..TriggerMessage::default()
        };
        Ok(Launch::new(process, &application, trigger.to_characters(queue_manager), &environment))
    }

    pub(super) fn dead_letter_queue(&mut self) -> Result<Option<String>> {
        let name = self.0.attribute(Kind::QueueManager, "", MQCA_DEAD_LETTER_Q_NAME)?;
        Ok(name.filter(|name| !name.is_empty()))
    }

    fn base_queue(&mut self, name: &str) -> Result<String> {
        let target = self.text(Kind::AliasQueue, name, MQCA_BASE_OBJECT_NAME)?;
        Ok(if target.is_empty() { name.to_owned() } else { target })
    }

    /// An attribute, which is empty if there is no such object.
    fn text(&mut self, kind: Kind, name: &str, id: i32) -> Result<String> {
        if name.is_empty() {
            return Ok(String::new());
        }
        Ok(self.0.attribute(kind, name, id)?.unwrap_or_default())
    }
}
