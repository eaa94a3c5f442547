//! A message property, as the command line spells it.

use std::str::FromStr;

use client::Property;

/// `NAME=VALUE` or `NAME:TYPE=VALUE`, with the types of JMS.
pub(super) fn parse(text: &str) -> Result<(String, Property), String> {
    let (head, value) = text.split_once('=').ok_or("write NAME=VALUE or NAME:TYPE=VALUE")?;
    let (name, kind) = head.split_once(':').unwrap_or((head, "string"));
    let property = match kind.to_ascii_lowercase().as_str() {
        "string" => Some(value.into()),
        "boolean" => typed::<bool>(&value.to_ascii_lowercase()),
        "byte" => typed::<i8>(value),
        "short" => typed::<i16>(value),
        "int" => typed::<i32>(value),
        "long" => typed::<i64>(value),
        "float" => typed::<f32>(value),
        "double" => typed::<f64>(value),
        _ => {
            return Err("a type is string, boolean, byte, short, int, long, float or double".into());
        }
    };
    Ok((name.to_owned(), property.ok_or_else(|| format!("the type {kind} cannot hold {value:?}"))?))
}

fn typed<T: FromStr + Into<Property>>(text: &str) -> Option<Property> {
    text.parse::<T>().ok().map(Into::into)
}
