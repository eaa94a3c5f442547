//! A connection to a queue manager, and the calls that mirror the MQI's.

use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};

use bytes::Bytes;
use mqi::{
    CloseOptions, Descriptor, GetOptions, ObjectDescriptor, OpenOptions, PutMessageOptions,
    PutOptions, Reason, Status, consts::*,
};

use crate::{
    Details, Error, Get, Message, Queue, Settings, Target, Values,
    error::Failure,
    raw::{self, AsyncConnection, Attributes, Handle},
    session::{BROWSING, Chore, Waiting},
    settings::field,
};

/// No character attribute of a queue is wider than this.
const ATTRIBUTE_BYTES_MAX: usize = 256;

static SERIALS: AtomicU64 = AtomicU64::new(0);

/// A connection to a queue manager, with its own unit of work.
///
/// Dropping it without [`disconnect`](Self::disconnect) backs out what is not committed. Dropping
/// the future of a call before it is done counts as a break in the connection, since nobody could
/// know what the call had achieved. [`receive`](Self::receive) and the streams are the exceptions.
pub struct Connection {
    pub(crate) raw: AsyncConnection,
    /// Tells this connection's queues from those of others, whose handles may be the same.
    pub(crate) serial: u64,
    queue_manager: String,
    pub(crate) ccsid: i32,
    converts: bool,
    pub(crate) has_old_structures: bool,
    /// Puts and gets that do not say otherwise are under syncpoint.
    pub(crate) is_in_transaction: bool,
    pub(crate) is_xa_open: bool,
}

impl Connection {
    /// Connects. The queue manager shows `application_name` and records it in messages.
    pub async fn connect(target: &Target, application_name: &str) -> Result<Self, Error> {
        Settings::from(target).application_name(application_name).connect().await
    }

    pub(crate) async fn establish(settings: &Settings) -> Result<Self, Error> {
        let raw = AsyncConnection::connect(settings).await?;
        Ok(Self {
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            queue_manager: raw.details().queue_manager,
            ccsid: raw.details().ccsid,
            converts: settings.converts,
            has_old_structures: settings.has_old_structures,
            is_in_transaction: false,
            is_xa_open: false,
            raw,
        })
    }

    /// Makes it like a new connection.
    pub(crate) fn reset(&mut self) {
        self.serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        self.is_in_transaction = false;
        self.raw.defer(Chore::Backout);
        self.raw.defer(Chore::CloseAll);
    }

    /// The queue manager that was reached first. [`details`](Self::details) follows reconnections.
    pub fn queue_manager(&self) -> &str {
        &self.queue_manager
    }

    /// The most data that the channel carries in one message.
    pub fn message_bytes_max(&self) -> usize {
        self.details().message_bytes_max
    }

    /// Where the connection is now, and on what terms.
    pub fn details(&self) -> Details {
        self.raw.details()
    }

    /// Whether it is connected, as far as is known without a call.
    pub fn is_connected(&self) -> bool {
        self.raw.is_sound()
    }

    /// The same connection, with every field of every MQI call.
    pub fn raw(&self) -> &AsyncConnection {
        &self.raw
    }

    /// Opens a queue. Opening a model queue makes a new one.
    pub async fn open(&mut self, name: &str, options: OpenOptions) -> Result<Queue, Error> {
        self.open_object(queue_named(name, "MQOPEN")?, options).await
    }

    /// Opens any object: a queue with a selector or at another queue manager, a topic, or the
    /// queue manager itself.
    pub async fn open_object(
        &mut self,
        object: ObjectDescriptor,
        options: OpenOptions,
    ) -> Result<Queue, Error> {
        let mut object = self.versioned(object);
        let handle = self.raw.open(&mut object, options).await?.handle;
        let (name, resolved_name) = (raw::name_of(&object), object.resolved_q_name.to_string());
        Ok(Queue { connection: self.serial, handle, subscription: None, name, resolved_name })
    }

    /// Closes a queue. For a subscription's queue, `options` are those for the subscription.
    pub async fn close(&mut self, queue: Queue, mut options: CloseOptions) -> Result<(), Error> {
        let handle = self.handle(&queue, "MQCLOSE")?;
        if let Some(subscription) = queue.subscription {
            self.raw.close(subscription, std::mem::take(&mut options)).await?;
        }
        self.raw.close(handle, options).await.map(drop)
    }

