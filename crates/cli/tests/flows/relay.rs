//! Stands between a runner and a server, to stop their talk at a chosen word or to cut it.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    sync::{
        Arc, Condvar, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use socket2::Socket;

use crate::fixture::PATIENCE;

/// Recognises what a client sends.
pub(crate) type Cue = fn(&[u8]) -> bool;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    /// The request is held back.
    Before,
    /// Its answer is.
    After,
}

#[derive(Clone, Default)]
pub(crate) struct Relay(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    trap: Option<(Cue, Moment)>,
    is_holding: bool,
    sockets: Vec<Arc<Socket>>,
}

pub(crate) fn has(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

impl Relay {
    pub(crate) fn tcp(server: SocketAddr) -> (Self, SocketAddr) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let relay = Self::start(move || {
            let ends = [listener.accept()?.0, TcpStream::connect(server)?];
            Ok(ends.map(|end| end.set_nodelay(true).map(|()| end.into()).unwrap()))
        });
        (relay, address)
    }

    pub(crate) fn unix(path: &Path, server: &Path) -> Self {
        let (listener, server) = (UnixListener::bind(path).unwrap(), server.to_owned());
        Self::start(move || Ok([listener.accept()?.0.into(), UnixStream::connect(&server)?.into()]))
    }

    /// The next request that has the cue is trapped.
    pub(crate) fn arm(&self, cue: Cue, moment: Moment) {
        self.0.0.lock().unwrap().trap = Some((cue, moment));
    }

    #[track_caller]
    pub(crate) fn await_trap(&self) {
        let (state, changed) = &*self.0;
        let waited =
            changed.wait_timeout_while(state.lock().unwrap(), PATIENCE, |it| !it.is_holding);
        assert!(!waited.unwrap().1.timed_out(), "the cue never came");
    }

    /// What was held goes on its way, however late.
    pub(crate) fn release(&self) {
        self.0.0.lock().unwrap().is_holding = false;
        self.0.1.notify_all();
    }

    pub(crate) fn cut(&self) {
        self.0.0.lock().unwrap().sockets.drain(..).for_each(|it| _ = it.shutdown(Shutdown::Both));
    }

    fn start(mut join: impl FnMut() -> io::Result<[Socket; 2]> + Send + 'static) -> Self {
        let relay = Self::default();
        let shared = relay.clone();
        thread::spawn(move || {
            for ends in std::iter::repeat_with(&mut join).flatten() {
                let [client, server] = ends.map(Arc::new);
                shared
                    .0
                    .0
                    .lock()
                    .unwrap()
                    .sockets
                    .extend([Arc::clone(&client), Arc::clone(&server)]);
                let relay = shared.clone();
                thread::spawn(move || relay.carry(&client, &server));
            }
        });
        relay
    }

    fn carry(&self, client: &Socket, server: &Socket) {
        let is_answer_trapped = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                pump(server, client, |_| {
                    if is_answer_trapped.swap(false, Ordering::SeqCst) {
                        self.hold();
                    }
                });
            });
            pump(client, server, |bytes| {
                let sprung = self.0.0.lock().unwrap().trap.take_if(|(cue, _)| cue(bytes));
                match sprung {
                    Some((_, Moment::Before)) => self.hold(),
                    Some((_, Moment::After)) => is_answer_trapped.store(true, Ordering::SeqCst),
                    None => {}
                }
            });
        });
    }

    fn hold(&self) {
        let (state, changed) = &*self.0;
        let mut state = state.lock().unwrap();
        state.is_holding = true;
        changed.notify_all();
        drop(changed.wait_while(state, |it| it.is_holding));
    }
}

fn pump(mut from: &Socket, mut to: &Socket, look: impl Fn(&[u8])) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        look(&buffer[..length]);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    _ = to.shutdown(Shutdown::Write);
}
