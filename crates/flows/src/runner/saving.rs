//! Writes the running configuration to the stored file.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use crate::file::tree::is_same_key;

/// An administrative state that a command has set, and the text does not say.
pub(super) struct Switch<'a> {
    pub(super) section: &'static str,
    pub(super) name: &'a str,
    pub(super) is_enabled: bool,
}

/// The text with those states in it. Its comments and layout are kept.
pub(super) fn with_switches(text: &str, switches: &[Switch<'_>]) -> io::Result<String> {
    if switches.is_empty() {
        return Ok(text.to_owned());
    }
    let mut document: DocumentMut = text.parse().map_err(io::Error::other)?;
    for Switch { section, name, is_enabled } in switches {
        let section = spelling(document.as_table(), section);
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        // An imported endpoint may have no table yet.
        let table = (document.entry(&section).or_insert(Item::Table(implicit)).as_table_like_mut())
            .and_then(|it| it.entry(name).or_insert(toml_edit::table()).as_table_like_mut())
            .ok_or_else(|| io::Error::other(format!("{section}.{name} is not a table")))?;
        table.insert(&spelling(table, "enabled"), value(*is_enabled));
    }
    Ok(document.to_string())
}

/// A key as the table has it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    table.iter().map(|(name, _)| name).find(|name| is_same_key(name, key)).unwrap_or(key).to_owned()
}

/// After a crash the file is either the old one or the new one.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let write = || {
        let mut file = File::create(&draft)?;
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, &path)?;
        File::open(path.parent().unwrap_or(&path))?.sync_all()
    };
    write().inspect_err(|_| _ = fs::remove_file(&draft))
}
