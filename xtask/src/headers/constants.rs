//! The constants, as macros.

use anyhow::{Context, Result, bail};

use super::{Header, characters, escaped};

pub(super) struct Constant {
    pub(super) name: String,
    pub(super) value: Value,
    pub(super) group: String,
}

pub(super) enum Value {
    Number(i32),
    Bytes(Vec<u8>),
}

pub(super) fn read(table: &str) -> Result<Vec<Constant>> {
    let constant = |row: &str| {
        let &[name, value, group] = &row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("the constant {row:?} needs three cells");
        };
        let value = parse(value).with_context(|| format!("{name} has a faulty value"))?;
        Ok(Constant { name: name.into(), value, group: group.into() })
    };
    table.lines().skip(1).map(constant).collect()
}

fn parse(value: &str) -> Option<Value> {
    if let Some(hex) = value.strip_prefix("X'") {
        return hex::decode(hex.strip_suffix('\'')?).ok().map(Value::Bytes);
    }
    match value.strip_prefix('"') {
        Some(text) => Some(Value::Bytes(text.strip_suffix('"')?.into())),
        None => value.parse().ok().map(Value::Number),
    }
}

pub(super) fn define(constants: &[Constant], header: Header) -> String {
    let (mut text, mut last_group) = (String::new(), "");
    for Constant { name, value, group } in
        constants.iter().filter(|it| Header::of(&it.group) == header)
    {
        if group != last_group {
            text.push('\n');
            last_group = group;
        }
        text += &match value {
            Value::Number(number @ 0..) => format!("#define {name} {number}\n"),
            Value::Number(number) => format!("#define {name} ({number})\n"),
            Value::Bytes(one) if one.len() == 1 => format!("#define {name} {}\n", characters(one)),
            Value::Bytes(bytes) => {
                let string: String = bytes.iter().copied().map(escaped).collect();
                format!("#define {name} \"{string}\"\n#define {name}_ARRAY {}\n", characters(bytes))
            }
        };
    }
    text
}
