//! Builds the C library, and lays it out as programs and language bindings expect.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};

use crate::{cobol, headers, rust};

const LIBRARY: &str = "libmqm_r.so";
const ALIASES: [&str; 3] = ["libmqm.so", "libmqic.so", "libmqic_r.so"];
const COBOL_LIBRARY: &str = "libmqmcb_r.so";
const COBOL_ALIASES: [&str; 3] = ["libmqmcb.so", "libmqicb.so", "libmqicb_r.so"];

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
    replace(&new, LIBRARY, &ALIASES)?;
    cobol::build(&lib, &new)?;
    replace(&new, COBOL_LIBRARY, &COBOL_ALIASES)
}

/// Gives the file `new` its name, and its aliases.
fn replace(new: &Path, name: &str, aliases: &[&str]) -> Result<()> {
    fs::rename(new, new.with_file_name(name))?;
    for alias in aliases {
        symlink(name, new)?;
        fs::rename(new, new.with_file_name(alias))?;
    }
    Ok(())
}
