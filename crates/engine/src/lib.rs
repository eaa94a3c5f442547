//! Queues, handles and units of work as a deterministic value.
