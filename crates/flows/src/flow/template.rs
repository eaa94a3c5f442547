//! Text with placeholders, such as `ORDERS.{property.region}`.
//!
//! A placeholder is `{name}`, `{name:escape}`, `{name|fallback}` or `{name:escape|fallback}`. Any
//! other brace is text, so JSON needs no care. `{{name}}` is the text `{name}`.

use bytes::Bytes;
use mqi::properties::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{fault::Fault, header, passage::Passage};
use crate::file::{Item, tree};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const NAMES: &str = "body, topic, header.FIELD, property.NAME, sent.FIELD, request.query.NAME, \
                     request.header.NAME, http.status, error.text and error.reason";

#[derive(Clone)]
pub(super) struct Template(Vec<Part>);

#[derive(Clone)]
enum Part {
    Text(String),
    Placeholder(Placeholder),
}

#[derive(Clone)]
struct Placeholder {
    name: String,
    field: Field,
    escape: Option<Escape>,
    fallback: Option<String>,
}

#[derive(Clone)]
enum Field {
    Body,
    Topic,
    Header(header::Getter),
    Sent(header::Getter),
    Property(String),
    Query(String),
    RequestHeader(String),
    Status,
    ErrorText,
    ErrorReason,
}

/// How a value is kept from being more than text where it lands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escape {
    Raw,
    Json,
    Xml,
    Url,
}

impl Template {
    /// A number or a flag counts as its text.
    pub(super) fn read(item: Item<'_>) -> Option<Self> {
        match item.value()? {
            value @ (tree::Value::Integer(_) | tree::Value::Float(_) | tree::Value::Flag(_)) => {
                Some(Self(vec![Part::Text(value.to_string())]))
            }
            _ => item.parse(Self::parse),
        }
    }

    /// One with no placeholder must pass `check` now.
    pub(super) fn read_checked<T>(
        item: Item<'_>,
        check: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<Self> {
        let template = Self::read(item)?;
        match template.literal().map(check) {
            Some(Err(error)) => item.refuse(format_args!("is wrong: {error}")),
            _ => Some(template),
        }
    }

    pub(super) fn parse(mut rest: &str) -> Result<Self, String> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        while let Some((before, after)) = rest.split_once('{') {
            text += before;
            let doubled = after.strip_prefix('{').and_then(enclosed);
            rest = match (
                enclosed(after),
                doubled.and_then(|(it, rest)| Some((it, rest.strip_prefix('}')?))),
            ) {
                (Some((inside, rest)), _) => {
                    parts.push(Part::Text(std::mem::take(&mut text)));
                    parts.push(Part::Placeholder(Placeholder::parse(inside)?));
                    rest
                }
                (None, Some((inside, rest))) => {
                    text.extend(["{", inside, "}"]);
                    rest
                }
                (None, None) => {
                    text.push('{');
                    after
                }
            };
        }
        parts.push(Part::Text(text + rest));
        Ok(Self(parts))
    }

    /// Its text, if it has no placeholder.
    pub(super) fn literal(&self) -> Option<&str> {
        (self.0.len() == 1).then(|| self.prefix())
    }

    /// The text before the first placeholder.
    pub(super) fn prefix(&self) -> &str {
        if let Some(Part::Text(text)) = self.0.first() { text } else { "" }
    }

