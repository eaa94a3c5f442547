//! Runs the commands that arrive on the command queue. It reaches its queues as an application does.

use std::{future::poll_fn, sync::Arc, time::Duration};

use engine::{
    COMMAND_QUEUE, ConnectionId, GetRequest, Got, Hobj, Identity, Message, OpenRequest, PutRequest,
};
use mqi::{Descriptor, GetOptions, Name, OpenOptions, PutOptions, Reason, consts::*};

use crate::{
    hub::Supply,
    listeners::Listeners,
    mailbox::{Address, Event, News},
    reactor::Reactor,
};

const RETRY_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct CommandServer {
    reactor: Reactor,
    listeners: Arc<Listeners>,
    address: Address,
    connection: ConnectionId,
    hobj: Hobj,
}

impl CommandServer {
    pub(crate) fn open(reactor: &Reactor, listeners: &Arc<Listeners>) -> Result<Self, Reason> {
        let identity = Identity {
            user: crate::link::ADMINISTRATOR.into(),
            administrator: true,
            application: "command server".into(),
            application_type: MQAT_QMGR,
            ..Identity::default()
        };
        let address = Address { mailbox: Arc::default(), conversation: 0 };
        let (connection, _) = reactor.hub.connect(&Name::BLANK, identity, address.clone())?;
        let request = OpenRequest::queue(COMMAND_QUEUE, OpenOptions::INPUT_EXCLUSIVE);
        let hobj = reactor.hub.call(|engine, now| engine.open(now, connection, &request))?.hobj;
        Ok(Self {
            reactor: reactor.clone(),
            listeners: Arc::clone(listeners),
            address,
            connection,
            hobj,
        })
    }

    pub(crate) async fn run(self) {
        let log = &self.reactor.hub.log;
        loop {
            match self.receive().await {
                Ok(command) => {
                    if let Err(reason) = self.serve(&command).await {
                        let queue = command.descriptor.reply_to_q;
                        log.write(
                            "AMQ8507E",
                            format_args!(
                                "A command's reply could not be put on {queue}: reason {reason}."
                            ),
                        );
                    }
                }
                Err(reason) => {
                    log.write(
                        "AMQ8506E",
                        format_args!(
                            "The command server cannot get from {COMMAND_QUEUE}: reason {reason}."
                        ),
                    );
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
            }
        }
    }

    async fn receive(&self) -> Result<Arc<Message>, Reason> {
        let (hub, request) = (&self.reactor.hub, GetRequest::new(GetOptions::WAIT));
        let get = |supply: Supply| {
            hub.call(|engine, now| {
                supply.give_to(engine)?;
                engine.get(now, self.connection, self.hobj, &request)
            })
        };
        let mut got = get(Supply::NOTHING)?;
        loop {
            got = match got {
                Got::Message(delivery) => return Ok(delivery.message),
                Got::Need(need) => get(hub.meet(need))?,
                _ => match poll_fn(|context| self.address.mailbox.poll_next(context)).await {
                    Event::Conversation(_, News::Wakeup(wakeup)) => wakeup.result?,
                    _ => Got::Waiting,
                },
            };
        }
    }

    async fn serve(&self, command: &Message) -> Result<(), Reason> {
        let (hub, asked) = (&self.reactor.hub, &command.descriptor);
        let request = admin::Request::decode(asked, &command.data);
        let (answer, lsn) = hub.call(|engine, now| {
            (request.execute(engine, &mut &*self.listeners, now), engine.forced())
        });
        poll_fn(|context| self.reactor.gatekeeper.poll_durable(lsn, context)).await;
        if asked.reply_to_q.is_blank() {
            return Ok(());
        }
        let target = OpenRequest {
            name: asked.reply_to_q,
            queue_manager: asked.reply_to_q_mgr,
            ..OpenRequest::queue("", OpenOptions::OUTPUT)
        };
        let pass_correl_id = asked.report & MQRO_PASS_CORREL_ID != 0;
        for reply in answer.encode() {
            let descriptor = &mut Descriptor {
                msg_type: MQMT_REPLY,
                format: mqi::pcf::FORMAT,
                ccsid: 1208,
                persistence: MQPER_NOT_PERSISTENT,
                correl_id: if pass_correl_id { asked.correl_id } else { asked.msg_id },
                ..Descriptor::default()
            };
            let put = PutRequest::new(descriptor, PutOptions::empty(), reply.into());
            hub.call(|engine, now| engine.put1(now, self.connection, &target, put))?;
        }
        Ok(())
    }
}
