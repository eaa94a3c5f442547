//! Stands between a client and a queue manager on a port that never changes, and can meddle.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use client::Settings;
use wire::{Capabilities3, Frame, Kind};

use crate::server::CHANNEL;

pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    plan: Arc<Mutex<Plan>>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) target: Option<SocketAddr>,
    /// The next segment of this type is lost, and its socket with it.
    pub(crate) cut_at: Option<Kind>,
    /// Hides the client's offer of plain gets, which IBM's queue managers refuse.
    pub(crate) refuses_plain_gets: bool,
    /// The clients' ends of the sockets so far.
    pub(crate) clients: Vec<TcpStream>,
}

impl Relay {
    pub(crate) fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let plan = Arc::new(Mutex::new(Plan { target: Some(target), ..Plan::default() }));
        let relay = Self { address: listener.local_addr().unwrap(), plan: Arc::clone(&plan) };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let target = plan.lock().unwrap().target;
                let Some(Ok(server)) = target.map(TcpStream::connect) else { continue };
                plan.lock().unwrap().clients.push(client.try_clone().unwrap());
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to, plan) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), plan.clone());
                    thread::spawn(move || {
                        _ = forward(&from, &to, &plan);
                        _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
                    });
                }
            }
        });
        relay
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::hosts(self.address.to_string()).channel(CHANNEL)
    }

    pub(crate) fn plan(&self) -> std::sync::MutexGuard<'_, Plan> {
        self.plan.lock().unwrap()
    }

    /// Sends a frame to the latest client, which must be idle.
    pub(crate) fn inject(&self, frame: &Frame) {
        let mut bytes = Vec::new();
        wire::Encoder::new(&wire::Agreed::default()).encode(frame, &mut bytes);
        self.plan().clients.last().unwrap().write_all(&bytes).unwrap();
    }
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, plan: &Mutex<Plan>) -> io::Result<()> {
    to.set_nodelay(true)?;
    loop {
        let mut segment = vec![0; 8];
        from.read_exact(&mut segment)?;
        segment.resize(u32::from_be_bytes(segment[4..].try_into().unwrap()) as usize, 0);
        from.read_exact(&mut segment[8..])?;
        let header_bytes = if segment.starts_with(b"TSHM") { 36 } else { 28 };
        let kind = Kind(segment[header_bytes - 19]);
        let mut plan = plan.lock().unwrap();
        if plan.cut_at.take_if(|wanted| *wanted == kind).is_some() {
            return Ok(());
        }
        if kind == Kind::INITIAL_DATA && plan.refuses_plain_gets {
            segment[header_bytes + 132] &= !Capabilities3::PLAIN_GETS.bits();
        }
        drop(plan);
        to.write_all(&segment)?;
    }
}
