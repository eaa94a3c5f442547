//! The kinds of job that a file can define.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Job;
use crate::{file::Table, flow::Flow, transfer::Transfer};

/// A kind of job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// `[flows.NAME]`
    Flow,
    /// `[transfers.NAME]`
    Transfer,
}

/// The definition of a job.
#[derive(Clone)]
pub(crate) enum Work {
    Flow(Arc<Flow>),
    Transfer(Arc<Transfer>),
}

impl Kind {
    pub(crate) const ALL: &[Self] = &[Self::Flow, Self::Transfer];

    /// What one is called.
    pub fn word(self) -> &'static str {
        match self {
            Self::Flow => "flow",
            Self::Transfer => "transfer",
        }
    }

    /// The table that defines them, and the folder for their state.
    pub(crate) fn section(self) -> &'static str {
        match self {
            Self::Flow => "flows",
            Self::Transfer => "transfers",
        }
    }
}

impl Work {
    /// With `None`, a mistake has been noted. The keys `enabled` and `summary` are already read.
    pub(crate) fn read(kind: Kind, name: &str, table: Table<'_>) -> Option<Self> {
        match kind {
            Kind::Flow => Flow::read(name, table).map(Arc::new).map(Self::Flow),
            Kind::Transfer => Transfer::read(name, table).map(Arc::new).map(Self::Transfer),
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Flow(_) => Kind::Flow,
            Self::Transfer(_) => Kind::Transfer,
        }
    }

    /// Works until the job is told to stop. After an error it stays failed until it is started.
    pub(super) async fn run(self, job: Job) -> Result<(), String> {
        match self {
            Self::Flow(flow) => flow.run(job).await,
            Self::Transfer(transfer) => transfer.run(job).await,
        }
    }
}
