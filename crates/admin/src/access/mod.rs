//! Channel authentication records and authority records. They are stored and shown, and nothing
//! enforces them yet.

pub(crate) mod authorities;
pub(crate) mod channel_rules;
mod profile;
mod rights;

const NOT_ENFORCED: &str = "This record is stored, but Quaymaster does not enforce it yet.";
