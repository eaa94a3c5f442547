//! `file_name_template`: the name of the file that a message becomes.

use std::str::FromStr;

use client::{Message, mqi::Id};
use jiff::{ZonedDateTime, tz::TimeZone};

use super::{label::Label, names};

pub(super) const DEFAULT: &str =
    "{metadata.user_identifier}-{metadata.queue_name}-{now.timestamp}.ibmmq";

/// What a name is made from.
pub(super) struct Facts<'a> {
    pub(super) now: &'a ZonedDateTime,
    pub(super) queue: &'a str,
    pub(super) message: &'a Message,
}

/// `None` if the message lacks what it stands for.
type Fill = fn(&Facts<'_>) -> Option<String>;

const PLACEHOLDERS: [(&str, Fill); 19] = [
    ("now.cwa_14051", |it| it.local("%Y-%m-%d %H:%M:%S")),
    ("now.iso_8601", |it| it.utc("%Y-%m-%dT%H:%M:%SZ")),
    ("now.iso_8601_fractional", |it| it.utc("%Y-%m-%dT%H:%M:%S%.6fZ")),
    ("now.iso_8601_local", |it| it.local("%Y-%m-%dT%H:%M:%S%:z")),
    ("now.iso_8601_basic", |it| it.utc("%Y%m%dT%H%M%SZ")),
    ("now.iso_8601_compact", |it| it.utc("%Y-%m-%dT%H%M%SZ")),
    ("now.timestamp", |it| it.utc("%s")),
    ("metadata.message_id", |it| shown(it.message.descriptor.msg_id)),
    ("metadata.queue_name", |it| shown(it.queue)),
    ("metadata.correlation_id", |it| Some(text_or_hex(&it.message.descriptor.correl_id))),
    ("metadata.priority", |it| shown(it.message.descriptor.priority)),
    ("metadata.user_identifier", |it| shown(it.message.descriptor.user_identifier)),
    ("metadata.put_application_name", |it| shown(it.message.descriptor.put_appl_name)),
    ("metadata.put_date", |it| shown(it.message.descriptor.put_date)),
    ("metadata.put_time", |it| shown(it.message.descriptor.put_time)),
    ("metadata.reply_to_queue", |it| shown(it.message.descriptor.reply_to_q)),
    ("metadata.reply_to_queue_manager", |it| shown(it.message.descriptor.reply_to_q_mgr)),
    ("metadata.character_set", |it| shown(super::label::content(it.message).1)),
    ("metadata.file_name", |it| Label::of(it.message).name),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Template(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    /// An index into [`PLACEHOLDERS`].
    Placeholder(usize),
}

impl Template {
    /// One name within a folder, whatever the message holds.
    pub(super) fn name(&self, facts: &Facts<'_>) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Placeholder(index) => {
                PLACEHOLDERS[*index].1(facts).map(|it| names::harmless(&it))
            }
        });
        let name = pieces.collect::<Option<String>>().unwrap_or_default();
        let mut name = names::fitted(&name, "");
        if name.trim_matches(['.', ' ']).is_empty() {
            return names::fallback();
        }
        // Only the template may hide a file. A sender could otherwise plant a `.profile`.
        let hides = matches!(self.0.first(), Some(Piece::Text(text)) if text.starts_with('.'));
        if name.starts_with('.') && !hides {
            name.replace_range(..1, "_");
        }
        name
    }
}

impl Default for Template {
    fn default() -> Self {
        DEFAULT.parse().expect("the default template is valid")
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut rest: &str) -> Result<Self, String> {
        if rest.trim().is_empty() {
            return Err(format!("it is empty. Leave it out to have {DEFAULT}"));
        } else if names::harmless(rest) != rest {
            return Err("a file's name cannot hold /, \\ or a control character".into());
        }
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let (text, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            if !text.is_empty() {
                pieces.push(Piece::Text(text.to_owned()));
                rest = after;
                continue;
            }
            let (name, after) = (after.strip_prefix('{').and_then(|it| it.split_once('}')))
                .ok_or("its braces do not pair. Write a placeholder as {metadata.message_id}")?;
            pieces.push(Piece::Placeholder(placeholder(name.trim())?));
            rest = after;
        }
        Ok(Self(pieces))
    }
}

fn placeholder(name: &str) -> Result<usize, String> {
    PLACEHOLDERS.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let known = PLACEHOLDERS.map(|(known, _)| known).join(", ");
        format!("{{{name}}} is not a placeholder. Use one of {known}")
    })
}

