//! A JSON request as MQSC. No value can become a keyword or a second parameter.

use objects::{Attribute, Shape};
use serde_json::{Map, Value};

use crate::mqsc::{is_command, parameters, quote};

/// These are in no table, and take `(YES)` or `(NO)` where others stand alone.
const ANSWERED: [&str; 2] = ["AUTHREC", "IGNSTATE"];

/// `request` has `command`, `qualifier`, and perhaps `name`, `parameters` and
/// `responseParameters`. The error says what is wrong with its form.
pub fn mqsc(request: &Map<String, Value>) -> Result<String, String> {
    let text = |key: &str| match request.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str())),
        Some(_) => Err(format!("{key} must be a string")),
    };
    let word = |key: &str| keyword(text(key)?.ok_or_else(|| format!("{key} is missing"))?);
    let (verb, qualifier) = (word("command")?, word("qualifier")?);
    if !is_command(&verb, &qualifier) {
        return Err(format!(
            "{verb} {qualifier} is not a command here. HELP in runmqsc lists them"
        ));
    }
    let mut command = format!("{verb} {qualifier}");
    match (text("name")?, qualifier.as_str()) {
        (None, _) | (_, "QMGR") => {}
        (Some(name), "AUTHREC") => command += &format!(" PROFILE({})", quote(name)),
        (Some(name), _) => command += &format!("({})", quote(name)),
    }

    let (attributes, mut given) = (Vec::from_iter(parameters(&verb, &qualifier, "")), Vec::new());
    let (no_settings, no_wishes) = (Map::new(), Vec::new());
    let settings = request.get("parameters").map_or(Some(&no_settings), Value::as_object);
    for (key, value) in settings.ok_or("parameters must be an object")? {
        let key = keyword(key)?;
        let attribute = attributes.iter().copied().find(|attribute| attribute.keyword == key);
        command += &format!(" {}", parameter(&key, attribute, value)?);
        given.push(key);
    }
    let wishes = request.get("responseParameters").map_or(Some(&no_wishes), Value::as_array);
    for wish in wishes.ok_or("responseParameters must be an array")? {
        let wish = keyword(wish.as_str().ok_or("responseParameters must hold strings")?)?;
        if !given.contains(&wish) && (verb.starts_with("DIS") || wish != "ALL") {
            command += &format!(" {wish}");
            given.push(wish);
        }
    }
    Ok(command)
}

fn parameter(key: &str, attribute: Option<&Attribute>, value: &Value) -> Result<String, String> {
    let shape = attribute.map(|attribute| attribute.shape);
    let answer = match value {
        Value::Bool(answer) => Some(*answer),
        Value::String(word) if word.eq_ignore_ascii_case("yes") => Some(true),
        Value::String(word) if word.eq_ignore_ascii_case("no") => Some(false),
        _ => None,
    };
    let is_text = matches!(shape, Some(Shape::Text | Shape::TextList)) || key == "LIKE";
    let stands_alone = shape.map_or(!is_text && !ANSWERED.contains(&key), |it| it == Shape::Flag);
    Ok(match (answer, value) {
        (_, Value::String(clause)) if key == "WHERE" => filter(clause)?,
        (Some(true), _) if stands_alone => key.to_owned(),
        (Some(false), _) if stands_alone => match key.strip_prefix("NO") {
            Some(opposite) => opposite.to_owned(),
            None if key == "FORCE" => String::new(),
            None => format!("NO{key}"),
        },
        (_, Value::Array(values)) if values.is_empty() => format!("{key}(' ')"),
        (_, Value::Array(values)) => {
            let items = values.iter().map(|value| item(key, value, is_text));
            format!("{key}({})", items.collect::<Result<Vec<_>, _>>()?.join(","))
        }
        _ => format!("{key}({})", item(key, value, is_text)?),
    })
}

fn item(key: &str, value: &Value, is_text: bool) -> Result<String, String> {
    match value {
        Value::String(text) if text.is_empty() => Ok(quote(" ")),
        Value::String(text) if is_text => Ok(quote(text)),
        Value::String(text) => Ok(keyword(text).unwrap_or_else(|_| quote(text))),
        Value::Number(number) => Ok(quote(&number.to_string())),
        Value::Bool(answer) => Ok(if *answer { "YES" } else { "NO" }.to_owned()),
        _ => Err(format!("the value of {key} must be a string, a number or an array of them")),
    }
}

/// The value may be in quotes, as in MQSC, but keeps its case without them.
fn filter(clause: &str) -> Result<String, String> {
    let form = "where takes an attribute, an operator and a value, as in \"curdepth GT 0\"";
    let (attribute, rest) = clause.trim().split_once(char::is_whitespace).ok_or(form)?;
    let (operator, value) = rest.trim_start().split_once(char::is_whitespace).ok_or(form)?;
    let value = value.trim_start();
    let inner = value.strip_prefix('\'').and_then(|value| value.strip_suffix('\''));
    let value = inner.map_or(value.to_owned(), |inner| inner.replace("''", "'"));
    Ok(format!("WHERE({} {} {})", keyword(attribute)?, keyword(operator)?, quote(&value)))
}

fn keyword(text: &str) -> Result<String, String> {
    match (1..=48).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        true => Ok(text.to_ascii_uppercase()),
        false => Err(format!("\"{text:.48}\" is not a keyword, which has only letters and digits")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;
    use crate::{Command, mqsc::parse};

    fn command(
        verb: &str,
        qualifier: &str,
        name: &str,
        parameters: Value,
    ) -> Result<String, String> {
        let request = json!({"command": verb, "qualifier": qualifier, "name": name, "parameters": parameters});
        mqsc(request.as_object().unwrap())
    }

    #[test]
    fn each_shape_of_parameter_has_its_mqsc() {
        for (verb, qualifier, parameters, expected) in [
            (
                "define",
                "qlocal",
                json!({"descr": "yes", "replace": "yes", "share": "no"}),
                "DESCR('yes') REPLACE NOSHARE",
            ),
            (
                "define",
                "qlocal",
                json!({"defpsist": "yes", "maxdepth": 9, "like": "b"}),
                "DEFPSIST(YES) MAXDEPTH('9') LIKE('b')",
            ),
            ("alter", "qlocal", json!({"NoTrigger": "no", "descr": ""}), "TRIGGER DESCR(' ')"),
            ("delete", "qlocal", json!({"purge": true, "authrec": "no"}), "PURGE AUTHREC(NO)"),
            ("define", "namelist", json!({"names": ["a", "B"]}), "NAMES('a','B')"),
            (
                "display",
                "queue",
                json!({"where": "descr  lk 'it''s a*'"}),
                "WHERE(DESCR LK 'it''s a*')",
            ),
        ] {
            let text = command(verb, qualifier, "a", parameters).unwrap();
            assert_eq!(text, format!("{verb} {qualifier}").to_uppercase() + "('a') " + expected);
            parse(&text).unwrap();
        }
        let error = command("delete", "qlocal", "a", json!({"purge) x(": "yes"})).unwrap_err();
        assert!(error.contains("is not a keyword"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_stays_one_value(text in "[a-z'() ;,+*]{0,40}x") {
            let written = command("alter", "qlocal", "Q", json!({"descr": text})).unwrap();
            let Ok(Command::Alter(definition)) = parse(&written) else { panic!("{written}") };
            let values: Vec<_> = definition.settings.iter().map(|(_, value)| value.clone()).collect();
            prop_assert_eq!(values, [objects::Value::Text(text)]);
        }
    }
}
