//! Opens the socket of a route.

use std::{
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use discovery::LocalAddress;
use mqi::Reason;
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{TcpSocket, TcpStream, lookup_host},
    time::timeout,
};

use super::{Socket, secure::secure};
use crate::{
    error::Failure,
    event::Listener,
    route::{End, Remote, Route},
};

/// Who could read what a socket carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Privacy {
    /// It is the queue manager's Unix socket.
    Local,
    Tls,
    /// It is plain TCP that does not leave this machine.
    SameHost,
    Exposed,
}

impl Privacy {
    fn of_plain(own: IpAddr, peer: IpAddr) -> Self {
        if peer.to_canonical().is_loopback() || own == peer {
            Self::SameHost
        } else {
            Self::Exposed
        }
    }
}

pub(super) async fn dial(
    route: &Route,
    listener: &Listener,
) -> Result<(Box<dyn Socket>, Privacy), Failure> {
    let remote = match &route.end {
        End::Remote(remote) => remote,
        End::Local(door) => {
            let failure = |error| Failure::caused(Reason::Q_MGR_NOT_AVAILABLE, error);
            let stream = door.open().await.map_err(failure)?;
            return Ok((Box::new(stream), Privacy::Local));
        }
    };
    let failure = |error| Failure::caused(Reason::HOST_NOT_AVAILABLE, error);
    let stream = connect(remote).await.map_err(failure)?;
    if let Some(protection) = &remote.tls {
        let stream = secure(stream, route, &remote.address.host, protection, listener).await?;
        return Ok((Box::new(stream), Privacy::Tls));
    }
    let (own, peer) = (stream.local_addr().map_err(failure)?, stream.peer_addr().map_err(failure)?);
    Ok((Box::new(stream), Privacy::of_plain(own.ip(), peer.ip())))
}

async fn connect(remote: &Remote) -> io::Result<TcpStream> {
    let mut peers: Vec<_> =
        lookup_host((&*remote.address.host, remote.address.port)).await?.collect();
    peers.sort_by_key(|peer| peer.is_ipv6() != remote.tcp.prefers_ipv6);
    let any = [LocalAddress::default()];
    let starts = if remote.local_addresses.is_empty() { &any[..] } else { &remote.local_addresses };
    let mut first_error = None;
    for peer in peers {
        for start in starts {
            let attempt = connect_from(start, peer, remote);
            let limit = remote.tcp.connect_timeout.unwrap_or(Duration::MAX);
            match timeout(limit, attempt).await.unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
            {
                Ok(stream) => return Ok(stream),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
    }
    Err(first_error.unwrap_or_else(|| io::Error::other("the host has no address")))
}

async fn connect_from(
    start: &LocalAddress,
    peer: SocketAddr,
    remote: &Remote,
) -> io::Result<TcpStream> {
    let unusable = |why: &dyn std::fmt::Display| {
        io::Error::other(format!("the local address {start} cannot be used: {why}"))
    };
    let host: IpAddr = match &start.host {
        None if start.ports.is_none() => return socket(peer, remote)?.connect(peer).await,
        None if peer.is_ipv6() => Ipv6Addr::UNSPECIFIED.into(),
        None => Ipv4Addr::UNSPECIFIED.into(),
        Some(host) => {
            let mut found = lookup_host((&**host, 0)).await.map_err(|error| unusable(&error))?;
            let own = found.find(|own| own.is_ipv6() == peer.is_ipv6());
            own.ok_or_else(|| unusable(&"it has another IP version than the host"))?.ip()
        }
    };
    for port in start.ports.clone().unwrap_or(0..=0) {
        let socket = socket(peer, remote)?;
        // Or a port would be lost for a minute after each use.
        socket.set_reuseaddr(true)?;
        match socket.bind(SocketAddr::new(host, port)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => continue,
            outcome => outcome.map_err(|error| unusable(&error))?,
        }
        match socket.connect(peer).await {
            Err(error)
                if matches!(error.kind(), ErrorKind::AddrInUse | ErrorKind::AddrNotAvailable) => {}
            outcome => return outcome,
        }
    }
    Err(unusable(&"all its ports are in use. Give more ports than there are connections"))
}

fn socket(peer: SocketAddr, remote: &Remote) -> io::Result<TcpSocket> {
    let socket = if peer.is_ipv6() { TcpSocket::new_v6()? } else { TcpSocket::new_v4()? };
    let options = SockRef::from(&socket);
    options.set_tcp_nodelay(true)?;
    options.set_keepalive(remote.tcp.keep_alive)?;
    if let Some(idle) = remote.keep_alive.filter(|idle| remote.tcp.keep_alive && !idle.is_zero()) {
        // Linux takes no more.
        let idle = idle.min(Duration::from_secs(32_767));
        options.set_tcp_keepalive(&TcpKeepalive::new().with_time(idle))?;
    }
    remote.tcp.send_buffer_bytes.map(|bytes| options.set_send_buffer_size(bytes)).transpose()?;
    remote.tcp.receive_buffer_bytes.map(|bytes| options.set_recv_buffer_size(bytes)).transpose()?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_and_the_machines_own_address_are_the_same_host() {
        for (own, peer, privacy) in [
            ("127.0.0.1", "127.0.0.2", Privacy::SameHost),
            ("::1", "::ffff:127.0.0.1", Privacy::SameHost),
            ("192.0.2.1", "192.0.2.1", Privacy::SameHost),
            ("192.0.2.1", "192.0.2.2", Privacy::Exposed),
        ] {
            assert_eq!(Privacy::of_plain(own.parse().unwrap(), peer.parse().unwrap()), privacy);
        }
    }
}
