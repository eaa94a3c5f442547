//! Raft over the store's log.
