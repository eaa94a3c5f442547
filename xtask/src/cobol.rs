//! Builds `libmqmcb_r.so`, whose calls take every argument by reference, as COBOL passes them.
//!
//! They have the same names as those for C, so they need a library of their own.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::{headers, process};

const PRELUDE: &str = include_str!("cobol.c");

/// Writes the library to `output`. It must end up in the folder of `libmqm_r.so`, which is `lib`.
pub(crate) fn build(lib: &Path, output: &Path) -> Result<()> {
    let calls = headers::signatures()?;
    let functions: String = calls.iter().map(|(name, list)| function(name, list)).collect();
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("cobol.c");
    fs::write(&source, PRELUDE.to_owned() + &functions)?;

    let mut compiler = process::command("cc");
    compiler.args(["-shared", "-fPIC", "-O2", "-o"]).arg(output).arg(source).arg("-L").arg(lib);
    let linking = "-Wl,-soname,libmqmcb_r.so,-rpath,$ORIGIN,--no-as-needed";
    process::run(compiler.args([linking, "-lmqm_r", "-ldl"]))
}

/// COBOL puts what a call returns in RETURN-CODE, which becomes the program's exit status.
fn function(name: &str, parameters: &str) -> String {
    let (mut given, mut types, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for (kind, parameter) in parameters.split(", ").filter_map(|it| it.split_once(' ')) {
        let (c_type, value) = match kind {
            "MQHMSG" => ("int64_t", format!("long_at({parameter})")),
            _ if kind.starts_with('P') => ("void *", parameter.into()),
            _ => ("int32_t", format!("int_at({parameter})")),
        };
        given.push(format!("void *{parameter}"));
        types.push(c_type);
        passed.push(value);
    }
    let (given, types, passed) = (given.join(", "), types.join(", "), passed.join(", "));
    format!(
        "\nint {name}({given}) {{\n  ((void (*)({types}))dlsym(library, \"{name}\"))({passed});\n  \
         return 0;\n}}\n"
    )
}
