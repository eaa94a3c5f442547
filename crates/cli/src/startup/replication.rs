//! The NativeHA stanzas of `qm.ini`.

use std::{
    fs,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket},
    os::unix::fs::PermissionsExt,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use discovery::{Address, LocalAddress};
use ini::{Ini, Stanza};
use replication::{Instance, Settings};
use server::{Config, Replication};
use tls::GroupKey;
use zeroize::Zeroizing;

use super::{number, place};

pub(crate) const LOCAL_STANZA: &str = "NativeHALocalInstance";
pub(crate) const INSTANCE_STANZA: &str = "NativeHAInstance";
pub(crate) const ADDRESS_KEY: &str = "ReplicationAddress";
const RECOVERY_STANZA: &str = "NativeHARecoveryGroup";
/// In the queue manager's folder, unless `KeyRepository` names another.
pub(crate) const KEY_FILE: &str = "replication.pem";
const DEFAULT_PORT: u16 = 9414;
const NAME_BYTES_MAX: usize = 48;

/// Keys of the local stanza that are read, or that only name or tune what is not here.
const KNOWN_KEYS: [&str; 12] = [
    "Name",
    "LocalAddress",
    "KeyRepository",
    "CipherSpec",
    "HeartbeatInterval",
    "HeartbeatTimeout",
    "RetainedLogMiB",
    "RetryInterval",
    "GroupName",
    "GroupRole",
    "GroupCipherSpec",
    "GroupLocalAddress",
];
const TLS_1_3_SUITES: [&str; 3] =
    ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"];

/// Whether it is the name of an instance, as a value parser.
pub(crate) fn instance_name(text: &str) -> Result<String, String> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "._-%/".contains(c));
    match is_plain && (1..=NAME_BYTES_MAX).contains(&text.len()) {
        true => Ok(text.to_owned()),
        false => Err(format!("it must be 1 to {NAME_BYTES_MAX} of A-Z a-z 0-9 . _ - % /")),
    }
}

/// The time between heartbeats. A mistake in `qm.ini` must not keep an instance from being ended,
/// so it gives the usual time.
pub(crate) fn heartbeat(ini: Option<&Ini>) -> Duration {
    let get = |key: &str| ini?.get(LOCAL_STANZA, key).filter(|value| !value.is_empty());
    timing(&get).map_or(Settings::HEARTBEAT, |(heartbeat, _)| heartbeat)
}

/// `None` if the queue manager is not replicated.
pub(super) fn read(
    ini: &Ini,
    config: &Config,
    warnings: &mut Vec<String>,
) -> Result<Option<Replication>> {
    let is_given = |name| ini.stanzas(name).any(|stanza| !stanza.is_empty());
    if ![LOCAL_STANZA, INSTANCE_STANZA, RECOVERY_STANZA].into_iter().any(is_given) {
        return Ok(None);
    }
    let get = |key: &str| ini.get(LOCAL_STANZA, key).filter(|value| !value.is_empty());
    let in_local = || format!("in {}", place(ini, LOCAL_STANZA));
    refuse_recovery_groups(ini)?;
    let members = members(ini).with_context(|| format!("in {}", place(ini, INSTANCE_STANZA)))?;
    let name =
        get("Name").context("Name is missing; crtmqm -lr NAME sets it").with_context(in_local)?;
    let Some((_, own)) = members.iter().find(|(member, _)| member == name) else {
        bail!(
            "no {INSTANCE_STANZA} stanza in {} has this instance's Name={name}",
            ini.path().display()
        );
    };
    for (key, _) in ini.stanzas(LOCAL_STANZA).flat_map(Stanza::settings) {
        if !KNOWN_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key)) {
            warnings.push(format!("{key} in the {LOCAL_STANZA} stanza has no effect."));
        }
    }
    let (heartbeat, timeout) = timing(&get).with_context(in_local)?;
    let retained = number::<u64>(&get, "RetainedLogMiB", 0..=1 << 20).with_context(in_local)?;
    let instance = |(name, Address { host, port }): &(String, Address)| Instance {
        name: name.clone(),
        address: if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        },
    };
    let group = Settings {
        queue_manager: config.name.clone(),
        name: name.to_owned(),
        instances: members.iter().map(instance).collect(),
        layout: config.layout.clone(),
        log: config.log,
        heartbeat,
        timeout,
        retained_bytes: retained.map_or(Settings::RETAINED_BYTES, |mebibytes| mebibytes << 20),
        cached_bytes: Settings::CACHED_BYTES,
    };
    let listen = listen_address(own, get("LocalAddress")).with_context(in_local)?;
    let path = config.layout.data_dir.join(get("KeyRepository").unwrap_or(KEY_FILE));
    let key = key(&path, suite(get("CipherSpec"), warnings), warnings)?;
    Ok(Some(Replication { group, listen, key }))
}

