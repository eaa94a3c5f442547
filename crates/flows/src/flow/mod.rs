//! Message flows.

use crate::{file::Table, runner::Job};

pub(crate) struct Flow;

impl Flow {
    pub(crate) fn read(_name: &str, table: Table<'_>) -> Option<Self> {
        table.error("flows cannot be run yet");
        None
    }

    pub(crate) async fn run(&self, _job: Job) -> Result<(), String> {
        Ok(())
    }
}
