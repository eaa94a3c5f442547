//! Dead letters: `quaymaster dlq` for people, and runmqdlq for rules.

pub(crate) mod dlq;

mod rules;
pub(crate) mod runmqdlq;
mod summary;
