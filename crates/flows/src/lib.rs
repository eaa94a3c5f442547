//! Endpoints, message flows and file transfers.
