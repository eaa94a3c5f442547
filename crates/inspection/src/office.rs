//! An open dead-letter queue, and the two things that can be done with a message on it.
//!
//! Each is one unit of work, so whenever a command is interrupted, a message is either still here
//! or at its destination, and never in both places.

use admin::COMMAND_QUEUE;
use anyhow::{Context, Result};
use bytes::Bytes;
use client::{Get, Message, Queue, Wait, blocking::Connection};
use mqi::{
    Chars, CloseOptions, Descriptor, GetOptions, Name, ObjectDescriptor, OpenOptions, PutOptions,
    Reason, Token, consts::*, headers::DeadLetterHeader,
};

const EVERY_GET: GetOptions =
    GetOptions::FAIL_IF_QUIESCING.union(GetOptions::PROPERTIES_FORCE_MQRFH2);

/// The queue, and the connection that has it open.
pub struct Office {
    connection: Connection,
    /// Its cursor walks the queue.
    queue: Queue,
    /// Finds a message by its token, and leaves that cursor where it is.
    finder: Queue,
}

/// A message on the dead-letter queue.
pub struct Letter {
    /// As it is on the queue.
    pub message: Message,
    /// Absent if whoever put it there gave no reason.
    pub header: Option<DeadLetterHeader>,
    /// The message as it was before it got that header.
    original: (Descriptor, Bytes),
}

/// Where to send a letter, and how.
pub struct Delivery {
    /// The queue.
    pub queue: Name,
    /// Its queue manager, or blank.
    pub queue_manager: Name,
    /// Whether it goes with its dead-letter header.
    pub keeps_header: bool,
    /// Whether to put it with the authority of the user in its descriptor.
    pub as_sender: bool,
}

/// What became of a letter.
pub enum Fate {
    /// It has left the queue.
    Done,
    /// Somebody else took it first, or it expired.
    Gone,
    /// It is still on the queue, unchanged, for this reason.
    Stays(String),
}

impl Letter {
    fn new(message: Message) -> Self {
        let mut descriptor = message.descriptor.clone();
        let (header, data) = DeadLetterHeader::take(&mut descriptor, &message.data).ok().unzip();
        let original = (descriptor, data.unwrap_or_else(|| message.data.clone()));
        Self { message, header, original }
    }

    /// Whether a selector matches the message, as it was sent.
    pub fn is_selected_by(&self, selector: &selector::Selector) -> bool {
        selector.matches(&self.original.0, &self.original.1)
    }
}

impl Delivery {
    /// To where the letter was going.
    pub fn again(header: &DeadLetterHeader) -> Self {
        let (queue, queue_manager) = (header.dest_q_name, header.dest_q_mgr_name);
        Self { queue, queue_manager, keeps_header: false, as_sender: false }
    }
}

impl Office {
    /// Opens the queue with this name, or else the queue manager's DEADQ.
    pub fn open(mut connection: Connection, name: Option<&str>, takes: bool) -> Result<Self> {
        let name =
            name.map_or_else(|| dead_letter_queue(&mut connection), |name| Ok(name.into()))?;
        let browse = OpenOptions::BROWSE | OpenOptions::FAIL_IF_QUIESCING;
        let input = if takes { OpenOptions::INPUT_SHARED } else { OpenOptions::empty() };
        let queue = connection.open(&name, browse)?;
        let finder = connection.open(&name, browse | input)?;
        Ok(Self { connection, queue, finder })
    }

    /// The queue's name.
    pub fn name(&self) -> &str {
        self.queue.name()
    }

    /// Moves the cursor.
    pub fn browse(&mut self, options: GetOptions, wait: Wait) -> Result<Option<Letter>> {
        let get = Get { options: options | EVERY_GET, wait, ..Get::default() };
        Ok(self.connection.get(&self.queue, &get)?.map(Letter::new))
    }

    /// The letter with this token, if it is still there.
    pub fn find(&mut self, token: Token) -> Result<Option<Letter>> {
        let get = Get { options: GetOptions::BROWSE_FIRST | EVERY_GET, token, ..Get::default() };
        Ok(self.connection.get(&self.finder, &get)?.map(Letter::new))
    }

