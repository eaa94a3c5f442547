//! The properties of a message to send, and the folders that carry them.

use std::collections::BTreeMap;

use mqi::Reason;

use crate::error::Failure;

/// Their elements are properties without saying so.
const KNOWN_FOLDERS: [&str; 5] = ["usr", "jms", "mcd", "mqext", "mqps"];

/// A property's value. It is made from a `bool`, a signed integer, a float, text or bytes, and JMS
/// sees the Java type of the same width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    /// Text has none.
    data_type: Option<&'static str>,
    text: String,
}

macro_rules! typed {
    ($($type:ty => $data_type:literal, $text:expr;)+) => {$(
        impl From<$type> for Property {
            fn from(value: $type) -> Self {
                let text: fn($type) -> String = $text;
                Self { data_type: Some($data_type), text: text(value) }
            }
        }
    )+};
}

typed! {
    bool => "boolean", |truth| u8::from(truth).to_string();
    i8 => "i1", |number| number.to_string();
    i16 => "i2", |number| number.to_string();
    i32 => "i4", |number| number.to_string();
    i64 => "i8", |number| number.to_string();
    f32 => "r4", |number| format!("{number:?}").replace("inf", "Infinity");
    f64 => "r8", |number| format!("{number:?}").replace("inf", "Infinity");
    &[u8] => "bin.hex", |bytes| bytes.iter().map(|byte| format!("{byte:02X}")).collect();
}

impl From<String> for Property {
    fn from(text: String) -> Self {
        Self { data_type: None, text }
    }
}

impl From<&str> for Property {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

pub(crate) fn folders(properties: &[(String, Property)]) -> Result<Vec<String>, Failure> {
    let mut contents = BTreeMap::<_, String>::new();
    for (name, Property { data_type, text }) in properties {
        let (folder, element) = name.split_once('.').unwrap_or(("usr", name));
        if !is_name(folder) || !is_name(element) {
            let cause = format_args!(
                "{name:?} cannot name a property. Use letters, digits and _, beginning with no \
                 digit, and at most one dot"
            );
            return Err(Failure::because(Reason::PROPERTY_NAME_ERROR, cause));
        }
        let data_type = data_type.map(|name| format!(" dt='{name}'")).unwrap_or_default();
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        *contents.entry(folder).or_default() +=
            &format!("<{element}{data_type}>{text}</{element}>");
    }
    let folders = contents.into_iter().map(|(folder, elements)| {
        let mark = if KNOWN_FOLDERS.contains(&folder) { "" } else { " content='properties'" };
        format!("<{folder}{mark}>{elements}</{folder}>")
    });
    Ok(folders.collect())
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric())
        && text.chars().all(|character| character.is_alphanumeric() || character == '_')
}
