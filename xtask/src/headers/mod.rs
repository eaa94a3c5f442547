//! Writes the C headers of the MQI, from the project's tables.

mod constants;
mod names;
mod structures;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::process;

const CONSTANTS: &str = "crates/mqi/data/constants.tsv";
const CALLS: &str = "crates/libmqm/data/calls.tsv";
const TYPES: &str = include_str!("types.h");

/// The groups of constants and the structures that only PCF has. A `*` stands for any ending.
#[rustfmt::skip]
const PCF: [&str; 23] = [
    "MQBACF", "MQCACF", "MQCACH", "MQCAMO", "MQCFBF", "MQCFBS", "MQCFC", "MQCFGR", "MQCFH", "MQCFIF",
    "MQCFIL*", "MQCFIN*", "MQCFOP", "MQCFSF", "MQCFSL", "MQCFST", "MQCFT", "MQCMD", "MQEPH", "MQGACF",
    "MQIAC*", "MQIAMO*", "MQRCCF",
];

/// Those of channel definitions.
const CHANNELS: [&str; 3] = ["MQCD", "MQCD_CLIENT_CONN", "MQCDC"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Header {
    Main,
    Channels,
    Pcf,
}

impl Header {
    /// Where a group of constants or a structure belongs.
    fn of(name: &str) -> Self {
        let matches = |pattern: &&str| {
            pattern.strip_suffix('*').map_or(*pattern == name, |start| name.starts_with(start))
        };
        match (PCF.iter().any(matches), CHANNELS.contains(&name)) {
            (true, _) => Self::Pcf,
            (_, true) => Self::Channels,
            _ => Self::Main,
        }
    }
}

/// Writes the four headers into `folder`.
pub(crate) fn write(folder: &Path) -> Result<()> {
    let (constants, structures) = (constants::read(&table(CONSTANTS)?)?, structures::read()?);
    let part =
        |header| constants::define(&constants, header) + &structures::define(&structures, header);
    let main = [TYPES, &structures::declare(&structures), &part(Header::Main), &calls()?].concat();
    for (name, purpose, body) in [
        ("cmqc", "The MQI: its types, constants, structures and calls.", main),
        ("cmqxc", "Channel definitions.", part(Header::Channels)),
        ("cmqcfc", "Programmable command formats.", part(Header::Pcf)),
        ("cmqstrc", "The names of constants.", names::functions(&constants)),
    ] {
        fs::write(folder.join(format!("{name}.h")), wrap(name, purpose, &body))?;
    }
    Ok(())
}

/// A C file that compiles only if the headers give every structure the layout in the table.
pub(crate) fn layout_checks() -> Result<String> {
    let includes = "#include <stddef.h>\n#include <cmqc.h>\n#include <cmqxc.h>\n#include <cmqcfc.h>\n\
                    #include <cmqstrc.h>\n";
    Ok(includes.to_owned() + &structures::checks(&structures::read()?))
}

fn wrap(name: &str, purpose: &str, body: &str) -> String {
    let guard = format!("{}_INCLUDED", name[1..].to_uppercase());
    let include = if name == "cmqc" { "<stdint.h>" } else { "\"cmqc.h\"" };
    format!(
        "/* {name}.h. {purpose}\n \
         * Generated from Quaymaster's tables by `cargo xtask libmqm`. Apache License 2.0. */\n\n\
         #ifndef {guard}\n#define {guard}\n\n#include {include}\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n\
         {body}\n\
         #ifdef __cplusplus\n}}\n#endif\n\n#endif\n"
    )
}

/// Each call's name, and its parameters as C lists them.
pub(crate) fn signatures() -> Result<Vec<(String, String)>> {
    let signature = |row: &str| {
        let (name, parameters) = row.split_once('\t').with_context(|| format!("{CALLS}: {row}"))?;
        Ok((name.into(), format!("{parameters}, PMQLONG completion, PMQLONG reason")))
    };
    table(CALLS)?.lines().skip(1).map(signature).collect()
}

fn calls() -> Result<String> {
    let mut text = String::new();
    for (name, parameters) in signatures()? {
        let kind = format!("MQ_{}_CALL", &name[2..]);
        text += &format!("\nvoid MQENTRY {name}({parameters});\n");
        text += &format!("typedef void MQENTRY {kind}({parameters});\ntypedef {kind} *P{kind};\n");
    }
    Ok(text
        + "\ntypedef void MQENTRY MQCB_FUNCTION(MQHCONN connection, PMQVOID descriptor, \
           PMQVOID options, PMQVOID buffer, PMQCBC context);\n\
           typedef MQCB_FUNCTION *PMQCB_FUNCTION;\n")
}

fn table(path: &str) -> Result<String> {
    fs::read_to_string(process::root().join(path)).with_context(|| format!("cannot read {path}"))
}

/// Bytes as the items of an array of characters, such as `'M','D'`.
fn characters(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| format!("'{}'", escaped(byte))).collect::<Vec<_>>().join(",")
}

fn escaped(byte: u8) -> String {
    match byte {
        0 => "\\0".into(),
        b' '..=b'~' if !b"\\'\"".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    }
}