    /// Deletes a letter.
    pub fn discard(&mut self, token: Token) -> Result<Fate> {
        let get = Get { options: GetOptions::SYNCPOINT | EVERY_GET, token, ..Get::default() };
        if self.connection.get(&self.finder, &get)?.is_some() {
            self.connection.commit()?;
            Ok(Fate::Done)
        } else {
            self.connection.backout()?;
            Ok(Fate::Gone)
        }
    }

    /// The put comes before the get, so that one that fails does not raise the backout count.
    pub fn deliver(&mut self, letter: &Letter, delivery: &Delivery) -> Result<Fate> {
        let (mut descriptor, data) = match delivery.keeps_header {
            true => (letter.message.descriptor.clone(), letter.message.data.clone()),
            false => letter.original.clone(),
        };
        let target = match self.open_target(delivery, descriptor.user_identifier) {
            Ok(target) => target,
            Err(error) => return refused(error),
        };
        let options = PutOptions::SYNCPOINT | PutOptions::SET_ALL_CONTEXT;
        let fate = if target.resolved_name() == self.queue.resolved_name() {
            Fate::Stays(format!("{} is the queue that it is on", delivery.queue))
        } else if target.resolved_name() == COMMAND_QUEUE {
            // Anybody can write a dead-letter header, and this connection is an administrator's.
            Fate::Stays("dead letters are never run as commands".into())
        } else {
            match self.connection.put(&target, &mut descriptor, options, data) {
                Ok(()) => self.discard(letter.message.token)?,
                Err(error) => refused(error)?,
            }
        };
        self.connection.close(target, CloseOptions::empty())?;
        Ok(fate)
    }

    /// Delivers a letter to where it was going, or else to the queue `to`.
    pub fn replay(&mut self, token: Token, to: Option<&str>) -> Result<Fate> {
        let Some(letter) = self.find(token)? else { return Ok(Fate::Gone) };
        let delivery = match (to, &letter.header) {
            (Some(queue), _) => Delivery {
                queue: queue.into(),
                queue_manager: Name::BLANK,
                keeps_header: false,
                as_sender: false,
            },
            (None, Some(header)) => Delivery::again(header),
            (None, None) => {
                return Ok(Fate::Stays("no header names a destination; use --to".into()));
            }
        };
        self.deliver(&letter, &delivery)
    }

    /// Disconnects.
    pub fn close(self) -> Result<()> {
        Ok(self.connection.disconnect()?)
    }

    fn open_target(&mut self, to: &Delivery, sender: Chars<12>) -> Result<Queue, client::Error> {
        let mut options = OpenOptions::OUTPUT | OpenOptions::SET_ALL_CONTEXT;
        options.set(OpenOptions::ALTERNATE_USER_AUTHORITY, to.as_sender);
        let object = ObjectDescriptor {
            object_name: to.queue,
            object_q_mgr_name: to.queue_manager,
            // With no name for a new queue, a model cannot be opened. A letter would be lost in it.
            dynamic_q_name: Name::BLANK,
            alternate_user_id: sender,
            ..ObjectDescriptor::default()
        };
        self.connection.open_object(object, options)
    }
}

/// Whether a call failed because the queue manager is going or gone.
pub fn is_ending(error: &client::Error) -> bool {
    [Reason::Q_MGR_QUIESCING, Reason::Q_MGR_STOPPING, Reason::CONNECTION_BROKEN]
        .contains(&error.reason())
}

fn refused(error: client::Error) -> Result<Fate> {
    if is_ending(&error) { Err(error.into()) } else { Ok(Fate::Stays(error.to_string())) }
}

fn dead_letter_queue(connection: &mut Connection) -> Result<String> {
    let object = ObjectDescriptor { object_type: MQOT_Q_MGR, ..ObjectDescriptor::default() };
    let queue_manager = connection.open_object(object, OpenOptions::INQUIRE)?;
    let values = connection.inquire(&queue_manager, &[MQCA_DEAD_LETTER_Q_NAME])?;
    let name = values.characters.first_chunk().map(|name| Chars::<48>(*name));
    let name = name.filter(|name| !name.is_blank()).map(|name| name.to_string());
    name.context("the queue manager has no DEADQ; name a queue, or set one with ALTER QMGR DEADQ")
}
