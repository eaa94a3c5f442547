//! Raft's log and vote, as records of the store. One task writes them, in order.

use std::{
    fmt::Debug,
    io,
    ops::{Bound, RangeBounds},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::Duration,
};

use borsh::BorshSerialize;
use openraft::{
    LogState, RaftLogReader,
    storage::{IOFlushed, RaftLogStorage},
    type_config::alias::{EntryOf, LogIdOf, VoteOf},
};
use parking_lot::Mutex;
use store::{Cut, History};
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};

use super::entries::{Entries, Slot};
use crate::{
    End, Notice,
    context::Context,
    format::{Entry, EntryId, Stored, Vote},
    raft::Types,
};

/// After this much quiet the last write is vouched for, so that damage to it would be found.
const QUIET_BEFORE_MARK: Duration = Duration::from_millis(100);
const ROOM_RETRY: Duration = Duration::from_millis(500);
/// About how much is sent to another instance at once.
const SENT_BYTES: u64 = 2 << 20;

/// Records, and whom to tell when they are durable.
type Write = (Vec<Stored>, Option<IOFlushed<Types>>);

#[derive(Clone)]
pub(crate) struct Log(Arc<Shared>);

struct Shared {
    context: Arc<Context>,
    entries: Mutex<Entries>,
    history: History,
    writes: mpsc::UnboundedSender<Write>,
    asked: AtomicU64,
    /// How many of the writes are durable, and where they end.
    done: watch::Sender<(u64, Cut)>,
}

impl Log {
    pub(crate) fn start(context: &Arc<Context>, entries: Entries, mut file: store::Log) -> Self {
        let (writes, queue) = mpsc::unbounded_channel();
        let waiting = Arc::clone(context);
        file.when_disk_is_full(move |error| {
            waiting.notify(Notice::DiskFull(error.to_string()));
            thread::sleep(ROOM_RETRY);
            !waiting.has_ended()
        });
        let log = Self(Arc::new(Shared {
            context: Arc::clone(context),
            entries: Mutex::new(entries),
            history: file.history(),
            writes,
            asked: AtomicU64::new(0),
            done: watch::Sender::new((0, file.cut())),
        }));
        tokio::spawn(log.clone().write_all(file, queue));
        log
    }

    /// Waits until all that was appended is durable, and gives its end.
    pub(crate) async fn flush(&self) -> Cut {
        let (asked, mut done) = (self.0.asked.load(Ordering::SeqCst), self.0.done.subscribe());
        done.wait_for(|&(count, _)| count >= asked).await.expect("the sender is in `self`").1
    }

    /// The number of the write that the disk is busy with.
    pub(crate) fn write_in_progress(&self) -> Option<u64> {
        let done = self.0.done.borrow().0;
        (self.0.asked.load(Ordering::SeqCst) > done).then_some(done)
    }

    /// The size of the entries after `index`.
    pub(crate) fn bytes_after(&self, index: u64) -> u64 {
        self.0.entries.lock().bytes_from(index + 1)
    }

    pub(crate) fn vote(&self) -> Option<Vote> {
        self.0.entries.lock().vote
    }

    pub(crate) fn last(&self) -> Option<EntryId> {
        self.0.entries.lock().last()
    }

    pub(super) fn purged(&self) -> Option<EntryId> {
        self.0.entries.lock().purged
    }

    pub(super) fn forget_through(&self, id: EntryId) {
        self.0.entries.lock().purge(id);
    }

    pub(super) fn note_applied(&self, index: u64) {
        self.0.entries.lock().applied = index;
    }

    /// Flushes, and gives a cut from which the log has every entry after `purged`.
    pub(super) async fn cut_after(&self, purged: EntryId) -> Cut {
        let end = self.flush().await;
        let entries = self.0.entries.lock();
        let next = entries.slots(purged.index + 1..u64::MAX).next();
        next.and_then(|slot| slot.cut).unwrap_or(end)
    }

    fn ask(&self, records: Vec<Stored>, told: Option<IOFlushed<Types>>) {
        self.0.asked.fetch_add(1, Ordering::SeqCst);
        // The writer ends only with the instance, and then nothing is to be told.
        _ = self.0.writes.send((records, told));
    }

    async fn write_all(self, mut file: store::Log, mut queue: mpsc::UnboundedReceiver<Write>) {
        let (context, mut is_marked) = (&self.0.context, true);
        let preparing = Arc::new(tokio::sync::Mutex::new(()));
        loop {
            let mut writes = Vec::new();
            let arrival = queue.recv_many(&mut writes, usize::MAX);
            match is_marked {
                true => _ = arrival.await,
                false => _ = timeout(QUIET_BEFORE_MARK, arrival).await,
            }
            is_marked = writes.is_empty();
            let (start, outcome) =
                (file.cut(), context.blocking(move || write(file, writes)).await);
            (file, writes) = match outcome {
                Ok(written) => written,
                Err(error) => return context.fail(error).await,
            };
            self.confirm(writes, start, file.cut());
            if file.wants_segment()
                && let Ok(turn) = Arc::clone(&preparing).try_lock_owned()
            {
                let spares = file.spares();
                // If this fails, the writer will make the segment when it gets there.
                context.host.run_blocking(Box::new(move || drop((spares.prepare(), turn))));
            }
        }
    }

