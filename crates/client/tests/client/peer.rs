//! The server's end of a socket, driven step by step by a test.

use std::{
    io::{Read, Write},
    net::TcpListener,
    os::unix::net::UnixListener,
    thread,
    time::Duration,
};

use client::{Settings, Target, local};
use mqi::{Reason, Status};
use wire::*;

pub(crate) const MESSAGE_BYTES_MAX: usize = 1 << 20;
const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

trait Socket: Read + Write {}

impl<T: Read + Write> Socket for T {}

pub(crate) struct Peer {
    socket: Box<dyn Socket>,
    decoder: Decoder,
    encoder: Encoder,
    input: Vec<u8>,
    /// That of the last frame received.
    conversation: Conversation,
    /// The bytes of each frame received.
    pub(crate) heard: Vec<Vec<u8>>,
}

/// Runs `client` against `server`. Their socket's path is always too long for `sun_path`.
pub(crate) fn check(server: impl FnOnce(&mut Peer) + Send, client: impl FnOnce(&Target)) {
    let data_dir = tempfile::tempdir().unwrap();
    let data_dir = data_dir.path().join("long".repeat(30));
    std::fs::create_dir(&data_dir).unwrap();
    let listener = local::with_socket_path(&data_dir, |path| UnixListener::bind(path)).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let (socket, _) = listener.accept().unwrap();
            socket.set_read_timeout(PATIENCE).unwrap();
            server(&mut Peer::new(socket));
        });
        client(&Target::Local { data_dir });
    });
}

/// The same over TCP, where sockets are shared.
pub(crate) fn check_tcp(server: impl FnOnce(&mut Peer) + Send, client: impl FnOnce(Settings)) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let (socket, _) = listener.accept().unwrap();
            socket.set_read_timeout(PATIENCE).unwrap();
            server(&mut Peer::new(socket));
        });
        client(Settings::hosts(listener.local_addr().unwrap().to_string()));
    });
}

impl Peer {
    fn new(socket: impl Socket + 'static) -> Self {
        Self {
            socket: Box::new(socket),
            decoder: Decoder::new(),
            encoder: Encoder::new(&Agreed::default()),
            input: Vec::new(),
            conversation: Conversation::Plain,
            heard: Vec::new(),
        }
    }

    /// Negotiates and accepts the MQCONN. Like IBM's queue managers, it refuses plain gets.
    pub(crate) fn accept(&mut self, heartbeat_seconds: u32) {
        let terms = Terms {
            queue_manager: "QM1".into(),
            queue_manager_id: "QM1_ID".into(),
            message_bytes_max: MESSAGE_BYTES_MAX,
            heartbeat_seconds,
            conversations_max: 10,
            plain_gets: false,
            passwords: Passwords::Unprotected,
            random: [0; 12],
        };
        let mut round = 0;
        while let Body::InitialData(offer) = self.receive().unwrap().body {
            round += 1;
            let answer = negotiate(&offer, self.decoder.form(), round, &terms).unwrap();
            self.decoder.agree(&answer.agreed);
            self.encoder = Encoder::new(&answer.agreed);
            self.send(&answer.into_frame(self.conversation));
        }
        self.admit();
    }

    /// Accepts any credentials, and the MQCONN.
    pub(crate) fn admit(&mut self) {
        loop {
            match self.receive().unwrap().body {
                Body::Credentials(_) => self.send(&Frame::acknowledgement(self.conversation, 0)),
                Body::Call(call) => return self.reply(Status::OK, call.verb),
                body => panic!("{body:?} is not a part of connecting"),
            }
        }
    }

    /// Accepts, and opens one queue.
    pub(crate) fn accept_and_open(&mut self, heartbeat_seconds: u32) {
        self.accept(heartbeat_seconds);
        self.echo(Kind::MQOPEN, Status::OK);
    }

    pub(crate) fn call(&mut self) -> Verb {
        match self.receive().unwrap().body {
            Body::Call(call) => call.verb,
            body => panic!("{body:?} is not a call"),
        }
    }

    pub(crate) fn reply(&mut self, status: Status, verb: Verb) {
        self.send(&Frame::reply(self.conversation, 0, status, 2, verb));
    }

    pub(crate) fn echo(&mut self, kind: Kind, status: Status) {
        let verb = self.call();
        assert_eq!(verb.kind(), kind);
        self.reply(status, verb);
    }

    pub(crate) fn fail(&mut self, kind: Kind, reason: Reason) {
        self.echo(kind, Status::failed(reason));
    }

    pub(crate) fn send(&mut self, frame: &Frame) {
        let mut output = Vec::new();
        self.encoder.encode(frame, &mut output);
        self.socket.write_all(&output).unwrap();
    }

    /// The next frame, or `None` once the client has closed the socket.
    pub(crate) fn receive(&mut self) -> Option<Frame> {
        let mut bytes = Vec::new();
        loop {
            let (consumed, frame) = self.decoder.decode(&self.input).unwrap();
            bytes.extend(self.input.drain(..consumed));
            if let Some(frame) = frame {
                self.conversation = frame.conversation;
                self.heard.push(bytes);
                return Some(frame);
            }
            let mut chunk = [0; 8192];
            match self.socket.read(&mut chunk).unwrap() {
                0 => return None,
                length => self.input.extend_from_slice(&chunk[..length]),
            }
        }
    }
}
