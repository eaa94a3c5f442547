//! MQCONN. The login happens on another thread, while the call waits among the held frames.

use std::sync::Arc;

use engine::{Identity, Mobility};
use mqi::{Reason, Status, consts::*};
use wire::{Balancing, Connect, Credentials};

use super::{Answer, Conversation, Socket};
use crate::{
    link::Fault,
    mailbox::News,
    security::{Admitted, Denial, log_in},
};

#[derive(Default)]
pub(super) struct Connecting {
    /// What came before the MQCONN.
    credentials: Option<Credentials>,
    /// What the login decided. `None` is a refusal.
    admitted: Option<Admitted>,
    is_waiting: bool,
}

impl Conversation {
    pub(crate) fn on_credentials(&mut self, credentials: Credentials) {
        self.connecting.credentials = Some(credentials);
    }

    pub(crate) fn is_logging_in(&self) -> bool {
        self.connecting.is_waiting
    }

    /// Returns whether the MQCONN must wait for [`News::LoggedIn`].
    pub(super) fn begin_login(&mut self, socket: &Socket) -> bool {
        let credentials = self.connecting.credentials.take();
        self.connecting.admitted = socket.caller.as_owner().filter(|_| credentials.is_none());
        self.connecting.is_waiting = self.connecting.admitted.is_none();
        if self.connecting.is_waiting {
            let (attempt, who) = socket.caller.attempt(credentials);
            let (hub, address) = (Arc::clone(&socket.reactor.hub), self.address.clone());
            socket.reactor.hub.security.runtime().spawn(async move {
                let admitted =
                    log_in(&hub, &attempt).await.map_err(|denial| hub.turn_away(&who, denial));
                address.send(News::LoggedIn(admitted.ok()));
            });
        }
        self.connecting.is_waiting
    }

    pub(super) fn on_logged_in(
        &mut self,
        admitted: Option<Admitted>,
        socket: &mut Socket,
    ) -> Result<(), Fault> {
        (self.connecting.admitted, self.connecting.is_waiting) = (admitted, false);
        self.on_admitted(socket)
    }

    pub(super) fn connect(&mut self, connect: &mut Connect, socket: &mut Socket) -> Answer {
        let Some(admitted) = self.connecting.admitted.take() else {
            return Answer::new(Err(Reason::NOT_AUTHORIZED), 0);
        };
        let (hub, name) = (&socket.reactor.hub, connect.queue_manager);
        if connect.options & MQCNO_GENERATE_CONN_TAG != 0 {
            let own = hub.call(|engine, _| Arc::clone(engine.queue_manager()));
            connect.generate_tag(
                u64::from_ne_bytes(crate::hub::random()),
                own.text(MQCA_Q_MGR_IDENTIFIER),
            );
        }
        let mobility = mobility(connect, self.route != wire::Conversation::Plain);
        let identity = Identity { mobility, ..socket.caller.identity(connect, admitted) };
        let user = identity.principal.user.clone();
        match hub.connect(&name, identity, self.address.clone()) {
            Ok((connection, id)) => {
                socket.caller.note_connection(user, connect);
                self.connection = Some(connection);
                self.engine(connection, socket, |_, _| ());
                socket.reconnectable |=
                    connect.options & (MQCNO_RECONNECT | MQCNO_RECONNECT_Q_MGR) != 0;
                connect.accept(id);
                Answer::new(Status::OK, 0)
            }
            // The engine's own refusal has been explained.
            Err(reason @ Reason::NOT_AUTHORIZED) => Answer::new(Err(reason), 0),
            Err(reason) => {
                let own = hub.name;
                let mut denial = Denial::new(
                    "AMQ9508E",
                    format_args!(
                        "it asked {own:?} for queue manager {name:?}, and got reason {reason}"
                    ),
                );
                if reason == Reason::Q_MGR_NAME_ERROR
                    && name.text().eq_ignore_ascii_case(&own.text())
                {
                    denial = denial.advise("The two names differ only in case.");
                }
                hub.refuse(socket.caller.place(), denial);
                Answer::new(Err(reason), 0)
            }
        }
    }
}

fn mobility(connect: &Connect, can_be_told: bool) -> Mobility {
    let given = connect.extension.as_ref().and_then(|extension| extension.balancing);
    let Balancing { application_type, timeout, options } =
        given.unwrap_or(Balancing { timeout: MQBNO_TIMEOUT_AS_DEFAULT, ..Balancing::default() });
    let tag = connect.tag().map(Vec::from).unwrap_or_default();
    Mobility { tag, can_be_told, application_type, timeout, options }
}
