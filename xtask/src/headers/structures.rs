//! The structures, and the macros that give their initial values.

use anyhow::{Context, Result, bail};

use super::{Header, characters, table};

const TABLE: &str = "crates/libmqm/data/structs.tsv";

/// Not a type of its own, but other initial values for an MQCD.
const CLIENT_CHANNEL: &str = "MQCD_CLIENT_CONN";

pub(super) struct Structure {
    name: String,
    size: usize,
    fields: Vec<Field>,
}

struct Field {
    name: String,
    kind: String,
    offset: usize,
    size: usize,
    initial: String,
    /// Those of a nested structure.
    fields: Vec<Field>,
}

/// Each comes after any that it holds.
pub(super) fn read() -> Result<Vec<Structure>> {
    let mut structures = Vec::<Structure>::new();
    for row in table(TABLE)?.lines().skip(1) {
        let &[owner, name, kind, offset, size, _, initial] =
            &row.split('\t').collect::<Vec<_>>()[..]
        else {
            bail!("{TABLE}: the row {row:?} needs seven cells");
        };
        let (offset, size) = (offset.parse()?, size.parse()?);
        if name == "(whole)" {
            structures.push(Structure { name: owner.into(), size, fields: Vec::new() });
            continue;
        }
        let mut fields = &mut structures.last_mut().context("a field has no structure")?.fields;
        if name.contains('.') {
            fields = &mut fields.last_mut().context("a nested field has no holder")?.fields;
        }
        let (name, kind, initial) = (name.into(), kind.into(), initial.into());
        fields.push(Field { name, kind, offset, size, initial, fields: Vec::new() });
    }
    structures.sort_by_key(|it| it.fields.iter().any(|field| !field.fields.is_empty()));
    Ok(structures)
}

fn types(structures: &[Structure]) -> impl Iterator<Item = &Structure> {
    structures.iter().filter(|structure| structure.name != CLIENT_CHANNEL)
}

/// Their names, so that any may point to any other.
pub(super) fn declare(structures: &[Structure]) -> String {
    let declare = |Structure { name, .. }: &Structure| {
        format!("typedef struct tag{name} {name}, *P{name}, **PP{name};\n")
    };
    types(structures).map(declare).collect()
}

pub(super) fn define(structures: &[Structure], header: Header) -> String {
    let mut text = String::new();
    for Structure { name, fields, .. } in
        structures.iter().filter(|it| Header::of(&it.name) == header)
    {
        if name != CLIENT_CHANNEL {
            text += &format!("\nstruct tag{name} {{\n");
            for Field { name, kind, .. } in fields {
                let (item, count) = kind.split_at(kind.find('[').unwrap_or(kind.len()));
                text += &format!("  {item} {name}{count};\n");
            }
            text += "};\n";
        }
        text += &format!("\n#define {name}_DEFAULT \\\n  {}\n", initial_values(fields, ", \\\n  "));
    }
    text
}

pub(super) fn checks(structures: &[Structure]) -> String {
    let mut text = String::new();
    for Structure { name, size, fields } in types(structures) {
        text += &format!("{name} initial_{name} = {{{name}_DEFAULT}};\n");
        let mut facts = vec![format!("sizeof({name}) == {size}")];
        for Field { name: field, offset, size, .. } in fields {
            facts.push(format!("offsetof({name}, {field}) == {offset}"));
            facts.push(format!("sizeof(initial_{name}.{field}) == {size}"));
        }
        text += &format!("typedef char layout_of_{name}[{} ? 1 : -1];\n", facts.join(" && "));
    }
    text
}

fn initial_values(fields: &[Field], separator: &str) -> String {
    fields.iter().map(Field::initial_value).collect::<Vec<_>>().join(separator)
}

impl Field {
    fn initial_value(&self) -> String {
        let is_array = self.kind.contains('[')
            || ["MQCHAR", "MQBYTE"].iter().any(|item| self.kind.starts_with(item) && self.size > 1);
        let items = match self.initial.split('"').nth(1) {
            _ if !self.fields.is_empty() => initial_values(&self.fields, ", "),
            Some(text) => characters(text.as_bytes()),
            None if ["", "zeros", "NULL"].contains(&self.initial.as_str()) => "0".into(),
            None => self.initial.clone(),
        };
        if is_array || !self.fields.is_empty() { format!("{{{items}}}") } else { items }
    }
}
