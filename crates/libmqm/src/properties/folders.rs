//! Properties to and from the folders of an MQRFH2, in which they travel.

use bytes::Bytes;
use mqi::{
    Descriptor,
    consts::*,
    headers,
    properties::{self, Attributed, Value as Stored},
};

use super::{Property, Traits, value::Value};

/// The folders that every reader knows to hold properties.
const KNOWN_FOLDERS: [&str; 5] = ["jms", "mcd", "mqext", "mqps", "usr"];

/// The numbers that JMS writes without a type, and their sizes.
const UNTYPED: [(&str, usize); 5] =
    [("jms.Dlv", 4), ("jms.Exp", 8), ("jms.Pri", 4), ("jms.Seq", 4), ("jms.Tms", 8)];

const SUPPORT_WORDS: [(&str, i32); 2] =
    [("required", MQPD_SUPPORT_REQUIRED), ("local", MQPD_SUPPORT_REQUIRED_IF_LOCAL)];
const COPY_WORDS: [(&str, i32); 5] = [
    ("all", MQCOPY_ALL),
    ("forward", MQCOPY_FORWARD),
    ("publish", MQCOPY_PUBLISH),
    ("reply", MQCOPY_REPLY),
    ("report", MQCOPY_REPORT),
];

pub(crate) fn read(descriptor: &Descriptor, data: &[u8]) -> Vec<Property> {
    let mut found = Vec::new();
    properties::for_each(descriptor, data, |element| {
        let (value, traits) = (value_of(&element), traits_of(&element));
        found.push(Property { name: element.name, value, traits });
    });
    found
}

/// Gives a message these properties, beside any others that it has in an MQRFH2. `own_ccsid` is
/// that of data which names none.
pub(crate) fn add(
    new: &[Property],
    descriptor: &mut Descriptor,
    data: Bytes,
    own_ccsid: i32,
) -> Bytes {
    if new.is_empty() {
        return data;
    }
    if descriptor.ccsid == MQCCSI_Q_MGR {
        descriptor.ccsid = own_ccsid;
    }
    let body_offset = headers::body(descriptor, &data).offset;
    let mut all = read(descriptor, &data);
    all.retain(|old| new.iter().all(|it| it.name != old.name));
    all.extend_from_slice(new);

    let (mut head, mut written) = (data.slice(..body_offset), Vec::new());
    for name in new.iter().map(folder_of) {
        if !written.contains(&name) {
            written.push(name);
            let folder = write_folder(name, all.iter().filter(|it| folder_of(it) == name));
            head = properties::with_folder(descriptor, &head, &folder);
        }
    }
    [&head[..], &data[body_offset..]].concat().into()
}

fn folder_of(property: &Property) -> &str {
    property.name.split('.').next().unwrap_or_default()
}

fn write_folder<'a>(name: &str, properties: impl Iterator<Item = &'a Property>) -> String {
    let content = if KNOWN_FOLDERS.contains(&name) { "" } else { " content='properties'" };
    let (mut folder, mut open) = (format!("<{name}{content}>"), Vec::<&str>::new());
    let close = |folder: &mut String, groups: &[&str]| {
        groups.iter().rev().for_each(|group| folder.extend(["</", group, ">"]));
    };
    for property in properties {
        let mut groups: Vec<_> = property.name.split('.').skip(1).collect();
        let element = groups.pop().unwrap_or_default();
        let shared = open.iter().zip(&groups).take_while(|(one, other)| one == other).count();
        close(&mut folder, &open[shared..]);
        groups[shared..].iter().for_each(|group| folder.extend(["<", group, ">"]));
        open = groups;
        let text = match &property.value {
            Value::Boolean(truth) => u8::from(*truth).to_string(),
            other => {
                other.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
            }
        };
        folder.extend(["<", element, &attributes(property), ">", &text, "</", element, ">"]);
    }
    close(&mut folder, &open);
    folder + "</" + name + ">"
}

