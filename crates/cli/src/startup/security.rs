//! The settings of `qm.ini` that say who may connect, and how many.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ini::Ini;
use server::SecuritySettings;

use super::{logins, number, place, tls};

const CHANNELS: &str = "Channels";

pub(super) fn read(
    ini: &Ini,
    data_dir: &Path,
    warnings: &mut Vec<String>,
) -> Result<SecuritySettings> {
    let mut settings = SecuritySettings {
        tls: tls::read(ini, warnings)?,
        logins: logins::read(ini, data_dir)?,
        ..SecuritySettings::default()
    };
    channels(ini, &mut settings).with_context(|| format!("{} is wrong", place(ini, CHANNELS)))?;
    Ok(settings)
}

fn channels(ini: &Ini, settings: &mut SecuritySettings) -> Result<()> {
    let get = |key: &str| ini.get(CHANNELS, key);
    let protection = get("PasswordProtection").map(str::to_ascii_lowercase);
    settings.clear_passwords = match protection.as_deref() {
        None | Some("compatible" | "always") => false,
        Some("optional" | "warn") => true,
        Some(_) => bail!("PasswordProtection must be compatible, always, optional or warn"),
    };
    let limit = |key| number(&get, key, 1..=999_999_999);
    settings.channels_max =
        limit("MaxChannels")?.into_iter().chain(limit("MaxActiveChannels")?).min();
    Ok(())
}
