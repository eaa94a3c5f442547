//! Holds back puts that would fill memory, or keep the log from everybody else.
//!
//! A message is in memory until a checkpoint has paged it. When checkpoints fall behind, those who
//! put much wait for them. A large persistent body is *staged* before its put: logged in chunks,
//! one to a batch, so that other commits go out in between.

use std::{collections::VecDeque, ops::Range};

use bytes::Bytes;

use crate::{ConnectionId, Data, Engine, Map, Message, Record};

/// How badly a checkpoint is needed, to free memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pressure {
    /// Not at all.
    Easy,
    /// One should be started.
    Due,
    /// Those who put much should [ask](Engine::admit) first.
    Crowded,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// Of messages that have no page.
    pub(crate) unpaged_bytes: usize,
    /// How many of them have each body that lies apart from its headers, which counts only once.
    /// The body is held so that its address stays its own.
    holders: Map<(usize, usize), (usize, Bytes)>,
    /// Of those in the checkpoint that is being written.
    pub(crate) writing_bytes: usize,
    pub(crate) disk_full: bool,
    /// With a full disk, what `unpaged_bytes` may rise to. Whatever is paged meanwhile lowers it, or
    /// non-persistent messages would take the space that gets need.
    pub(crate) ceiling_bytes: usize,
    /// Those who wait, each with any body to stage.
    line: VecDeque<(ConnectionId, Option<Bytes>)>,
    /// One body is staged at a time. No checkpoint cuts the log between its chunks and its put.
    pub(crate) staged: Option<Staged>,
    /// A checkpoint waits for that body, and goes before the next.
    pub(crate) snapshot_waits: bool,
    admitted: Vec<ConnectionId>,
}

pub(crate) struct Staged {
    connection: ConnectionId,
    body: Bytes,
    logged: usize,
}

impl Memory {
    /// Counts a message that has no page.
    pub(crate) fn add(&mut self, message: &Message) {
        let body = message.data.rest();
        self.unpaged_bytes += message.bytes() - body.len();
        if !body.is_empty() {
            let (count, _) = self.holders.entry(address(body)).or_insert_with(|| {
                self.unpaged_bytes += body.len();
                (0, body.clone())
            });
            *count += 1;
        }
    }

    /// Undoes [`add`](Self::add).
    pub(crate) fn remove(&mut self, message: &Message) {
        let body = message.data.rest();
        self.unpaged_bytes -= message.bytes() - body.len();
        if !body.is_empty()
            && let Some((count, _)) = self.holders.get_mut(&address(body))
        {
            *count -= 1;
            if *count == 0 {
                self.holders.remove(&address(body));
                self.unpaged_bytes -= body.len();
            }
        }
    }

    /// Notes that a checkpoint has given every message a page.
    pub(crate) fn begin_writing(&mut self) {
        self.writing_bytes = std::mem::take(&mut self.unpaged_bytes);
        self.ceiling_bytes = self.ceiling_bytes.saturating_sub(self.writing_bytes);
        self.holders.clear();
    }
}

fn address(body: &[u8]) -> (usize, usize) {
    (body.as_ptr().addr(), body.len())
}

impl Staged {
    /// If `data` ends with a part of the body that has been logged: what comes before that part,
    /// and where the part lies in the body.
    pub(crate) fn locate(&self, data: &Data) -> Option<(Data, Range<u32>)> {
        let part = if data.rest().is_empty() { data.front() } else { data.rest() };
        let start = part.as_ptr().addr().checked_sub(self.body.as_ptr().addr())?;
        let end =
            start.checked_add(part.len()).filter(|&end| end <= self.logged && !part.is_empty())?;
        Some((data.slice(0..data.len() - part.len()), start as u32..end as u32))
    }
}

impl Engine {
    /// How badly a checkpoint is needed, to free memory.
    pub fn pressure(&self) -> Pressure {
        let (Memory { unpaged_bytes, writing_bytes, .. }, budget) =
            (&self.memory, self.tuning.unpaged_bytes);
        match () {
            _ if unpaged_bytes + writing_bytes > 2 * budget + budget / 4 => Pressure::Crowded,
            _ if *unpaged_bytes > budget => Pressure::Due,
            _ => Pressure::Easy,
        }
    }

    /// Asks for leave to put, and to have `body` staged first. It comes from
    /// [`take_admitted`](Self::take_admitted), and the connection must then put the body, to
    /// any number of queues, and [`leave_line`](Self::leave_line).
    ///
    /// Those with a body are admitted one at a time. So a large non-persistent put gives an empty
    /// one, or all that had waited for a checkpoint would come into memory together.
    pub fn admit(&mut self, connection: ConnectionId, body: Option<Bytes>) {
        self.memory.line.push_back((connection, body));
        self.move_line();
    }

    /// The connections that may now put.
    pub fn take_admitted(&mut self) -> impl Iterator<Item = ConnectionId> {
        self.memory.admitted.drain(..)
    }

    /// While the disk is full, puts that need it fail with 2056. Everything else goes on.
    pub fn set_disk_full(&mut self, full: bool) {
        self.memory.disk_full = full;
        self.memory.ceiling_bytes = self.memory.unpaged_bytes + self.tuning.unpaged_bytes / 16;
        self.move_line();
    }

    /// What [`set_disk_full`](Self::set_disk_full) last said.
    pub fn is_disk_full(&self) -> bool {
        self.memory.disk_full
    }

    /// Ends what [`admit`](Self::admit) began. The end of the connection does so too.
    pub fn leave_line(&mut self, connection: ConnectionId) {
        if self.memory.staged.is_some() || !self.memory.line.is_empty() {
            self.memory.line.retain(|&(waiting, _)| waiting != connection);
            self.memory.staged.take_if(|staged| staged.connection == connection);
            self.move_line();
        }
        self.memory.admitted.retain(|&admitted| admitted != connection);
    }

    pub(crate) fn move_line(&mut self) {
        let (crowded, memory) = (self.pressure() == Pressure::Crowded, &mut self.memory);
        if crowded && !memory.disk_full {
            return;
        }
        // With a full disk there is nothing to wait for: the put will be refused.
        let (disk_full, admitted) = (memory.disk_full, &mut memory.admitted);
        memory.line.retain(|(connection, body)| {
            let waits = body.is_some() && !disk_full;
            admitted.extend((!waits).then_some(connection));
            waits
        });
        if memory.staged.is_none()
            && !memory.snapshot_waits
            && let Some((connection, Some(body))) = memory.line.pop_front()
        {
            memory.admitted.extend(body.is_empty().then_some(connection));
            memory.staged = Some(Staged { connection, body, logged: 0 });
            self.stage_chunk();
        }
    }

    /// Queues the next chunk of the staged body, if it has one.
    pub(crate) fn stage_chunk(&mut self) {
        let Some(staged) =
            self.memory.staged.as_mut().filter(|staged| staged.logged < staged.body.len())
        else {
            return;
        };
        let start = staged.logged;
        staged.logged = staged.body.len().min(start + self.tuning.page_bytes);
        self.journal.push(Record::Chunk {
            start: start as u32,
            bytes: staged.body.slice(start..staged.logged),
        });
        if staged.logged == staged.body.len() {
            self.memory.admitted.push(staged.connection);
        }
    }
}
