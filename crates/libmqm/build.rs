//! Turns `data/structs.tsv` into Rust structures, each with its initial values, the length of each
//! version, and checks of its layout that the compiler makes.

use std::{collections::BTreeMap, env, error::Error, fmt::Write, fs, path::Path};

const TABLE: &str = "data/structs.tsv";

/// The structures that calls take, and the reason code for a faulty one.
const STRUCTURES: [(&str, &str); 26] = [
    ("MQAIR", "AUTH_INFO_REC_ERROR"),
    ("MQBMHO", "BMHO_ERROR"),
    ("MQBNO", "BNO_ERROR"),
    ("MQBO", "BO_ERROR"),
    ("MQCBC", "UNEXPECTED_ERROR"),
    ("MQCBD", "CBD_ERROR"),
    ("MQCD", "CD_ERROR"),
    ("MQCHARV", "PROPERTY_NAME_ERROR"),
    ("MQCMHO", "CMHO_ERROR"),
    ("MQCNO", "CNO_ERROR"),
    ("MQCSP", "CSP_ERROR"),
    ("MQCTLO", "CTLO_ERROR"),
    ("MQDMHO", "DMHO_ERROR"),
    ("MQDMPO", "DMPO_ERROR"),
    ("MQGMO", "GMO_ERROR"),
    ("MQIMPO", "IMPO_ERROR"),
    ("MQMD", "MD_ERROR"),
    ("MQMHBO", "MHBO_ERROR"),
    ("MQOD", "OD_ERROR"),
    ("MQPD", "PD_ERROR"),
    ("MQPMO", "PMO_ERROR"),
    ("MQSCO", "SCO_ERROR"),
    ("MQSD", "SD_ERROR"),
    ("MQSMPO", "SMPO_ERROR"),
    ("MQSRO", "SRO_ERROR"),
    ("MQSTS", "STS_ERROR"),
];

struct Field<'a> {
    name: &'a str,
    kind: &'a str,
    offset: usize,
    size: usize,
    since: usize,
    initial: &'a str,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    // The library's threads outlive any dlclose, so its code must too.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmqm_r.so,-z,nodelete");

    let table = fs::read_to_string(TABLE)?;
    let mut structures = BTreeMap::<_, Vec<_>>::new();
    for row in table.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let &[structure, name, kind, offset, size, since, initial] = &cells[..] else {
            return Err(format!("{TABLE}: the row {row:?} needs seven cells").into());
        };
        let (offset, size, since) = (offset.parse()?, size.parse()?, since.parse().unwrap_or(0));
        if !name.contains('.') {
            let field = Field { name, kind, offset, size, since, initial };
            structures.entry(structure).or_default().push(field);
        }
    }

    let mut code = String::new();
    for (name, error) in STRUCTURES {
        let (whole, fields) = structures[name].split_first().ok_or("a structure has no rows")?;
        define(&mut code, name, whole.size, fields)?;
        describe(&mut code, name, error, fields)?;
    }
    code += "pub(crate) const DESCRIPTOR_FIELDS: &[(&str, &str, std::ops::Range<usize>)] = &[";
    for Field { name, kind, offset, size, .. } in &structures["MQMD"][3..] {
        writeln!(code, "({name:?}, {kind:?}, {offset}..{}),", offset + size)?;
    }
    code += "];";
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("layouts.rs"), code)?)
}

fn define(code: &mut String, name: &str, size: usize, fields: &[Field]) -> std::fmt::Result {
    let (mut members, mut values, mut checks) = (String::new(), String::new(), String::new());
    for field in fields {
        let (kind, value) = field.in_rust();
        writeln!(members, "pub(crate) {}: {kind},", field.name)?;
        writeln!(values, "{}: {value},", field.name)?;
        writeln!(checks, "assert!(offset_of!({name}, {}) == {});", field.name, field.offset)?;
    }
    writeln!(
        code,
        "#[repr(C)] #[derive(Clone, Copy)] pub(crate) struct {name} {{ {members} }}
         impl Default for {name} {{ fn default() -> Self {{ Self {{ {values} }} }} }}
         const _: () = {{ assert!(size_of::<{name}>() == {size}); {checks} }};
         // SAFETY: its fields are integers, bytes and pointers, for which any bits are a value.
         unsafe impl Plain for {name} {{}}"
    )
}

fn describe(code: &mut String, name: &str, error: &str, fields: &[Field]) -> std::fmt::Result {
    let find = |name| fields.iter().find(|field| field.name == name);
    let Some(version) = find("Version") else { return Ok(()) };
    let id = find("StrucId").map_or("", |field| field.initial.trim_matches('"'));
    let ends: BTreeMap<_, _> = fields.iter().map(|it| (it.since, it.offset + it.size)).collect();
    let lengths: Vec<_> = ends.into_values().collect();
    writeln!(
        code,
        "impl Layout for {name} {{
            const ID: &[u8] = b{id:?};
            const VERSION_OFFSET: usize = {};
            const LENGTHS: &[usize] = &{lengths:?};
            const ERROR: Reason = Reason::{error};
        }}",
        version.offset
    )
}

impl Field<'_> {
    /// Its type and its initial value.
    fn in_rust(&self) -> (String, String) {
        let Self { kind, size, initial, .. } = *self;
        let number = if initial.is_empty() { "0" } else { initial }.to_owned();
        match kind {
            "MQLONG" | "MQHOBJ" => ("i32".into(), number),
            "MQHMSG" => ("i64".into(), number),
            "MQCHARV" => (kind.into(), "MQCHARV::default()".into()),
            _ if kind == "MQPTR" || kind.starts_with('P') => ("Ptr".into(), "Ptr::NULL".into()),
            _ if kind.starts_with("MQLONG[") => {
                (format!("[i32; {}]", size / 4), format!("[{initial}]"))
            }
            _ => {
                let mut bytes = initial.split('"').nth(1).unwrap_or_default().as_bytes().to_vec();
                bytes.resize(size, 0);
                (format!("[u8; {size}]"), format!("{bytes:?}"))
            }
        }
    }
}
