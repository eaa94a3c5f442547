//! Receives messages one at a time, by the group, or as a stream.

use std::{
    fmt,
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_core::Stream;
use mqi::{Completion, GetOptions, MatchOptions, Reason};

use crate::{
    Connection, Error, Get, Message, Queue, Wait,
    connection::message,
    error::Failure,
    raw::{Arrival, Interrupter},
    session::Waiting,
};

type Received = Result<Option<Message>, Error>;

/// The messages of a queue. It ends when a wait runs out, or after an error.
///
/// It gets a message only when one is asked for, and may be dropped as [`Connection::receive`] may.
#[must_use]
pub struct Messages<'a> {
    pub(crate) connection: &'a Connection,
    queue: &'a Queue,
    /// Absent once it has ended.
    get: Option<Get>,
    underway: Option<Pin<Box<dyn Future<Output = Received> + Send + 'a>>>,
}

impl Connection {
    /// Gets a message, or `None` if none comes in time. It fails once the queue manager is ending.
    ///
    /// Unlike [`get`](Self::get), its future may be dropped, in `select!` for example. A message
    /// that was already on its way is then kept for the next call.
    ///
    /// Outside a transaction, a persistent message is got under syncpoint and committed as it is
    /// returned. So it is not lost, but a break at that moment has it delivered again.
    pub async fn receive(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error> {
        self.take(queue, self.get_call(&self.for_receiving(get)), Waiting::ForNews(get.wait)).await
    }

    /// Gets a message, or `None` if none comes in time or `interrupter` is used. Unlike a dropped
    /// [`receive`](Self::receive), an interruption never leaves a message on its way. Outside a
    /// transaction it is a bare MQGET.
    pub async fn receive_unless(
        &mut self,
        queue: &Queue,
        get: &Get,
        interrupter: &Interrupter,
    ) -> Result<Option<Message>, Error> {
        let mut gets = [(self.handle(queue, "MQGET")?, self.get_call(&self.for_receiving(get)))];
        let arrival = self.raw.get_any(&mut gets, get.wait, interrupter).await?;
        let [(_, call)] = gets;
        match arrival {
            Arrival::Got { status, .. } if status.completion == Completion::Failed => {
                Err(Failure::from(status.reason).of("MQGET", queue.name()))
            }
            Arrival::Got { status, .. } => message(queue, Ok((call, status))),
            Arrival::TimedOut | Arrival::Interrupted => Ok(None),
        }
    }

    /// Gets the next group that is complete, in order, all of it or none. A message in no group is
    /// a group of one. It is empty if none comes in time. It works on a connection that reconnects.
    pub async fn receive_group(
        &mut self,
        queue: &Queue,
        wait: Wait,
    ) -> Result<Vec<Message>, Error> {
        let is_alone = self.raw.is_unit_free().await?;
        let transaction = self.transaction();
        let mut get = Get::within(wait).reassembled().with(GetOptions::ALL_MSGS_AVAILABLE);
        let mut group = Vec::new();
        for number in 1.. {
            let mut call = transaction.get_call(&transaction.for_receiving(&get));
            call.descriptor.msg_seq_number = number;
            call.options.match_options |= MatchOptions::MSG_SEQ_NUMBER;
            let Some(message) = transaction.take(queue, call, Waiting::ForNews(get.wait)).await?
            else {
                if group.is_empty() {
                    break;
                }
                let cause = format_args!("another program took message {number} of the group");
                return Err(
                    Failure::because(Reason::INCOMPLETE_GROUP, cause).of("MQGET", queue.name())
                );
            };
            get = Get::default().reassembled().in_group(message.descriptor.group_id);
            if !group.push_mut(message).is_followed_in_group() {
                break;
            }
        }
        match is_alone {
            true => transaction.hand_over().await?,
            false => transaction.commit().await?,
        }
        Ok(group)
    }

    /// The messages that `get` finds, one after another.
    pub fn messages<'a>(&'a mut self, queue: &'a Queue, get: Get) -> Messages<'a> {
        Messages { get: Some(self.for_receiving(&get)), connection: self, queue, underway: None }
    }

    /// The same, from the head of a queue that is open for browsing. They stay on the queue.
    pub fn browse<'a>(&'a mut self, queue: &'a Queue, get: Get) -> Messages<'a> {
        self.messages(queue, get.with(GetOptions::BROWSE_FIRST))
    }

    /// Unless told otherwise, it asks for every property, whatever the queue's PROPCTL.
    pub(crate) fn for_receiving(&self, get: &Get) -> Get {
        let choices = GetOptions::NO_PROPERTIES
            | GetOptions::PROPERTIES_COMPATIBILITY
            | GetOptions::PROPERTIES_IN_HANDLE;
        let mut get = get.clone().with(GetOptions::FAIL_IF_QUIESCING);
        if !self.has_old_structures && !get.options.intersects(choices) {
            get.options |= GetOptions::PROPERTIES_FORCE_MQRFH2;
        }
        get
    }
}

impl Messages<'_> {
    /// The next message.
    pub async fn next(&mut self) -> Option<Result<Message, Error>> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }
}

impl Stream for Messages<'_> {
    type Item = Result<Message, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let Some(get) = &mut this.get else { return Poll::Ready(None) };
        let (connection, queue) = (this.connection, this.queue);
        let underway = this.underway.get_or_insert_with(|| {
            Box::pin(connection.take(queue, connection.get_call(get), Waiting::ForNews(get.wait)))
        });
        let outcome = ready!(underway.as_mut().poll(context)).transpose();
        this.underway = None;
        if get.options.contains(GetOptions::BROWSE_FIRST) {
            get.options = (get.options - GetOptions::BROWSE_FIRST) | GetOptions::BROWSE_NEXT;
        }
        if !matches!(outcome, Some(Ok(_))) {
            this.get = None;
        }
        Poll::Ready(outcome)
    }
}

impl fmt::Debug for Messages<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Messages").field("queue", self.queue).finish_non_exhaustive()
    }
}
