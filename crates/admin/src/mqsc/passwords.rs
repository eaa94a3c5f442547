//! Hides passwords in command text that is about to be shown.
//!
//! This works on raw text, because a command with a syntax error is shown too.

use std::{collections::BTreeSet, sync::LazyLock};

use objects::{Content, Kind};

static KEYWORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    (Kind::ALL.iter().flat_map(|kind| kind.attributes()))
        .filter(|attribute| attribute.content == Content::Password)
        .map(|attribute| attribute.keyword)
        .collect()
});

/// `text`, with asterisks for the value of each password attribute that is not blank.
pub(crate) fn hide(text: &str) -> String {
    let mut shown = String::new();
    let mut rest = text;
    while let Some(open) = rest.find('(') {
        let (before, after) = rest.split_at(open + 1);
        shown.push_str(before);
        rest = after;
        let keyword = before[..open]
            .trim_end_matches(|c: char| c == ',' || c.is_whitespace())
            .rsplit(|c: char| !c.is_ascii_alphanumeric())
            .next();
        if keyword.is_some_and(|keyword| KEYWORDS.contains(keyword.to_uppercase().as_str())) {
            let (value, after) = rest.split_at(value_length(rest));
            let is_blank = value.chars().all(|c| c == '\'' || c.is_whitespace());
            shown.push_str(if is_blank { value } else { "********" });
            rest = after;
        }
    }
    shown + rest
}

/// The bytes before the first `)` that is outside quotes of either sort.
fn value_length(text: &str) -> usize {
    let mut quote = None;
    let end = text.find(|character| {
        match (quote, character) {
            (None, ')') => return true,
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        false
    });
    end.unwrap_or(text.len())
}
