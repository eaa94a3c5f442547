//! The connections between replicas: TLS over TCP, and each message after its length.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use replication::{Link, MESSAGE_BYTES_MAX, Pending, Replica};
use tls::{GroupKey, GroupStream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    runtime::Handle,
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};

use crate::{Error, error_log::ErrorLog, listeners};

/// What a caller has before it has proved that it is an instance.
const HANDSHAKE_TIME: Duration = Duration::from_secs(2);
const HANDSHAKES_MAX: usize = 256;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// A message up to this size is joined to its length, so that they go in one packet.
const JOINED_BYTES_MAX: usize = 64 << 10;
/// Memory for more than this is taken only as the message arrives.
const RESERVED_BYTES_MAX: usize = 4 << 20;

struct Connection(GroupStream);

pub(super) async fn connect(key: &GroupKey, address: &str) -> io::Result<Box<dyn Link>> {
    let socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    Ok(Box::new(Connection(key.connect(socket).await?)))
}

pub(super) fn listen(
    runtime: &Handle,
    address: SocketAddr,
    key: GroupKey,
    replica: &Replica,
    log: &ErrorLog,
) -> Result<(), Error> {
    let _runtime = runtime.enter();
    let failed = |cause| Error::Listen { name: "for replication".into(), address, cause };
    tokio::spawn(accept(
        listeners::bind(address).map_err(failed)?,
        key,
        replica.clone(),
        log.clone(),
    ));
    Ok(())
}

async fn accept(listener: TcpListener, key: GroupKey, replica: Replica, log: ErrorLog) {
    let handshakes = Arc::new(Semaphore::new(HANDSHAKES_MAX));
    while let Ok(turn) = Arc::clone(&handshakes).acquire_owned().await {
        let Ok((socket, from)) = listener.accept().await else {
            sleep(ACCEPT_RETRY).await;
            continue;
        };
        let (key, replica, log) = (key.clone(), replica.clone(), log.clone());
        tokio::spawn(async move {
            if let Err(error) = serve(socket, turn, &key, &replica).await
                && error.kind() == io::ErrorKind::PermissionDenied
            {
                let from = from.ip().to_canonical();
                log.write(
                    "AMQ3210E",
                    format_args!("A caller at {from} was refused replication: {error}."),
                );
            }
        });
    }
}

async fn serve(
    socket: TcpStream,
    turn: OwnedSemaphorePermit,
    key: &GroupKey,
    replica: &Replica,
) -> io::Result<()> {
    let mut connection = Connection(timeout(HANDSHAKE_TIME, key.accept(socket)).await??);
    drop(turn);
    loop {
        let request = connection.receive().await?;
        connection.send(&replica.answer(&request).await).await?;
    }
}

impl Connection {
    async fn send(&mut self, message: &[u8]) -> io::Result<()> {
        let length = (checked(message.len())? as u32).to_le_bytes();
        let (first, rest) = message.split_at(message.len().min(JOINED_BYTES_MAX));
        self.0.write_all(&[&length, first].concat()).await?;
        self.0.write_all(rest).await
    }

    async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let length = checked(self.0.read_u32_le().await? as usize)?;
        let mut message = Vec::with_capacity(length.min(RESERVED_BYTES_MAX));
        match (&mut self.0).take(length as u64).read_to_end(&mut message).await? == length {
            true => Ok(message),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

fn checked(length: usize) -> io::Result<usize> {
    match length <= MESSAGE_BYTES_MAX {
        true => Ok(length),
        false => Err(io::Error::other(format!("a message exceeds {MESSAGE_BYTES_MAX} bytes"))),
    }
}

/// OpenSSL describes a peer that has gone by the lines of its own source.
fn in_plain_words(error: io::Error) -> io::Error {
    let is_from_tls = error.get_ref().is_some_and(|cause| cause.source().is_some());
    if is_from_tls { io::Error::other("the connection was broken") } else { error }
}

impl Link for Connection {
    fn call(&mut self, request: Vec<u8>) -> Pending<'_, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let reply = async {
                self.send(&request).await?;
                self.receive().await
            };
            reply.await.map_err(in_plain_words)
        })
    }
}
