//! Runs the commands that arrive on the command queue. It reaches its queues as an application does.

use std::{
    future::poll_fn,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use admin::{Answer, Request};
use bytes::Bytes;

use engine::{
    COMMAND_QUEUE, ConnectionId, Delivery, GetRequest, Got, Hobj, Identity, OpenRequest, PutRequest,
};
use mqi::{Descriptor, GetOptions, Id, Name, OpenOptions, PutOptions, Reason, consts::*};

use tokio::task::spawn_blocking;

use super::{Services, host::Host};
use crate::{
    Config,
    hub::Hub,
    listeners::Listeners,
    mailbox::{Address, Event, News},
    reactor::Reactor,
    storage::Supply,
};

const RETRY_INTERVAL: Duration = Duration::from_secs(10);

/// A full reply queue is given this long to take the next reply, since its reader may only be slower.
const REPLY_PATIENCE: Duration = Duration::from_secs(2);
const REPLY_RETRY: Duration = Duration::from_millis(5);

pub(crate) struct CommandServer {
    reactor: Reactor,
    pub(crate) host: Arc<Host>,
    address: Address,
    connection: ConnectionId,
    hobj: Hobj,
}

impl CommandServer {
    pub(crate) fn open(
        reactor: &Reactor,
        programs: (&Arc<Listeners>, &Arc<Services>),
        config: &Config,
    ) -> Result<Self, Reason> {
        let identity = Identity {
            administrator: true,
            application: "command server".into(),
            application_type: MQAT_QMGR,
            process_and_thread: (std::process::id() as i32, 0),
            ..Identity::privileged()
        };
        let address = Address { mailbox: Arc::default(), conversation: 0 };
        let (connection, id) = reactor.hub.connect(&Name::BLANK, identity, address.clone())?;
        let request = OpenRequest::queue(COMMAND_QUEUE, OpenOptions::INPUT_EXCLUSIVE);
        let hobj = reactor.hub.call(|engine, now| engine.open(now, connection, &request))?.hobj;
        Ok(Self {
            reactor: reactor.clone(),
            host: Arc::new(Host::new(&reactor.hub, programs, config, id)),
            address,
            connection,
            hobj,
        })
    }

    pub(crate) async fn run(self) {
        let log = &self.reactor.hub.log;
        loop {
            match self.receive().await {
                Ok(command) => self.serve(command).await,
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

    async fn receive(&self) -> Result<Delivery, Reason> {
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
                Got::Message(delivery) => return Ok(delivery),
                Got::Need(need) => get(hub.meet(need))?,
                _ => match poll_fn(|context| self.address.mailbox.poll_next(context)).await {
                    Event::Conversation(_, News::Wakeup(wakeup)) => wakeup.result?,
                    _ => Got::Waiting,
                },
            };
        }
    }

    /// The work is done on another thread, so that this one goes on accepting sockets.
    async fn serve(&self, Delivery { message: command, sender, .. }: Delivery) {
        // A command that was waiting across a restart has no sender, and so no rights.
        let sender = sender.unwrap_or_default();
        let to = (&command.descriptor.reply_to_q, &command.descriptor.reply_to_q_mgr);
        // Its replies are put with its sender's rights, and it is not run if they could not be.
        if !to.0.is_blank()
            && self.reactor.hub.call(|engine, _| engine.demand_put_to(&sender, to)).is_err()
        {
            return;
        }
        let (host, request) = (Arc::clone(&self.host), Arc::clone(&command));
        let execute =
            move || host.run(Request::decode(&request.descriptor, &request.data.joined()), &sender);
        // A task fails only if the queue manager is ending.
        let Ok(answer) = spawn_blocking(execute).await else { return };
        let lsn = self.reactor.hub.call(|engine, _| engine.forced());
        poll_fn(|context| self.reactor.gatekeeper.poll_durable(lsn, context)).await;
        let (hub, connection) = (Arc::clone(&self.reactor.hub), self.connection);
        _ = spawn_blocking(move || reply(&hub, connection, &command.descriptor, answer)).await;
    }
}

/// If a reply cannot be delivered, it goes to the dead-letter queue and those after it are dropped.
fn reply(hub: &Hub, connection: ConnectionId, asked: &Descriptor, answer: Answer) {
    for remark in answer.untold() {
        let sender = asked.put_appl_name;
        hub.log.write("AMQ8509W", format_args!("A PCF command from {sender:?}: {remark}"));
    }
    if asked.reply_to_q.is_blank() {
        return;
    }
    let target = OpenRequest {
        name: asked.reply_to_q,
        queue_manager: asked.reply_to_q_mgr,
        ..OpenRequest::queue("", OpenOptions::OUTPUT)
    };
    let descriptor = reply_descriptor(asked);
    for data in answer.replies().map(Bytes::from) {
        let started = Instant::now();
        let put = || {
            hub.call(|engine, now| {
                let descriptor = &mut descriptor.clone();
                engine.put1(
                    now,
                    connection,
                    &target,
                    PutRequest::new(descriptor, PutOptions::empty(), data.clone()),
                )
            })
        };
        let mut outcome = put();
        while matches!(outcome, Err(Reason::Q_FULL)) && started.elapsed() < REPLY_PATIENCE {
            thread::sleep(REPLY_RETRY);
            outcome = put();
        }
        let Err(reason) = outcome else { continue };
        let to = (&target.name, &target.queue_manager);
        if descriptor.report & MQRO_DISCARD_MSG == 0 {
            // There may be no dead-letter queue. The log tells of the loss either way.
            _ = hub.call(|engine, now| engine.dead_letter(now, to, reason, descriptor, data));
        }
        let line = format_args!("A command's reply could not be put on {}: reason {reason}.", to.0);
        return hub.log.write("AMQ8507E", line);
    }
}

fn reply_descriptor(asked: &Descriptor) -> Descriptor {
    let passes = |option| asked.report & option != 0;
    let inherits = passes(MQRO_PASS_DISCARD_AND_EXPIRY);
    Descriptor {
        msg_type: MQMT_REPLY,
        format: mqi::pcf::FORMAT,
        encoding: mqi::pcf::ENCODING,
        ccsid: mqi::pcf::CCSID,
        persistence: MQPER_NOT_PERSISTENT,
        report: if inherits { asked.report & MQRO_DISCARD_MSG } else { MQRO_NONE },
        expiry: if inherits { asked.expiry } else { MQEI_UNLIMITED },
        msg_id: if passes(MQRO_PASS_MSG_ID) { asked.msg_id } else { Id::NONE },
        correl_id: if passes(MQRO_PASS_CORREL_ID) { asked.correl_id } else { asked.msg_id },
        ..Descriptor::default()
    }
}
