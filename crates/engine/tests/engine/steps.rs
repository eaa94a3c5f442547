//! Short forms of what applications and administrators do, for tests that are about something else.

use bytes::Bytes;
use engine::*;
use mqi::{consts::*, headers::DeadLetterHeader, *};
use objects::{Kind, Namespace, Object, Value};

use crate::rig::*;

pub(crate) const RETAINED_QUEUE: &str = "SYSTEM.RETAINED.PUB.QUEUE";
pub(crate) const STAGING_QUEUE: &str = "SYSTEM.DDELAY.LOCAL.QUEUE";
pub(crate) const NOTHING: [&str; 0] = [];

pub(crate) const MANAGED: SubscribeOptions =
    SubscribeOptions::CREATE.union(SubscribeOptions::MANAGED);
pub(crate) const DURABLE: SubscribeOptions =
    MANAGED.union(SubscribeOptions::DURABLE).union(SubscribeOptions::RESUME);

/// An open subscription, and its managed queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subscriber {
    pub(crate) id: Id,
    pub(crate) subscription: App,
    pub(crate) queue: App,
}

pub(crate) fn topic(name: &str, string: &str) -> Object {
    Object::new(Kind::Topic, name).with(MQCA_TOPIC_STRING, string)
}

/// What DEFINE SUB makes.
pub(crate) fn subscription(name: &str, string: &str, queue: &str) -> Object {
    (Object::new(Kind::Subscription, name).with(MQCA_TOPIC_STRING, string))
        .with(MQCACF_DESTINATION, queue)
}

pub(crate) fn named(name: &str, options: SubscribeOptions, string: &str) -> SubscribeRequest {
    SubscribeRequest { name: name.into(), ..SubscribeRequest::new(options, string) }
}

pub(crate) fn asking(report: i32) -> Descriptor {
    Descriptor { report, reply_to_q: "REPLY".into(), ..persistent() }
}

pub(crate) fn xid(number: u8) -> Xid {
    Xid { format_id: 1, global: vec![number], branch: vec![] }
}

impl Rig {
    /// With the system objects that the engine uses, and a queue `DLQ` that is not yet the DEADQ.
    pub(crate) fn furnished(objects: impl IntoIterator<Item = Object>) -> Self {
        let fifo = |name| local(name).with(MQIA_MSG_DELIVERY_SEQUENCE, MQMDS_FIFO);
        let model =
            |name| Object::new(Kind::ModelQueue, name).with(MQIA_SHAREABILITY, MQQA_SHAREABLE);
        let system = [
            fifo(RETAINED_QUEUE),
            fifo(STAGING_QUEUE),
            model("SYSTEM.DURABLE.MODEL.QUEUE"),
            model("SYSTEM.NDURABLE.MODEL.QUEUE"),
            model("TEMPORARY"),
            Object::new(Kind::Subscription, "SYSTEM.DEFAULT.SUB"),
            local("DLQ"),
        ];
        Self::new(system.into_iter().chain(objects))
    }

    pub(crate) fn define(&mut self, object: Object) -> Result<(), Reason> {
        self.engine.define(self.now, object, false)
    }

    pub(crate) fn alter(&mut self, queue: &str, id: i32, value: impl Into<Value>) {
        let queue = Object::clone(self.engine.object(Namespace::Queue, queue).unwrap());
        self.define(queue.with(id, value)).unwrap();
    }

    pub(crate) fn use_dead_letter_queue(&mut self) {
        let current = Object::clone(self.engine.queue_manager());
        self.define(current.with(MQCA_DEAD_LETTER_Q_NAME, "DLQ")).unwrap();
    }

    pub(crate) fn names(&self, namespace: Namespace, prefix: &str) -> Vec<String> {
        self.engine.objects(namespace, prefix).map(|object| object.name.clone()).collect()
    }

    pub(crate) fn commit(&mut self, app: App) {
        assert_eq!(self.engine.commit(self.now, app.connection), Status::OK);
    }

    pub(crate) fn backout(&mut self, app: App) {
        assert_eq!(self.engine.backout(self.now, app.connection), Status::OK);
    }

    pub(crate) fn close(&mut self, app: App, options: CloseOptions) -> Result<Reason, Reason> {
        self.engine.close(self.now, app.connection, app.hobj, options)
    }

    pub(crate) fn abandon(&mut self, app: App) {
        self.engine.abandon(self.now, app.connection);
    }

    /// Opens a queue only to put, on a new connection.
    pub(crate) fn producer(&mut self, name: &str) -> App {
        let connection = self.connect();
        self.open_on(connection, name, OpenOptions::OUTPUT).unwrap()
    }

