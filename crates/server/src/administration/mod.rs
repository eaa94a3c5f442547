//! Carries out administrators' commands.

mod arguments;
mod command_server;
mod host;
mod services;

pub use arguments::split_arguments;
pub(crate) use command_server::CommandServer;
pub(crate) use host::Host;
pub(crate) use host::disk_bytes;
pub(crate) use services::Services;
