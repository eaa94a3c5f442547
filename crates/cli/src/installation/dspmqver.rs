//! dspmqver: shows the version, in the layout that scripts cut up.

use std::env::{self, consts::ARCH};

use anyhow::{Context, Result};

use crate::{
    root::{INSTALLATION, Root},
    terminal::say,
};

/// The release of IBM MQ whose commands and protocol are offered. Scripts choose features by it.
const COMPATIBLE_VERSION: &str = "9.4.3.0";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Leave out the labels
    #[arg(short = 'b')]
    bare: bool,
    /// The sum of the fields to show: 1 name, 2 version, 4 level, 8 build type, 16 platform,
    /// 32 mode, 64 system, 128 installation path, 256 its description, 512 its name,
    /// 1024 command level, 2048 primary, 4096 data path, 8192 licence
    #[arg(short = 'f', value_name = "FIELDS")]
    fields: Option<u32>,
    /// The sum of the components to show. There is only one, which is 1
    #[arg(short = 'p', value_name = "COMPONENTS", value_parser = ["1"])]
    components: Option<String>,
    /// Show every field, as is the default. -i and -v are the same
    #[arg(short = 'a', short_aliases = ['i', 'v'])]
    all: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let program = env::current_exe().context("cannot find this program")?;
    let system = rustix::system::uname();
    let build = if cfg!(debug_assertions) { "Debug" } else { "Production" };
    let fields = [
        (1, "Name", "Quaymaster".to_owned()),
        (2, "Version", COMPATIBLE_VERSION.into()),
        (4, "Level", format!("quaymaster-{}", env!("CARGO_PKG_VERSION"))),
        (8, "BuildType", build.into()),
        (16, "Platform", format!("Linux ({} platform)", ARCH.replace('_', "-"))),
        (32, "Mode", format!("{}-bit", usize::BITS)),
        (64, "O/S", format!("Linux {}", system.release().to_string_lossy())),
        (512, "InstName", INSTALLATION.into()),
        (256, "InstDesc", env!("CARGO_PKG_DESCRIPTION").into()),
        (2048, "Primary", "N/A".into()),
        (128, "InstPath", program.parent().unwrap_or(&program).display().to_string()),
        (4096, "DataPath", root.path().display().to_string()),
        (1024, "MaxCmdLevel", COMPATIBLE_VERSION.split('.').take(3).collect()),
        (8192, "LicenseType", env!("CARGO_PKG_LICENSE").into()),
    ];
    let wanted = arguments.fields.filter(|_| !arguments.all).unwrap_or(u32::MAX);
    for (_, label, value) in fields.iter().filter(|(bit, ..)| wanted & bit != 0) {
        let label =
            if arguments.bare { String::new() } else { format!("{:13}", format!("{label}:")) };
        say(format_args!("{label}{value}"));
    }
    Ok(())
}
