//! Raft's calls to other instances.

use std::{io, sync::Arc, time::Duration};

use futures_util::{
    Stream, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use openraft::{
    BasicNode, RaftNetworkFactory, RaftNetworkV2,
    errors::{RPCError, ReplicationClosed, StreamingError, Unreachable},
    network::RPCOption,
    raft::{
        AppendEntriesRequest, AppendError, AppendResult, SnapshotResponse, TransferLeaderRequest,
        TransferLeaderResponse, VoteRequest, VoteResponse,
    },
    type_config::alias::{SnapshotOf, VoteOf},
};
use tokio::time::timeout;

use super::{Line, Reply, Request, copying, line::unexpected};
use crate::{
    context::Context,
    format::{Entry, EntryId, NodeId, Vote},
    raft::{self, Types},
    storage::{Checkpoints, Copy, Health},
};

/// How long news of a commit waits for entries to travel with. No reply to an application depends
/// on it, and sent alone it would double the calls.
const COMMIT_NEWS_DELAY: Duration = Duration::from_millis(20);

type Append = AppendEntriesRequest<Types>;
type Outcome<T> = Result<T, RPCError<Types>>;

#[derive(Clone)]
pub(crate) struct Network {
    pub(crate) context: Arc<Context>,
    pub(crate) checkpoints: Arc<Checkpoints>,
    pub(crate) health: Arc<Health>,
}

pub(crate) struct Peer {
    pub(super) network: Network,
    line: Line,
}

impl RaftNetworkFactory<Types> for Network {
    type Network = Peer;

    async fn new_client(&mut self, id: NodeId, node: &BasicNode) -> Peer {
        Peer { network: self.clone(), line: Line::new(&self.context, raft::name(node), Some(id)) }
    }
}

fn unreachable(error: io::Error) -> Unreachable<Types> {
    Unreachable::new(&error)
}

impl Peer {
    pub(super) async fn call(&mut self, request: Request, patience: Duration) -> io::Result<Reply> {
        self.line.call(self.network.checkpoints.group(), request, patience).await
    }

    async fn call_briefly(&mut self, request: Request) -> Outcome<Reply> {
        let patience = self.network.context.settings.timeout / 2;
        Ok(self.call(request, patience).await.map_err(unreachable)?)
    }

    async fn ask_for_vote(
        &mut self,
        ballot: VoteRequest<Types>,
        is_trial: bool,
    ) -> Outcome<VoteResponse<Types>> {
        let request = Request::Vote {
            is_trial,
            vote: Vote::of(ballot.vote),
            last: ballot.last_log_id.map(EntryId::of),
            on_behalf_of: ballot.leadership_transfer_from.map(Vote::of),
        };
        match self.call_briefly(request).await? {
            Reply::Ballot { vote, is_granted, last } => {
                Ok(VoteResponse::new(vote.raft(), last.map(EntryId::raft), is_granted))
            }
            _ => Err(unreachable(unexpected()).into()),
        }
    }

    async fn append(&mut self, append: Append) -> Outcome<AppendResult<Types>> {
        let request = Request::Append {
            vote: Vote::of(append.vote),
            previous: append.prev_log_id.map(EntryId::of),
            entries: append.entries.into_iter().map(Entry::of).collect(),
            committed: append.leader_commit.map(EntryId::of),
        };
        Ok(match self.call_briefly(request).await? {
            Reply::Matched(last) => Ok(last.map(EntryId::raft)),
            Reply::Conflict(id) => Err(AppendError::Conflict { log_id: id.raft(), hint: None }),
            Reply::Voted(vote) => Err(AppendError::HigherVote(vote.raft())),
            _ => return Err(unreachable(unexpected()).into()),
        })
    }
}

/// The next request, or a later one that says all that it does.
async fn next_worth_sending(input: &mut (impl Stream<Item = Append> + Unpin)) -> Option<Append> {
    let mut append = input.next().await?;
    if append.entries.is_empty() {
        let supersede = async {
            while append.entries.is_empty()
                && let Some(later) = input.next().await
            {
                append = later;
            }
        };
        _ = timeout(COMMIT_NEWS_DELAY, supersede).await;
    }
    Some(append)
}

impl RaftNetworkV2<Types> for Peer {
    type SnapshotData = Option<Copy>;

    async fn append_entries(
        &mut self,
        append: Append,
        _: RPCOption,
    ) -> Outcome<AppendResult<Types>> {
        self.append(append).await
    }

    fn stream_append<'s, S>(
        &'s mut self,
        input: S,
        _: RPCOption,
    ) -> BoxFuture<'s, Outcome<BoxStream<'s, Outcome<AppendResult<Types>>>>>
    where
        S: Stream<Item = Append> + Send + Unpin + 'static,
    {
        Box::pin(async move {
            // This comes first, so that no entries are read for an instance that is down.
            self.line.connect().await.map_err(unreachable)?;
            let outcomes = stream::unfold(Some((self, input.fuse())), |state| async move {
                let (peer, mut input) = state?;
                let outcome = peer.append(next_worth_sending(&mut input).await?).await;
                let goes_on = matches!(outcome, Ok(Ok(_)));
                Some((outcome, goes_on.then_some((peer, input))))
            });
            Ok(outcomes.boxed())
        })
    }

    async fn vote(
        &mut self,
        ballot: VoteRequest<Types>,
        _: RPCOption,
    ) -> Outcome<VoteResponse<Types>> {
        self.ask_for_vote(ballot, false).await
    }

    async fn pre_vote(
        &mut self,
        ballot: VoteRequest<Types>,
        _: RPCOption,
    ) -> Outcome<VoteResponse<Types>> {
        self.ask_for_vote(ballot, true).await
    }

    async fn transfer_leader(
        &mut self,
        transfer: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Outcome<TransferLeaderResponse<Types>> {
        let request = Request::TakeOver {
            from: Vote::of(*transfer.from_leader()),
            to: *transfer.to_node_id(),
            last: transfer.last_log_id().copied().map(EntryId::of),
        };
        self.call_briefly(request).await.map(|_| Ok(()))
    }

    async fn full_snapshot(
        &mut self,
        vote: VoteOf<Types>,
        _: SnapshotOf<Types, Option<Copy>>,
        cancel: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        self.line.connect().await.map_err(unreachable)?;
        tokio::select! {
            closed = cancel => Err(closed.into()),
            sent = copying::send(self, Vote::of(vote)) => {
                Ok(SnapshotResponse::new(sent.map_err(unreachable)?.raft()))
            }
        }
    }
}
