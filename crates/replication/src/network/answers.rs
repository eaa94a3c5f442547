//! Answers another instance's requests.

use std::sync::atomic::Ordering;

use openraft::{
    Snapshot,
    raft::{AppendEntriesRequest, AppendError, TransferLeaderRequest, VoteRequest},
};

use super::{Envelope, Reply, Request, VERSION};
use crate::{
    Invalid,
    format::{Entry, EntryId, Payload, Vote, encode},
    replica::Core,
    steering::doubt,
    storage::Copy,
};

/// `core` is `None` while the instance has no store that it can use.
pub(crate) async fn answer(core: Option<&Core>, request: &[u8]) -> Vec<u8> {
    let reply = async {
        let core = core.filter(|core| !core.context.has_ended()).ok_or("it is not ready")?;
        let Envelope { group, request, .. } = admit(core, request)?;
        act(core, group, request).await
    };
    encode(&reply.await.unwrap_or_else(|refusal| Reply::Refused(refusal.to_string())))
}

fn admit(core: &Core, request: &[u8]) -> Result<Envelope, Invalid> {
    if request.first() != Some(&VERSION) {
        return Err("it runs a version of Quaymaster that cannot work with this one".into());
    }
    let (envelope, settings): (Envelope, _) = (borsh::from_slice(request)?, &core.context.settings);
    let (queue_manager, name) = (&settings.queue_manager, &settings.name);
    if envelope.queue_manager != *queue_manager || envelope.instance != *name {
        return Err(format!("its address is that of instance '{name}' of {queue_manager}").into());
    }
    if envelope.group.zip(core.checkpoints.group()).is_some_and(|(theirs, ours)| theirs != ours) {
        return Err("its data is of another group; delete the instance whose data is not wanted, \
                    and create it again"
            .into());
    }
    if envelope.node != Some(core.id) && !matches!(envelope.request, Request::Report) {
        return Err("it has lost its data, and is no longer that member".into());
    }
    Ok(envelope)
}

async fn act(core: &Core, group: Option<u64>, request: Request) -> Result<Reply, Invalid> {
    let raft = &core.raft;
    Ok(match request {
        Request::Report => Reply::Report(core.report()),
        Request::Append { vote, previous, entries, committed } => {
            let first = previous.map_or(0, |previous| previous.index.saturating_add(1));
            if !entries.iter().zip(first..=u64::MAX).all(|(entry, index)| is_sound(entry, index)) {
                return Err("the entries make no sense".into());
            }
            let append = AppendEntriesRequest {
                vote: vote.raft(),
                prev_log_id: previous.map(EntryId::raft),
                entries: entries.into_iter().map(Entry::raft).collect(),
                leader_commit: committed.map(EntryId::raft),
            };
            match raft.append_entries(append).await? {
                Ok(last) => Reply::Matched(last.map(EntryId::of)),
                Err(AppendError::Conflict { log_id, .. }) => Reply::Conflict(EntryId::of(log_id)),
                Err(AppendError::HigherVote(vote)) => Reply::Voted(Vote::of(vote)),
            }
        }
        Request::Vote { is_trial, vote, last, on_behalf_of } => {
            if core.is_in_doubt.load(Ordering::SeqCst) && !doubt::is_complete(&core.context, last) {
                return Err("its last write was torn, and another instance may have it".into());
            }
            let ballot = VoteRequest {
                vote: vote.raft(),
                last_log_id: last.map(EntryId::raft),
                leadership_transfer_from: on_behalf_of.map(Vote::raft),
            };
            let cast =
                if is_trial { raft.pre_vote(ballot).await } else { raft.vote(ballot).await }?;
            let last = cast.last_log_id.map(EntryId::of);
            Reply::Ballot { vote: Vote::of(cast.vote), is_granted: cast.vote_granted, last }
        }
        Request::TakeOver { from, to, last } => {
            let transfer = TransferLeaderRequest::new(from.raft(), to, last.map(EntryId::raft));
            raft.handle_transfer_leader(transfer).await??;
            Reply::Done
        }
        Request::Copy { vote, piece, pages, end } => {
            if let Some(own) = core.log.vote().filter(|&own| own > vote) {
                return Ok(Reply::Voted(own));
            }
            let turn = core.seat.replace().await.ok_or("it is about to restart")?;
            let pages = core.checkpoints.receive(piece, pages).await?;
            let Some((applied, state)) = end else { return Ok(Reply::Done) };
            let group =
                group.filter(|_| applied.members.is_sound()).ok_or("the copy makes no sense")?;
            let meta = applied.raft();
            let snapshot = Some(Copy { group, applied, state, pages, turn });
            let installed = raft.install_full_snapshot(vote.raft(), Snapshot { meta, snapshot });
            Reply::Voted(Vote::of(installed.await?.vote))
        }
    })
}

fn is_sound(entry: &Entry, index: u64) -> bool {
    entry.id.index == index
        && !matches!(&entry.payload, Payload::Members(members) if !members.is_sound())
}
