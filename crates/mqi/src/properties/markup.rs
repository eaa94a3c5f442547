//! The markup inside a folder.
//!
//! It looks like XML, but clients send names and control characters that XML forbids, so this
//! reads only tags, attributes and escapes. Everything here makes one pass, without recursion.

use std::borrow::Cow;

/// How deep the groups that are passed over may nest before the rest of a folder is ignored.
const DEPTH_MAX: usize = 64;

/// How much of a group's name goes into the path of a listed element.
const GROUP_BYTES_SHOWN: usize = 128;

/// The longest escape that is looked for, which leaves room for leading zeros.
const ESCAPE_BYTES_MAX: usize = 16;

/// Where a tag has its slash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slash {
    /// `<name>`
    None,
    /// `</name>`
    Leading,
    /// `<name/>`
    Trailing,
}

#[derive(Clone, Copy)]
pub(super) struct Tag<'a> {
    pub(super) name: &'a [u8],
    pub(super) slash: Slash,
    attributes: &'a [u8],
    /// The text between the previous tag and this one.
    text_before: &'a [u8],
}

impl<'a> Tag<'a> {
    /// The value of an attribute, which may be in either sort of quotes.
    pub(super) fn attribute(&self, wanted: &[u8]) -> Option<&'a [u8]> {
        let mut rest = self.attributes;
        loop {
            let (name, after_name) = split_at_byte(rest, b'=')?;
            let (&quote, quoted) = after_name.trim_ascii_start().split_first()?;
            let (value, after_value) = split_at_byte(quoted, quote)?;
            if name.trim_ascii() == wanted {
                return Some(value);
            }
            rest = after_value;
        }
    }
}

/// The tags of a folder, up to the first that is not complete.
pub(super) struct Tags<'a> {
    rest: &'a [u8],
}

impl<'a> Tags<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }
}

impl<'a> Iterator for Tags<'a> {
    type Item = Tag<'a>;

    fn next(&mut self) -> Option<Tag<'a>> {
        let (text_before, rest) = split_at_byte(self.rest, b'<')?;
        let end = tag_end(rest)?;
        self.rest = &rest[end + 1..];
        let (slash, inside) = match &rest[..end] {
            [b'/', inside @ ..] => (Slash::Leading, inside),
            [inside @ .., b'/'] => (Slash::Trailing, inside),
            inside => (Slash::None, inside),
        };
        let name_end = inside.iter().position(u8::is_ascii_whitespace).unwrap_or(inside.len());
        let (name, attributes) = inside.split_at(name_end);
        Some(Tag { name, slash, attributes, text_before })
    }
}

/// The position of the first `>` outside quotes.
fn tag_end(text: &[u8]) -> Option<usize> {
    let mut quote = None;
    text.iter().position(|&byte| {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    })
}

fn split_at_byte(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// An element that holds text, and no other elements.
pub(super) struct Element<'a> {
    pub(super) tag: Tag<'a>,
    /// Still escaped.
    pub(super) text: &'a [u8],
}

/// The first element at the dotted `path` within a folder.
pub(super) fn find<'a>(folder: &'a [u8], path: &str) -> Option<Element<'a>> {
    let mut tags = Tags::new(folder);
    tags.next().filter(|tag| tag.slash == Slash::None)?;
    // The open elements are the groups named in `path[..entered]`, and `skipped` more inside them.
    let (path, mut entered, mut skipped) = (path.as_bytes(), 0_usize, 0);
    while skipped <= DEPTH_MAX {
        let tag = tags.next()?;
        let is_candidate = skipped == 0 && !tag.name.contains(&b'.');
        let path_after = path[entered..].strip_prefix(tag.name).filter(|_| is_candidate);
        match (tag.slash, path_after) {
            (Slash::Trailing, Some([])) => return Some(Element { tag, text: &[] }),
            (Slash::Trailing, _) => {}
            (Slash::None, Some([])) => {
                let closing = tags.next().filter(|next| next.slash == Slash::Leading)?;
                return Some(Element { tag, text: closing.text_before });
            }
            (Slash::None, Some([b'.', ..])) => entered += tag.name.len() + 1,
            (Slash::None, _) => skipped += 1,
            (Slash::Leading, _) if skipped > 0 => skipped -= 1,
            (Slash::Leading, _) => {
                let groups = &path[..entered.checked_sub(1)?];
                entered = groups.iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1);
            }
        }
    }
    None
}

/// Gives `visit` each element of a folder, with its dotted path from the folder's own name on.
pub(super) fn for_each_element<'a>(folder: &'a [u8], mut visit: impl FnMut(String, Element<'a>)) {
    let (mut open, mut is_innermost) = (Vec::<Tag>::new(), false);
    for tag in Tags::new(folder) {
        let element = match tag.slash {
            Slash::None if open.len() > DEPTH_MAX => return,
            Slash::None => {
                open.push(tag);
                None
            }
            Slash::Trailing => Some(Element { tag, text: &[] }),
            Slash::Leading => (open.pop().filter(|_| is_innermost))
                .map(|opening| Element { tag: opening, text: tag.text_before }),
        };
        is_innermost = tag.slash == Slash::None;
        if let Some(element) = element.filter(|_| !open.is_empty()) {
            // Each path repeats the names of its groups, so long ones would multiply the memory.
            let groups =
                open.iter().map(|group| &group.name[..group.name.len().min(GROUP_BYTES_SHOWN)]);
            let names: Vec<_> =
                groups.chain([element.tag.name]).map(String::from_utf8_lossy).collect();
            visit(names.join("."), element);
        }
    }
}

/// The name and the whole markup of each element or group that is directly inside a folder.
pub(super) fn children(folder: &[u8]) -> Vec<(&[u8], &[u8])> {
    let (mut tags, mut children) = (Tags::new(folder), Vec::new());
    let (mut depth, mut name) = (0_usize, &[][..]);
    tags.next();
    let mut start = folder.len() - tags.rest.len();
    while let Some(tag) = tags.next() {
        if depth == 0 {
            name = tag.name;
        }
        match tag.slash {
            Slash::None => depth += 1,
            Slash::Leading if depth == 0 => break,
            Slash::Leading => depth -= 1,
            Slash::Trailing => {}
        }
        if depth == 0 {
            let end = folder.len() - tags.rest.len();
            children.push((name, &folder[start..end]));
            start = end;
        }
    }
    children
}

/// Replaces the escapes in `text`. An `&` that starts none stands for itself.
pub(super) fn unescape(text: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(text);
    let Some((first, rest)) = text.split_once('&') else { return text };
    let mut plain = String::from(first);
    for piece in rest.split('&') {
        let (character, after) = escape(piece).unwrap_or(('&', piece));
        plain.push(character);
        plain.push_str(after);
    }
    Cow::Owned(plain)
}

/// Reads the escape that follows an `&`.
fn escape(text: &str) -> Option<(char, &str)> {
    let end = text.bytes().take(ESCAPE_BYTES_MAX).position(|byte| byte == b';')?;
    let character = match &text[..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        name => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((character, &text[end + 1..]))
}

/// Appends an element. Quotes are not escaped, as JMS shows a topic's escapes as they stand.
pub(super) fn push_element(folder: &mut String, name: &str, text: &str) {
    folder.extend(["<", name, ">"]);
    for character in text.chars() {
        match character {
            '&' => folder.push_str("&amp;"),
            '<' => folder.push_str("&lt;"),
            '>' => folder.push_str("&gt;"),
            _ => folder.push(character),
        }
    }
    folder.extend(["</", name, ">"]);
}
