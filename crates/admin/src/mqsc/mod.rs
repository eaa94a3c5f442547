//! MQSC, the command language of runmqsc.
//!
//! A [`Script`] joins lines into commands, [`parse`] reads one and [`print`] writes one.
//! [`describe`] gives the answer as runmqsc shows it, and [`dump`] as dmpmqcfg does.

mod describe;
mod display;
mod dump;
mod hints;
mod in_doubt;
mod lexer;
mod parameters;
mod parser;
mod passwords;
mod print;
mod script;
mod value;
mod vocabulary;

pub use describe::describe;
pub(crate) use describe::own_spelling;
pub use dump::{Dumped, dump};
pub(crate) use hints::parameters;
pub use hints::{Completion, complete, help};
pub use parser::parse;
pub(crate) use passwords::hide as hide_passwords;
pub(crate) use print::settings;
pub use print::{print, quote};
pub use script::{Entry, Script, Statement};
pub(crate) use vocabulary::is_command;

/// What goes before each warning in an answer.
pub(crate) const WARNING: &str = "\nWarning: ";

/// The most bytes in a command, once its lines are joined.
pub const COMMAND_BYTES_MAX: usize = mqi::consts::MQ_COMMAND_MQSC_LENGTH as usize;
