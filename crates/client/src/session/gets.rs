//! MQGET, and the wait for a message on any of several handles.
//!
//! That wait asks with an empty buffer, so a message that arrives is announced and stays on its
//! queue. It is got only when the wait is over, and so an interruption has nothing to lose.

use std::{future::pending, time::Duration};

use mqi::{Completion, Descriptor, GetOptions, MatchOptions, Reason, Status, consts::*};
use tokio::time::{Instant, sleep_until};
use wire::Get;

use super::{Session, checked, requests::Request};
use crate::{
    Wait,
    error::{Cause, Failure},
    link::Privacy,
    raw::{Arrival, Handle, Interrupter},
};

/// A plain TCP socket has no way to withdraw a get, so there a long wait is made of short ones.
const SLICE: Duration = Duration::from_millis(200);
pub(crate) const BROWSING: GetOptions = GetOptions::BROWSE_FIRST
    .union(GetOptions::BROWSE_NEXT)
    .union(GetOptions::BROWSE_MSG_UNDER_CURSOR);

/// A message that came when nobody was there to take it. An empty one fits even an empty buffer.
pub(super) struct Held {
    pub(super) handle: Handle,
    call: Get,
    status: Status,
    pub(super) in_unit: bool,
}

impl Session {
    pub(crate) async fn get(&mut self, handle: Handle, get: &mut Get) -> Result<Status, Failure> {
        let wait = match (get.options.options.contains(GetOptions::WAIT), get.options.wait_interval)
        {
            (false, _) | (true, 0) => Wait::No,
            (true, MQWI_UNLIMITED) => Wait::Forever,
            (true, ms @ 1..) => Wait::For(Duration::from_millis(ms as u64)),
            (true, _) => return Err(Reason::WAIT_INTERVAL_ERROR.into()),
        };
        let deadline = wait.deadline();
        let mut wait = wait;
        loop {
            self.ready().await?;
            if let Some(status) = self.take_held(handle, get) {
                return Ok(status);
            }
            if self.give_back() {
                continue;
            }
            // Nobody would take the message of a get that was abandoned and went on waiting.
            let underway = self.conversation.underway();
            let is_call = self.conversation.link.agreed.plain_gets;
            let outcome = self.attempt(handle, get, wait, is_call).await;
            underway.finish();
            if let Some(status) = outcome? {
                return checked(status);
            }
            wait = Wait::until(deadline);
        }
    }

    /// If the client itself fails one of the gets, `refusal` has the cause.
    pub(crate) async fn get_any(
        &mut self,
        gets: &mut [(Handle, Get)],
        wait: Wait,
        interrupter: &Interrupter,
        refusal: &mut Option<Failure>,
    ) -> Result<Arrival, Failure> {
        let deadline = wait.deadline();
        let in_turn: Vec<_> = (0..gets.len()).map(|at| (at + self.turn) % gets.len()).collect();
        let mut candidates = in_turn.clone();
        loop {
            tokio::select! {
                biased;
                outcome = self.recover() => outcome?,
                () = interrupter.raised() => {}
            }
            if self.is_sound() {
                self.ready().await?;
            }
            for (index, (handle, get)) in gets.iter_mut().enumerate() {
                if let Some(status) = self.take_held(*handle, get) {
                    return Ok(Arrival::Got { index, status });
                }
            }
            if interrupter.take() {
                return Ok(Arrival::Interrupted);
            }
            if self.give_back() {
                continue;
            }
            let mut is_broken = false;
            for index in candidates {
                let (handle, get) = &mut gets[index];
                let status = match self.attempt(*handle, get, Wait::No, !self.can_request()).await {
                    Ok(Some(status)) if status.reason == Reason::NO_MSG_AVAILABLE => continue,
                    Ok(Some(status)) => status,
                    Ok(None) => {
                        is_broken = true;
                        break;
                    }
                    Err(failure) => {
                        *refusal = Some(failure.clone());
                        Status::failed(failure.reason)
                    }
                };
                self.turn = index + 1;
                return Ok(Arrival::Got { index, status });
            }
            candidates = in_turn.clone();
            if is_broken {
                continue;
            }
            if Wait::until(deadline) == Wait::No {
                return Ok(Arrival::TimedOut);
            }
            let Ok(news) = self.await_news(gets, &in_turn, deadline, interrupter).await else {
                continue;
            };
            let status_of = |index: usize| {
                news.iter().find(|(handle, _)| *handle == gets[index].0).map(|&(_, status)| status)
            };
            candidates
                .retain(|&at| status_of(at).is_none_or(|it| it.reason != Reason::NO_MSG_AVAILABLE));
            let failed = candidates.iter().find_map(|&index| {
                Some((index, status_of(index).filter(|it| it.completion == Completion::Failed)?))
            });
            if let Some((index, status)) = failed
                && self.heed(status).await.is_ok()
            {
                return Ok(Arrival::Got { index, status });
            }
        }
    }

