//! ADDRESS and ADDRLIST: patterns for where a caller is.

use std::{
    net::{IpAddr, Ipv4Addr},
    ops::RangeInclusive,
};

/// `10.1.*`, `10.1.2.3-9`, `fe80:*`, `*.example.com` or `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AddressPattern {
    /// Every caller.
    Any,
    /// The values allowed for each of an address's four or eight numbers.
    Numbers(Vec<RangeInclusive<u16>>),
    /// A host's name in small letters, in which `*` is any characters.
    Host(String),
}

impl AddressPattern {
    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_numeric = text.bytes().all(|byte| b"0123456789.*-".contains(&byte));
        let is_name =
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._*-".contains(&byte));
        let pattern = match text {
            "" | "*" => Some(Self::Any),
            _ if is_numeric => numbers(text.split('.').collect(), 4, 10).map(Self::Numbers),
            _ if is_name => Some(Self::Host(text.to_ascii_lowercase())),
            _ => six(text),
        };
        pattern.ok_or_else(|| "it must be an address or a host's name, such as 10.1.*, 10.1.2.3-9 or *.example.com".into())
    }

    /// Whether an address fits. A host's name is for the caller to look up and compare.
    pub fn matches(&self, address: IpAddr) -> bool {
        let found: Vec<u16> = match address.to_canonical() {
            IpAddr::V4(address) => address.octets().map(u16::from).into(),
            IpAddr::V6(address) => address.segments().into(),
        };
        match self {
            Self::Any => true,
            Self::Numbers(wanted) => {
                wanted.len() == found.len()
                    && wanted.iter().zip(found).all(|(range, one)| range.contains(&one))
            }
            Self::Host(_) => false,
        }
    }

    /// Greater for the more specific of two patterns: an address beats a name, and from the left a
    /// number beats a range, and that a wider one.
    pub fn precision(&self) -> (u8, Vec<usize>) {
        match self {
            Self::Any => (0, Vec::new()),
            Self::Host(name) => {
                (1, vec![usize::from(!name.contains('*')), name.replace('*', "").len()])
            }
            Self::Numbers(ranges) => {
                (2, ranges.iter().map(|range| usize::MAX - range.len()).collect())
            }
        }
    }
}

/// An IPv6 pattern. An IPv4 caller is seen as such, even on an IPv6 socket.
fn six(text: &str) -> Option<AddressPattern> {
    if let Ok(IpAddr::V4(mapped)) = text.parse().map(|address: IpAddr| address.to_canonical()) {
        return AddressPattern::parse(&Ipv4Addr::to_string(&mapped)).ok();
    }
    fn split(side: &str) -> Vec<&str> {
        if side.is_empty() { Vec::new() } else { side.split(':').collect() }
    }
    let parts = match text.split_once("::") {
        // After a gap, a final * could stand for any number of parts.
        Some(_) if text.ends_with('*') => return None,
        Some((left, right)) => {
            let (left, right) = (split(left), split(right));
            let gap = vec!["0"; 8usize.checked_sub(left.len() + right.len())?];
            [left, gap, right].concat()
        }
        None => split(text),
    };
    numbers(parts, 8, 16).map(AddressPattern::Numbers)
}

/// A lone `*` stands for as many numbers as are missing, and each of several for one.
fn numbers(mut parts: Vec<&str>, count: usize, radix: u32) -> Option<Vec<RangeInclusive<u16>>> {
    let stars: Vec<_> = (0..parts.len()).filter(|&index| parts[index] == "*").collect();
    let missing = count.checked_sub(parts.len())?;
    match stars[..] {
        _ if missing == 0 => {}
        [only] => _ = parts.splice(only..only, vec!["*"; missing]),
        [.., last] if last + 1 == parts.len() => parts.resize(count, "*"),
        _ => return None,
    }
    let highest = if count == 4 { u8::MAX.into() } else { u16::MAX };
    let number =
        |text: &str| u16::from_str_radix(text, radix).ok().filter(|&number| number <= highest);
    let range = |part: &str| match part.split_once('-') {
        _ if part == "*" => Some(0..=highest),
        Some((low, high)) => Some(number(low)?..=number(high)?).filter(|range| !range.is_empty()),
        None => Some(number(part)?..=number(part)?),
    };
    parts.into_iter().map(range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_ranges_and_stars_match() {
        for (pattern, address, expected) in [
            ("10.*", "10.9.8.7", true),
            ("10.*", "110.9.8.7", false),
            ("10.*.7", "10.9.8.7", true),
            ("10.*.8.1-6", "10.9.8.7", false),
            ("127.0.0.1", "::ffff:127.0.0.1", true),
            ("::ffff:127.0.0.1", "127.0.0.1", true),
            ("::1", "::1", true),
            ("fe80:*", "fe80::a", true),
            ("fe80::0-f", "fe80::1a", false),
            ("0.*", "::1", false),
        ] {
            let pattern = AddressPattern::parse(pattern).unwrap();
            assert_eq!(pattern.matches(address.parse().unwrap()), expected, "{pattern:?}");
        }
    }

    #[test]
    fn what_could_match_nothing_is_refused() {
        for text in ["10.1", "10.256.*", "10.9-1.*", "10.1*.2.3", "10.0.0.0/8", "fe80::*", "a b"] {
            assert!(AddressPattern::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_address_is_more_specific_than_a_name() {
        let patterns = ["*", "*.com", "a.com", "*.1", "10.*", "10.1-9.*", "10.1.*", "10.1.2.3"];
        let precisions = patterns.map(|text| AddressPattern::parse(text).unwrap().precision());
        assert!(precisions.is_sorted_by(|left, right| left < right));
    }
}
