//! IBM's way to name a channel in the handshake, so that the server can pick its certificate.

const SUFFIX: &str = ".chl.mq.ibm.com";

/// The server name that stands for a channel.
pub fn encode(channel: &str) -> String {
    let spell = |byte: u8| match byte {
        b'A'..=b'Z' | b'0'..=b'9' => char::from(byte.to_ascii_lowercase()).to_string(),
        _ => format!("{byte:02x}-"),
    };
    channel.bytes().map(spell).chain([SUFFIX.to_owned()]).collect()
}

/// The channel that a server name stands for, or `None` for any other name.
pub fn decode(server_name: &str) -> Option<String> {
    let server_name = server_name.to_ascii_lowercase();
    let mut channel = String::new();
    let mut rest = server_name.strip_suffix(SUFFIX)?.as_bytes();
    while !rest.is_empty() {
        let (byte, after) = match rest {
            [high, low, b'-', after @ ..] => {
                let digit = |byte: &u8| char::from(*byte).to_digit(16);
                ((digit(high)? * 16 + digit(low)?) as u8, after)
            }
            [byte, after @ ..] if byte.is_ascii_alphanumeric() => {
                (byte.to_ascii_uppercase(), after)
            }
            _ => return None,
        };
        channel.push(byte.is_ascii_graphic().then_some(char::from(byte))?);
        rest = after;
    }
    (!channel.is_empty()).then_some(channel)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channel_survives_the_encoding() {
        for (channel, name) in [
            ("CASE.2", "case2e-2.chl.mq.ibm.com"),
            ("TO.QMa", "to2e-qm61-.chl.mq.ibm.com"),
            ("2E_%", "2e5f-25-.chl.mq.ibm.com"),
        ] {
            assert_eq!(encode(channel), name);
            assert_eq!(decode(name).as_deref(), Some(channel));
        }
    }

    #[test]
    fn other_names_stand_for_no_channel() {
        assert_eq!((decode("*"), decode("mq.example.com")), (None, None));
        for label in ["", "a.b", "-", "zz-", "0a-", "ff-", "é"] {
            assert_eq!(decode(&format!("{label}{SUFFIX}")), None, "{label}");
        }
    }
}
