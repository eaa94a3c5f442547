//! Finds a socket for a new conversation: one that has room, or else a new one.

use std::{
    process,
    sync::{Arc, Weak},
};

use mqi::Name;
use parking_lot::Mutex;
use tokio::runtime::{self, Handle};
use wire::{Body, Flags, UserId};

use super::{Conversation, Link, dial::dial, handshake::negotiate};
use crate::{error::Failure, event::Listener, route::Route};

/// A socket lasts only as long as the runtime that reads it, and a fork does not inherit that.
type Owner = (u32, runtime::Id);

static SHARED: Mutex<Vec<(Owner, Route, Weak<Link>)>> = Mutex::new(Vec::new());

/// Conversations share a socket only if their routes are equal, key store and all.
pub(crate) async fn converse(
    route: &Route,
    queue_manager: Name,
    may_share: bool,
    listener: &Listener,
) -> Result<Conversation, Failure> {
    let owner = (process::id(), Handle::current().id());
    // A socket that turns out to be dead is no reason to fail.
    if may_share
        && let Some(mut conversation) = join(owner, route)
        && conversation.announce().await.is_ok()
    {
        return Ok(conversation);
    }
    let (socket, privacy) = dial(route, listener).await?;
    let conversation = Link::start(negotiate(socket, route, queue_manager).await?, privacy);
    // Only a claim. Through the Unix socket the queue manager asks the kernel instead.
    conversation.tell(0, Flags::WHOLE, Body::UserId(UserId::new(&route.claimed_user)));
    if may_share && conversation.link.agreed.conversations > 1 {
        SHARED.lock().push((owner, route.clone(), Arc::downgrade(&conversation.link)));
    }
    Ok(conversation)
}

fn join(owner: Owner, route: &Route) -> Option<Conversation> {
    let mut shared = SHARED.lock();
    shared.retain(|(_, _, link)| link.strong_count() > 0);
    let mut suitable = shared.iter().filter(|(whose, way, _)| *whose == owner && way == route);
    suitable.find_map(|(_, _, link)| link.upgrade()?.join())
}
