//! The binary channel table, `AMQCLCHL.TAB`.
//!
//! IBM does not publish its layout. After the mark come records, and then a length of zero.
//!
//! | Bytes | Of a record |
//! |---|---|
//! | 4 | Its whole length |
//! | 4 | The length in use after these 20 bytes, or zero if it is deleted |
//! | 12 | Links, which put the records in order of name |
//! | `StrucLength` | An MQCD, as a 32-bit program has it |
//! | 132 | At 8, the length of the lists of exits. The rest has no bearing on connections |
//! | Any | The lists of exits, each ended by a byte 1, and then the peer name |
//!
//! What might protect a channel and cannot be made out stops that channel.

use std::time::Duration;

use mqi::consts::*;

use super::CHANNELS_MAX;
use crate::{Address, Affinity, Channel, LocalAddress, Reconnect, RevocationSource};

pub(super) const MARK: &[u8] = b"AMQR";

const HEADER_BYTES: usize = 20;
const TAIL_BYTES: usize = 132;
const TAIL_EXIT_BYTES: usize = 8;
const RESPONDERS_MAX: usize = 10;

/// The offset and the length of each text of the MQCD.
const NAME: (usize, usize) = (0, 20);
const QUEUE_MANAGER: (usize, usize) = (96, 48);
const EXITS: [(&str, (usize, usize)); 3] =
    [("security", (328, 128)), ("send", (584, 128)), ("receive", (712, 128))];
const CONNECTION_NAME: (usize, usize) = (1024, 264);
const CIPHER: (usize, usize) = (1648, 32);
const LOCAL_ADDRESS: (usize, usize) = (1696, 48);
const CERTIFICATE_LABEL: (usize, usize) = (1876, 64);

/// The offset of each number of the MQCD.
const VERSION: usize = 20;
const CHANNEL_TYPE: usize = 24;
const TRANSPORT: usize = 28;
const MESSAGE_BYTES: usize = 844;
const HEARTBEAT: usize = 1480;
const STRUCTURE_BYTES: usize = 1492;
const PEER_NAME_BYTES: usize = 1684;
const KEEP_ALIVE: usize = 1692;
const SHARING: usize = 1840;
const WEIGHT: usize = 1856;
const AFFINITY: usize = 1860;
const RECONNECT: usize = 1872;
const QUANTUM_SAFE_REQUIRED: usize = 1948;

/// An offset in the file, and what is wrong there.
pub(super) type Damage = (usize, &'static str);

/// Numbers are little-endian. Fields past the end are absent.
#[derive(Clone, Copy)]
struct Fields<'a> {
    bytes: &'a [u8],
}

pub(super) fn parse(bytes: &[u8], default_port: u16) -> Result<Vec<Channel>, Damage> {
    let file = Fields { bytes };
    let (mut channels, mut offset) = (Vec::new(), MARK.len());
    loop {
        let length = file.size(offset).ok_or((offset, "it ends too soon"))?;
        if length == 0 {
            break;
        }
        let record = file.part(offset, length).ok_or((offset, "a record runs past the end"))?;
        let body = record.size(4).and_then(|used| record.part(HEADER_BYTES, used));
        let body = body.ok_or((offset, "a record's lengths disagree"))?;
        if !body.bytes.is_empty() {
            channels.extend(channel(body, default_port).map_err(|cause| (offset, cause))?);
        }
        if channels.len() > CHANNELS_MAX {
            return Err((offset, "it holds more than 10000 channels"));
        }
        offset += length;
    }
    let revocation = revocation(&bytes[offset..]);
    channels.iter_mut().for_each(|channel| channel.revocation.clone_from(&revocation));
    Ok(channels)
}

