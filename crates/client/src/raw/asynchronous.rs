//! The MQI's calls, for tokio.

use std::{fmt, sync::Arc};

use mqi::{
    CloseOptions, ObjectDescriptor, OpenOptions, Status, StatusReport, SubscriptionDescriptor,
    SubscriptionRequestOptions,
};
use tokio::{sync::Mutex, task::AbortHandle};

use super::{
    Arrival, Attributes, Get, Handle, Interrupter, Opened, Put, Subscribed, XaCall, XaReply,
    name_of, name_of_subscription,
};
use crate::{
    Details, Error, Settings, Wait,
    error::Failure,
    session::{Chore, Session, Shared, Waiting, supervise},
};

/// A connection to a queue manager, with its own unit of work.
///
/// Dropping it without [`disconnect`](Self::disconnect) backs out what is not committed. Dropping
/// the future of any call but [`get_any`](Self::get_any) counts as a break in the connection.
pub struct AsyncConnection {
    session: Arc<Mutex<Session>>,
    shared: Arc<Shared>,
    supervisor: AbortHandle,
}

impl AsyncConnection {
    /// MQCONNX. The connection lasts no longer than the tokio runtime that makes it.
    pub async fn connect(settings: &Settings) -> Result<Self, Error> {
        let connected = Box::pin(Session::connect(settings)).await;
        let (session, shared) = connected.map_err(|failure| failure.of("MQCONN", settings))?;
        let session = Arc::new(Mutex::new(session));
        let supervisor = tokio::spawn(supervise(Arc::downgrade(&session), Arc::clone(&shared)));
        Ok(Self { session, shared, supervisor: supervisor.abort_handle() })
    }

    /// Where the connection is now, and on what terms. It does not wait for a call to end.
    pub fn details(&self) -> Details {
        self.shared.details.lock().clone()
    }

    /// MQOPEN.
    pub async fn open(
        &self,
        object: &mut ObjectDescriptor,
        options: OpenOptions,
    ) -> Result<Opened, Error> {
        let outcome = self.session.lock().await.open(object, options).await;
        outcome.map_err(|failure| failure.of("MQOPEN", &name_of(object)))
    }

    /// MQCLOSE. After a failure the handle is still open.
    pub async fn close(&self, handle: Handle, options: CloseOptions) -> Result<Status, Error> {
        let mut session = self.session.lock().await;
        session.close(handle, options).await.map_err(|it| it.of("MQCLOSE", session.name(handle)))
    }

    /// MQPUT. With an asynchronous response, only the ids in the descriptor are filled in.
    pub async fn put(&self, handle: Handle, put: &mut Put) -> Result<Status, Error> {
        let mut session = self.session.lock().await;
        session.put(handle, put).await.map_err(|it| it.of("MQPUT", session.name(handle)))
    }

    /// MQPUT1.
    pub async fn put1(
        &self,
        object: &mut ObjectDescriptor,
        put: &mut Put,
    ) -> Result<Status, Error> {
        let outcome = self.session.lock().await.put1(object, put).await;
        outcome.map_err(|failure| failure.of("MQPUT1", &name_of(object)))
    }

    /// MQGET. No message is the error 2033. A buffer that is too short is the warning 2079 or 2080.
    pub async fn get(&self, handle: Handle, get: &mut Get) -> Result<Status, Error> {
        let mut session = self.session.lock().await;
        session.get(handle, get).await.map_err(|it| it.of("MQGET", session.name(handle)))
    }

    /// Gets one message from any of several handles, which take turns. Each may be named once, and
    /// `wait` stands for the gets' own wait options. An error concerns the whole connection.
    ///
    /// Nothing is read ahead, so after an interruption or a dropped future the messages are on
    /// their queues. The rare one that was already on its way is kept for the next get.
    /// With no gets at all, this waits for the interrupter, the time or the end of the connection.
    pub async fn get_any(
        &self,
        gets: &mut [(Handle, Get)],
        wait: Wait,
        interrupter: &Interrupter,
    ) -> Result<Arrival, Error> {
        let mut session = tokio::select! {
            biased;
            session = self.session.lock() => session,
            () = interrupter.raised() => {
                interrupter.take();
                return Ok(Arrival::Interrupted);
            }
        };
        let abandonment = Abandonment(&self.shared);
        let outcome = session.get_any(gets, wait, interrupter, &mut None).await;
        std::mem::forget(abandonment);
        outcome.map_err(|failure| match gets {
            [(handle, _)] => failure.of("MQGET", session.name(*handle)),
            _ => self.blame("MQGET", failure),
        })
    }

    /// MQINQ. Give the selectors and the two rooms; the integers and characters are filled in.
    pub async fn inquire(
        &self,
        handle: Handle,
        attributes: &mut Attributes,
    ) -> Result<Status, Error> {
        let mut session = self.session.lock().await;
        session.inquire(handle, attributes).await.map_err(|it| it.of("MQINQ", session.name(handle)))
    }

