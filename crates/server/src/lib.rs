//! The running queue manager.