/// Running without the copy in another region would leave messages less safe than was meant.
fn refuse_recovery_groups(ini: &Ini) -> Result<()> {
    let is =
        |value: Option<&str>, word| value.is_some_and(|value| value.eq_ignore_ascii_case(word));
    let is_enabled = |stanza: &Stanza| !stanza.is_empty() && !is(stanza.get("Enabled"), "No");
    ensure!(
        !ini.stanzas(RECOVERY_STANZA).any(is_enabled)
            && !is(ini.get(LOCAL_STANZA, "GroupRole"), "Recovery"),
        "{} cannot be honoured: there is no replication between groups. Remove it, and any \
         GroupRole=Recovery, to run without",
        place(ini, RECOVERY_STANZA)
    );
    Ok(())
}

fn members(ini: &Ini) -> Result<Vec<(String, Address)>> {
    let mut members: Vec<(String, Address)> = Vec::new();
    for stanza in ini.stanzas(INSTANCE_STANZA).filter(|stanza| !stanza.is_empty()) {
        let name = stanza.get("Name").context("Name is missing")?;
        instance_name(name).map_err(|why| anyhow::anyhow!("Name={name} is not allowed: {why}"))?;
        let text =
            stanza.get(ADDRESS_KEY).with_context(|| format!("{name} has no {ADDRESS_KEY}"))?;
        let Ok([address]) = <[_; 1]>::try_from(Address::list_with_port(text, DEFAULT_PORT)?) else {
            bail!("the {ADDRESS_KEY} of {name} must be one address");
        };
        // The same stanza may be both in `qm.ini` and in the files that are laid over it.
        match members.iter().find(|(other, at)| other == name || *at == address) {
            Some((other, at)) if other == name && *at == address => {}
            Some((other, _)) => bail!("{other} and {name} have the same name or the same address"),
            None => members.push((name.to_owned(), address)),
        }
    }
    ensure!(
        [3, 5].contains(&members.len()),
        "there must be 3 or 5 instances, each with Name and {ADDRESS_KEY}, and there are {}",
        members.len()
    );
    Ok(members)
}

fn timing(get: super::Settings) -> Result<(Duration, Duration)> {
    let interval = number(get, "HeartbeatInterval", 10..=60_000)?.map(Duration::from_millis);
    let timeout = number(get, "HeartbeatTimeout", 500..=120_000)?.map(Duration::from_millis);
    let timeout = timeout.unwrap_or(Settings::TIMEOUT.max(2 * interval.unwrap_or_default()));
    Ok((interval.unwrap_or(Settings::HEARTBEAT).min(timeout / 8), timeout))
}

/// Every address of the machine, unless the instance's own is loopback or `local` names one.
fn listen_address(own: &Address, local: Option<&str>) -> Result<SocketAddr> {
    let local = local.map(LocalAddress::list).transpose()?.unwrap_or_default();
    let LocalAddress { host, ports } = local.into_iter().next().unwrap_or_default();
    let port = ports.map_or(own.port, |ports| *ports.start());
    let is_loopback =
        own.host == "localhost" || own.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    match host.or(is_loopback.then(|| own.host.clone())) {
        Some(host) => ((&*host, port).to_socket_addrs().into_iter().flatten())
            .min_by_key(SocketAddr::is_ipv6)
            .with_context(|| format!("the address of {host} cannot be found")),
        None if UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).is_ok() => {
            Ok((Ipv6Addr::UNSPECIFIED, port).into())
        }
        None => Ok((Ipv4Addr::UNSPECIFIED, port).into()),
    }
}

/// The one suite that `CipherSpec` allows, if it names one.
fn suite(cipher_spec: Option<&str>, warnings: &mut Vec<String>) -> Option<&'static str> {
    let name = cipher_spec?.to_ascii_uppercase();
    let suite = TLS_1_3_SUITES.into_iter().find(|suite| *suite == name);
    if suite.is_none() && (!name.starts_with("ANY") || name == "ANY_TLS12") {
        warnings.push(format!("CipherSpec={name} has no effect: replication always uses TLS 1.3."));
    }
    suite
}

fn key(path: &Path, suite: Option<&str>, warnings: &mut Vec<String>) -> Result<GroupKey> {
    let shown = path.display();
    let advice = || {
        format!(
            "the replication key {shown} cannot be used. Make one with `quaymaster ha keys FILE`, \
             and copy it to that place on every instance"
        )
    };
    let pem = Zeroizing::new(fs::read(path).with_context(advice)?);
    if fs::metadata(path)?.permissions().mode() & 0o007 != 0 {
        warnings
            .push(format!("Any account may read the replication key {shown}. Give it mode 600."));
    }
    GroupKey::parse(&pem, suite).with_context(advice)
}
