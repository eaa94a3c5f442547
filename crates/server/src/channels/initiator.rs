//! Starts the channels that the engine calls for: by a trigger, or since they were active when the
//! last run ended.

use std::sync::Arc;

use objects::{Kind, Namespace};

use crate::hub::Hub;

pub(crate) async fn initiate(hub: Arc<Hub>) {
    hub.call(|engine, now| engine.call_waiting_channels(now));
    loop {
        for name in hub.call(|engine, _| engine.take_called_channels()) {
            match hub.call(|engine, _| engine.object(Namespace::Channel, &name).cloned()) {
                Some(channel) if matches!(channel.kind, Kind::Sender | Kind::Server) => {
                    hub.channels.call(&hub, channel, false);
                }
                _ => hub.log.write(
                    "AMQ9519E",
                    format_args!(
                        "A transmission queue's TRIGDATA names {name:?}, which is not a sender or \
                         a server channel, so nothing was started."
                    ),
                ),
            }
        }
        hub.channels.called.notified().await;
    }
}