fn attributes(Property { name, value, traits }: &Property) -> String {
    let mut text = match value {
        Value::Text(_) => String::new(),
        Value::Integer(..) if untyped_size(name).is_some() => String::new(),
        Value::Integer(_, size) => format!(" dt='i{size}'"),
        Value::Null => " xsi:nil='true'".into(),
        Value::Boolean(_) => " dt='boolean'".into(),
        Value::Bytes(_) => " dt='bin.hex'".into(),
        Value::Float(_) => " dt='r4'".into(),
        Value::Double(_) => " dt='r8'".into(),
    };
    if let Some((word, _)) = SUPPORT_WORDS.iter().find(|row| row.1 == traits.support) {
        text.extend([" support='", word, "'"]);
    }
    if traits.context == MQPD_USER_CONTEXT {
        text += " context='user'";
    }
    if traits.copy != MQCOPY_DEFAULT {
        let words: Vec<_> =
            COPY_WORDS.iter().filter(|row| traits.copy & row.1 != 0).map(|row| row.0).collect();
        let words = if words.is_empty() { "none".into() } else { words.join(",") };
        text.extend([" copy='", &words, "'"]);
    }
    text
}

fn value_of(element: &Attributed<'_>) -> Value {
    match &element.value {
        Stored::Null => Value::Null,
        Stored::Boolean(truth) => Value::Boolean(*truth),
        Stored::Float(number) => Value::Float(*number),
        Stored::Double(number) => Value::Double(*number),
        Stored::Text(text) => Value::Text(text.to_string()),
        Stored::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
        Stored::Integer(number) => {
            let size = match element.attribute("dt") {
                Some("i1") => 1,
                Some("i2") => 2,
                Some("i4") => 4,
                Some(_) => 8,
                None => untyped_size(&element.name).unwrap_or(8),
            };
            Value::integer(*number, size).unwrap_or(Value::Integer(*number, 8))
        }
    }
}

fn traits_of(element: &Attributed<'_>) -> Traits {
    let meaning = |words: &[(&str, i32)], word: &str| {
        words.iter().find(|row| row.0 == word.trim()).map(|row| row.1)
    };
    let copy = |list: &str| {
        list.split(',').filter_map(|word| meaning(&COPY_WORDS, word)).fold(0, |all, it| all | it)
    };
    Traits {
        support: (element.attribute("support").and_then(|word| meaning(&SUPPORT_WORDS, word)))
            .unwrap_or(MQPD_SUPPORT_OPTIONAL),
        context: match element.attribute("context") {
            Some("user") => MQPD_USER_CONTEXT,
            _ => MQPD_NO_CONTEXT,
        },
        copy: element.attribute("copy").filter(|&it| it != "default").map_or(MQCOPY_DEFAULT, copy),
    }
}

fn untyped_size(name: &str) -> Option<usize> {
    UNTYPED.iter().find(|row| row.0 == name).map(|row| row.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn property(name: &str, value: Value) -> Property {
        Property { name: name.into(), value, traits: Traits::default() }
    }

    #[test]
    fn properties_come_back_as_they_were_set() {
        let traits = Traits {
            support: MQPD_SUPPORT_REQUIRED,
            context: MQPD_USER_CONTEXT,
            copy: MQCOPY_NONE,
        };
        let set = [
            property("usr.text", Value::Text("a<b> &amp; é".into())),
            property("usr.small", Value::Integer(-3, 1)),
            property("usr.nothing", Value::Null),
            property("usr.huge", Value::Float(f32::INFINITY)),
            property("own.group.one", Value::Bytes(vec![0, 0xab])),
            property("own.group.deeper.two", Value::Boolean(true)),
            Property { traits, ..property("own.three", Value::Double(0.1)) },
            property("jms.Pri", Value::Integer(4, 4)),
        ];
        let mut descriptor = Descriptor::default();
        let data = add(&set, &mut descriptor, "body".into(), 1208);
        assert_eq!(read(&descriptor, &data), set);
        assert!(data.ends_with(b"body"));
    }

    #[test]
    fn a_handle_beats_the_header_in_the_data() {
        let number = |name, number| property(name, Value::Integer(number, 4));
        let mut descriptor = Descriptor::default();
        let data = add(&[number("usr.a", 1), number("usr.b", 2)], &mut descriptor, "x".into(), 819);
        let data = add(&[number("usr.a", 3)], &mut descriptor, data, 819);
        assert_eq!(read(&descriptor, &data), [number("usr.b", 2), number("usr.a", 3)]);
    }
}
