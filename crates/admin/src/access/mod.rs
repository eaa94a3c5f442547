//! Channel authentication records and authority records, and what follows from them.

pub(crate) mod authorities;
pub(crate) mod channel_rules;
pub(crate) mod commands;
pub(crate) mod screening;
