//! A transaction whose socket is cut at each of its steps in turn.

use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::atomic::{AtomicIsize, Ordering},
    thread,
};

use client::{Error, Target, blocking::Connection};
use mqi::{OpenOptions, PutOptions, Reason};

use crate::{
    sandbox::{Sandbox, busy_port},
    stored::{in_syncpoint, persistent, wait_until},
};

const FROM: &str = "DEV.QUEUE.1";
const TO: &str = "DEV.QUEUE.2";
/// The get, the put and the commit, each with its reply.
const STEPS: isize = 6;

/// Carries bytes one way, for as long as `allowed` has another call or reply left.
fn carry(mut from: &TcpStream, mut to: &TcpStream, allowed: &AtomicIsize) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if allowed.fetch_sub(1, Ordering::SeqCst) <= 0 || to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}

fn relay(listener: &TcpListener, server: SocketAddr, allowed: &AtomicIsize) {
    let (client, server) = (listener.accept().unwrap().0, TcpStream::connect(server).unwrap());
    thread::scope(|scope| {
        scope.spawn(|| carry(&client, &server, allowed));
        carry(&server, &client, allowed);
    });
}

/// Moves a message in one transaction, of which only so many `steps` get through.
fn move_message(server: SocketAddr, steps: isize) -> Result<(), Error> {
    let ((listener, port), allowed) = (busy_port(), AtomicIsize::new(isize::MAX));
    let target = Target::Tcp {
        address: format!("127.0.0.1:{port}"),
        channel: "DEV.APP.SVRCONN".into(),
        queue_manager: "QM1".into(),
    };
    thread::scope(|scope| {
        scope.spawn(|| relay(&listener, server, &allowed));
        let mut connection = Connection::connect(&target, "mover").unwrap();
        let from = connection.open(FROM, OpenOptions::INPUT_SHARED).unwrap();
        let to = connection.open(TO, OpenOptions::OUTPUT).unwrap();
        allowed.store(steps, Ordering::SeqCst);
        let message = connection.get(&from, &in_syncpoint())?.unwrap();
        connection.put(&to, &mut persistent(), PutOptions::SYNCPOINT, message.data)?;
        connection.commit()
    })
}

#[test]
fn a_cut_at_any_step_leaves_all_or_nothing_and_is_never_reported_as_a_backout() {
    let sandbox = Sandbox::new();
    let dev = sandbox.dev(&[]);
    for steps in 0..=STEPS {
        sandbox.run(&format!("put {FROM} moving")).expect(0, "Put 1");
        let outcome = move_message(dev.address, steps).map_err(|error| error.reason());
        assert_eq!(outcome, if steps == STEPS { Ok(()) } else { Err(Reason::CONNECTION_BROKEN) });

        // A commit counts once it has arrived, whether or not its reply does.
        let (holder, other) = if steps >= STEPS - 1 { (TO, FROM) } else { (FROM, TO) };
        sandbox.run(&format!("get {holder} --wait 30 --raw")).prints("moving");
        let depths = format!("DISPLAY QLOCAL({holder}) CURDEPTH\nDISPLAY QLOCAL({other}) CURDEPTH");
        wait_until(|| sandbox.mqsc(&depths).stdout.matches("CURDEPTH(0)").count() == 2);
    }
}