    /// Puts a message, and fills in the ids and the context of `descriptor`. It waits for the
    /// outcome, whatever the queue's DEFPRESP, unless `options` have `ASYNC_RESPONSE`.
    pub async fn put(
        &mut self,
        queue: &Queue,
        descriptor: &mut Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<(), Error> {
        let mut put = self.put_call(descriptor, options, data);
        self.raw.put(self.handle(queue, "MQPUT")?, &mut put).await?;
        *descriptor = put.descriptor;
        Ok(())
    }

    /// Opens an object, puts one message and closes it again, in one call.
    pub async fn put1(
        &mut self,
        object: ObjectDescriptor,
        descriptor: &mut Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<(), Error> {
        let mut put = self.put_call(descriptor, options, data);
        self.raw.put1(&mut self.versioned(object), &mut put).await?;
        *descriptor = put.descriptor;
        Ok(())
    }

    /// Gets a message of any size that the channel carries, or `None` if there is none.
    ///
    /// It protects a persistent message as [`receive`](Self::receive) does.
    pub async fn get(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error> {
        self.take(queue, self.get_call(get), Waiting::InCall).await
    }

    /// Reads attributes of a queue. `selectors` are `MQIA_*` and `MQCA_*` constants.
    pub async fn inquire(&mut self, queue: &Queue, selectors: &[i32]) -> Result<Values, Error> {
        let integer_room = selectors.iter().filter(|&&selector| selector <= MQIA_LAST).count();
        let mut attributes = Attributes {
            selectors: selectors.to_vec(),
            integer_room,
            character_room: (selectors.len() - integer_room) * ATTRIBUTE_BYTES_MAX,
            ..Attributes::default()
        };
        let status = self.raw.inquire(self.handle(queue, "MQINQ")?, &mut attributes).await?;
        unwarned(status, "MQINQ", queue.name())?;
        Ok(Values { integers: attributes.integers, characters: attributes.characters })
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
        self.raw.set(self.handle(queue, "MQSET")?, &change).await.map(drop)
    }

    /// Commits the unit of work.
    pub async fn commit(&mut self) -> Result<(), Error> {
        unwarned(self.raw.commit().await?, "MQCMIT", &self.queue_manager)
    }

    /// Backs out the unit of work.
    pub async fn backout(&mut self) -> Result<(), Error> {
        unwarned(self.raw.backout().await?, "MQBACK", &self.queue_manager)
    }

    /// Commits the unit of work, closes every queue and ends the connection.
    pub async fn disconnect(self) -> Result<(), Error> {
        unwarned(self.raw.disconnect().await?, "MQDISC", &self.queue_manager)
    }

    pub(crate) fn handle(&self, queue: &Queue, call: &'static str) -> Result<Handle, Error> {
        if queue.connection != self.serial {
            let cause = "another connection opened it";
            return Err(Failure::because(Reason::HOBJ_ERROR, cause).of(call, queue.name()));
        }
        Ok(queue.handle)
    }

    pub(crate) async fn take(
        &self,
        queue: &Queue,
        call: raw::Get,
        waiting: Waiting,
    ) -> Result<Option<Message>, Error> {
        message(queue, self.raw.take(self.handle(queue, "MQGET")?, call, waiting).await)
    }

    /// A bare MQGET, for a caller that cannot drop it.
    pub(crate) async fn get_bare(
        &self,
        queue: &Queue,
        get: &Get,
    ) -> Result<Option<Message>, Error> {
        let mut call = self.get_call(get);
        let outcome = self.raw.get(self.handle(queue, "MQGET")?, &mut call).await;
        message(queue, outcome.map(|status| (call, status)))
    }

    pub(crate) fn get_call(&self, get: &Get) -> raw::Get {
        let mut call = get.to_call(self.has_old_structures);
        if self.converts {
            call.options.options |= GetOptions::CONVERT;
        }
        let outside = GetOptions::NO_SYNCPOINT
            | GetOptions::SYNCPOINT_IF_PERSISTENT
            | GetOptions::UNLOCK
            | BROWSING;
        if self.is_in_transaction && !get.options.intersects(outside) {
            call.options.options |= GetOptions::SYNCPOINT;
        }
        call
    }

    pub(crate) fn put_call(
        &self,
        descriptor: &Descriptor,
        mut options: PutOptions,
        data: Bytes,
    ) -> raw::Put {
        if !options.contains(PutOptions::ASYNC_RESPONSE) {
            options |= PutOptions::SYNC_RESPONSE;
        }
        if self.is_in_transaction && !options.contains(PutOptions::NO_SYNCPOINT) {
            options |= PutOptions::SYNCPOINT;
        }
        // On z/OS, saying nothing would mean syncpoint.
        if !options.contains(PutOptions::SYNCPOINT) {
            options |= PutOptions::NO_SYNCPOINT;
        }
        let is_grouped = descriptor.msg_flags != MQMF_NONE
            || !descriptor.group_id.is_none()
            || options.contains(PutOptions::LOGICAL_ORDER);
        let options = PutMessageOptions { options, ..PutMessageOptions::default() };
        let mut put = raw::Put::new(descriptor.clone(), options, data);
        if self.has_old_structures && !is_grouped {
            put.descriptor_version = MQMD_VERSION_1;
        }
        put
    }

    pub(crate) fn versioned(&self, object: ObjectDescriptor) -> ObjectDescriptor {
        let has_strings =
            object.object_type == MQOT_TOPIC || !object.selection_string.bytes.is_empty();
        let version = match self.has_old_structures && !has_strings {
            true if object.object_records.is_empty() => MQOD_VERSION_1,
            true => MQOD_VERSION_2,
            false => MQOD_VERSION_4,
        };
        ObjectDescriptor { version, ..object }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(formatter)
    }
}

pub(crate) fn queue_named(name: &str, call: &'static str) -> Result<ObjectDescriptor, Error> {
    let object_name = field(name, Reason::OBJECT_NAME_ERROR).map_err(|it| it.of(call, name))?;
    Ok(ObjectDescriptor { object_name, ..ObjectDescriptor::default() })
}

pub(crate) fn message(
    queue: &Queue,
    outcome: Result<(raw::Get, Status), Error>,
) -> Result<Option<Message>, Error> {
    let (call, status) = match outcome {
        Err(error) if error.reason() == Reason::NO_MSG_AVAILABLE => return Ok(None),
        outcome => outcome?,
    };
    // Only a warning to the MQI, but the message is still on the queue.
    if status.reason == Reason::TRUNCATED_MSG_FAILED {
        let cause = format_args!(
            "the message has {} bytes, which is more than the channel carries. Raise MAXMSGL at \
             both of its ends",
            call.message_length
        );
        return Err(Failure::because(status.reason, cause).of("MQGET", queue.name()));
    }
    Ok(Some(Message::new(call, status)))
}

/// Here a warning is a failure: it is how a commit that was backed out may be reported.
fn unwarned(status: Status, call: &'static str, object: &str) -> Result<(), Error> {
    if status == Status::OK { Ok(()) } else { Err(Failure::from(status.reason).of(call, object)) }
}
