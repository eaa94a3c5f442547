//! The server's end of a socket, driven step by step by a test.

use std::{
    io::{Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    thread,
    time::Duration,
};

use client::{Target, local};
use mqi::{Reason, Status};
use wire::*;

pub(crate) const MESSAGE_BYTES_MAX: usize = 1 << 20;

pub(crate) struct Peer {
    socket: UnixStream,
    decoder: Decoder,
    encoder: Encoder,
    input: Vec<u8>,
}

/// Runs `client` against `server`. Their socket's path is always too long for `sun_path`.
pub(crate) fn check(server: impl FnOnce(&mut Peer) + Send, client: impl FnOnce(&Target)) {
    let data_dir = tempfile::tempdir().unwrap();
    let data_dir = data_dir.path().join("long".repeat(30));
    std::fs::create_dir(&data_dir).unwrap();
    let listener = local::with_socket_path(&data_dir, |path| UnixListener::bind(path)).unwrap();
    let server = || {
        let (socket, _) = listener.accept().unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let (decoder, encoder) = (Decoder::new(), Encoder::new(&Agreed::default()));
        server(&mut Peer { socket, decoder, encoder, input: Vec::new() });
    };
    thread::scope(|scope| {
        scope.spawn(server);
        client(&Target::Local { data_dir });
    });
}

impl Peer {
    /// Negotiates and accepts the MQCONN.
    pub(crate) fn accept(&mut self, heartbeat_seconds: u32) {
        let terms = Terms {
            queue_manager: "QM1".into(),
            queue_manager_id: "QM1_ID".into(),
            message_bytes_max: MESSAGE_BYTES_MAX,
            heartbeat_seconds,
            conversations_max: 10,
            plain_gets: true,
            passwords: Passwords::Unprotected,
            random: [0; 12],
        };
        let mut round = 0;
        while let Body::InitialData(offer) = self.receive().unwrap().body {
            assert_eq!(offer.channel.text(), local::CHANNEL);
            round += 1;
            let answer = negotiate(&offer, self.decoder.form(), round, &terms).unwrap();
            self.decoder.agree(&answer.agreed);
            self.encoder = Encoder::new(&answer.agreed);
            self.send(&answer.into_frame(Conversation::Plain));
        }
        self.echo(Kind::MQCONN, Status::OK);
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
        self.send(&Frame::reply(Conversation::Plain, 0, status, 2, verb));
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
        loop {
            let (consumed, frame) = self.decoder.decode(&self.input).unwrap();
            self.input.drain(..consumed);
            if frame.is_some() {
                return frame;
            }
            let mut chunk = [0; 8192];
            match self.socket.read(&mut chunk).unwrap() {
                0 => return None,
                length => self.input.extend_from_slice(&chunk[..length]),
            }
        }
    }
}
