//! What a process knows of its surroundings, as a value.

use std::{collections::BTreeMap, env, fmt, path::PathBuf};

use crate::Secret;

/// Environment variables, and the places that hold when they say nothing.
///
/// The default is empty: it leads to no file unless a variable names one.
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, Secret>,
    pub(crate) directory: Option<PathBuf>,
    pub(crate) system_data: Option<PathBuf>,
    pub(crate) host_name: String,
}

impl Environment {
    /// That of this process.
    pub fn current() -> Self {
        let variables = env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok()?;
            let matters = name.starts_with("MQ") || name == "HOME";
            matters.then(|| (name, Secret::from(value.to_string_lossy().into_owned())))
        });
        Self {
            variables: variables.collect(),
            directory: env::current_dir().ok(),
            system_data: Some("/var/mqm".into()),
            host_name: rustix::system::uname().nodename().to_string_lossy().into_owned(),
        }
    }

    /// Sets a variable.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.insert(name.to_owned(), Secret::from(value.into()));
        self
    }

    /// Sets the working directory.
    #[must_use]
    pub fn in_directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Sets the machine's name, which decides the preferred channel of a group.
    #[must_use]
    pub fn on_host(self, name: &str) -> Self {
        Self { host_name: name.to_owned(), ..self }
    }

    /// The value of a variable, unless it is blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(Secret::expose).filter(|value| !value.trim().is_empty())
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.variables.keys()).finish()
    }
}
