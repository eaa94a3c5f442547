//! Request and reply, one call at a time, with each get waiting before its message is put.

use std::time::Duration;

use client::{Connection, Get, Queue, Settings};
use mqi::{Descriptor, GetOptions, Id, OpenOptions, PutOptions, consts::*};

use super::callgrind::Server;

const BODY: &[u8] = &[7; 2048];
const CORRELATION: Id = Id([1; 24]);
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Pair {
    requester: Party,
    responder: Party,
    is_persistent: bool,
}

struct Party {
    connection: Connection,
    input: Queue,
    output: Queue,
    wanted: Id,
}

impl Pair {
    pub(super) async fn connect(address: &str, is_persistent: bool) -> Self {
        let settings = Settings::hosts(address).channel("DEV.APP.SVRCONN").sharing_conversations(1);
        let party = async |input, output, wanted| {
            let mut connection = settings.connect().await.unwrap();
            let input = connection.open(input, OpenOptions::INPUT_SHARED).await.unwrap();
            let output = connection.open(output, OpenOptions::OUTPUT).await.unwrap();
            Party { connection, input, output, wanted }
        };
        Self {
            requester: party("DEV.QUEUE.2", "DEV.QUEUE.1", CORRELATION).await,
            responder: party("DEV.QUEUE.1", "DEV.QUEUE.2", Id::NONE).await,
            is_persistent,
        }
    }

    pub(super) async fn make_trips(&mut self, server: &Server<'_>, count: u64) {
        let Self { requester, responder, is_persistent } = self;
        for _ in 0..count {
            deliver(server, requester, responder, *is_persistent).await;
            deliver(server, responder, requester, *is_persistent).await;
            if *is_persistent {
                requester.connection.commit().await.unwrap();
                server.settle().await;
            }
        }
    }

    pub(super) async fn disconnect(self) {
        self.requester.connection.disconnect().await.unwrap();
        self.responder.connection.disconnect().await.unwrap();
    }
}

async fn deliver(server: &Server<'_>, from: &mut Party, to: &mut Party, is_persistent: bool) {
    let (persistence, put, get) = match is_persistent {
        true => (MQPER_PERSISTENT, PutOptions::SYNCPOINT, GetOptions::SYNCPOINT),
        false => (MQPER_NOT_PERSISTENT, PutOptions::NO_SYNCPOINT, GetOptions::NO_SYNCPOINT),
    };
    let get = Get::within(PATIENCE).correlated_with(to.wanted).with(get);
    let sending = async {
        server.settle().await;
        let mut descriptor =
            Descriptor { persistence, correl_id: CORRELATION, ..Descriptor::default() };
        from.connection.put(&from.output, &mut descriptor, put, BODY.into()).await.unwrap();
        if is_persistent {
            server.settle().await;
            from.connection.commit().await.unwrap();
        }
    };
    let (message, ()) = tokio::join!(to.connection.get(&to.input, &get), sending);
    assert_eq!(message.unwrap().unwrap().data, BODY);
    server.settle().await;
}
