//! A connection through which the repository manager reads one queue, as an application would.

use std::{future::poll_fn, sync::Arc};

use engine::{
    ConnectionId, Criteria, Delivery, Engine, GetRequest, Got, Hobj, Identity, OpenRequest,
};
use mqi::{GetOptions, Id, Name, OpenOptions, Reason, consts::MQAT_QMGR};
use tokio::task::spawn_blocking;

use crate::{
    hub::Hub,
    mailbox::{Address, Event, News},
    storage::Supply,
};

/// Dropping it backs out its work.
pub(super) struct Reader {
    hub: Arc<Hub>,
    address: Address,
    pub(super) connection: ConnectionId,
    hobj: Hobj,
}

impl Reader {
    pub(super) fn open(hub: &Arc<Hub>, queue: &str, options: OpenOptions) -> Result<Self, Reason> {
        let identity = Identity {
            administrator: true,
            application: "repository manager".into(),
            application_type: MQAT_QMGR,
            process_and_thread: (std::process::id() as i32, 0),
            ..Identity::privileged()
        };
        let address = Address { mailbox: Arc::default(), conversation: 0 };
        let (connection, _) = hub.connect(&Name::BLANK, identity, address.clone())?;
        let mut reader = Self { hub: Arc::clone(hub), address, connection, hobj: Hobj::default() };
        let request = OpenRequest::queue(queue, options);
        reader.hobj = hub.call(|engine, now| engine.open(now, connection, &request))?.hobj;
        Ok(reader)
    }

    /// Waits for a message, and gets it under syncpoint.
    pub(super) async fn receive(&self) -> Result<Delivery, Reason> {
        self.get(&GetRequest::new(GetOptions::WAIT | GetOptions::SYNCPOINT)).await
    }

    /// Browses the first or the next message that has a correlation id.
    pub(super) async fn browse(&self, which: GetOptions, correl_id: Id) -> Option<Delivery> {
        let criteria = Criteria { correl_id, ..Criteria::default() };
        self.get(&GetRequest { criteria, ..GetRequest::new(which) }).await.ok()
    }

    async fn get(&self, request: &GetRequest) -> Result<Delivery, Reason> {
        let attempt = |supply: Supply| {
            self.hub.call(|engine, now| {
                supply.give_to(engine)?;
                engine.get(now, self.connection, self.hobj, request)
            })
        };
        let mut got = attempt(Supply::NOTHING)?;
        loop {
            got = match got {
                Got::Message(delivery) => return Ok(delivery),
                Got::Need(need) => {
                    let hub = Arc::clone(&self.hub);
                    let supply = spawn_blocking(move || hub.meet(need)).await;
                    attempt(supply.map_err(|_| Reason::Q_MGR_STOPPING)?)?
                }
                _ => match poll_fn(|context| self.address.mailbox.poll_next(context)).await {
                    Event::Conversation(_, News::Wakeup(wakeup)) => wakeup.result?,
                    _ => Got::Waiting,
                },
            };
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.hub.disconnect(self.connection, Engine::abandon);
    }
}
