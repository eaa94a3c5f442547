//! Builds the C library, and lays it out as programs and language bindings expect.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};

use crate::{headers, rust};

const LIBRARY: &str = "libmqm_r.so";
const ALIASES: [&str; 3] = ["libmqm.so", "libmqic.so", "libmqic_r.so"];

/// Makes or renews `folder/inc` and `folder/lib64`.
pub(crate) fn install(folder: &Path, is_optimised: bool) -> Result<()> {
    let built = rust::build_library(is_optimised)?.join(LIBRARY);
    let (inc, lib) = (folder.join("inc"), folder.join("lib64"));
    for folder in [&inc, &lib] {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    headers::write(&inc)?;

    // A running program may have the old file mapped, so it is replaced and never rewritten.
    let new = lib.join("libmqm.new");
    fs::copy(&built, &new).with_context(|| format!("cannot copy {}", built.display()))?;
    fs::rename(&new, lib.join(LIBRARY))?;
    for alias in ALIASES {
        symlink(LIBRARY, &new)?;
        fs::rename(&new, lib.join(alias))?;
    }
    Ok(())
}