impl Facts<'_> {
    fn local(&self, format: &str) -> Option<String> {
        shown(self.now.strftime(format))
    }

    fn utc(&self, format: &str) -> Option<String> {
        shown(self.now.with_time_zone(TimeZone::UTC).strftime(format))
    }
}

fn shown(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}

/// A transfer puts the start of the file's name there, perhaps cut within a character.
fn text_or_hex(id: &Id) -> String {
    let text = match str::from_utf8(&id.0) {
        Err(error) if error.error_len().is_none() => str::from_utf8(&id.0[..error.valid_up_to()]),
        outcome => outcome,
    };
    match text.map(|text| text.trim_end_matches(['\0', ' '])) {
        Ok(text) if !text.is_empty() && !text.contains(char::is_control) => text.to_owned(),
        _ => id.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use client::mqi::{Chars, Descriptor, Token, properties::with_folder};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn name(template: &str, file_name: Option<&str>) -> String {
        let mut descriptor = Descriptor {
            msg_id: Id([0xAB; 24]),
            correl_id: super::super::label::correlation_id(
                "twenty-three characters\u{e9}.txt".as_ref(),
            ),
            priority: 4,
            ccsid: 1208,
            user_identifier: Chars::new("myapp"),
            put_appl_name: Chars::new("C:\\bin\\app.exe"),
            put_date: Chars::new("20230228"),
            put_time: Chars::new("21535400"),
            reply_to_q: Chars::new("A/B"),
            reply_to_q_mgr: Chars::new("QM1"),
            ..Descriptor::default()
        };
        let data = file_name.map_or_else(Default::default, |name| {
            let name = name.replace('&', "&amp;").replace('<', "&lt;");
            let folder =
                format!("<quaymaster content='properties'><name>{name}</name></quaymaster>");
            with_folder(&mut descriptor, &Default::default(), &folder)
        });
        let message = Message { descriptor, data, token: Token::NONE, warning: None };
        let now = "2023-02-28T22:53:54.25+01:00[+01:00]".parse().unwrap();
        template.parse::<Template>().unwrap().name(&Facts {
            now: &now,
            queue: "MY/QUEUE",
            message: &message,
        })
    }

    #[test]
    fn every_placeholder_is_filled() {
        let expected = [
            "2023-02-28 22:53:54",
            "2023-02-28T21:53:54Z",
            "2023-02-28T21:53:54.250000Z",
            "2023-02-28T22:53:54+01:00",
            "20230228T215354Z",
            "2023-02-28T215354Z",
            "1677621234",
            &"AB".repeat(24),
            "MY-QUEUE",
            "twenty-three characters",
            "4",
            "myapp",
            "C:-bin-app.exe",
            "20230228",
            "21535400",
            "A-B",
            "QM1",
            "1208",
            "März & <April>.csv",
        ];
        let fill = |(known, _)| name(&format!("{{{known}}}"), Some("März & <April>.csv"));
        assert_eq!(PLACEHOLDERS.map(fill), expected);
        assert_eq!(name(DEFAULT, None), "myapp-MY-QUEUE-1677621234.ibmmq");
    }

    #[test]
    fn a_name_that_cannot_be_made_falls_back() {
        for file_name in [None, Some(""), Some("."), Some(".."), Some(" ")] {
            let name = name("{Metadata.File_Name}", file_name);
            let id = name.strip_prefix("tmp-").and_then(|it| it.strip_suffix(".tmp")).unwrap();
            assert_eq!(uuid::Uuid::parse_str(id).unwrap().get_version_num(), 4);
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (template, cause) in [
            ("{metadata.nme}", "{metadata.nme} is not a placeholder"),
            ("{now.timestamp", "braces"),
            ("a}", "braces"),
            ("../{now.timestamp}", "cannot hold /"),
            ("", "empty"),
        ] {
            assert!(template.parse::<Template>().unwrap_err().contains(cause), "{template}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_one_visible_name(text in r"(\.|/|\\|\n|\x1b|a| |é|\PC){0,400}") {
            let name = name("{metadata.file_name}", Some(&text));
            let components: Vec<_> = Path::new(&name).components().collect();
            prop_assert_eq!(components, [Component::Normal(name.as_ref())]);
            prop_assert!(name.len() <= 255 && !name.starts_with('.'));
            prop_assert!(!name.contains(|it: char| it.is_control() || it == '\\'));
        }
    }
}
