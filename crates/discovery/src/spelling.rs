//! Words and numbers as people write them. Each error continues a sentence about the value.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

use mqi::consts::MQ_CHANNEL_NAME_LENGTH;

/// One of some words, in any case.
pub(crate) fn word<T: Copy>(text: &str, words: &[(&str, T)]) -> Result<T, String> {
    let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let words: Vec<_> = words.iter().map(|&(word, _)| word).collect();
        format!("must be one of {}", words.join(", "))
    })
}

pub(crate) fn flag(text: &str) -> Result<bool, String> {
    match text.to_ascii_uppercase().as_str() {
        "Y" | "YES" | "T" | "TRUE" | "1" => Ok(true),
        "N" | "NO" | "F" | "FALSE" | "0" => Ok(false),
        _ => Err("must be YES or NO".to_owned()),
    }
}

pub(crate) fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number
        .ok_or_else(|| format!("must be a whole number from {} to {}", range.start(), range.end()))
}

pub(crate) fn channel_name(text: &str) -> Result<String, String> {
    let is_valid = (1..=MQ_CHANNEL_NAME_LENGTH as usize).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./_%".contains(&byte));
    if is_valid {
        Ok(text.to_owned())
    } else {
        Err("must be 1 to 20 of A-Z a-z 0-9 . / _ %".into())
    }
}

/// The known key that an unknown one was probably meant to be.
///
/// Later versions of IBM's files bring new keys, so not all that are unknown can be refused. But a
/// misspelt one could leave a protection off.
pub(crate) fn meant<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let key = format!("{key:.64}").to_ascii_lowercase();
    let distance = |name: &str| strsim::damerau_levenshtein(&key, &name.to_ascii_lowercase());
    let nearest = known.into_iter().min_by_key(|name| distance(name));
    nearest.filter(|name| distance(name) <= (name.len() / 3).min(4))
}