    /// MQSET.
    pub async fn set(&self, handle: Handle, attributes: &Attributes) -> Result<Status, Error> {
        let mut session = self.session.lock().await;
        session.set(handle, attributes).await.map_err(|it| it.of("MQSET", session.name(handle)))
    }

    /// MQSUB. With no `destination`, the subscription is managed or is resumed with its own.
    pub async fn subscribe(
        &self,
        descriptor: &mut SubscriptionDescriptor,
        destination: Option<Handle>,
    ) -> Result<Subscribed, Error> {
        let outcome = self.session.lock().await.subscribe(descriptor, destination).await;
        outcome.map_err(|failure| failure.of("MQSUB", &name_of_subscription(descriptor)))
    }

    /// MQSUBRQ. `action` is an `MQSR_ACTION_*`.
    pub async fn request_publications(
        &self,
        subscription: Handle,
        action: i32,
        options: &mut SubscriptionRequestOptions,
    ) -> Result<Status, Error> {
        let mut session = self.session.lock().await;
        let outcome = session.request_publications(subscription, action, options).await;
        outcome.map_err(|failure| failure.of("MQSUBRQ", session.name(subscription)))
    }

    /// MQSTAT. `status_type` is an `MQSTAT_TYPE_*`.
    pub async fn stat(&self, status_type: i32, report: &mut StatusReport) -> Result<Status, Error> {
        let outcome = self.session.lock().await.stat(status_type, report).await;
        outcome.map_err(|failure| self.blame("MQSTAT", failure))
    }

    /// MQCMIT.
    pub async fn commit(&self) -> Result<Status, Error> {
        self.session.lock().await.commit().await.map_err(|failure| self.blame("MQCMIT", failure))
    }

    /// MQBACK.
    pub async fn backout(&self) -> Result<Status, Error> {
        self.session.lock().await.backout().await.map_err(|failure| self.blame("MQBACK", failure))
    }

    /// An XA call, whose verdict is in the reply. The connection no longer reconnects after one.
    pub async fn xa(&self, call: XaCall) -> Result<XaReply, Error> {
        self.session.lock().await.xa(call).await.map_err(|failure| self.blame("XA", failure))
    }

    /// MQDISC, which commits. Whatever its outcome, later calls fail with 2018.
    pub async fn disconnect(&self) -> Result<Status, Error> {
        self.shared.closing.interrupt();
        let outcome = self.session.lock().await.disconnect().await;
        outcome.map_err(|failure| self.blame("MQDISC", failure))
    }

    /// A get that loses no persistent message if its future is dropped.
    pub(crate) async fn take(
        &self,
        handle: Handle,
        get: Get,
        waiting: Waiting,
    ) -> Result<(Get, Status), Error> {
        let mut session = self.session.lock().await;
        let abandonment = Abandonment(&self.shared);
        let outcome = session.take(handle, get, waiting).await;
        std::mem::forget(abandonment);
        outcome.map_err(|failure| failure.of("MQGET", session.name(handle)))
    }

    pub(crate) async fn is_unit_free(&self) -> Result<bool, Error> {
        let outcome = self.session.lock().await.is_unit_free().await;
        outcome.map_err(|failure| self.blame("MQGET", failure))
    }

    pub(crate) async fn hand_over(&self) -> Result<(), Error> {
        let outcome = self.session.lock().await.hand_over().await;
        outcome.map_err(|failure| self.blame("MQCMIT", failure))
    }

    pub(crate) async fn await_acknowledgement(&self) {
        self.session.lock().await.await_acknowledgement().await;
    }

    pub(crate) fn has_used_xa(&self) -> bool {
        self.shared.has_used_xa()
    }

    pub(crate) fn defer(&self, chore: Chore) {
        self.shared.defer(chore);
    }

    /// A failure is left for the next call to report.
    pub(crate) async fn do_chores(&self) {
        _ = self.session.lock().await.ready().await;
    }

    /// Whether the connection works, as far as is known.
    pub(crate) fn is_sound(&self) -> bool {
        self.shared.line.lock().is_open()
    }

    pub(crate) fn blame(&self, call: &'static str, failure: Failure) -> Error {
        failure.of(call, &self.shared.details.lock().queue_manager)
    }
}

/// Has the supervisor withdraw the requests of a wait that is dropped.
struct Abandonment<'a>(&'a Shared);

impl Drop for Abandonment<'_> {
    fn drop(&mut self) {
        self.0.attention.notify_one();
    }
}

impl Drop for AsyncConnection {
    fn drop(&mut self) {
        self.shared.closing.interrupt();
        self.supervisor.abort();
        // The supervisor may still have the session for a moment.
        self.shared.line.lock().hang_up();
    }
}

impl fmt::Debug for AsyncConnection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Connection").field(&self.details()).finish()
    }
}
