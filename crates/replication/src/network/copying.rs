//! Sends the latest checkpoint to an instance that the log cannot bring up to date.
//!
//! An inspection keeps the checkpoint's pages in place, and the log after it is kept for the
//! instance too, so applications go on meanwhile.

use std::{collections::VecDeque, io, time::Duration};

use bytes::Bytes;
use store::{Inspection, PageId, PageReader};

use super::{Reply, Request, calls::Peer, line::unexpected};
use crate::{
    format::{Header, Vote},
    storage::Piece,
};

const PIECE_BYTES: usize = 2 << 20;
/// A piece may have to wait for a checkpoint, or for a whole file to be synced.
const PATIENCE: Duration = Duration::from_secs(10);

/// Gives the other instance's vote, once it has installed the copy or has refused this leader.
pub(super) async fn send(peer: &mut Peer, vote: Vote) -> io::Result<Vote> {
    let (context, health) = (peer.network.context.clone(), peer.network.health.clone());
    let failed = |error| {
        health.note(&error);
        io::Error::other(error)
    };
    let mut piece = Piece { copy: context.host.random(), number: 0 };
    // An empty piece finds out cheaply whether it is the instance that is expected.
    let mut request = Request::Copy { vote, piece, pages: Vec::new(), end: None };
    let mut source: Option<(Inspection, VecDeque<PageId>)> = None;
    loop {
        match peer.call(request, PATIENCE).await? {
            Reply::Done => piece.number += 1,
            Reply::Voted(vote) => return Ok(vote),
            _ => return Err(unexpected()),
        }
        let (disk, layout, begun) =
            (context.host.disk(), context.settings.layout.clone(), source.take());
        let job = move || {
            let (inspection, mut unsent) = match begun {
                Some(begun) => begun,
                None => {
                    let inspection = store::inspect(disk, &layout)?;
                    let unsent = inspection.pages().live().into();
                    (inspection, unsent)
                }
            };
            let pages = read_some(inspection.pages(), &mut unsent)?;
            Ok((inspection, unsent, pages))
        };
        let (inspection, unsent, pages) = context.blocking(job).await.map_err(failed)?;
        let end = unsent.is_empty().then(|| {
            let mut state = inspection.state();
            let header = Header::take(&mut state)?;
            let member = header.as_ref().and_then(Header::member).ok_or_else(unexpected)?;
            io::Result::Ok((member.applied.clone(), Bytes::copy_from_slice(state)))
        });
        request = Request::Copy { vote, piece, pages, end: end.transpose()? };
        source = Some((inspection, unsent));
    }
}

fn read_some(
    reader: &PageReader,
    unsent: &mut VecDeque<PageId>,
) -> store::Result<Vec<(u64, u64, Bytes)>> {
    let (mut pages, mut bytes) = (Vec::new(), 0);
    while bytes < PIECE_BYTES
        && let Some(id) = unsent.pop_front()
    {
        let (owner, page) = reader.owner(id).zip(reader.read(id)?).expect("its catalogue is fixed");
        bytes += page.len();
        pages.push((owner, id.0, page));
    }
    Ok(pages)
}
