//! Password aliases. They are resolved at each use, so a changed password needs no restart.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use client::discovery::Secret;

use crate::file::{
    read_text,
    tree::{self, Value},
};

/// Begins the name of each variable that holds a password.
pub(crate) const VARIABLE_PREFIX: &str = "QUAYMASTER_PASSWORD_";

/// The environment, and then perhaps a file of lines `alias = "password"`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Passwords {
    pub(crate) file: Option<PathBuf>,
}

impl Passwords {
    /// The error never quotes the file.
    pub(crate) fn resolve(&self, alias: &str) -> Result<Secret, String> {
        let plain =
            |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' };
        let variable = format!("{VARIABLE_PREFIX}{}", alias.chars().map(plain).collect::<String>());
        if let Some(password) = env::var(&variable).ok().filter(|it| !it.is_empty()) {
            return Ok(password.into());
        }
        let missing = format!("there is no password for the alias {alias:?}. Set {variable}");
        let Some(path) = &self.file else {
            return Err(format!("{missing}, or name a file of passwords in [runner]"));
        };
        find(path, alias)
            .map_err(|cause| format!("cannot use {}: {cause}", path.display()))?
            .ok_or_else(|| format!("{missing}, or add it to {}", path.display()))
    }
}

fn find(path: &Path, alias: &str) -> Result<Option<Secret>, String> {
    let mode = fs::metadata(path).map_err(|error| error.to_string())?.permissions().mode();
    if mode & 0o077 != 0 {
        return Err("other accounts have access to it. Run chmod 600 on it".into());
    }
    let text = Secret::from(read_text(path).map_err(|error| error.to_string())?);
    let malformed = |line| format!("line {line} is not of the form alias = \"password\"");
    let root = tree::parse("", text.expose()).map_err(|problems| malformed(problems[0].line))?;
    let Value::Table(table) = root.value else { return Ok(None) };
    let mut found = None;
    for (name, node) in table.entries {
        let Value::Text(password) = node.value else { return Err(malformed(node.place.line)) };
        let password = Secret::from(password);
        if name == alias && !password.expose().is_empty() {
            found = Some(password);
        }
    }
    Ok(found)
}
