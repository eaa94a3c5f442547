//! The engine's part of the channel initiator: which channel a transmission queue's trigger is for.

use std::sync::Arc;

use mqi::consts::*;
use objects::{Kind, Namespace, Object};

use crate::{Engine, Time};

impl Engine {
    /// Whether [`take_called_channels`](Self::take_called_channels) has any.
    pub fn has_called_channels(&self) -> bool {
        !self.channels.called.is_empty()
    }

    /// The names of the channels that are to be started.
    pub fn take_called_channels(&mut self) -> impl Iterator<Item = String> + use<> {
        std::mem::take(&mut self.channels.called).into_iter()
    }

    /// Calls for the channels that were active when the last run ended, and for those whose
    /// transmission queues are triggered and have messages.
    pub fn call_waiting_channels(&mut self, now: Time) {
        let active = self.channels.saved.iter().filter(|(_, saved)| saved.restarts);
        self.channels.called.extend(active.map(|(key, _)| key.channel.clone()));
        let transmit = self.triggered_queues.iter().filter(|id| self.queues[id].settings.transmits);
        for id in transmit.copied().collect::<Vec<_>>() {
            self.trigger_for_backlog(now, id);
        }
        self.settle(now);
    }

    /// The sender and server channels that take messages from a transmission queue.
    pub fn channels_serving<'a>(&'a self, queue: &'a str) -> impl Iterator<Item = &'a Arc<Object>> {
        (self.objects(Namespace::Channel, ""))
            .filter(|channel| matches!(channel.kind, Kind::Sender | Kind::Server))
            .filter(move |channel| channel.text(MQCACH_XMIT_Q_NAME) == queue)
    }

    pub(crate) fn call_channel(&mut self, channel: &str) {
        self.channels.called.insert(channel.to_owned());
    }

    /// The channel is in the queue's TRIGDATA, or its process's USERDATA, or else names the queue.
    pub(crate) fn call_channel_of(&mut self, queue: &Object) {
        let process = self.object(Namespace::Process, queue.text(MQCA_PROCESS_NAME));
        let named =
            [Some(queue.text(MQCA_TRIGGER_DATA)), process.map(|it| it.text(MQCA_USER_DATA))];
        let serving = self.channels_serving(&queue.name);
        let callers = serving.filter(|channel| !channel.text(MQCACH_CONNECTION_NAME).is_empty());
        let names = named.into_iter().flatten().chain(callers.map(|channel| &*channel.name));
        let channel = { names }.find(|name| !name.trim().is_empty()).map(str::to_owned);
        if let Some(channel) = channel {
            self.call_channel(channel.trim());
        }
    }
}
