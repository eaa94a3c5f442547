//! Calls that neither IBM's clients nor ours would make, sent frame by frame.

use mqi::*;
use wire::*;

use crate::{peer::*, sandbox::Sandbox, stored::persistent};

#[test]
fn a_peer_that_does_not_read_is_given_only_so_many_bytes() {
    const BYTES: usize = 3 << 20;
    let sandbox = Sandbox::new();
    let dev = sandbox.dev(&[]);
    let mut peer = Peer::connect(dev.address);
    let queue = peer.open("DEV.QUEUE.1", OpenOptions::BROWSE | OpenOptions::OUTPUT);
    peer.send([put(queue, Descriptor::default(), PutOptions::empty(), vec![7; BYTES])]);
    peer.reply();

    let options = GetMessageOptions { options: GetOptions::BROWSE_FIRST, ..Default::default() };
    let browse = call(queue, Verb::Get(Box::new(Get::new(Descriptor::default(), options, BYTES))));
    let last = put(queue, Descriptor::default(), PutOptions::empty(), Vec::new());
    peer.send(vec![browse; 30].into_iter().chain([last]));
    for number in 0..30 {
        assert!(matches!(peer.reply().verb, Verb::Get(get) if get.data.len() == BYTES));
        if number == 0 {
            sandbox.mqsc("DISPLAY QLOCAL(DEV.QUEUE.1) CURDEPTH").expect(0, "CURDEPTH(1)");
        }
    }
    peer.reply();
    sandbox.mqsc("DISPLAY QLOCAL(DEV.QUEUE.1) CURDEPTH").expect(0, "CURDEPTH(2)");
}

#[test]
fn standing_requests_wait_for_a_peer_that_does_not_read() {
    const BYTES: usize = 3 << 20;
    let sandbox = Sandbox::new();
    let dev = sandbox.dev(&[]);
    let mut peer = Peer::connect(dev.address);
    let requests: Vec<_> = (0..30)
        .map(|_| RequestMessages {
            handle: peer.open("DEV.QUEUE.1", OpenOptions::BROWSE),
            wanted_bytes: 1,
            buffer_length: -1,
            options: GetOptions::BROWSE_FIRST,
            ..RequestMessages::default()
        })
        .collect();
    peer.send(requests.into_iter().map(Body::RequestMessages).chain([call(0, Verb::Commit)]));
    peer.reply();

    // Only the requests that were served before the get can have seen the first message.
    let (mut connection, queue) = sandbox.open("DEV.QUEUE.1");
    for length in [BYTES, 1] {
        let (descriptor, data) = (&mut Descriptor::default(), vec![7; length].into());
        connection.put(&queue, descriptor, PutOptions::empty(), data).unwrap();
    }
    let mut is_large = || match peer.receive().body {
        Body::AsyncMessage(message) => message.data.len() == BYTES,
        other => panic!("{other:?}"),
    };
    assert!(is_large());
    connection.get(&queue, &client::Get::default()).unwrap().unwrap();
    assert!((1..30).filter(|_| is_large()).count() < 20);
}

#[test]
fn xa_recover_fills_all_the_room_that_it_is_given() {
    let sandbox = Sandbox::new();
    let dev = sandbox.dev(&[]);
    let mut peer = Peer::connect(dev.address);
    let queue = peer.open("DEV.QUEUE.1", OpenOptions::OUTPUT);
    peer.xa(XaVerb::Open("QM1".into()), XaFlags::empty());
    // They take more than one segment.
    for number in 0..260u32 {
        let xid =
            Xid { format_id: 1, global: number.to_le_bytes().repeat(16), branch: vec![1; 64] };
        let step = |verb| XaVerb::Branch(verb, xid.clone());
        peer.xa(step(BranchVerb::Start), XaFlags::empty());
        peer.send([put(queue, persistent(), PutOptions::SYNCPOINT, Vec::new())]);
        peer.reply();
        peer.xa(step(BranchVerb::End), XaFlags::SUCCESS);
        peer.xa(step(BranchVerb::Prepare), XaFlags::empty());
    }
    let mut recover = |flags| peer.xa(XaVerb::Recover { room: 250 }, flags).len();
    assert_eq!([recover(XaFlags::START_SCAN), recover(XaFlags::empty())], [250, 10]);
}
