//! Waits that can be interrupted or dropped.

use std::{collections::BTreeSet, thread, time::Duration};

use client::{
    Get, Outgoing, Wait,
    raw::{self, Arrival, Interrupter},
};
use mqi::{
    Descriptor, GetMessageOptions, GetOptions, ObjectDescriptor, OpenOptions, Reason, Status,
};
use tokio::time::timeout;

use crate::{
    messaging::on_every_socket,
    server::{PATIENCE, QUEUE, Server, open, texts},
};

const QUEUES: [&str; 2] = ["DEV.QUEUE.2", "DEV.QUEUE.3"];

fn gets(connection: &raw::Connection, options: GetOptions) -> [(raw::Handle, raw::Get); 2] {
    QUEUES.map(|name| {
        let mut object = ObjectDescriptor { object_name: name.into(), ..Default::default() };
        let opened = connection.open(&mut object, OpenOptions::INPUT_SHARED).unwrap();
        let options = GetMessageOptions { options, ..Default::default() };
        (opened.handle, raw::Get::new(Descriptor::default(), options, 100))
    })
}

#[test]
fn interruptions_lose_no_message_of_several_queues() {
    on_every_socket(|server, settings| {
        let connection = raw::Connection::connect(&settings).unwrap();
        let (wanted, interrupter) =
            (gets(&connection, GetOptions::NO_SYNCPOINT), Interrupter::new());
        let next = |wait| {
            let mut gets = wanted.clone();
            match connection.get_any(&mut gets, wait, &interrupter).unwrap() {
                Arrival::Got { index, status } => {
                    assert_eq!(status, Status::OK);
                    Ok((index, gets[index].1.data.clone()))
                }
                other => Err(other),
            }
        };
        assert_eq!(next(Duration::from_millis(5).into()), Err(Arrival::TimedOut));
        interrupter.interrupt();
        assert_eq!(next(Wait::Forever), Err(Arrival::Interrupted));

        let mut got = Vec::new();
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut sender = server.connect();
                for number in 0..100_u8 {
                    // An empty message cannot be announced without being taken.
                    let body = if number % 5 == 0 { vec![] } else { vec![number] };
                    sender
                        .send_to(QUEUES[usize::from(number % 2)], &Outgoing::bytes(body))
                        .unwrap();
                    interrupter.interrupt();
                }
            });
            while got.len() < 100 {
                match next(PATIENCE.into()) {
                    Ok(message) => got.push(message),
                    Err(other) => assert_eq!(other, Arrival::Interrupted),
                }
            }
        });
        let numbers: BTreeSet<_> = got.iter().filter_map(|(_, data)| data.first()).collect();
        assert_eq!(numbers.len(), 80);
        assert!(
            got.iter().all(|(index, data)| data.iter().all(|it| usize::from(it % 2) == *index))
        );
    });
}

#[test]
fn queues_take_turns_and_a_commit_covers_only_what_was_seen() {
    on_every_socket(|server, settings| {
        let mut sender = server.connect();
        for name in QUEUES.iter().chain(&QUEUES) {
            sender.send_to(name, &Outgoing::text("m")).unwrap();
        }
        let connection = raw::Connection::connect(&settings).unwrap();
        let wanted = gets(&connection, GetOptions::SYNCPOINT);
        let next =
            || connection.get_any(&mut wanted.clone(), Wait::Forever, &Interrupter::new()).unwrap();
        let got = |index| Arrival::Got { index, status: Status::OK };
        assert_eq!([next(), next(), next()], [got(0), got(1), got(0)]);
        connection.disconnect().unwrap();
        let left = QUEUES.map(|name| {
            let queue = open(&mut sender, name);
            texts(&mut sender, &queue).len()
        });
        assert_eq!(left, [0, 1]);
    });
}

#[test]
fn a_short_buffer_and_an_inhibited_queue_are_told_of() {
    on_every_socket(|server, settings| {
        server.connect().send_to(QUEUES[0], &Outgoing::bytes(vec![7; 150])).unwrap();
        let connection = raw::Connection::connect(&settings).unwrap();
        let mut wanted = gets(&connection, GetOptions::empty());
        let (handle, mut get) = wanted[0].clone();
        let status = connection.get(handle, &mut get).unwrap();
        assert_eq!(
            (status, get.message_length),
            (Status::warning(Reason::TRUNCATED_MSG_FAILED), 150)
        );
        get.options.options = GetOptions::ACCEPT_TRUNCATED_MSG;
        let status = connection.get(handle, &mut get).unwrap();
        assert_eq!((status.reason, get.data.len()), (Reason::TRUNCATED_MSG_ACCEPTED, 100));
        thread::scope(|scope| {
            scope.spawn(|| server.mqsc("ALTER QLOCAL(DEV.QUEUE.3) GET(DISABLED)"));
            let arrival = connection.get_any(&mut wanted, PATIENCE.into(), &Interrupter::new());
            let status = Status::failed(Reason::GET_INHIBITED);
            assert_eq!(arrival.unwrap(), Arrival::Got { index: 1, status });
        });
        server.mqsc("ALTER QLOCAL(DEV.QUEUE.3) GET(ENABLED)");
    });
}

#[test]
fn a_dropped_wait_leaves_the_message_and_the_connection() {
    let server = Server::start();
    let work = async {
        let mut connection = server.settings().connect().await.unwrap();
        let mut other = server.settings().connect().await.unwrap();
        let queue = connection.open(QUEUE, OpenOptions::INPUT_SHARED).await.unwrap();
        let rival = other.open(QUEUE, OpenOptions::INPUT_SHARED).await.unwrap();
        let forever = Get::within(Wait::Forever);
        for pause in [0, 50] {
            let waiting = connection.receive(&queue, &forever);
            timeout(Duration::from_millis(pause), waiting).await.unwrap_err();
        }
        connection.commit().await.unwrap();

        let mut stream = connection.messages(&queue, forever.clone());
        timeout(Duration::from_millis(50), stream.next()).await.unwrap_err();
        other.send_to(QUEUE, &Outgoing::text("first")).await.unwrap();
        assert_eq!(stream.next().await.unwrap().unwrap().text().unwrap(), "first");
        timeout(Duration::from_millis(50), stream.next()).await.unwrap_err();
        drop(stream);
        other.send_to(QUEUE, &Outgoing::text("second")).await.unwrap();
        let left = other.receive(&rival, &Get::within(PATIENCE)).await.unwrap();
        assert_eq!(left.unwrap().text().unwrap(), "second");

        // Every future can move between threads.
        let task = tokio::spawn(async move {
            let mut transaction = connection.transaction();
            transaction.send_to(QUEUE, &Outgoing::text("third")).await?;
            transaction.commit().await?;
            connection.receive_group(&queue, Wait::No).await
        });
        assert_eq!(task.await.unwrap().unwrap().len(), 1);
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work);
}
