//! Turns `data/constants.tsv` into the `consts` module, the named [`Reason`] codes and the tables
//! of the `symbols` module.

use std::{collections::BTreeMap, env, error::Error, fmt::Write, fs, path::Path};

const TABLE: &str = "data/constants.tsv";

/// The families of constants that people type by name.
const SYMBOL_PREFIXES: [&str; 6] = ["MQAT_", "MQFB_", "MQMT_", "MQPER_", "MQRC_", "MQRCCF_"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    let table = fs::read_to_string(TABLE)?;
    let (mut consts, mut reasons) = (String::new(), String::new());
    let mut reason_names = BTreeMap::new();
    let (mut numbers, mut formats) = (Vec::new(), Vec::new());
    for row in table.lines().skip(1) {
        let mut cells = row.split('\t');
        let (Some(name), Some(value)) = (cells.next(), cells.next()) else {
            return Err(format!("{TABLE}: the row {row:?} has no value").into());
        };
        if let Ok(number) = value.parse::<i32>() {
            writeln!(consts, "pub const {name}: i32 = {number};")?;
            if SYMBOL_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                numbers.push((name, number));
            }
            let short = (name.strip_prefix("MQRC_").map(str::to_owned))
                .or_else(|| name.strip_prefix("MQRCCF_").map(|rest| format!("CF_{rest}")));
            if let Some(short) = short {
                writeln!(reasons, "pub const {short}: Reason = Reason({number});")?;
                reason_names.entry(number).or_insert(name);
            }
        } else if let Some(text) = value.strip_prefix('"').and_then(|v| v.strip_suffix('"')) {
            writeln!(consts, "pub const {name}: &str = {text:?};")?;
            formats.extend(name.starts_with("MQFMT_").then_some((name, text)));
        }
    }
    let names: Vec<_> = reason_names.into_iter().collect();
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("consts.rs"), consts)?;
    fs::write(
        Path::new(&out).join("reasons.rs"),
        format!(
            "#[allow(missing_docs)] impl Reason {{ {reasons} }}\n\
             static NAMES: &[(i32, &str)] = &{names:?};"
        ),
    )?;
    fs::write(
        Path::new(&out).join("symbols.rs"),
        format!(
            "static NUMBERS: &[(&str, i32)] = &{numbers:?};\n\
             static FORMATS: &[(&str, &str)] = &{formats:?};"
        ),
    )?;
    Ok(())
}
