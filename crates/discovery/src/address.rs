//! Hosts and ports, as connection names and local addresses spell them.

use std::{fmt, net::Ipv6Addr, ops::RangeInclusive, str::FromStr};

const HOST_BYTES_MAX: usize = 255;

/// Where a queue manager listens: `host`, `host(port)` or `host:port`.
///
/// The host is a name, an IPv4 address or an IPv6 address. The last needs brackets before `:port`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// Without brackets.
    pub host: String,
    /// 1414, if none was given.
    pub port: u16,
}

/// Where a connection starts: `host`, `host(port)`, `host(low,high)`, `(port)` or `(low,high)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalAddress {
    /// Any, if none.
    pub host: Option<String>,
    /// Any, if none.
    pub ports: Option<RangeInclusive<u16>>,
}

/// Text that is not an address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not an address: {cause}")]
pub struct AddressError {
    text: String,
    cause: &'static str,
}

impl Address {
    /// The port of an address that names none.
    pub const DEFAULT_PORT: u16 = 1414;
    pub(crate) const LIST_MAX: usize = 256;

    /// Reads addresses with commas between them.
    pub fn list(text: &str) -> Result<Vec<Self>, AddressError> {
        Self::list_with_port(text, Self::DEFAULT_PORT)
    }

    /// Reads addresses with commas between them, and gives `port` to those that name none.
    pub fn list_with_port(text: &str, port: u16) -> Result<Vec<Self>, AddressError> {
        let items = || text.split(',').filter(|item| !item.trim().is_empty());
        match items().count() {
            0 => Err(AddressError::new(text, "write host(port), such as localhost(1414)")),
            1..=Self::LIST_MAX => items().map(|item| Self::with_port(item, port)).collect(),
            _ => Err(AddressError::new(text, "a list may hold 256 addresses at most")),
        }
    }

    pub(crate) fn with_port(text: &str, default_port: u16) -> Result<Self, AddressError> {
        let parse = |text: &str| {
            let (name, number) = match (split_parentheses(text)?, text.rsplit_once(':')) {
                ((name, None), Some((before, after)))
                    if before.ends_with(']') || !before.contains(':') && !name.starts_with('[') =>
                {
                    (before, Some(after))
                }
                (parts, _) => parts,
            };
            Ok(Self { host: host(name)?, port: number.map_or(Ok(default_port), port)? })
        };
        parse(text.trim()).map_err(|cause| AddressError::new(text, cause))
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Self::with_port(text, Self::DEFAULT_PORT)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({})", self.host, self.port)
    }
}

impl LocalAddress {
    /// Reads local addresses with commas between them. Blank text holds none.
    pub fn list(text: &str) -> Result<Vec<Self>, AddressError> {
        let mut inside = false;
        let items = text.split(|character| {
            inside = character == '(' || inside && character != ')';
            character == ',' && !inside
        });
        items.filter(|item| !item.trim().is_empty()).map(str::parse).collect()
    }
}

impl FromStr for LocalAddress {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let range = |text: &str| {
            let (low, high) = text.split_once(',').unwrap_or((text, text));
            let range = port(low)?..=port(high)?;
            if range.is_empty() { Err("put the lower port first") } else { Ok(range) }
        };
        let parse = |text: &str| {
            let (name, ports) = split_parentheses(text)?;
            Ok(Self {
                host: (!name.is_empty()).then(|| host(name)).transpose()?,
                ports: ports.map(range).transpose()?,
            })
        };
        parse(text.trim()).map_err(|cause| AddressError::new(text, cause))
    }
}

impl fmt::Display for LocalAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.host.as_deref().unwrap_or_default())?;
        match self.ports.clone().map(RangeInclusive::into_inner) {
            Some((low, high)) if low == high => write!(formatter, "({low})"),
            Some((low, high)) => write!(formatter, "({low},{high})"),
            None => Ok(()),
        }
    }
}

impl AddressError {
    fn new(text: &str, cause: &'static str) -> Self {
        Self { text: format!("{:.300}", text.trim()), cause }
    }
}

fn split_parentheses(text: &str) -> Result<(&str, Option<&str>), &'static str> {
    let Some((before, rest)) = text.split_once('(') else { return Ok((text, None)) };
    let inside = rest.strip_suffix(')').ok_or("close the parenthesis after the port")?;
    Ok((before.trim_end(), Some(inside)))
}

fn host(text: &str) -> Result<String, &'static str> {
    let text = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let is_name = |name: &str| {
        (1..=HOST_BYTES_MAX).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    let is_ipv6 = match text.split_once('%') {
        Some((address, zone)) => address.parse::<Ipv6Addr>().is_ok() && is_name(zone),
        None => text.parse::<Ipv6Addr>().is_ok(),
    };
    if is_ipv6 || is_name(text) {
        Ok(text.to_owned())
    } else {
        Err("the host must be a name or an IP address, as in localhost(1414) or [::1]:1414")
    }
}

fn port(text: &str) -> Result<u16, &'static str> {
    let number = text.trim().parse().ok().filter(|&port| port != 0);
    number.ok_or("a port is a number from 1 to 65535")
}
