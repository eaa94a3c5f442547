//! Turns `data/constants.tsv` into the `consts` module and the named [`Reason`] codes.

use std::{collections::BTreeMap, env, error::Error, fmt::Write, fs, path::Path};

const TABLE: &str = "data/constants.tsv";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    let table = fs::read_to_string(TABLE)?;
    let (mut consts, mut reasons) = (String::new(), String::new());
    let mut reason_names = BTreeMap::new();
    for row in table.lines().skip(1) {
        let mut cells = row.split('\t');
        let (Some(name), Some(value)) = (cells.next(), cells.next()) else {
            return Err(format!("{TABLE}: the row {row:?} has no value").into());
        };
        if let Ok(number) = value.parse::<i32>() {
            writeln!(consts, "pub const {name}: i32 = {number};")?;
            let short = (name.strip_prefix("MQRC_").map(str::to_owned))
                .or_else(|| name.strip_prefix("MQRCCF_").map(|rest| format!("CF_{rest}")));
            if let Some(short) = short {
                writeln!(reasons, "pub const {short}: Reason = Reason({number});")?;
                reason_names.entry(number).or_insert(name);
            }
        } else if let Some(text) = value.strip_prefix('"').and_then(|v| v.strip_suffix('"')) {
            writeln!(consts, "pub const {name}: &str = {text:?};")?;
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
    Ok(())
}