    /// Waits until a handle has a message or has failed. Returns how each that was asked stands.
    async fn await_news(
        &mut self,
        gets: &[(Handle, Get)],
        in_turn: &[usize],
        deadline: Option<Instant>,
        interrupter: &Interrupter,
    ) -> Result<Vec<(Handle, Status)>, Cause> {
        let (mut wait, mut count) = (Wait::until(deadline), gets.len());
        if !self.can_request() {
            let slice = Instant::now() + SLICE;
            (wait, count) = (Wait::until(Some(deadline.map_or(slice, |end| end.min(slice)))), 1);
        }
        for (handle, get) in in_turn.iter().take(count).map(|&index| &gets[index]) {
            let mut probe = Get { buffer_length: 0, ..get.clone() };
            probe.options.options -= GetOptions::ACCEPT_TRUNCATED_MSG | GetOptions::CONVERT;
            // What could fail here has failed in the try before the wait.
            _ = self.begin(*handle, probe, wait, !self.can_request());
        }
        tokio::select! {
            outcome = self.requests.any(&mut self.conversation) => outcome?,
            () = until(deadline) => {}
            () = interrupter.raised() => {}
        }
        self.settle().await
    }

    /// One get. `None` if the conversation ended first.
    async fn attempt(
        &mut self,
        handle: Handle,
        get: &mut Get,
        wait: Wait,
        is_call: bool,
    ) -> Result<Option<Status>, Failure> {
        self.begin(handle, get.clone(), wait, is_call)?;
        if !is_call && wait != Wait::No {
            tokio::select! {
                _ = self.requests.any(&mut self.conversation) => {}
                () = until(wait.deadline()) => {}
            }
        }
        // A message that came just before a break is still the application's.
        _ = self.requests.finish(&mut self.conversation).await;
        let Some(request) = self.requests.underway.pop() else { return Ok(None) };
        let Some(status) = request.status else { return Ok(None) };
        if self.heed(status).await.is_err() {
            return Ok(None);
        }
        self.join_unit(is_in_unit(&request));
        if status.completion != Completion::Failed {
            deliver(request.call, get);
        }
        Ok(Some(status))
    }

    fn begin(
        &mut self,
        handle: Handle,
        mut get: Get,
        wait: Wait,
        is_call: bool,
    ) -> Result<(), Failure> {
        let options = get.options.options;
        let remote = self.handles.remote(handle)?;
        self.check_order(options.contains(GetOptions::LOGICAL_ORDER))?;
        self.check_unit(
            options.intersects(GetOptions::SYNCPOINT | GetOptions::SYNCPOINT_IF_PERSISTENT),
        )?;
        if remote == MQHO_UNUSABLE_HOBJ {
            return Err(Reason::HOBJ_ERROR.into());
        }
        get.data = Default::default();
        get.buffer_length = get.buffer_length.min(self.conversation.link.agreed.message_bytes);
        get.options.wait_interval = wait.interval();
        get.options.options.set(GetOptions::WAIT, get.options.wait_interval != 0);
        if get.descriptor.ccsid == MQCCSI_Q_MGR && options.contains(GetOptions::CONVERT) {
            get.descriptor.ccsid = self.unspoken_ccsid();
        }
        match is_call {
            true => self.requests.call(&self.conversation, handle, remote, get),
            false => self.requests.request(&self.conversation, handle, remote, get),
        }
        Ok(())
    }

