//! TLS for both ends of a channel.
