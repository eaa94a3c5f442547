//! amqsput and the other samples.

use std::{
    io::{BufRead, BufReader},
    process::Child,
};

use crate::sandbox::{Ran, Sandbox};

fn lines_up_to(child: &mut Child, last: &str) -> Vec<String> {
    // A byte at a time, so that nothing after that line is lost with the buffer.
    let lines = BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).lines();
    lines.map(Result::unwrap).take_while(|line| !line.starts_with(last)).collect()
}

#[test]
fn lines_are_put_browsed_and_got() {
    let sandbox = Sandbox::running();
    let put = sandbox.feed("amqsput Q QM1", "Hello, world, again\nlast\n\nunread\n");
    put.prints("Sample AMQSPUT0 start\ntarget queue is Q\nSample AMQSPUT0 end\n");
    (sandbox.run("amqsbcg Q QM1").expect(0, "  Format : 'MQSTR   '"))
        .expect(0, "00000000:  4865 6C6C 6F2C 2077 6F72 6C64 2C20 6167 'Hello, world, ag'")
        .expect(0, " length - 4 of 4 bytes");
    let mut getter = sandbox.command("amqsget Q").spawn().unwrap();
    let lines = lines_up_to(&mut getter, "message <last>");
    assert_eq!(lines, ["Sample AMQSGET0 start", "message <Hello, world, again>"]);
    sandbox.run("endmqm -w QM1").expect(0, "");
    Ran::from(getter.wait_with_output().unwrap()).expect(0, "2161\nSample AMQSGET0 end\n");
}

#[test]
fn a_publication_reaches_a_subscriber() {
    let sandbox = Sandbox::running();
    let mut subscriber = sandbox.command("amqssub news/# QM1").spawn().unwrap();
    assert_eq!(lines_up_to(&mut subscriber, "Calling MQGET"), ["Sample AMQSSUBA start"]);
    sandbox.feed("amqspub news/today QM1", "rain\n").expect(0, "target topic is news/today");
    assert_eq!(lines_up_to(&mut subscriber, "Calling MQGET"), ["message <rain>"]);
    sandbox.run("endmqm -w QM1").expect(0, "");
    Ran::from(subscriber.wait_with_output().unwrap())
        .expect(0, "MQGET ended with reason code 2161");
}

#[test]
fn failures_give_reason_codes() {
    let sandbox = Sandbox::running();
    sandbox.run("amqsput").expect(99, "Usage");
    sandbox.run("amqsput NONE QM1").expect(0, "MQOPEN ended with reason code 2085");
    sandbox.run("amqsput Q QM2").expect(2058 % 256, "MQCONNX ended with reason code 2058");
    sandbox.run("endmqm -i QM1").expect(0, "");
    sandbox.run("amqsget Q QM1").expect(2059 % 256, "reason code 2059");
}

#[test]
fn the_client_samples_follow_mqserver() {
    let sandbox = Sandbox::new();
    let dev = sandbox.dev(&[]);
    sandbox.run("put DEV.QUEUE.1 far").expect(0, "");
    let server = format!("DEV.APP.SVRCONN/TCP/127.0.0.1({})", dev.address.port());
    let run = |command, server| Ran::of(sandbox.command(command).env("MQSERVER", server));
    run("amqsbcgc DEV.QUEUE.1 QM1", &*server).expect(0, "'far ");
    run("dmpmqmsg -c -i DEV.QUEUE.1 -f stdout -dA", &server).expect(0, "S \"far\"");
    run("amqsputc DEV.QUEUE.1", "nonsense").expect(10, "CHANNEL/TCP/host(port)");
}
