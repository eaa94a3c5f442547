//! The MQI's fixed-width text fields.

use std::{borrow::Cow, fmt};

use borsh::{BorshDeserialize, BorshSerialize};

/// The name of a queue, a queue manager or another object.
pub type Name = Chars<48>;

/// The name of a message format, such as `MQSTR`.
pub type Format = Chars<8>;

/// `N` characters of ISO 8859-1, padded with blanks.
///
/// The bytes are kept as a peer sent them, so a field may also end at a NUL. Equality is that of
/// the bytes: compare [`normalized`](Self::normalized) fields where that matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct Chars<const N: usize>(pub [u8; N]);

impl<const N: usize> Chars<N> {
    /// All blanks.
    pub const BLANK: Self = Self([b' '; N]);

    /// Pads or cuts `text` to fit. A character outside ISO 8859-1 becomes `?`.
    pub fn new(text: &str) -> Self {
        let mut field = Self::BLANK;
        for (byte, character) in field.0.iter_mut().zip(text.chars()) {
            *byte = u8::try_from(character).unwrap_or(b'?');
        }
        field
    }

    /// Pads ASCII `text` at compile time.
    pub const fn literal(text: &str) -> Self {
        let mut field = Self::BLANK;
        field.0.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        field
    }

    /// The bytes before the first NUL, without trailing blanks.
    pub fn trimmed(&self) -> &[u8] {
        let end = self.0.iter().position(|&byte| byte == 0).unwrap_or(N);
        let last = self.0[..end].iter().rposition(|&byte| byte != b' ');
        &self.0[..last.map_or(0, |last| last + 1)]
    }

    /// The text, without its padding.
    pub fn text(&self) -> Cow<'_, str> {
        let bytes = self.trimmed();
        match str::from_utf8(bytes) {
            Ok(ascii) if ascii.is_ascii() => Cow::Borrowed(ascii),
            _ => bytes.iter().copied().map(char::from).collect(),
        }
    }

    /// Whether there is no text.
    pub fn is_blank(&self) -> bool {
        *self == Self::BLANK || self.0.iter().find(|&&byte| byte != b' ') == Some(&0)
    }

    /// The same text, with blanks in place of the first NUL and all that follows it.
    pub fn normalized(mut self) -> Self {
        if let Some(end) = self.0.iter().position(|&byte| byte == 0) {
            self.0[end..].fill(b' ');
        }
        self
    }
}

impl<const N: usize> Default for Chars<N> {
    fn default() -> Self {
        Self::BLANK
    }
}

impl<const N: usize> From<&str> for Chars<N> {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl<const N: usize> fmt::Display for Chars<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text())
    }
}

impl<const N: usize> fmt::Debug for Chars<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text(), formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_ends_at_the_first_nul() {
        let field = Chars(*b"A B \0XYZ");
        assert_eq!(field.text(), "A B");
        assert_eq!(field.normalized(), Chars::literal("A B"));
        assert!(Chars(*b"  \0X").is_blank());
    }

    #[test]
    fn text_is_latin_1_and_cut_to_fit() {
        assert_eq!(Chars::<4>::new("é€abc").0, *b"\xe9?ab");
        assert_eq!(Chars(*b"\xc3\xa9").text(), "Ã©");
    }
}
