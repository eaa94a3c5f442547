//! The MQ channel protocol for both ends, with no I/O.
