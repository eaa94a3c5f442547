//! One of the two queue managers, with its disk and its one application.

use std::{cell::RefCell, sync::Arc};

use engine::*;
use mqi::{Descriptor, GetOptions, Name, OpenOptions, PutOptions, Reason, consts::*};
use objects::{Namespace, Object};
use store::sim::{Fault, SimDisk};

use crate::machine::{Machine, NOW, Stop};

pub(super) const CHANNEL: &str = "A.TO.B";

pub(super) struct Node {
    disk: SimDisk,
    pub(super) machine: RefCell<Machine>,
}

impl Node {
    pub(super) fn new(seed: u64, objects: Vec<Object>) -> Result<Self, Stop> {
        let disk = SimDisk::new(seed);
        Machine::create_with(&disk, objects)?;
        Ok(Self { machine: Machine::recover(&disk)?.into(), disk })
    }

    /// Cuts the power, at once or so many I/Os into the next write, and recovers.
    pub(super) fn crash(self, during_write: Option<u64>) -> Result<Self, Stop> {
        let Self { disk, machine } = self;
        let mut machine = machine.into_inner();
        if let Some(io) = during_write {
            disk.inject(io, Fault::PowerCut);
            _ = machine.write_batch(false);
        }
        disk.cut_power();
        drop(machine);
        disk.restart();
        Ok(Self { machine: Machine::recover(&disk)?.into(), disk })
    }

    /// Writes the log, if anybody waits for it. Returns whether anybody did.
    pub(super) fn sync(&self, checkpoint: bool) -> Result<bool, Stop> {
        let machine = &mut *self.machine.borrow_mut();
        let is_behind = machine.engine.forced() > machine.durable;
        if is_behind {
            machine.finish_checkpoint()?;
            machine.write_batch(checkpoint)?;
        }
        Ok(is_behind)
    }

    pub(super) fn durable(&self) -> Lsn {
        self.machine.borrow().durable
    }

    pub(super) fn engine<T>(&self, call: impl FnOnce(&mut Engine) -> T) -> T {
        let engine = &mut self.machine.borrow_mut().engine;
        let result = call(engine);
        // Each end is given turns whether it was woken or not.
        engine.take_wakeups().for_each(drop);
        result
    }

    pub(super) fn channel(&self) -> Arc<Object> {
        self.engine(|engine| engine.object(Namespace::Channel, CHANNEL).cloned())
            .expect("it is defined")
    }

    pub(super) fn connect(&self) -> ConnectionId {
        self.engine(|engine| engine.connect(NOW, &Name::BLANK, Identity::privileged()))
            .expect("anybody may connect")
    }

    pub(super) fn abandon(&self, connection: ConnectionId) {
        self.engine(|engine| engine.abandon(NOW, connection));
    }

    /// Puts a number for a queue on B, and waits until that is durable.
    pub(super) fn put(
        &self,
        queue: &str,
        number: u32,
        persistent: bool,
        padding: usize,
    ) -> Result<(), Stop> {
        let connection = self.connect();
        let target = OpenRequest {
            queue_manager: "B".into(),
            ..OpenRequest::queue(queue, OpenOptions::OUTPUT)
        };
        let persistence = if persistent { MQPER_PERSISTENT } else { MQPER_NOT_PERSISTENT };
        let descriptor = &mut Descriptor { persistence, ..Descriptor::default() };
        let data = [&vec![0; padding][..], &number.to_le_bytes()].concat().into();
        let request = PutRequest::new(descriptor, PutOptions::empty(), data);
        self.engine(|engine| engine.put1(NOW, connection, &target, request))
            .expect("there is room");
        self.abandon(connection);
        self.sync(false).map(drop)
    }

    /// Gets a number, and waits until that is durable. It also says whether it was persistent.
    pub(super) fn get(&self, queue: &str) -> Result<Option<(u32, bool)>, Stop> {
        let connection = self.connect();
        let request = OpenRequest::queue(queue, OpenOptions::INPUT_SHARED);
        let hobj = self
            .engine(|engine| engine.open(NOW, connection, &request))
            .expect("it is defined")
            .hobj;
        let got = self.machine.borrow_mut().get(
            connection,
            hobj,
            &GetRequest::new(GetOptions::empty()),
        )?;
        self.abandon(connection);
        let Some((descriptor, data)) = got.map(|delivery| delivery.content()) else {
            return Ok(None);
        };
        self.sync(false)?;
        Ok(data
            .last_chunk()
            .map(|&number| (u32::from_le_bytes(number), descriptor.is_persistent())))
    }
}

impl channel::Host for Node {
    fn call<T>(&self, call: impl FnOnce(&mut Engine, Time) -> T) -> T {
        self.engine(|engine| call(engine, NOW))
    }

    fn get(
        &self,
        connection: ConnectionId,
        hobj: Hobj,
        request: &GetRequest,
    ) -> Result<Got, Reason> {
        self.machine.borrow_mut().try_get(connection, hobj, request).expect("the disk is sound")
    }

    fn principal(&self, user: &str) -> Principal {
        Principal { user: user.to_owned(), groups: Vec::new() }
    }

    fn log(&self, _: &str, _: &str) {}
}