    /// Its text, with `sample` for each placeholder.
    pub(super) fn sample(&self, sample: &str) -> String {
        let texts = self.0.iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Placeholder(_) => sample,
        });
        texts.collect()
    }

    /// Whether a placeholder asks for an escape other than this one.
    pub(super) fn departs_from(&self, escape: Escape) -> bool {
        (self.0.iter()).any(|part| matches!(part, Part::Placeholder(it) if it.escape.is_some_and(|own| own != escape)))
    }

    pub(super) fn render(&self, passage: &Passage) -> Result<String, Fault> {
        self.render_for(Escape::Raw, passage)
    }

    /// A document that begins as JSON or XML does has its values escaped to suit.
    pub(super) fn render_document(&self, passage: &Passage) -> Result<String, Fault> {
        self.render_for(self.document_escape(), passage)
    }

    pub(super) fn document_escape(&self) -> Escape {
        match self.prefix().trim_start().chars().next() {
            Some('{' | '[') => Escape::Json,
            Some('<') => Escape::Xml,
            _ => Escape::Raw,
        }
    }

    pub(super) fn render_for(&self, usual: Escape, passage: &Passage) -> Result<String, Fault> {
        let mut output = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => output += text,
                Part::Placeholder(it) => {
                    let value = it.value(passage)?.ok_or_else(|| {
                        format!(
                            "{{{0}}} has no value. Write {{{0}|TEXT}} to give it a fallback",
                            it.name
                        )
                    })?;
                    it.escape.unwrap_or(usual).write(&value, &mut output)?;
                }
            }
        }
        Ok(output)
    }

    /// For SQL. A lone placeholder with no value is `None`, and a lone `{body}` may be any bytes.
    pub(super) fn render_parameter(&self, passage: &Passage) -> Result<Option<Bytes>, Fault> {
        match &self.0[..] {
            [
                Part::Text(before),
                Part::Placeholder(it @ Placeholder { escape: None, .. }),
                Part::Text(after),
            ] if before.is_empty() && after.is_empty() => match it.field {
                Field::Body => passage.body().map(Some),
                _ => Ok(it.value(passage)?.map(Bytes::from)),
            },
            _ => self.render_document(passage).map(|text| Some(text.into())),
        }
    }
}

/// Given what follows a brace: the inside of a placeholder, and what follows that.
fn enclosed(text: &str) -> Option<(&str, &str)> {
    let end = text.find(['{', '}']).filter(|&at| text[at..].starts_with('}'))?;
    let head = text[..end].split('|').next()?;
    let is_name = head.starts_with(char::is_alphabetic)
        && head.chars().all(|it| it.is_alphanumeric() || "_-.:".contains(it));
    is_name.then(|| (&text[..end], &text[end + 1..]))
}

impl Placeholder {
    fn parse(inside: &str) -> Result<Self, String> {
        let (head, fallback) =
            inside.split_once('|').map_or((inside, None), |(it, rest)| (it, Some(rest)));
        let (name, escape) = match head.split_once(':') {
            None => (head, None),
            Some((name, "raw")) => (name, Some(Escape::Raw)),
            Some((name, "json")) => (name, Some(Escape::Json)),
            Some((name, "xml")) => (name, Some(Escape::Xml)),
            Some((name, "url")) => (name, Some(Escape::Url)),
            Some(_) => {
                return Err(format!("in {{{inside}}}, the escape must be json, xml, url or raw"));
            }
        };
        let field = match name.splitn(3, '.').collect::<Vec<_>>()[..] {
            ["body"] => Field::Body,
            ["topic"] => Field::Topic,
            ["header", field] => Field::Header(header::getter(field)?),
            ["sent", field] => Field::Sent(header::getter(field)?),
            ["property", _, ..] => Field::Property(name["property.".len()..].to_owned()),
            ["request", "query", key] => Field::Query(key.to_owned()),
            ["request", "header", key] => Field::RequestHeader(key.to_owned()),
            ["http", "status"] => Field::Status,
            ["error", "text"] => Field::ErrorText,
            ["error", "reason"] => Field::ErrorReason,
            _ => {
                return Err(format!(
                    "{{{name}}} is not a placeholder. They are {NAMES}. Double the braces to have it as text"
                ));
            }
        };
        Ok(Self { name: name.to_owned(), field, escape, fallback: fallback.map(str::to_owned) })
    }

