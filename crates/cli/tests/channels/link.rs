//! Stands in front of a queue manager on a port that never changes, and can be cut.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

/// The type and the flags of a segment that confirms a batch, and of one that asks for that.
pub(crate) const CONFIRMATION: [u8; 2] = [0x05, 0x00];
pub(crate) const REQUEST_TO_CONFIRM: [u8; 2] = [0x05, 0x01];

pub(crate) struct Link {
    port: u16,
    plan: Arc<Mutex<Plan>>,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// While there is none, every caller is turned away.
    pub(crate) target: Option<SocketAddr>,
    /// The next such segment is lost, and the link stays down until it is given a target again.
    pub(crate) fail_at: Option<[u8; 2]>,
    sockets: Vec<TcpStream>,
}

impl Link {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self { port: listener.local_addr().unwrap().port(), plan: Arc::default() };
        let plan = Arc::clone(&link.plan);
        thread::spawn(move || {
            for caller in listener.incoming().flatten() {
                let target = plan.lock().unwrap().target;
                let Some(Ok(called)) = target.map(TcpStream::connect) else { continue };
                for (from, to) in [(&caller, &called), (&called, &caller)] {
                    let (from, to, plan) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), plan.clone());
                    thread::spawn(move || {
                        _ = forward(&from, &to, &plan);
                        _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
                    });
                }
                let sockets = &mut plan.lock().unwrap().sockets;
                sockets.retain(|socket| socket.peer_addr().is_ok());
                sockets.extend([caller, called]);
            }
        });
        link
    }

    /// As CONNAME has it.
    pub(crate) fn address(&self) -> String {
        format!("127.0.0.1({})", self.port)
    }

    pub(crate) fn plan(&self) -> MutexGuard<'_, Plan> {
        self.plan.lock().unwrap()
    }

    /// Breaks the sockets that are open now.
    pub(crate) fn cut(&self) {
        self.plan().sockets.drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
    }
}

fn forward(from: &TcpStream, mut to: &TcpStream, plan: &Mutex<Plan>) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut from = io::BufReader::new(from);
    loop {
        let mut segment = vec![0; 8];
        from.read_exact(&mut segment)?;
        segment.resize(u32::from_be_bytes(segment[4..].try_into().unwrap()) as usize, 0);
        from.read_exact(&mut segment[8..])?;
        let mut plan = plan.lock().unwrap();
        if plan.fail_at.take_if(|wanted| *wanted == segment[9..11]).is_some() {
            plan.target = None;
            return Ok(());
        }
        drop(plan);
        to.write_all(&segment)?;
    }
}