    fn confirm(&self, writes: Vec<Write>, start: Cut, end: Cut) {
        let mut entries = self.0.entries.lock();
        for record in writes.iter().flat_map(|(records, _)| records) {
            if let Stored::Entry(entry) = record {
                entries.note_written(entry.id, start);
            }
        }
        entries.evict(self.0.context.settings.cached_bytes);
        drop(entries);
        self.0.done.send_modify(|done| *done = (done.0 + writes.len() as u64, end));
        writes.into_iter().filter_map(|(_, told)| told).for_each(|told| told.io_completed(Ok(())));
    }

    async fn load(&self, mut slots: Vec<Slot>) -> io::Result<Vec<EntryOf<Types>>> {
        if slots.iter().any(|slot| slot.payload.is_none()) {
            let (context, history) = (&self.0.context, self.0.history.clone());
            // The next start replays these entries, and so judges the damage.
            slots = (context.blocking(move || read(&history, slots)).await)
                .inspect_err(|error| context.end(End::Restart(error.to_string())))?;
        }
        let entry = |slot: Slot| Some(Entry { id: slot.id, payload: slot.payload? }.raft());
        Ok(slots.into_iter().filter_map(entry).collect())
    }
}

/// With nothing to write, it vouches for the last write.
fn write(mut file: store::Log, writes: Vec<Write>) -> store::Result<(store::Log, Vec<Write>)> {
    for record in writes.iter().flat_map(|(records, _)| records) {
        file.append(|mut out| record.serialize(&mut out))?;
    }
    if writes.is_empty() { file.mark_idle() } else { file.sync() }?;
    Ok((file, writes))
}

/// Fills the slots whose entries have left memory.
fn read(history: &History, mut slots: Vec<Slot>) -> io::Result<Vec<Slot>> {
    let mut scan = None;
    for slot in slots.iter_mut().filter(|slot| slot.payload.is_none()) {
        let cut = slot.cut.expect("only a written entry leaves memory");
        let scan = match &mut scan {
            Some(scan) => scan,
            none => none.insert(history.scan(cut).map_err(io::Error::other)?),
        };
        while slot.payload.is_none() {
            match scan.next_entry().map_err(io::Error::other)? {
                Some(store::Entry::Record(bytes)) => {
                    if let Stored::Entry(entry) = borsh::from_slice(bytes)?
                        && entry.id == slot.id
                    {
                        slot.payload = Some(entry.payload);
                    }
                }
                Some(store::Entry::Flaw(damage) | store::Entry::Gap(damage)) => {
                    return Err(io::Error::other(format!("the log is damaged: {damage}")));
                }
                None => return Err(io::Error::other("an entry is missing from the log")),
            }
        }
    }
    Ok(slots)
}

impl RaftLogReader<Types> for Log {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<EntryOf<Types>>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => u64::MAX,
        };
        let slots = self.0.entries.lock().slots(start..end).cloned().collect();
        self.load(slots).await
    }

    async fn limited_get_log_entries(
        &mut self,
        start: u64,
        end: u64,
    ) -> io::Result<Vec<EntryOf<Types>>> {
        let slots = {
            let entries = self.0.entries.lock();
            let all = entries.bytes_from(start);
            let fits = |slot: &&Slot| all - entries.bytes_from(slot.id.index) < SENT_BYTES;
            entries.slots(start..end).take_while(fits).cloned().collect()
        };
        self.load(slots).await
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        Ok(self.vote().map(Vote::raft))
    }
}

impl RaftLogStorage<Types> for Log {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let entries = self.0.entries.lock();
        Ok(LogState {
            last_purged_log_id: entries.purged.map(EntryId::raft),
            last_log_id: entries.last().map(EntryId::raft),
        })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &VoteOf<Types>) -> io::Result<()> {
        let vote = Vote::of(*vote);
        self.0.entries.lock().vote = Some(vote);
        self.ask(vec![Stored::Vote(vote)], None);
        self.flush().await;
        Ok(())
    }

    async fn append<I>(&mut self, entries: I, told: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>> + Send,
    {
        let (mut known, mut records) = (self.0.entries.lock(), Vec::new());
        for entry in entries.into_iter().map(Entry::of) {
            assert_eq!(entry.id.index, known.range().end, "the log has no holes");
            known.push(entry.clone(), None);
            records.push(Stored::Entry(entry));
        }
        self.ask(records, Some(told));
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        let index = last.map_or(0, |last| last.index + 1);
        self.0.entries.lock().truncate(index);
        self.ask(vec![Stored::Truncate(index)], None);
        Ok(())
    }

    /// The next checkpoint frees the disk.
    async fn purge(&mut self, through: LogIdOf<Types>) -> io::Result<()> {
        self.forget_through(EntryId::of(through));
        Ok(())
    }
}
