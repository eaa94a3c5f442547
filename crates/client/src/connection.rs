//! A connection to a queue manager, and the calls on it.

use std::{
    env, fmt,
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bytes::Bytes;
use mqi::{
    Chars, CloseOptions, Completion, Descriptor, ObjectDescriptor, OpenOptions, PutMessageOptions,
    PutOptions, Reason, SubscribeOptions, SubscriptionDescriptor, VariableString, consts::*,
};
use wire::{
    Attributes, Body, Call, Close, Connect, Flags, Open, Put, Reply, Subscribe, UserId, Verb,
};

use crate::{
    Error, Get, Login, Message, Queue, Target, Values,
    error::{Cause, Failure},
    link::{Link, within},
};

/// For all of connecting, from finding the host to the answer to MQCONN.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

/// No character attribute of a queue is wider than this.
const ATTRIBUTE_BYTES_MAX: usize = 256;

/// A connection to a queue manager, with its own unit of work.
///
/// Dropping it without [`disconnect`](Self::disconnect) backs out what is not committed. So does
/// dropping the future of a call before it is done, which ends the connection: nobody could know
/// what the call had achieved.
pub struct Connection {
    /// Absent during a call, so that one that breaks or is abandoned takes the socket with it.
    link: Option<Box<Link>>,
    /// Tells this connection's queues from those of others, whose handles may be the same.
    serial: u64,
    queue_manager: String,
    message_bytes_max: usize,
}

impl Connection {
    /// Connects. The queue manager shows `application_name` and records it in messages.
    pub async fn connect(target: &Target, application_name: &str) -> Result<Self, Error> {
        Self::connect_with(target, application_name, None).await
    }

    /// Connects through the Unix socket in `folder`, as a user other than this process's.
    pub async fn connect_locally_as(
        folder: &Path,
        application_name: &str,
        login: &Login,
    ) -> Result<Self, Error> {
        let target = Target::Local { data_dir: folder.into() };
        Self::connect_with(&target, application_name, Some(login)).await
    }

    async fn connect_with(
        target: &Target,
        application_name: &str,
        login: Option<&Login>,
    ) -> Result<Self, Error> {
        within(Some(CONNECT_TIMEOUT), Self::establish(target, application_name, login))
            .await
            .unwrap_or_else(|cause| Err(Failure::caused(Reason::Q_MGR_NOT_AVAILABLE, cause)))
            .map_err(|failure| failure.of("MQCONN", target))
    }

    /// The name of the queue manager.
    pub fn queue_manager(&self) -> &str {
        &self.queue_manager
    }

    /// The most data that the channel carries in one message.
    pub fn message_bytes_max(&self) -> usize {
        self.message_bytes_max
    }

    /// Opens a queue. Opening a model queue makes a new one.
    pub async fn open(&mut self, name: &str, options: OpenOptions) -> Result<Queue, Error> {
        let object_name = field(name, Reason::OBJECT_NAME_ERROR);
        let object_name = object_name.map_err(|failure| failure.of("MQOPEN", name))?;
        self.open_object(ObjectDescriptor { object_name, ..ObjectDescriptor::default() }, options)
            .await
    }

    /// Opens any object: a queue with a selector or at another queue manager, a topic, or the
    /// queue manager itself.
    pub async fn open_object(
        &mut self,
        object: ObjectDescriptor,
        options: OpenOptions,
    ) -> Result<Queue, Error> {
        let topic = object.object_string.text().unwrap_or_default();
        let wanted = format!("{}{topic}", object.object_name);
        let object = ObjectDescriptor { version: MQOD_VERSION_4, ..object };
        let opened = async {
            let reply = self.call(0, Verb::Open(Box::new(Open::new(object, options)))).await?;
            let Verb::Open(open) = reply.verb else { return Err(unexpected(&reply)) };
            let name = open.object.object_name.to_string();
            let resolved_name = open.object.resolved_q_name.to_string();
            Ok(Queue { connection: self.serial, handle: reply.handle, name, resolved_name })
        };
        opened.await.map_err(|failure| failure.of("MQOPEN", &wanted))
    }

    /// Subscribes to a topic string for as long as the connection lasts, and returns the queue on
    /// which the publications arrive.
    pub async fn subscribe(&mut self, topic: &str) -> Result<Queue, Error> {
        let descriptor = SubscriptionDescriptor {
            options: SubscribeOptions::CREATE | SubscribeOptions::MANAGED,
            object_string: VariableString::new(topic),
            ..SubscriptionDescriptor::default()
        };
        let subscribe = Verb::Subscribe(Box::new(Subscribe { descriptor, ..Subscribe::default() }));
        let reply = self.call(MQHO_NONE, subscribe).await;
        let handle = reply.map_err(|failure| failure.of("MQSUB", topic))?.handle;
        Ok(Queue {
            connection: self.serial,
            handle,
            name: topic.into(),
            resolved_name: String::new(),
        })
    }

    /// Closes a queue.
    pub async fn close(&mut self, queue: Queue, options: CloseOptions) -> Result<(), Error> {
        let close = Verb::Close(Close { options, message_index: 0 });
        let reply = self.call_on(&queue, close).await;
        reply.map(drop).map_err(|failure| failure.of("MQCLOSE", queue.name()))
    }

    /// Puts a message, and fills in the ids and the context of `descriptor`.
    pub async fn put(
        &mut self,
        queue: &Queue,
        descriptor: &mut Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<(), Error> {
        let put = async {
            let put = self.prepare_put(descriptor, options, data)?;
            let reply = self.call_on(queue, Verb::Put(put)).await?;
            let Verb::Put(put) = reply.verb else { return Err(unexpected(&reply)) };
            *descriptor = put.descriptor;
            Ok(())
        };
        put.await.map_err(|failure| failure.of("MQPUT", queue.name()))
    }

    /// Opens an object, puts one message and closes it again, in one call.
    pub async fn put1(
        &mut self,
        object: ObjectDescriptor,
        descriptor: &mut Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<(), Error> {
        let name = object.object_name.to_string();
        let object = Box::new(ObjectDescriptor { version: MQOD_VERSION_4, ..object });
        let put = async {
            let put = self.prepare_put(descriptor, options, data)?;
            let reply = self.call(0, Verb::Put1(object, put)).await?;
            let Verb::Put1(_, put) = reply.verb else { return Err(unexpected(&reply)) };
            *descriptor = put.descriptor;
            Ok(())
        };
        put.await.map_err(|failure| failure.of("MQPUT1", &name))
    }

    /// Gets a message of any size that the channel carries, or `None` if there is none.
    pub async fn get(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error> {
        let got = async {
            // The buffer is only a limit: nothing is reserved until data arrives.
            let call = Verb::Get(get.to_call(self.message_bytes_max));
            let reply = self.call_on(queue, call).await?;
            let warning = match reply.status.reason {
                Reason::NONE => None,
                // Only a warning to the MQI, but the message is still on the queue.
                reason @ Reason::TRUNCATED_MSG_FAILED => return Err(reason.into()),
                reason => Some(reason),
            };
            let Verb::Get(get) = reply.verb else { return Err(unexpected(&reply)) };
            let token = get.options.msg_token;
            Ok(Message { descriptor: get.descriptor, data: get.data, token, warning })
        };
        match got.await {
            Ok(message) => Ok(Some(message)),
            Err(failure) if failure.reason() == Reason::NO_MSG_AVAILABLE => Ok(None),
            Err(failure) => Err(failure.of("MQGET", queue.name())),
        }
    }

    /// Reads attributes of a queue. `selectors` are `MQIA_*` and `MQCA_*` constants.
    pub async fn inquire(&mut self, queue: &Queue, selectors: &[i32]) -> Result<Values, Error> {
        let integer_room = selectors.iter().filter(|&&selector| selector <= MQIA_LAST).count();
        let question = Attributes {
            selectors: selectors.to_vec(),
            integer_room,
            character_room: (selectors.len() - integer_room) * ATTRIBUTE_BYTES_MAX,
            ..Attributes::default()
        };
        let answer = async {
            let reply = self.call_on(queue, Verb::Inquire(question)).await.and_then(unwarned)?;
            let Verb::Inquire(answer) = reply.verb else { return Err(unexpected(&reply)) };
            Ok(Values { integers: answer.integers, characters: answer.characters })
        };
        answer.await.map_err(|failure| failure.of("MQINQ", queue.name()))
    }

    /// Changes attributes of a queue.
    pub async fn set(
        &mut self,
        queue: &Queue,
        selectors: &[i32],
        values: Values,
    ) -> Result<(), Error> {
        let Values { integers, characters } = values;
        let selectors = selectors.to_vec();
        let change = Attributes { selectors, integers, characters, ..Attributes::default() };
        let reply = self.call_on(queue, Verb::Set(change)).await;
        reply.map(drop).map_err(|failure| failure.of("MQSET", queue.name()))
    }

    /// Commits the unit of work.
    pub async fn commit(&mut self) -> Result<(), Error> {
        self.end_unit("MQCMIT", Verb::Commit).await
    }

    /// Backs out the unit of work.
    pub async fn backout(&mut self) -> Result<(), Error> {
        self.end_unit("MQBACK", Verb::Backout).await
    }

    /// Commits the unit of work, closes every queue and ends the connection.
    pub async fn disconnect(mut self) -> Result<(), Error> {
        self.end_unit("MQDISC", Verb::Disconnect).await?;
        if let Some(link) = &mut self.link {
            // Only a courtesy: the queue manager may have closed the socket already.
            let _ = link.tell(Flags::WHOLE | Flags::CLOSE_CHANNEL, Body::Status(None)).await;
        }
        Ok(())
    }

    async fn establish(
        target: &Target,
        application_name: &str,
        login: Option<&Login>,
    ) -> Result<Self, Failure> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);

        let (channel, wanted) = target.names();
        let channel = field(channel, Reason::UNKNOWN_CHANNEL_NAME)?;
        let wanted = field(wanted, Reason::Q_MGR_NAME_ERROR)?;
        let mut link = Box::new(Link::new(target.open().await?));
        let queue_manager = link.negotiate(channel, wanted).await?.to_string();

        // Only a claim. Through the Unix socket the queue manager asks the kernel instead.
        let user = env::var("USER").or_else(|_| env::var("LOGNAME")).unwrap_or_default();
        link.tell(Flags::WHOLE, Body::UserId(UserId::new(&user))).await?;

        if let Some(Login(credentials)) = login {
            link.present(credentials.clone()).await?;
        }

        let connect = Connect::new(wanted, Chars::new(application_name), link.agreed().level);
        let mut connection = Self {
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            queue_manager,
            message_bytes_max: link.agreed().message_bytes,
            link: Some(link),
        };
        connection.call(0, Verb::Connect(Box::new(connect))).await?;
        Ok(connection)
    }

    /// Here a warning is a failure: it is how a commit that was backed out may be reported.
    async fn end_unit(&mut self, call: &'static str, verb: Verb) -> Result<(), Error> {
        let reply = self.call(0, verb).await.and_then(unwarned);
        reply.map(drop).map_err(|failure| failure.of(call, &self.queue_manager))
    }

    fn prepare_put(
        &self,
        descriptor: &Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<Put, Failure> {
        if data.len() > self.message_bytes_max {
            return Err(Reason::DATA_LENGTH_ERROR.into());
        }
        // Such a put gets no reply, and there is no call here to learn its outcome later.
        if options.contains(PutOptions::ASYNC_RESPONSE) {
            return Err(Reason::OPTIONS_ERROR.into());
        }
        let options = PutMessageOptions { options, ..PutMessageOptions::default() };
        Ok(Put::new(descriptor.clone(), options, data))
    }

    async fn call_on(&mut self, queue: &Queue, verb: Verb) -> Result<Reply, Failure> {
        if queue.connection != self.serial {
            return Err(Reason::HOBJ_ERROR.into());
        }
        self.call(queue.handle, verb).await
    }

    /// Makes a call that must succeed, if only with a warning.
    async fn call(&mut self, handle: i32, verb: Verb) -> Result<Reply, Failure> {
        let mut link = self.link.take().ok_or(Cause::Unusable)?;
        let reply = link.call(Call { handle, verb }).await?;
        self.link = Some(link);
        match reply.status.completion {
            Completion::Ok | Completion::Warning => Ok(reply),
            Completion::Failed => Err(reply.status.reason.into()),
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Connection"))
            .field("queue_manager", &self.queue_manager)
            .finish_non_exhaustive()
    }
}

/// A name that was cut to fit could be that of something else.
fn field<const N: usize>(name: &str, too_long: Reason) -> Result<Chars<N>, Failure> {
    if name.chars().count() <= N { Ok(Chars::new(name)) } else { Err(too_long.into()) }
}

fn unwarned(reply: Reply) -> Result<Reply, Failure> {
    match reply.status.completion {
        Completion::Ok => Ok(reply),
        Completion::Warning | Completion::Failed => Err(reply.status.reason.into()),
    }
}

fn unexpected(reply: &Reply) -> Failure {
    Failure::caused(Reason::UNEXPECTED_ERROR, Cause::OutOfTurn(reply.verb.kind()))
}
