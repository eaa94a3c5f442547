//! The queues that dmpmqmsg reads and writes, all in one unit of work.

use std::time::Duration;

use anyhow::{Result, ensure};
use client::{Get, Login, Queue, blocking::Connection};
use mqi::{GetOptions, OpenOptions, PutOptions, Token};

use super::{Arguments, Item, arguments::Origin};
use crate::root::Root;

const APPLICATION: &str = "dmpmqmsg";

/// The queue's PROPCTL must not cost a message its properties.
const EVERY_GET: GetOptions =
    GetOptions::FAIL_IF_QUIESCING.union(GetOptions::PROPERTIES_FORCE_MQRFH2);

pub(super) struct Queues {
    connection: Connection,
    input: Option<Queue>,
    removes: bool,
    /// Of the message that was browsed last.
    token: Token,
    outputs: Vec<Queue>,
    context: PutOptions,
}

impl Queues {
    pub(super) fn open(
        root: &Root,
        arguments: &Arguments,
        origin: Origin,
        login: Option<Login>,
    ) -> Result<Self> {
        let name = arguments.queue_manager()?;
        let mut connection = arguments.access.connect_as(login, root, name, APPLICATION)?;
        let mut open =
            |name, options| connection.open(name, options | OpenOptions::FAIL_IF_QUIESCING);
        let (input, removes) = match origin {
            Origin::Queue { name, removes } => {
                let input = if removes { OpenOptions::INPUT_SHARED } else { OpenOptions::empty() };
                (Some(open(name, OpenOptions::BROWSE | input)?), removes)
            }
            Origin::File(_) => (None, false),
        };
        let (may_set, context) = arguments.context();
        let mut outputs = Vec::new();
        for name in &arguments.outputs {
            let output = open(name, OpenOptions::OUTPUT | may_set)?;
            ensure!(output.name() == name, "{name} is a model queue, which holds no messages");
            let is_input =
                input.as_ref().is_some_and(|q| q.resolved_name() == output.resolved_name());
            ensure!(!is_input, "{name} is the queue being read");
            outputs.push(output);
        }
        Ok(Self { connection, input, removes, token: Token::NONE, outputs, context })
    }

    pub(super) fn queue_manager(&self) -> &str {
        self.connection.queue_manager()
    }

    pub(super) fn browse(&mut self, wait: Duration) -> Result<Option<Item>> {
        let Some(input) = &self.input else { return Ok(None) };
        let get = Get {
            options: GetOptions::BROWSE_NEXT | EVERY_GET,
            wait: wait.into(),
            ..Get::default()
        };
        Ok(self.connection.get(input, &get)?.map(|message| {
            self.token = message.token;
            Item { descriptor: message.descriptor, data: message.data }
        }))
    }

    /// If messages are to be moved, takes the one that was browsed. It returns false if somebody
    /// else has taken it.
    pub(super) fn claim(&mut self) -> Result<bool> {
        let Some(input) = self.input.as_ref().filter(|_| self.removes) else { return Ok(true) };
        let get =
            Get { options: GetOptions::SYNCPOINT | EVERY_GET, token: self.token, ..Get::default() };
        Ok(self.connection.get(input, &get)?.is_some())
    }

    pub(super) fn put(&mut self, item: &Item) -> Result<()> {
        let options = PutOptions::SYNCPOINT | PutOptions::FAIL_IF_QUIESCING | self.context;
        for output in &self.outputs {
            self.connection.put(
                output,
                &mut item.descriptor.clone(),
                options,
                item.data.clone(),
            )?;
        }
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        Ok(self.connection.commit()?)
    }

    pub(super) fn close(self) -> Result<()> {
        Ok(self.connection.disconnect()?)
    }
}
