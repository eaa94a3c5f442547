//! Reads `data/attributes.tsv`, which is built into the program.

use std::{collections::BTreeMap, sync::LazyLock};

use crate::{Access, Attribute, Content, Shape, Value};

static TABLE: LazyLock<BTreeMap<&str, Vec<Attribute>>> = LazyLock::new(|| {
    let mut sections = BTreeMap::<_, Vec<_>>::new();
    for row in include_str!("../data/attributes.tsv").lines().skip(1) {
        let (section, attribute) = parse(row).unwrap_or_else(|| panic!("bad table row: {row}"));
        sections.entry(section).or_default().push(attribute);
    }
    sections
});

/// The rows whose `object` column is `section`, such as `QLOCAL` or `QSTATUS`.
pub fn attributes_of(section: &str) -> &'static [Attribute] {
    TABLE.get(section).map_or(&[], Vec::as_slice)
}

fn parse(row: &'static str) -> Option<(&'static str, Attribute)> {
    let cells: Vec<_> = row.split('\t').collect();
    let [section, keyword, _, id, shape, access, words, default, length_max, range] = cells[..]
    else {
        return None;
    };
    let mut attribute = Attribute {
        keyword,
        id: id.parse().unwrap_or(0),
        shape: parse_shape(shape)?,
        content: parse_content(shape),
        access: parse_access(access)?,
        words: words.split_terminator(',').map(parse_word).collect::<Option<_>>()?,
        default: Value::Int(0),
        length_max: length_max.parse().ok(),
        range: range
            .split_once("..")
            .and_then(|(min, max)| Some(min.parse().ok()?..=max.parse().ok()?)),
    };
    attribute.default = parse_default(&attribute, default)?;
    Some((section, attribute))
}

fn parse_shape(cell: &str) -> Option<Shape> {
    Some(match cell {
        "int" => Shape::Int,
        "enum" => Shape::Enum,
        "flag" => Shape::Flag,
        "bits" => Shape::Bits,
        "string" | "name" | "name-pattern" | "password" | "address" | "peer-name" => Shape::Text,
        "bytes" => Shape::Bytes,
        "int-list" => Shape::IntList,
        "enum-list" => Shape::EnumList,
        "string-list" | "address-list" => Shape::TextList,
        _ => return None,
    })
}

fn parse_content(cell: &str) -> Content {
    match cell {
        "name" => Content::Name,
        "name-pattern" => Content::NamePattern,
        "password" => Content::Password,
        "address" | "address-list" => Content::Address,
        "peer-name" => Content::PeerName,
        _ => Content::Free,
    }
}

fn parse_access(cell: &str) -> Option<Access> {
    Some(match cell {
        "name" => Access::Name,
        "settable" => Access::Settable,
        "read-only" => Access::ReadOnly,
        "parameter" => Access::Parameter,
        _ => return None,
    })
}

/// Reads `WORD=CONSTANT(number)`.
fn parse_word(item: &'static str) -> Option<(&'static str, i32)> {
    let (word, constant) = item.split_once('=')?;
    let (_, number) = constant.strip_suffix(')')?.split_once('(')?;
    Some((word, number.parse().ok()?))
}

fn parse_default(attribute: &Attribute, cell: &str) -> Option<Value> {
    let number = |item: &str| attribute.number(item).or_else(|| item.parse().ok());
    let text = cell.trim_matches('\'').trim();
    let items = text.split_terminator(',');
    Some(match attribute.shape {
        Shape::Bits => Value::Int(0),
        Shape::Int | Shape::Enum | Shape::Flag if cell.is_empty() => {
            Value::Int(attribute.words.first().map_or(0, |&(_, first)| first))
        }
        Shape::Int | Shape::Enum | Shape::Flag => Value::Int(number(cell)?),
        Shape::IntList | Shape::EnumList => Value::Ints(items.map(number).collect::<Option<_>>()?),
        Shape::Text => text.into(),
        Shape::TextList => Value::Texts(items.map(str::to_owned).collect()),
        // Every byte string in the table defaults to zeros.
        Shape::Bytes => Value::Bytes(vec![0; cell.len() / 2]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn every_default_is_allowed_and_every_id_is_unique() {
        for kind in Kind::ALL {
            let is_named = kind.attributes()[0].access == Access::Name;
            assert_eq!(is_named, *kind != Kind::Authority, "{kind:?}");
            for attribute in kind.attributes() {
                assert_eq!(attribute.check(&attribute.default), Ok(()), "{attribute:?}");
                assert_eq!(kind.attribute(attribute.id), Some(attribute));
            }
        }
    }
}
