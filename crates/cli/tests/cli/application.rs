//! An application of QM1, for messages that no command would put.

use std::{
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use client::{Get, Message, Queue, Target, blocking::Connection};
use mqi::{
    CloseOptions, Descriptor, GetOptions, OpenOptions, PutOptions, Reason,
    headers::DeadLetterHeader, properties,
};

use crate::sandbox::Sandbox;

pub(crate) struct Application(pub(crate) Connection);

/// A descriptor and its data.
pub(crate) type Draft = (Descriptor, Vec<u8>);

impl Application {
    pub(crate) fn of(sandbox: &Sandbox) -> Self {
        Self::at(sandbox.path("data/qmgrs/QM1"))
    }

    pub(crate) fn at(data_dir: PathBuf) -> Self {
        Self(Connection::connect(&Target::Local { data_dir }, "test").unwrap())
    }

    pub(crate) fn put(&mut self, queue: &str, messages: impl IntoIterator<Item = Draft>) {
        let queue = self.open(queue, OpenOptions::OUTPUT | OpenOptions::SET_ALL_CONTEXT);
        let options = PutOptions::SYNCPOINT | PutOptions::SET_ALL_CONTEXT;
        for (mut descriptor, data) in messages {
            self.0.put(&queue, &mut descriptor, options, data.into()).unwrap();
        }
        self.0.commit().unwrap();
        self.0.close(queue, CloseOptions::empty()).unwrap();
    }

    pub(crate) fn browse(&mut self, queue: &str) -> Vec<Draft> {
        let queue = self.open(queue, OpenOptions::BROWSE);
        let options = GetOptions::BROWSE_NEXT | GetOptions::PROPERTIES_FORCE_MQRFH2;
        let next = || self.0.get(&queue, &Get { options, ..Get::default() }).unwrap();
        let draft = |Message { descriptor, data, .. }| (descriptor, data.into());
        let messages = std::iter::from_fn(next).map(draft).collect();
        self.0.close(queue, CloseOptions::empty()).unwrap();
        messages
    }

    fn open(&mut self, queue: &str, options: OpenOptions) -> Queue {
        self.0.open(queue, options).unwrap()
    }
}

/// A persistent text message from alice.
pub(crate) fn text(body: &str) -> Draft {
    let descriptor = Descriptor {
        format: "MQSTR".into(),
        ccsid: 1208,
        persistence: 1,
        user_identifier: "alice".into(),
        put_date: "20200102".into(),
        put_time: "03040506".into(),
        ..Descriptor::default()
    };
    (descriptor, body.into())
}

pub(crate) fn with_folder((mut descriptor, data): Draft, folder: &str) -> Draft {
    let data = properties::with_folder(&mut descriptor, &data.into(), folder);
    (descriptor, data.into())
}

pub(crate) fn dead((mut descriptor, data): Draft, reason: Reason, queue: &str) -> Draft {
    let header = DeadLetterHeader {
        reason,
        dest_q_name: queue.into(),
        dest_q_mgr_name: "QM1".into(),
        put_date: "20210304".into(),
        put_time: "05060708".into(),
        ..DeadLetterHeader::default()
    };
    let data = header.prepend(&mut descriptor, data.into());
    (descriptor, data.into())
}

#[track_caller]
pub(crate) fn eventually(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "it did not happen");
        thread::sleep(Duration::from_millis(5));
    }
}