    /// Requests belong to shared sockets, but Quaymaster takes them on its Unix socket too.
    fn can_request(&self) -> bool {
        let link = &self.conversation.link;
        link.agreed.is_shared() || link.privacy == Privacy::Local
    }

    /// Ends the gets that are under way, and keeps any message that came for them.
    pub(super) async fn settle(&mut self) -> Result<Vec<(Handle, Status)>, Cause> {
        let outcome = self.requests.finish(&mut self.conversation).await;
        let mut news = Vec::new();
        for request in self.requests.underway.drain(..) {
            let Some(status) = request.status else { continue };
            news.push((request.handle, status));
            if request.has_message() {
                let in_unit = is_in_unit(&request);
                self.held.push(Held {
                    handle: request.handle,
                    call: request.call,
                    status,
                    in_unit,
                });
            }
        }
        outcome.map(|()| news)
    }

    fn take_held(&mut self, handle: Handle, get: &mut Get) -> Option<Status> {
        // A browse that starts again has no use for a message from further down the queue.
        if get.options.options.contains(GetOptions::BROWSE_FIRST) {
            self.held.retain(|held| {
                let browsing = held.call.options.options & BROWSING;
                held.handle != handle
                    || browsing.is_empty()
                    || browsing.contains(GetOptions::BROWSE_FIRST)
            });
        }
        let at = self.held.iter().position(|held| held.handle == handle && held.suits(get))?;
        let held = self.held.remove(at);
        self.join_unit(held.in_unit);
        deliver(held.call, get);
        Some(held.status)
    }
}

impl Held {
    fn suits(&self, get: &Get) -> bool {
        let (wanted, found) = (&get.descriptor, &self.call.descriptor);
        let manner = |get: &Get| {
            let options = get.options.options;
            (options.intersects(BROWSING), joins_unit(options, found))
        };
        let ids = [
            (MatchOptions::MSG_ID, wanted.msg_id, found.msg_id),
            (MatchOptions::CORREL_ID, wanted.correl_id, found.correl_id),
            (MatchOptions::GROUP_ID, wanted.group_id, found.group_id),
        ];
        let matching = get.options.match_options;
        manner(get) == manner(&self.call)
            && self.call.data.len() <= get.buffer_length
            && !get.options.options.intersects(GetOptions::UNLOCK | GetOptions::MSG_UNDER_CURSOR)
            && (!matching.contains(MatchOptions::MSG_TOKEN)
                || get.options.msg_token == self.call.options.msg_token)
            && ids.iter().all(|(option, wanted, found)| {
                !matching.contains(*option) || wanted.is_none() || wanted == found
            })
    }
}

fn is_in_unit(request: &Request) -> bool {
    request.has_message() && joins_unit(request.call.options.options, &request.call.descriptor)
}

fn joins_unit(options: GetOptions, message: &Descriptor) -> bool {
    options.contains(GetOptions::SYNCPOINT)
        || options.contains(GetOptions::SYNCPOINT_IF_PERSISTENT) && message.is_persistent()
}

/// Copies the output fields, and leaves the application's input as it was.
fn deliver(mut answer: Get, get: &mut Get) {
    answer.options.options = get.options.options;
    answer.options.wait_interval = get.options.wait_interval;
    answer.options.msg_handle = get.options.msg_handle;
    answer.data.truncate(get.buffer_length);
    *get = Get { buffer_length: get.buffer_length, ..answer };
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}
