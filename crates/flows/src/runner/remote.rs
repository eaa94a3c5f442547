//! A runner's status and commands, through a queue manager and under its authorities.

use std::{sync::Arc, time::Duration};

use client::{Error, Get, Message, Outgoing};
use mqi::OpenOptions;
use tokio::time::{Instant, sleep};

use super::{Answer, Command, Runner, Status};
use crate::{
    endpoint::{Endpoint, Lease, SHARED_APPLICATION},
    file::Table,
};

/// How soon it is noticed that the endpoint has been stopped or replaced.
const GLANCE: Duration = Duration::from_secs(1);
/// A status expires after this many intervals, so that a dead runner leaves none.
const STATUS_LIVES: u32 = 3;

/// `control` in `[runner]`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Control {
    endpoint: String,
    queue: Option<String>,
    status_topic: Option<String>,
    status_interval: Duration,
    allows_apply: bool,
}

/// A status, with what the console needs to tell runners apart and to command them.
#[derive(serde::Serialize)]
struct Published<'a> {
    #[serde(flatten)]
    status: Status,
    topic: &'a str,
    command_queue: Option<&'a str>,
}

impl Control {
    pub(super) fn read(table: Table<'_>) -> Option<Self> {
        let (queue, topic) = (table.get("queue"), table.get("status_topic"));
        if !queue.is_given() && !topic.is_given() {
            table.error("control needs a queue for commands, a status_topic, or both");
        }
        let interval = table.get("status_interval").seconds(0.1..=86_400.0);
        Some(Self {
            queue: queue.object_name(),
            status_topic: topic.string(),
            status_interval: interval.unwrap_or(Duration::from_secs(10)),
            allows_apply: table.get("allow_apply").flag().unwrap_or(false),
            endpoint: table.get("endpoint").required().endpoint()?,
        })
    }

    pub(super) async fn serve(self, runner: Arc<Runner>) {
        let (mut failures, mut reported) = (0_u32, String::new());
        loop {
            sleep(if failures == 0 { Duration::ZERO } else { GLANCE }).await;
            failures = failures.saturating_add(1);
            let found =
                runner.running.lock().endpoints.get(&self.endpoint).map(|it| Arc::clone(&it.1));
            let Some(endpoint) = found.filter(|endpoint| endpoint.is_enabled()) else { continue };
            let Ok(mut lease) = endpoint.connect(SHARED_APPLICATION).await else {
                let is_replaced = async {
                    while endpoint.is_enabled() {
                        sleep(GLANCE).await;
                    }
                };
                tokio::select! { () = endpoint.await_retry(failures) => {}, () = is_replaced => {} }
                continue;
            };
            failures = 1;
            if let Err(error) = self.attend(&runner, &endpoint, &mut lease).await
                && reported != error.explanation()
            {
                reported = error.explanation();
                runner.services.log.error(format_args!("control: {reported}"));
            }
            lease.disconnect().await;
        }
    }

    /// Returns once the endpoint is disabled.
    async fn attend(
        &self,
        runner: &Runner,
        endpoint: &Endpoint,
        lease: &mut Lease,
    ) -> Result<(), Error> {
        let options = OpenOptions::INPUT_EXCLUSIVE | OpenOptions::FAIL_IF_QUIESCING;
        let queue = match &self.queue {
            Some(name) => Some(lease.open(name, options).await?),
            None => None,
        };
        let mut next_status = Instant::now();
        while endpoint.is_enabled() {
            if next_status <= Instant::now() {
                next_status = Instant::now() + self.status_interval;
                if let Some(topic) = &self.status_topic {
                    let command_queue = self.queue.as_deref();
                    let published = Published { status: runner.status(), topic, command_queue };
                    let status = json(&published).persistent(false).retained();
                    lease
                        .publish(topic, &status.expires_after(STATUS_LIVES * self.status_interval))
                        .await?;
                }
            }
            let wait = GLANCE.min(next_status - Instant::now());
            let Some(queue) = &queue else {
                sleep(wait).await;
                continue;
            };
            let Some(request) = lease.receive(queue, &Get::within(wait)).await? else { continue };
            let answer = self.answer(runner, &request).await;
            if !answer.changes.is_empty() {
                next_status = Instant::now();
            }
            if !request.descriptor.reply_to_q.is_blank()
                && let Err(error) = lease.reply(&request, json(&answer).persistent(false)).await
            {
                runner.services.log.warning(format_args!("control: {}", error.explanation()));
            }
        }
        Ok(())
    }

    async fn answer(&self, runner: &Runner, request: &Message) -> Answer {
        let text = request.text().unwrap_or_default();
        let refusal = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(Command::Status) => return runner.obey(Command::Status).await,
            // A configuration can run programs as the runner's account.
            Ok(Command::Apply { .. } | Command::Save) if !self.allows_apply => {
                "apply and save need allow_apply = true in the runner's control table".to_owned()
            }
            Ok(command) => {
                let user = request.descriptor.user_identifier;
                runner.services.log.info(format_args!("control: a command from {user}"));
                return runner.obey(command).await;
            }
            Err(error) => format!("this is not a command: {error}"),
        };
        runner.services.log.warning(format_args!("control: {refusal}"));
        Answer { error: Some(refusal), ..runner.obey(Command::Status).await }
    }
}

fn json(value: &impl serde::Serialize) -> Outgoing {
    Outgoing::text(serde_json::to_string(value).unwrap_or_default())
}
