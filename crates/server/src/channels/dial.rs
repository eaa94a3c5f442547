//! Calls another queue manager, and comes to terms with it.

use std::{
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use channel::{Ending, own_offer};
use discovery::{Address, LocalAddress};
use engine::Identity;
use mqi::consts::*;
use objects::{Kind, Object};
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{TcpSocket, TcpStream, lookup_host},
    time::timeout,
};
use wire::{
    StatusCode,
    transfer::{Call, Flow},
};

use super::{line::Line, pump::Meeting};
use crate::{
    descriptors::{self, Purpose},
    hub::Hub,
    listeners::KEEPALIVE_IDLE,
    security::{Denial, tls},
};

/// For each address, so that one that does not answer leaves time for the next.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Two rounds are usual. A partner that needs more than this will never agree.
pub(super) const ROUNDS_MAX: usize = 4;

/// The addresses to try in turn, if the channel can be used at all.
pub(super) fn addresses(channel: &Object) -> Result<Vec<Address>, Ending> {
    let unusable = |id, cause| Err(Ending::Link { id, cause });
    if let Some(attribute) = admin::unhonoured_protections(channel).next() {
        return unusable(
            "AMQ9558E",
            format!("it has {}, which is not supported", attribute.keyword),
        );
    } else if channel.int(MQIACH_XMIT_PROTOCOL_TYPE) != MQXPT_TCP {
        return unusable("AMQ9531E", "it needs TRPTYPE(TCP)".into());
    }
    Address::list(channel.text(MQCACH_CONNECTION_NAME))
        .or_else(|error| unusable("AMQ9205E", format!("its CONNAME is wrong: {error}")))
}

pub(super) async fn connect(
    hub: &Hub,
    channel: &Object,
    address: &Address,
) -> Result<TcpStream, Ending> {
    let prefers_ipv6 =
        hub.call(|engine, _| engine.queue_manager().int(MQIA_IP_ADDRESS_VERSION)) == MQIPADDR_IPV6;
    let attempt = async {
        let mut starts =
            LocalAddress::list(channel.text(MQCACH_LOCAL_ADDRESS)).map_err(io::Error::other)?;
        starts.resize(starts.len().max(1), LocalAddress::default());
        let mut peers: Vec<_> = lookup_host((&*address.host, address.port)).await?.collect();
        peers.sort_by_key(|peer| peer.is_ipv6() != prefers_ipv6);
        let mut first_error = None;
        for peer in peers {
            for start in &starts {
                match timeout(CONNECT_TIMEOUT, connect_from(start, peer)).await {
                    Ok(Ok(stream)) => return Ok(stream),
                    Ok(Err(error)) => _ = first_error.get_or_insert(error),
                    Err(_) => _ = first_error.get_or_insert(ErrorKind::TimedOut.into()),
                }
            }
        }
        Err(first_error.unwrap_or_else(|| io::Error::other("the host has no address")))
    };
    attempt.await.map_err(|error: io::Error| Ending::Link {
        id: "AMQ9202E",
        cause: format!(
            "{address} cannot be reached ({error}). Check CONNAME, and that a listener runs there"
        ),
    })
}

async fn connect_from(start: &LocalAddress, peer: SocketAddr) -> io::Result<TcpStream> {
    let host: IpAddr = match &start.host {
        None if peer.is_ipv6() => Ipv6Addr::UNSPECIFIED.into(),
        None => Ipv4Addr::UNSPECIFIED.into(),
        Some(host) => {
            let own = lookup_host((&**host, 0)).await?.find(|own| own.is_ipv6() == peer.is_ipv6());
            own.ok_or_else(|| io::Error::other("LOCLADDR has another IP version"))?.ip()
        }
    };
    for port in start.ports.clone().unwrap_or(0..=0) {
        let socket = if peer.is_ipv6() { TcpSocket::new_v6()? } else { TcpSocket::new_v4()? };
        descriptors::check(&socket, Purpose::Ordinary).map_err(io::Error::other)?;
        let options = SockRef::from(&socket);
        options.set_tcp_nodelay(true)?;
        options.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE_IDLE))?;
        options.set_reuse_address(true)?;
        match socket.bind((host, port).into()) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => continue,
            outcome => outcome?,
        }
        match socket.connect(peer).await {
            Err(error) if error.kind() == ErrorKind::AddrNotAvailable => {}
            // The kernel may give a socket the very port that it calls, and it then answers itself.
            Ok(stream) if stream.local_addr()? == peer => {
                return Err(ErrorKind::ConnectionRefused.into());
            }
            outcome => return outcome,
        }
    }
    Err(io::Error::other("every port of LOCLADDR is in use"))
}

pub(super) async fn negotiate(
    hub: &Arc<Hub>,
    channel: &Arc<Object>,
    socket: TcpStream,
) -> Result<Meeting, Ending> {
    let [local_address, address] = [socket.local_addr(), socket.peer_addr()]
        .map(|end| end.map(|end| format!("{}({})", end.ip(), end.port())).unwrap_or_default());
    let report = |denial: &Denial| {
        let (channel, address) = (channel.name.clone(), address.clone());
        hub.report_denial(&Identity { channel, address, ..Identity::default() }, denial);
    };
    let (mut line, tls) = match tls::is_wanted(channel).inspect_err(report)? {
        false => (Line::new(socket), None),
        true => {
            let (stream, status) = tls::connect(hub, socket, channel).await.inspect_err(report)?;
            (Line::new(stream), Some(status))
        }
    };
    let call = if channel.kind == Kind::Requester { Call::Request } else { Call::Send };
    let mut offer = hub.call(|engine, _| own_offer(engine.queue_manager(), channel));
    for _ in 0..ROUNDS_MAX {
        let (theirs, is_counter_offer) = match line.ask(offer.call(call)).await? {
            Flow::Initial { data, is_counter_offer } => (data, is_counter_offer),
            other => return Err(Ending::unexpected(&other)),
        };
        offer.terms = offer
            .terms
            .meet(&theirs)
            .map_err(|code| Ending::Refused { code, value: theirs.sequence_wrap })?;
        if !is_counter_offer {
            let (channel, terms) = (Arc::clone(channel), offer.terms);
            return Ok(Meeting { line, channel, terms, theirs, address, local_address, tls });
        }
    }
    Err(Ending::Refused { code: StatusCode::NEGOTIATION_FAILED, value: 0 })
}
