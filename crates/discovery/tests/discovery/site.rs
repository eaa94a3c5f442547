//! A working directory and an environment.

use std::{fs, path::PathBuf};

use discovery::{Channel, Configuration, Environment, Error, Found, Location};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub(crate) struct Site(TempDir);

impl Site {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn load(&self, variables: &[(&str, &str)]) -> Result<Configuration, Error> {
        let empty = Environment::default().in_directory(self.0.path());
        Configuration::load(&variables.iter().fold(empty, |all, &(name, it)| all.with(name, it)))
    }

    pub(crate) fn find(&self, name: &str, variables: &[(&str, &str)]) -> Result<Found, Error> {
        wait(discovery::find(name, &self.load(variables)?))
    }

    /// An error's text, without the path of this folder.
    pub(crate) fn tell(&self, error: Error) -> String {
        error.to_string().replace(&format!("{}/", self.0.path().display()), "")
    }
}

pub(crate) fn wait<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// The channels of a file named `table`.
pub(crate) fn table(contents: impl AsRef<[u8]>) -> Result<Vec<Channel>, String> {
    let site = Site::new();
    let location = Location::File(site.write("table", contents).path("table"));
    wait(location.read(1414)).map_err(|error| site.tell(error))
}

/// A JSON table, from each channel's name, queue manager and `connectionManagement`.
pub(crate) fn json(channels: &[(&str, &str, &str)]) -> String {
    let channel = |(name, queue_manager, management): &(&str, &str, &str)| {
        format!(
            r#"{{"name": "{name}", "connectionManagement": {{{management}}}, "clientConnection":
                {{"queueManager": "{queue_manager}", "connection": [{{"host": "localhost"}}]}}}}"#
        )
    };
    format!(r#"{{"channel": [{}]}}"#, channels.iter().map(channel).collect::<Vec<_>>().join(","))
}

/// The same few cases at every run.
pub(crate) fn seeded() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1414),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A text as editors and people save it.
pub(crate) fn as_saved(text: &str) -> [Vec<u8>; 5] {
    [
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', " \t\n\n\t").into(),
        text.trim_end().replace('\n', "\r").into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}
