//! MQSC, the command language of runmqsc.
//!
//! A [`Script`] joins lines into commands, [`parse`] reads one and [`print`] writes one.
//! [`describe`] gives the answer as runmqsc shows it.

mod describe;
mod display;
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
pub use parser::parse;
pub use print::print;
pub use script::{Entry, Script, Statement};
pub(crate) use vocabulary::type_keyword;

/// The most bytes in a command, once its lines are joined.
pub const COMMAND_BYTES_MAX: usize = mqi::consts::MQ_COMMAND_MQSC_LENGTH as usize;
