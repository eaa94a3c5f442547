//! What a runner says of itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Kind;

/// The state of everything in a runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    /// The stored file.
    pub file: String,
    /// The folder with the logs.
    pub state_folder: String,
    /// The runner's process id.
    pub process: u32,
    /// Whether the stored file says what is running.
    pub is_saved: bool,
    /// By name.
    pub endpoints: BTreeMap<String, Report>,
    /// Flows and transfers, by name.
    pub jobs: BTreeMap<String, Report>,
}

/// The state of an endpoint or a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// An endpoint has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// From its definition.
    pub summary: String,
    /// The administrative state.
    pub enabled: bool,
    /// The operational state.
    pub state: State,
    /// Why it does no work.
    pub reason: Option<String>,
    /// Its counters and gauges.
    pub counts: BTreeMap<String, i64>,
}

/// An operational state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// An endpoint that has not yet been needed.
    Idle,
    /// An endpoint whose last connection was made.
    Up,
    /// An endpoint that is disabled, or whose last connection failed.
    Down,
    /// A job that works, or would if there were input.
    Running,
    /// A job that will go on by itself once an obstacle is gone.
    Waiting,
    /// A job that is finishing its work in hand.
    Stopping,
    /// A job that is disabled.
    Stopped,
    /// A job that has given up, and must be started again.
    Failed,
}

impl State {
    /// As the status shows it.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
