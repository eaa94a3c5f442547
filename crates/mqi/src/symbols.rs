//! The constants that people type by name: reason and feedback codes, application and message
//! types, persistence and formats.

include!(concat!(env!("OUT_DIR"), "/symbols.rs"));

/// The number that a name such as `MQRC_Q_FULL` stands for.
pub fn value(name: &str) -> Option<i32> {
    NUMBERS.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

/// The name of a value in the family whose names have this prefix.
pub fn name(prefix: &str, value: i32) -> Option<&'static str> {
    let is_bound = |name: &str| name.ends_with("_FIRST") || name.ends_with("_LAST");
    with_prefix(prefix)
        .find(|&(name, known)| known == value && !is_bound(name))
        .map(|(name, _)| name)
}

/// The names and values of one family.
pub fn with_prefix(prefix: &str) -> impl Iterator<Item = (&'static str, i32)> {
    NUMBERS.iter().copied().filter(move |(name, _)| name.starts_with(prefix))
}

/// The format that a name such as `MQFMT_STRING` stands for.
pub fn format(name: &str) -> Option<&'static str> {
    FORMATS.iter().find(|(known, _)| *known == name).map(|&(_, format)| format)
}
