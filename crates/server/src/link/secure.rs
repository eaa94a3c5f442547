//! TLS on a socket: whether it begins with a handshake, and the renewal of its keys.

use std::{os::fd::AsFd, time::Duration};

use tokio::{
    io::AsyncWriteExt,
    net::TcpStream,
    time::{Instant, timeout, timeout_at},
};
use wire::{Action, Body, Flags, Frame, SocketAction};

use super::{Caller, Link, liveness::CONNECT_TIMEOUT, serve};
use crate::{channels, hub, reactor::Reactor, security::tls};

/// For the alert that ends TLS to leave.
const FAREWELL_TIMEOUT: Duration = Duration::from_millis(100);

/// Whether a client may renegotiate without asking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resets {
    Never,
    AfterLogin,
    Allowed,
}

/// Serves a socket with TLS or without, as its first byte says.
pub(crate) async fn serve_tcp(mut socket: TcpStream, mut caller: Caller, reactor: Reactor) {
    if !caller.await_turn(&reactor.hub, socket.as_fd()).await {
        return;
    }
    let mut first = [0];
    // The link meets any silence or failure again, and reports it.
    _ = timeout_at(caller.awaited_since + CONNECT_TIMEOUT, socket.peek(&mut first)).await;
    if first != [::tls::FIRST_BYTE] {
        if let Some(partner) = serve(&mut socket, caller, reactor.clone()).await {
            channels::answer(&reactor.hub, socket, *partner);
        }
        return;
    }
    // Boxed, so that sockets without TLS do not carry its state.
    Box::pin(async move {
        let who = caller.place();
        match tls::accept(&reactor.hub, socket, &who).await {
            Ok((mut stream, secured)) => {
                (caller.tls, caller.awaited_since) = (Some(secured), Instant::now());
                match serve(&mut stream, caller, reactor.clone()).await {
                    Some(partner) => channels::answer(&reactor.hub, stream, *partner),
                    None => _ = timeout(FAREWELL_TIMEOUT, stream.shutdown()).await,
                }
            }
            Err(denial) => reactor.hub.turn_away(&caller.visitor(), denial),
        }
    })
    .await;
}

impl Link {
    /// On an unshared socket, a client with a reset count renegotiates with no notice. It may do so
    /// once between any two reads, from when it has logged in.
    pub(super) fn expect_key_reset(&mut self) {
        if self.unannounced_resets == Resets::Never || self.stranger_bytes.is_some() {
            return;
        }
        let Some(secured) = &self.socket.caller.tls else { return };
        let before = std::mem::replace(&mut self.unannounced_resets, Resets::Allowed);
        if secured.renegotiation.allow_one() && before == Resets::Allowed {
            self.on_key_reset_done();
        }
    }

    /// The client is about to renegotiate, or under TLS 1.3 to update its keys. It is sent nothing
    /// more until it speaks again.
    pub(super) fn on_key_reset(&mut self) {
        let Some(agreed) = &self.agreed else { return };
        if let Some(secured) = &self.socket.caller.tls {
            secured.renegotiation.allow_one();
        }
        let ready = Body::SocketAction(SocketAction::new(Action::KEY_RESET_READY, 0));
        let frame = Frame { flags: Flags::empty(), ..Frame::new(agreed.control(), 0, ready) };
        self.socket.outbox.send_now(&frame);
        self.socket.outbox.hold();
    }

    pub(super) fn on_key_reset_done(&mut self) {
        if let Some(instance) = &self.socket.caller.instance
            && let Some(status) = &mut instance.status.lock().tls
        {
            status.key_resets = status.key_resets.saturating_add(1);
            status.last_key_reset = Some(hub::now());
        }
    }
}