    fn value(&self, passage: &Passage) -> Result<Option<String>, Fault> {
        let Passage { message, request, fault, .. } = passage;
        let value = match &self.field {
            Field::Body => Some(passage.text()?),
            Field::Topic => message.topic(),
            Field::Header(get) => Some(get(&message.descriptor)),
            Field::Sent(get) => passage.sent.as_ref().map(get),
            Field::Property(name) => message.property(name).and_then(text_of),
            Field::Query(key) => request.as_ref().and_then(|request| {
                let mut pairs = url::form_urlencoded::parse(request.uri.query()?.as_bytes());
                pairs.find(|(name, _)| name == key).map(|(_, value)| value.into_owned())
            }),
            Field::RequestHeader(name) => (request.as_ref().and_then(|it| it.headers.get(name)))
                .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()),
            Field::Status => passage.status.map(|status| status.as_u16().to_string()),
            Field::ErrorText => fault.as_ref().map(|fault| fault.text.clone()),
            Field::ErrorReason => {
                fault.as_ref().map(|it| it.reason.map_or(0, |it| it.0).to_string())
            }
        };
        Ok(value.or_else(|| self.fallback.clone()))
    }
}

fn text_of(value: Value<'_>) -> Option<String> {
    Some(match value {
        Value::Null => return None,
        Value::Boolean(truth) => truth.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Double(number) => number.to_string(),
        Value::Text(text) => text.into_owned(),
        Value::Bytes(bytes) => hex::encode(bytes),
    })
}

impl Escape {
    pub(super) fn write(self, value: &str, output: &mut String) -> Result<(), String> {
        match self {
            Self::Raw => *output += value,
            Self::Json => {
                let quoted = serde_json::Value::from(value).to_string();
                *output += &quoted[1..quoted.len() - 1];
            }
            Self::Xml => *output += &crate::import::escape_xml(value),
            // However they are spelled, these climb a path.
            Self::Url if matches!(value, "." | "..") => {
                return Err(format!("{value:?} cannot be a part of a URL"));
            }
            Self::Url => output.extend(utf8_percent_encode(value, RESERVED)),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with_property(value: &str) -> Passage {
        let mut passage = Passage::blank();
        passage.message.set_property("p", value).unwrap();
        passage
    }

    fn render(template: &str, value: &str) -> Result<String, String> {
        Template::parse(template)?.render_document(&with_property(value)).map_err(|it| it.text)
    }

    #[test]
    fn only_a_name_in_braces_is_a_placeholder() {
        for (template, expected) in [
            ("a{property.p}b{property.none|c}{property.none|}", "a<\"bc"),
            (r#"{"a":{"b":"{property.p}"}}"#, r#"{"a":{"b":"<\""}}"#),
            ("<a>{property.p}{property.p:raw}</a>", "<a>&lt;&quot;<\"</a>"),
            ("x {{body}} { body } {} {{", "x {body} { body } {} {{"),
            ("{property.p:url}", "%3C%22"),
        ] {
            assert_eq!(render(template, "<\"").as_deref(), Ok(expected));
        }
        for (template, words) in [
            ("{bdy}", "is not a placeholder"),
            ("{header.msgid}", "Did you mean msg_id?"),
            ("{body:html}", "the escape must be"),
            ("{property.none}", "has no value"),
        ] {
            assert!(render(template, "").unwrap_err().contains(words), "{template}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(11),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_upsets_the_parser(text in "([{}|:.é]|body|property|json){0,12}") {
            _ = render(&text, "x");
        }

        #[test]
        fn a_value_stays_a_value(value in "([\"'\\\\<>&{}/é ,:]|body|\\PC){0,12}") {
            let json = render(r#"{"v": "{property.p}"}"#, &value).unwrap();
            prop_assert_eq!(json.parse::<serde_json::Value>().unwrap(), serde_json::json!({"v": value}));
            let xml = render("<a v='{property.p}'/>", &value).unwrap();
            let document = roxmltree::Document::parse(&xml).unwrap();
            prop_assert_eq!(document.root_element().attribute("v"), Some(value.as_str()));
        }
    }
}
