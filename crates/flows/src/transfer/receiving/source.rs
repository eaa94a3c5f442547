//! Gets the messages of one file at a time.

use std::{io::Write, time::Duration};

use client::{Connection, Get, Message, Queue, Subscription};
use jiff::ZonedDateTime;
use mqi::{GetOptions, MessageFlags, OpenOptions};
use openssl::sha::Sha256;

use crate::transfer::{
    Run,
    definition::{Object, ReceiveRules},
    journal::Arrival,
    label::{self, Label},
    listing::files_of,
    template::Facts,
    trouble::Trouble,
};

pub(super) struct Source<'a> {
    run: &'a Run<'a>,
    rules: &'a ReceiveRules,
    /// Gives one message for each file.
    files: Queue,
    /// Gives the earlier parts of a file that was split. A topic carries none.
    parts: Option<Queue>,
}

impl<'a> Source<'a> {
    pub(super) async fn open(
        connection: &mut Connection,
        run: &'a Run<'a>,
        rules: &'a ReceiveRules,
    ) -> Result<Self, client::Error> {
        let options = OpenOptions::INPUT_SHARED | OpenOptions::FAIL_IF_QUIESCING;
        let (files, parts) = match &run.transfer.object {
            Object::Queue(name) => {
                let files = connection.open_object(files_of(name), options).await?;
                // A queue that is NOSHARE has room for one handle.
                let parts = match connection.open(name, options).await {
                    Err(error) if error.reason() == mqi::Reason::OBJECT_IN_USE => None,
                    outcome => Some(outcome?),
                };
                (files, parts)
            }
            Object::Topic(topic) => {
                let subscription = Subscription::to(topic).durable(&rules.subscription);
                (connection.subscribe_with(subscription).await?, None)
            }
        };
        Ok(Self { run, rules, files, parts })
    }

    /// The only message of the next file, or its last. The future may be dropped.
    pub(super) async fn next(
        &self,
        connection: &mut Connection,
        wait: Duration,
    ) -> Result<Option<Message>, client::Error> {
        connection.receive(&self.files, &get(wait)).await
    }

    /// Writes the file that `message` is or ends, and gives its size. It gives `None` if the
    /// transfer is stopped first.
    pub(super) async fn unpack(
        &self,
        connection: &mut Connection,
        message: &Message,
        file: &mut dyn Write,
    ) -> Result<Option<(Arrival, u64)>, Trouble> {
        let (label, descriptor) = (Label::of(message), &message.descriptor);
        let (mut bytes, mut hash) = (0, Sha256::new());
        let mut write = |part: &Message| {
            let (content, _) = label::content(part);
            bytes += content.len() as u64;
            hash.update(&content);
            file.write_all(&content)
        };
        let is_last = descriptor.flags().contains(MessageFlags::LAST_MSG_IN_GROUP);
        let is_longer = label.bytes > Some(label::content(message).0.len() as i64);
        if is_last && is_longer {
            let queue = self.parts.as_ref().ok_or_else(|| {
                Trouble::Passing("a file came in parts, which needs a queue that is SHARE".into())
            })?;
            let get = get(Duration::ZERO).in_group(descriptor.group_id);
            while let Some(part) = connection.receive(queue, &get).await? {
                write(&part)?;
                if self.run.is_over() {
                    return Ok(None);
                }
            }
        }
        write(message)?;

        let topic = message.topic();
        let queue = match &self.run.transfer.object {
            Object::Queue(name) => name,
            Object::Topic(wanted) => topic.as_ref().unwrap_or(wanted),
        };
        let name = self.rules.template.name(&Facts { now: &ZonedDateTime::now(), queue, message });
        Ok(Some((Arrival { name, damage: label.fault(bytes, &hash.finish()) }, bytes)))
    }
}

/// With the properties, even where the endpoint uses the oldest structures.
fn get(wait: Duration) -> Get {
    Get::within(wait).reassembled().with(GetOptions::PROPERTIES_FORCE_MQRFH2)
}