/// Gives none for a definition that leads nowhere, such as `SYSTEM.DEF.CLNTCONN`.
fn channel(body: Fields, default_port: u16) -> Result<Option<Channel>, &'static str> {
    if !matches!(body.int(VERSION), Some(4..=99)) {
        return Err("a record holds no channel definition of version 4 or later");
    }
    let length = body.size(STRUCTURE_BYTES).filter(|&length| length > STRUCTURE_BYTES);
    let fields = length.and_then(|length| body.part(0, length));
    let fields = fields.ok_or("a channel definition has the wrong length")?;
    let is_client = fields.int(CHANNEL_TYPE) == Some(MQCHT_CLNTCONN);
    let Some(names) = fields.text(CONNECTION_NAME).filter(|_| is_client) else { return Ok(None) };

    let usual = Channel::default();
    let count = |offset| fields.int(offset).and_then(|count| u32::try_from(count).ok());
    let seconds = |offset| count(offset).map(|seconds| Duration::from_secs(seconds.into()));
    let mut channel = Channel {
        name: fields.text(NAME).ok_or("a channel has no name")?,
        queue_manager: fields.text(QUEUE_MANAGER).unwrap_or_default(),
        heartbeat: seconds(HEARTBEAT).unwrap_or(usual.heartbeat),
        message_bytes_max: (count(MESSAGE_BYTES))
            .filter(|bytes| (1..Channel::MESSAGE_BYTES_MAX).contains(bytes))
            .unwrap_or(Channel::MESSAGE_BYTES_MAX),
        sharing_conversations: count(SHARING).unwrap_or(usual.sharing_conversations),
        cipher: fields.text(CIPHER),
        certificate_label: fields.text(CERTIFICATE_LABEL),
        keep_alive: seconds(KEEP_ALIVE).filter(|idle| !idle.is_zero()),
        weight: count(WEIGHT).map_or(0, |weight| weight.min(Channel::WEIGHT_MAX.into()) as u8),
        affinity: match fields.int(AFFINITY) {
            Some(MQCAFTY_NONE) => Affinity::None,
            _ => Affinity::Preferred,
        },
        default_reconnect: match fields.int(RECONNECT) {
            Some(MQRCN_YES) => Reconnect::Yes,
            Some(MQRCN_Q_MGR) => Reconnect::QueueManager,
            Some(MQRCN_DISABLED) => Reconnect::Disabled,
            _ => Reconnect::No,
        },
        ..usual
    };
    // A queue manager stores these unchecked, so a bad one spoils its own channel alone.
    match Address::list_with_port(&names, default_port) {
        Ok(addresses) => channel.addresses = addresses,
        Err(_) => channel.unsupported.push(format!("the connection name {names:?}")),
    }
    let local = fields.text(LOCAL_ADDRESS).unwrap_or_default();
    match LocalAddress::list(&local) {
        Ok(addresses) => channel.local_addresses = addresses,
        Err(_) => channel.unsupported.push(format!("the local address {local:?}")),
    }
    if fields.int(TRANSPORT) != Some(MQXPT_TCP) {
        channel.unsupported.push("a transport other than TCP".to_owned());
    }
    protection(fields, Fields { bytes: &body.bytes[fields.bytes.len()..] }, &mut channel);
    Ok(Some(channel))
}

fn protection(fields: Fields, tail: Fields, channel: &mut Channel) {
    for (kind, field) in EXITS {
        let exit = fields.text(field).map(|name| format!("the {kind} exit {name:?}"));
        channel.unsupported.extend(exit);
    }
    if fields.int(QUANTUM_SAFE_REQUIRED) == Some(MQQSR_REQUIRED) {
        channel.unsupported.push("a quantum-safe key exchange".to_owned());
    }
    let rest = tail.bytes.get(TAIL_BYTES..).unwrap_or_default();
    let lists = tail.size(TAIL_EXIT_BYTES).and_then(|length| rest.split_at_checked(length));
    let (exits, rest) = lists.unwrap_or((rest, &[]));
    if exits.iter().any(u8::is_ascii_graphic) {
        channel.unsupported.push("send or receive exits".to_owned());
    }
    let length = fields.size(PEER_NAME_BYTES).unwrap_or_default();
    let (name, rest) = rest.split_at_checked(length).unwrap_or((&[], rest));
    channel.peer_name = text(name).filter(|name| name.contains('='));
    if length > 0 && channel.peer_name.is_none() || rest.iter().any(u8::is_ascii_graphic) {
        channel.unsupported.push("a peer name in a form that is not known".to_owned());
    }
}

/// The `AUTHINFO` objects of the queue manager's `SSLCRLNL` follow the channels. Their layout is
/// not known, but a responder's URL can be told in any. All else is taken for an LDAP server.
fn revocation(bytes: &[u8]) -> Vec<RevocationSource> {
    let words = bytes.split(|byte| !byte.is_ascii_graphic()).filter(|word| !word.is_empty());
    let responders = words.filter_map(text).filter_map(|word| {
        let start = word.to_ascii_lowercase().find("http://")?;
        Some(RevocationSource::Ocsp(format!("{:.256}", &word[start..])))
    });
    let mut sources: Vec<_> = responders.take(RESPONDERS_MAX).collect();
    if sources.is_empty() && bytes.iter().any(u8::is_ascii_graphic) {
        sources.push(RevocationSource::Ldap("named in the channel table".to_owned()));
    }
    sources
}

fn text(bytes: &[u8]) -> Option<String> {
    let bytes = bytes.split(|&byte| byte == 0).next()?.trim_ascii();
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned())
}

impl Fields<'_> {
    fn part(self, offset: usize, length: usize) -> Option<Self> {
        Some(Self { bytes: self.bytes.get(offset..)?.get(..length)? })
    }

    fn int(self, offset: usize) -> Option<i32> {
        Some(i32::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?))
    }

    fn size(self, offset: usize) -> Option<usize> {
        self.int(offset).map(|size| size.cast_unsigned() as usize)
    }

    fn text(self, (offset, length): (usize, usize)) -> Option<String> {
        text(self.part(offset, length)?.bytes)
    }
}
