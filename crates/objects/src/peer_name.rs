//! SSLPEER and SSLCERTI: patterns for the distinguished name in a certificate.

/// The parts that a name may have, the most telling first. Those on one row are synonyms.
const PARTS: [&[&str]; 17] = [
    &["SERIALNUMBER"],
    &["MAIL", "E", "EMAIL", "EMAILADDRESS"],
    &["UID", "USERID"],
    &["CN"],
    &["T", "TITLE"],
    &["OU"],
    &["DC"],
    &["O"],
    &["STREET"],
    &["L"],
    &["ST", "SP", "S"],
    &["PC", "POSTALCODE"],
    &["C"],
    &["UNSTRUCTUREDNAME"],
    &["UNSTRUCTUREDADDRESS"],
    &["DNQ", "DNQUALIFIER"],
    &["SN", "SURNAME"],
];

/// The one part that is compared as a number in hex.
const SERIAL_NUMBER: usize = 0;

/// A pattern, or a certificate's own name. Case does not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PeerName([Vec<Part>; PARTS.len()]);

/// One value, and whether a wildcard stands before it and after it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Part {
    text: String,
    open: (bool, bool),
}

impl PeerName {
    /// Reads a pattern such as `CN=app*, O="Example, Inc"`. The error says what is wrong with it.
    pub fn pattern(text: &str) -> Result<Self, String> {
        Self::read(text, true)
    }

    /// Reads a certificate's name, as RFC 2253 writes it. One that cannot be read has no parts.
    pub fn of_certificate(text: &str) -> Self {
        Self::read(text, false).unwrap_or(Self(Default::default()))
    }

    /// Whether a name has all that this pattern asks for. Parts that repeat, such as OU, must match
    /// in order from the first.
    pub fn matches(&self, name: &Self) -> bool {
        self.0.iter().zip(&name.0).all(|(wanted, found)| {
            wanted.len() <= found.len()
                && wanted.iter().zip(found).all(|(one, part)| one.matches(&part.text))
        })
    }

    /// Greater for the more specific of two patterns: part by part, a value beats one with a
    /// wildcard, and more characters beat fewer.
    pub fn precision(&self) -> Vec<Vec<(u8, usize)>> {
        let rank =
            |part: &Part| (2 - u8::from(part.open.0) - u8::from(part.open.1), part.text.len());
        self.0.iter().map(|parts| parts.iter().map(rank).collect()).collect()
    }

    fn read(text: &str, is_pattern: bool) -> Result<Self, String> {
        let mut name = Self(Default::default());
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (key, after) =
                rest.split_once('=').ok_or("each part is a key, = and a value, as in CN=app")?;
            let (mut part, after) = Part::read(after.trim_start(), is_pattern)?;
            let key = key.trim().to_ascii_uppercase();
            match PARTS.iter().position(|synonyms| synonyms.contains(&key.as_str())) {
                Some(index) => {
                    if index == SERIAL_NUMBER {
                        part.text = part.text.replace(':', "").trim_start_matches('0').to_owned();
                    }
                    name.0[index].push(part);
                }
                None if is_pattern => {
                    return Err(format!("{key:.40} is not a part of a name, as CN and OU are"));
                }
                None => {}
            }
            rest = after.trim_start();
        }
        Ok(name)
    }
}

impl Part {
    /// Returns what follows its separator.
    fn read(text: &str, is_pattern: bool) -> Result<(Self, &str), String> {
        // Each byte, and whether it was escaped.
        let (mut bytes, mut quoted, mut rest) = (Vec::new(), false, text.as_bytes());
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                b'"' => quoted = !quoted,
                b',' | b';' if !quoted => break,
                b'+' if !is_pattern => break,
                b'\\' => {
                    let digits =
                        rest.get(..2).filter(|pair| pair.iter().all(u8::is_ascii_hexdigit));
                    let coded = digits
                        .and_then(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
                    let escaped =
                        coded.or(rest.first().copied()).ok_or("it ends in a backslash")?;
                    bytes.push((escaped, true));
                    rest = &rest[if coded.is_some() { 2 } else { 1 }..];
                }
                _ => bytes.push((byte, false)),
            }
        }
        if quoted {
            return Err("a double quote is never closed".into());
        }
        while bytes.pop_if(|last| *last == (b' ', false)).is_some() {}
        let wild = (b'*', false);
        let ends_open = is_pattern && bytes.pop_if(|last| *last == wild).is_some();
        let starts_open = is_pattern && bytes.first() == Some(&wild);
        let value: Vec<_> =
            bytes[usize::from(starts_open)..].iter().map(|&(byte, _)| byte).collect();
        let part = Self {
            text: String::from_utf8_lossy(&value).to_lowercase(),
            open: (starts_open, ends_open),
        };
        Ok((part, &text[text.len() - rest.len()..]))
    }

    fn matches(&self, value: &str) -> bool {
        match self.open {
            (false, false) => value == self.text,
            (false, true) => value.starts_with(&self.text),
            (true, false) => value.ends_with(&self.text),
            (true, true) => value.contains(&self.text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_only_the_parts_that_it_names() {
        let name = PeerName::of_certificate(
            r"SERIALNUMBER=00:A1,CN=Ann \2Cx,OU=Sales,OU=EU,O=Caf\C3\A9\, Ltd,2.5.4.9=z",
        );
        for (pattern, expected) in [
            ("", true),
            ("cn=ann*", true),
            (r#"O="Café, Ltd"; OU=*ale*"#, true),
            ("OU=Sales, OU=EU, SERIALNUMBER=a1", true),
            ("OU=EU", false),
            ("CN=Ann", false),
            (r"CN=Ann\*", false),
            ("L=*", false),
        ] {
            assert_eq!(PeerName::pattern(pattern).unwrap().matches(&name), expected, "{pattern}");
        }
    }

    #[test]
    fn a_value_cannot_pass_for_another_part() {
        let forged = PeerName::of_certificate(r"CN=x\,O=Bank");
        assert!(!PeerName::pattern("O=Bank").unwrap().matches(&forged));
        assert!(["CN", "XX=1", "CN=\"a"].iter().all(|text| PeerName::pattern(text).is_err()));
    }
}
