//! What the commands and the console both do with messages: take them apart for a person, and
//! deliver or discard dead letters.

pub mod body;
pub mod decode;
pub mod office;
