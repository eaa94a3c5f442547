//! Queue managers with messages in pages or in the log, and ways to harm their files.

use std::{
    fs,
    ops::Range,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use client::{Get, Queue, Target, blocking::Connection};
use mqi::{Descriptor, GetOptions, OpenOptions, consts::MQPER_PERSISTENT};
use store::Layout;

use crate::sandbox::Sandbox;

pub(crate) const PAGES: &str = "data/qmgrs/QM1/pages";
pub(crate) const ERRORS: &str = "data/qmgrs/QM1/errors/AMQERR01.LOG";
pub(crate) const LOG: &str = "data/log/QM1";

/// Numbered lines of about 50 KB, so that five fill a page.
pub(crate) fn lines(label: &str, numbers: Range<usize>) -> String {
    numbers.map(|number| format!("{label}-{number}-{}\n", "x".repeat(50_000))).collect()
}

pub(crate) fn persistent() -> Descriptor {
    Descriptor { persistence: MQPER_PERSISTENT, ..Descriptor::default() }
}

pub(crate) fn in_syncpoint() -> Get {
    Get { options: GetOptions::SYNCPOINT, ..Get::default() }
}

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain");
        thread::sleep(Duration::from_millis(50));
    }
}

impl Sandbox {
    pub(crate) fn layout(&self) -> Layout {
        Layout { data_dir: self.path("data/qmgrs/QM1"), log_dir: self.path(LOG) }
    }

    /// Opens a queue of QM1 for every use, on a new connection.
    pub(crate) fn open(&self, queue: &str) -> (Connection, Queue) {
        let target = Target::Local { data_dir: self.layout().data_dir };
        let mut connection = Connection::connect(&target, "tests").unwrap();
        let options = OpenOptions::INPUT_SHARED | OpenOptions::BROWSE | OpenOptions::OUTPUT;
        let queue = connection.open(queue, options).unwrap();
        (connection, queue)
    }

    /// With QM1 ended, ten [`lines`] in the pages of queue A, and two in those of B.
    pub(crate) fn paged(flags: &str) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("crtmqm {flags} QM1")).expect(0, "created");
        sandbox.run("strmqm").expect(0, "started");
        sandbox.mqsc("DEFINE QLOCAL(A)\nDEFINE QLOCAL(B)").expect(0, "AMQ8006I");
        sandbox.feed("put A", lines("a", 0..10)).expect(0, "Put 10");
        sandbox.feed("put B", lines("b", 0..2)).expect(0, "Put 2");
        sandbox.run("endmqm -i QM1").expect(0, "");
        sandbox
    }

    /// The first file in `folder` that holds `text`, and the offset of that.
    pub(crate) fn find(&self, folder: &str, text: &str) -> (PathBuf, usize) {
        let search = |name: String| {
            let path = self.path(folder).join(name);
            let bytes = fs::read(&path).ok()?;
            Some((path, bytes.windows(text.len()).position(|window| window == text.as_bytes())?))
        };
        self.list(folder).into_iter().find_map(search).expect("some file holds the text")
    }

    /// Flips a bit of `text`, and gives the name of the file that holds it.
    pub(crate) fn damage(&self, folder: &str, text: &str) -> String {
        let (path, offset) = self.find(folder, text);
        let mut bytes = fs::read(&path).unwrap();
        bytes[offset] ^= 1;
        fs::write(&path, bytes).unwrap();
        path.display().to_string()
    }

    /// Checks that a queue holds exactly these lines, without printing them all if it does not.
    #[track_caller]
    pub(crate) fn expect_lines(&self, queue: &str, expected: &str) {
        let found = self.run(&format!("browse {queue}")).expect(0, "").stdout;
        let starts = |text: &str| {
            text.lines().map(|line| line.trim_end_matches('x').to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(starts(&found), starts(expected));
        assert!(found == expected, "a message is altered");
    }
}
