//! What a socket does when its queue manager, its channel or one of its connections is stopped.

use wire::{Action, Agreed, Body, Frame, SocketAction};

use super::{Fault, Link};
use crate::hub::Phase;

impl Link {
    pub(super) fn on_phase(&mut self, phase: Phase) {
        match phase {
            Phase::Running => {}
            Phase::Quiescing if self.is_connected() && !self.socket.reconnectable => {
                for conversation in self.conversations.values() {
                    conversation.warn_of_quiescing(&mut self.socket);
                }
                self.tell(Action::QUEUE_MANAGER_QUIESCING);
            }
            _ if phase == (Phase::Ending { reconnect: true })
                || self.socket.reactor.hub.sockets.borrow().invites_reconnection =>
            {
                self.close(Fault::Dismissed);
            }
            _ => self.close_for_good(Fault::Dismissed),
        }
    }

    /// Without `force`, calls with FAIL_IF_QUIESCING fail, and the applications are left to finish.
    pub(super) fn on_stop_channel(&mut self, force: bool) {
        if force || !self.is_connected() || self.socket.reconnectable {
            return self.close_for_good(Fault::ChannelStopped);
        }
        self.socket.is_stopping = true;
        for conversation in self.conversations.values_mut() {
            conversation.quiesce(&mut self.socket);
        }
        self.tell(Action::CHANNEL_QUIESCING);
    }

    /// Other conversations on the socket go on. The stopped one stays, since its client may have
    /// sent more before it hears.
    pub(super) fn on_stop_connection(&mut self, id: u32) {
        let has_others =
            self.conversations.iter().any(|(&other, one)| other != id && one.is_connected());
        let Some(conversation) = self.conversations.get_mut(&id).filter(|one| one.is_connected())
        else {
            return;
        };
        if !has_others || self.socket.reconnectable {
            return self.close_for_good(Fault::ConnectionStopped);
        }
        let gate = conversation.break_off(&mut self.socket);
        let body = Body::SocketAction(SocketAction::new(Action::END_CONVERSATION, id));
        self.socket.outbox.send(Frame::new(wire::Conversation::Socket, 0, body), gate);
        self.log_end(&Fault::ConnectionStopped);
    }

    /// A client that can reconnect would take any failure as its cue to, unless it is told not to.
    fn close_for_good(&mut self, fault: Fault) {
        if self.socket.reconnectable {
            self.tell(Action::RECONNECT);
        }
        self.close(fault);
    }

    /// Sends news of the whole socket. A plain socket has no way to carry it.
    fn tell(&mut self, action: Action) {
        if self.agreed.as_ref().is_some_and(Agreed::is_shared) {
            let body = Body::SocketAction(SocketAction::new(action, 0));
            self.socket.outbox.send_now(&Frame::new(wire::Conversation::Socket, 0, body));
        }
    }
}
