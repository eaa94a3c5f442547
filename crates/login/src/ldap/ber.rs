//! The part of BER that LDAP uses: tags of one byte, and definite lengths (RFC 4511, 5.1).

use zeroize::Zeroizing;

pub(super) const BOOLEAN: u8 = 0x01;
pub(super) const INTEGER: u8 = 0x02;
pub(super) const BYTES: u8 = 0x04;
pub(super) const ENUMERATED: u8 = 0x0a;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;

/// Encoded elements, which may hold a password.
pub(super) type Encoded = Zeroizing<Vec<u8>>;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("its answer is not LDAP")]
pub(super) struct Malformed;

pub(super) fn primitive(tag: u8, contents: impl AsRef<[u8]>) -> Encoded {
    let contents = contents.as_ref();
    let length = contents.len().to_be_bytes();
    let digits = &length[contents.len().leading_zeros() as usize / 8..];
    Zeroizing::new(match u8::try_from(contents.len()) {
        Ok(short @ ..0x80) => [&[tag, short], contents].concat(),
        _ => [&[tag, 0x80 | digits.len() as u8], digits, contents].concat(),
    })
}

pub(super) fn constructed(tag: u8, parts: &[Encoded]) -> Encoded {
    let parts: Vec<_> = parts.iter().map(|part| part.as_slice()).collect();
    primitive(tag, Zeroizing::new(parts.concat()))
}

pub(super) fn number(tag: u8, value: u32) -> Encoded {
    // One more bit than the value needs, for the sign.
    let wide = u64::from(value);
    primitive(tag, &wide.to_be_bytes()[(wide.leading_zeros() as usize - 1) / 8..])
}

/// How many more bytes the length has, given its first.
pub(super) fn further_length_bytes(first: u8) -> Result<usize, Malformed> {
    match first {
        ..=0x7f => Ok(0),
        0x81..=0x84 => Ok(usize::from(first & 0x7f)),
        _ => Err(Malformed),
    }
}

pub(super) fn length(first: u8, further: &[u8]) -> usize {
    if further.is_empty() { usize::from(first) } else { unsigned(further) as usize }
}

fn unsigned(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |value, &digit| value << 8 | u32::from(digit))
}

/// The elements that are yet to be read.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next element's tag and contents.
    pub(super) fn any(&mut self) -> Result<(u8, Reader<'a>), Malformed> {
        let (&[tag, first], rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        let (further, rest) =
            rest.split_at_checked(further_length_bytes(first)?).ok_or(Malformed)?;
        let (contents, rest) = rest.split_at_checked(length(first, further)).ok_or(Malformed)?;
        self.0 = rest;
        Ok((tag, Reader(contents)))
    }

    pub(super) fn element(&mut self, wanted: u8) -> Result<Reader<'a>, Malformed> {
        let (tag, contents) = self.any()?;
        if tag == wanted { Ok(contents) } else { Err(Malformed) }
    }

    pub(super) fn number(&mut self, tag: u8) -> Result<u32, Malformed> {
        let digits = self.element(tag)?.0;
        if (1..=4).contains(&digits.len()) { Ok(unsigned(digits)) } else { Err(Malformed) }
    }

    pub(super) fn text(&mut self) -> Result<String, Malformed> {
        String::from_utf8(self.element(BYTES)?.0.to_vec()).map_err(|_| Malformed)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn numbers_and_lengths_have_their_shortest_form() {
        assert_eq!(*number(INTEGER, 0), [2, 1, 0]);
        assert_eq!(*number(INTEGER, 127), [2, 1, 127]);
        assert_eq!(*number(INTEGER, 128), [2, 2, 0, 128]);
        assert_eq!(primitive(BYTES, [0; 128])[..3], [4, 0x81, 128]);
        assert_eq!(primitive(BYTES, [0; 256])[..4], [4, 0x82, 1, 0]);
    }

    #[test]
    fn the_padded_lengths_of_active_directory_are_read() {
        assert_eq!(Reader(&[4, 0x84, 0, 0, 0, 1, b'a']).text().unwrap(), "a");
    }

    proptest! {
        #[test]
        fn only_a_whole_element_is_read(text in ".{0,300}", cut: prop::sample::Index) {
            let bytes = primitive(BYTES, &text);
            prop_assert_eq!(Reader(&bytes).text(), Ok(text));
            prop_assert_eq!(Reader(&bytes[..cut.index(bytes.len())]).text(), Err(Malformed));
        }
    }
}
