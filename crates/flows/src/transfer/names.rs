//! File names: making text safe to be one, and finding one that is free.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    io::{self, ErrorKind},
    path::Path,
};

use uuid::Uuid;

use super::volume::Volume;

/// What most file systems allow.
const NAME_BYTES_MAX: usize = 255;
/// What follows the last dot is an extension, and is kept, only if it is no longer than this.
const EXTENSION_BYTES_MAX: usize = 16;
/// How many names that were taken are remembered.
const REMEMBERED_MAX: usize = 1000;

/// Text that can be part of a name: it has no separator, and nothing that a terminal would obey.
pub(super) fn harmless(text: &str) -> String {
    let replace = |character: char| match character {
        '/' | '\\' => '-',
        // These change the direction of the text around them, which can disguise an extension.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '_',
        _ if character.is_control() => '_',
        _ => character,
    };
    text.chars().map(replace).collect()
}

/// The name for a file that can have no better one.
pub(super) fn fallback() -> String {
    format!("tmp-{}.tmp", Uuid::new_v4())
}

/// `name` with `mark` before its extension, and cut so that the whole fits.
pub(super) fn fitted(name: &str, mark: &str) -> String {
    let dot = name.rfind('.').filter(|&dot| dot > 0 && name.len() - dot <= EXTENSION_BYTES_MAX);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let room = NAME_BYTES_MAX - mark.len() - extension.len();
    format!("{}{mark}{extension}", &stem[..stem.floor_char_boundary(room)])
}

/// Moves files to names that are free: `a.txt`, then `a-1.txt`, `a-2.txt` and so on.
#[derive(Default)]
pub(super) struct Placer {
    /// The last number given to each name, so that the thousandth need not try all before it.
    numbers: HashMap<OsString, u64>,
}

impl Placer {
    /// Returns the name that the file got.
    pub(super) fn place(
        &mut self,
        volume: &dyn Volume,
        file: &Path,
        folder: &Path,
        name: &OsStr,
    ) -> io::Result<OsString> {
        let mut number = self.numbers.get(name).copied().unwrap_or_default();
        let mut candidate = name.to_owned();
        while let Err(error) = volume.rename(file, &folder.join(&candidate)) {
            if error.kind() != ErrorKind::AlreadyExists {
                return Err(error);
            }
            number += 1;
            candidate = fitted(&name.to_string_lossy(), &format!("-{number}")).into();
        }
        if candidate != name {
            if self.numbers.len() >= REMEMBERED_MAX {
                self.numbers.clear();
            }
            self.numbers.insert(name.to_owned(), number);
        }
        Ok(candidate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_its_extension_and_whole_characters() {
        let name = fitted(&format!("{}.csv", "é".repeat(200)), "-12");
        assert_eq!(name, format!("{}-12.csv", "é".repeat(124)));
        assert_eq!(fitted("README", "-1"), "README-1");
    }
}
