//! A client that sends and reads frame by frame, as a test tells it to.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    time::Duration,
};

use mqi::*;
use wire::*;

pub(crate) struct Peer {
    pub(crate) socket: TcpStream,
    pub(crate) encoder: Encoder,
    decoder: Decoder,
    input: Vec<u8>,
}

impl Peer {
    pub(crate) fn connect(address: SocketAddr) -> Self {
        let (socket, encoder) =
            (TcpStream::connect(address).unwrap(), Encoder::new(&Agreed::default()));
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.set_write_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut peer = Self { socket, encoder, decoder: Decoder::new(), input: Vec::new() };
        let mut proposal = Proposal::new("DEV.APP.SVRCONN".into(), "QM1".into());
        loop {
            peer.send_frames([proposal.frame()]);
            let frame = peer.receive();
            let Body::InitialData(answer) = &frame.body else { panic!("{frame:?}") };
            let verdict = proposal.consider(answer, frame.flags, peer.decoder.form()).unwrap();
            let (Verdict::Again(agreed) | Verdict::Agreed(agreed)) = verdict;
            peer.encoder = Encoder::new(&agreed);
            if let Verdict::Agreed(_) = verdict {
                peer.decoder.agree(&agreed);
                let connect = Connect::new("QM1".into(), "peer".into(), agreed.level);
                peer.send([
                    Body::UserId(UserId::new("app")),
                    call(0, Verb::Connect(connect.into())),
                ]);
                peer.reply();
                return peer;
            }
        }
    }

    /// Sends them all in one write.
    pub(crate) fn send_frames(&mut self, frames: impl IntoIterator<Item = Frame>) {
        let mut output = Vec::new();
        frames.into_iter().for_each(|frame| self.encoder.encode(&frame, &mut output));
        self.socket.write_all(&output).unwrap();
    }

    pub(crate) fn send(&mut self, bodies: impl IntoIterator<Item = Body>) {
        self.send_frames(bodies.into_iter().map(|body| Frame::new(Conversation::Plain, 0, body)));
    }

    pub(crate) fn receive(&mut self) -> Frame {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let (consumed, frame) = self.decoder.decode(&self.input).unwrap();
            self.input.drain(..consumed);
            if let Some(frame) = frame {
                return frame;
            }
            let length = self.socket.read(&mut buffer).unwrap();
            assert!(length > 0, "the server closed the socket");
            self.input.extend_from_slice(&buffer[..length]);
        }
    }

    pub(crate) fn reply(&mut self) -> Reply {
        match self.receive().body {
            Body::Reply(reply) if reply.status == Status::OK => reply,
            other => panic!("{other:?}"),
        }
    }

    pub(crate) fn open(&mut self, queue: &str, options: OpenOptions) -> i32 {
        let object = ObjectDescriptor { object_name: queue.into(), ..ObjectDescriptor::default() };
        self.send([call(0, Verb::Open(Open::new(object, options).into()))]);
        self.reply().handle
    }

    pub(crate) fn xa(&mut self, verb: XaVerb, flags: XaFlags) -> Vec<Xid> {
        self.send([Body::XaCall(XaCall { flags, resource_manager: 0, verb })]);
        match self.receive().body {
            Body::XaReply(reply) if reply.result.0 >= 0 => reply.recovered,
            other => panic!("{other:?}"),
        }
    }
}

pub(crate) fn call(handle: i32, verb: Verb) -> Body {
    Body::Call(Call { handle, verb })
}

pub(crate) fn put(handle: i32, descriptor: Descriptor, options: PutOptions, data: Vec<u8>) -> Body {
    let options = PutMessageOptions { options, ..PutMessageOptions::default() };
    call(handle, Verb::Put(Box::new(Put::new(descriptor, options, data.into()))))
}
