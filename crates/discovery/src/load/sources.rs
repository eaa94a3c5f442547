//! The two sources of a setting: a variable, and below it a line of `mqclient.ini`.

use std::{
    io,
    path::{Path, PathBuf},
};

use ini::Ini;

use crate::{Environment, Error, Location, spelling};

const FILE_NAME: &str = "mqclient.ini";

pub(super) struct Sources<'a> {
    environment: &'a Environment,
    ini: Option<Ini>,
}

/// A value that is not blank, and where it is from.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) text: &'a str,
    name: &'static str,
    line: Option<(&'a Path, usize)>,
}

impl<'a> Sources<'a> {
    /// Reads the first `mqclient.ini` on IBM's path.
    pub(super) fn open(environment: &'a Environment) -> Result<Self, Error> {
        let mut sources = Self { environment, ini: None };
        if let Some(named) = sources.variable("MQCLNTCF") {
            let Ok(Location::File(path)) = Location::parse(named.text) else {
                return Err(named.fault("must be a path or a file:// URL"));
            };
            let path = sources.resolve(path);
            let missing = || Error::Unreadable {
                file: path.display().to_string(),
                cause: io::Error::new(
                    io::ErrorKind::NotFound,
                    "MQCLNTCF names no file that exists",
                ),
            };
            sources.ini = Some(Ini::load(&path)?.ok_or_else(missing)?);
            return Ok(sources);
        }
        let home = environment.get("HOME").map(PathBuf::from);
        let folders = [environment.directory.clone(), sources.data_directory(), home];
        // A folder that this user may not search holds nothing for it.
        let mut paths = folders.into_iter().flatten().map(|folder| folder.join(FILE_NAME));
        if let Some(path) = paths.find(|path| path.exists()) {
            sources.ini = Ini::load(&path)?;
        }
        Ok(sources)
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.ini.as_ref().map(Ini::path)
    }

    pub(super) fn data_directory(&self) -> Option<PathBuf> {
        let overridden = self.environment.get("MQ_OVERRIDE_DATA_PATH").map(PathBuf::from);
        overridden.or_else(|| self.environment.system_data.clone())
    }

    /// A relative path starts at the working directory.
    pub(super) fn resolve(&self, path: PathBuf) -> PathBuf {
        self.environment.directory.as_ref().map_or(path.clone(), |directory| directory.join(path))
    }

    pub(super) fn variable(&self, name: &'static str) -> Option<Setting<'a>> {
        Some(Setting { text: self.environment.get(name)?, name, line: None })
    }

    pub(super) fn key(&self, stanza: &str, name: &'static str) -> Option<Setting<'_>> {
        let (path, lines) = (self.path()?, self.lines(stanza));
        let (line, _, text) = lines.filter(|(_, key, _)| key.eq_ignore_ascii_case(name)).last()?;
        (!text.is_empty()).then_some(Setting { text, name, line: Some((path, line)) })
    }

    /// For stanzas that may be repeated: the settings of each.
    pub(super) fn each<const N: usize>(
        &self,
        stanza: &str,
        keys: [&'static str; N],
    ) -> impl Iterator<Item = [Option<Setting<'_>>; N]> {
        let stanzas = self.ini.iter().flat_map(Ini::all).filter(move |each| each.is(stanza));
        stanzas.map(move |stanza| {
            keys.map(|name| {
                let lines = stanza.numbered().filter(|(_, key, _)| key.eq_ignore_ascii_case(name));
                let (line, _, text) = lines.last().filter(|(.., text)| !text.is_empty())?;
                Some(Setting { text, name, line: Some((self.path()?, line)) })
            })
        })
    }

    pub(super) fn either(
        &self,
        variable: &'static str,
        stanza: &str,
        key: &'static str,
    ) -> Option<Setting<'_>> {
        self.variable(variable).or_else(|| self.key(stanza, key))
    }

    /// Refuses a key that is nearly one of `known`.
    pub(super) fn check_spelling(&self, stanza: &str, known: &[&str]) -> Result<(), Error> {
        for (line, key, _) in self.lines(stanza) {
            let meant = spelling::meant(key, known.iter().copied());
            if let Some(meant) = meant.filter(|meant| !meant.eq_ignore_ascii_case(key)) {
                let file = self.path().unwrap_or(FILE_NAME.as_ref()).display().to_string();
                let cause = format!("{key} is not a key: write {meant}");
                return Err(Error::Line { file, line, cause });
            }
        }
        Ok(())
    }

    fn lines(&self, stanza: &str) -> impl Iterator<Item = (usize, &str, &str)> {
        let stanzas = self.ini.iter().flat_map(ini::Ini::all).filter(move |each| each.is(stanza));
        stanzas.flat_map(ini::Stanza::numbered)
    }
}

impl<'a> Setting<'a> {
    /// Without the blanks and the quotes that scripts leave around it.
    pub(super) fn bare(&self) -> &'a str {
        let text = self.text.trim();
        let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        inside('"').or_else(|| inside('\'')).unwrap_or(text)
    }

    /// The error of `parse` continues a sentence about the value.
    pub(super) fn parse<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Error> {
        parse(self.bare()).map_err(|rule| self.fault(&rule))
    }

    /// Its name and its place, but not its value.
    pub(super) fn describe(&self) -> String {
        match self.line {
            Some((path, line)) => format!("{} (line {line} of {})", self.name, path.display()),
            None => self.name.to_owned(),
        }
    }

    fn fault(&self, rule: &str) -> Error {
        match self.line {
            Some((path, line)) => {
                let (file, cause) = (path.display().to_string(), format!("{} {rule}", self.name));
                Error::Line { file, line, cause }
            }
            None => Error::Variable { name: self.name, cause: format!("it {rule}") },
        }
    }
}

/// Sets `field`, if there is a setting.
pub(super) fn read<T>(
    setting: Option<Setting>,
    field: &mut T,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<(), Error> {
    setting.map_or(Ok(()), |setting| setting.parse(parse).map(|value| *field = value))
}