    /// Opens a topic, on a new connection.
    pub(crate) fn publisher(&mut self, string: &str) -> App {
        let connection = self.connect();
        self.publisher_on(connection, string)
    }

    pub(crate) fn publisher_on(&mut self, connection: ConnectionId, string: &str) -> App {
        let request = OpenRequest {
            object_type: MQOT_TOPIC,
            topic_string: string.into(),
            ..OpenRequest::queue("", OpenOptions::OUTPUT)
        };
        App { connection, hobj: self.engine.open(self.now, connection, &request).unwrap().hobj }
    }

    /// Puts a persistent message. Returns the warning.
    pub(crate) fn send(
        &mut self,
        app: App,
        options: PutOptions,
        text: &str,
    ) -> Result<Reason, Reason> {
        self.put_with(app, &mut persistent(), options, text).map(|sent| sent.warning)
    }

    pub(crate) fn publish(&mut self, string: &str, options: PutOptions, text: &str) {
        let publisher = self.publisher(string);
        self.send(publisher, options, text).unwrap();
    }

    /// Puts a persistent message that has the property `n`, and that number as its text.
    pub(crate) fn put_number(&mut self, app: App, number: i32) {
        let (mut descriptor, folder) =
            (persistent(), format!("<usr><n dt='i4'>{number}</n></usr>"));
        let data =
            properties::with_folder(&mut descriptor, &Bytes::from(number.to_string()), &folder);
        let request = PutRequest::new(&mut descriptor, PutOptions::empty(), data);
        self.engine.put(self.now, app.connection, app.hobj, request).unwrap();
    }

    /// Subscribes on a new connection.
    pub(crate) fn subscribe(&mut self, request: &SubscribeRequest) -> Result<Subscriber, Reason> {
        let connection = self.connect();
        self.subscribe_on(connection, request)
    }

    pub(crate) fn subscribe_on(
        &mut self,
        connection: ConnectionId,
        request: &SubscribeRequest,
    ) -> Result<Subscriber, Reason> {
        let Subscribed { hobj, id, managed, .. } =
            self.engine.subscribe(self.now, connection, request)?;
        let queue = App { connection, hobj: managed.map_or(request.destination, |q| q.hobj) };
        Ok(Subscriber { id, subscription: App { connection, hobj }, queue })
    }

    /// The managed queue of a new non-durable subscription.
    pub(crate) fn listen(&mut self, string: &str) -> App {
        self.subscribe(&SubscribeRequest::new(MANAGED, string)).unwrap().queue
    }

    pub(crate) fn take(&mut self, app: App, options: GetOptions) -> Result<Delivery, Reason> {
        delivery(self.request(app, &GetRequest::new(options)))
    }

    /// Gets everything from a queue, through a connection that then ends.
    pub(crate) fn take_all(&mut self, name: &str) -> Vec<(Descriptor, Bytes)> {
        let app = self.app(name);
        let all = std::iter::from_fn(|| self.take(app, GetOptions::empty()).ok());
        let all = all.map(|delivery| delivery.content()).collect();
        self.abandon(app);
        all
    }

    pub(crate) fn texts(&mut self, name: &str) -> Vec<String> {
        self.take_all(name).into_iter().map(|(descriptor, data)| body(descriptor, data)).collect()
    }

    /// Empties `DLQ`. Each message is given as its reason, its queue and its text.
    pub(crate) fn dead_letters(&mut self) -> Vec<String> {
        let describe = |(mut descriptor, data)| {
            let (header, data) = DeadLetterHeader::take(&mut descriptor, &data).unwrap();
            format!("{} {} {}", header.reason.0, header.dest_q_name, body(descriptor, data))
        };
        self.take_all("DLQ").into_iter().map(describe).collect()
    }

    pub(crate) fn wait(&mut self, app: App, options: GetOptions) {
        let request = GetRequest::new(options | GetOptions::WAIT);
        assert!(matches!(self.request(app, &request), Ok(Got::Waiting)));
    }

    /// What a get that was waiting has now got, once its needs are met.
    pub(crate) fn handed(&mut self, app: App, options: GetOptions) -> Option<String> {
        let wakeup = self.wakeups().into_iter().find(|wakeup| wakeup.connection == app.connection);
        let mut got = wakeup?.result.unwrap();
        if let Got::Need(need) = got {
            self.meet(need);
            got = self.request(app, &GetRequest::new(options | GetOptions::WAIT)).unwrap();
        }
        (!matches!(got, Got::Waiting)).then(|| text(Ok(got)).unwrap())
    }
}
