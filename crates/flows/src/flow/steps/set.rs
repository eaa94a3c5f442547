//! The step that changes a message's headers, properties and body.

use client::Property;

use crate::{
    file::{Item, Table, tree::Value},
    flow::{
        fault::Fault,
        header,
        passage::Passage,
        template::{Escape, Template},
    },
};

/// Every placeholder is filled from the message as it was before the step.
pub(super) struct Changes {
    body: Option<Template>,
    headers: Vec<(String, header::Setter, Template)>,
    properties: Vec<(String, Setting)>,
    removals: Vec<String>,
}

enum Setting {
    Typed(Property),
    Text(Template),
}

impl Changes {
    pub(super) fn read(table: Table<'_>) -> Option<Self> {
        let entries = |key| table.get(key).table().map(|table| table.entries()).unwrap_or_default();
        let headers = entries("header").into_iter().filter_map(|(name, item)| {
            let set = header::setter(name)
                .map_err(|error| item.error(format_args!("cannot be set: {error}")))
                .ok()?;
            let template = Template::read_checked(item, |text| set(&mut Passage::blank(), text))?;
            Some((name.to_owned(), set, template))
        });
        let properties = entries("property").into_iter().filter_map(|(name, item)| {
            if let Err(error) = Passage::blank().message.set_property(name, true) {
                item.error(format_args!("is wrong: {}", error.explanation()));
            }
            Some((name.to_owned(), Setting::read(item)?))
        });
        Some(Self {
            body: Template::read(table.get("body")),
            headers: headers.collect(),
            properties: properties.collect(),
            removals: table.get("remove").list().iter().filter_map(Item::string).collect(),
        })
    }

    pub(super) fn apply(&self, passage: &mut Passage) -> Result<(), Fault> {
        let body = self.body.as_ref().map(|body| body.render_document(passage)).transpose()?;
        let headers = self.headers.iter().map(|(_, _, template)| template.render(passage));
        let headers = headers.collect::<Result<Vec<_>, _>>()?;
        let values = self.properties.iter().map(|(_, setting)| match setting {
            Setting::Typed(value) => Ok(value.clone()),
            Setting::Text(template) => template.render(passage).map(Property::from),
        });
        let values = values.collect::<Result<Vec<_>, _>>()?;
        if let Some(body) = body {
            passage.set_body(body.into(), true);
            passage.content_type = match self.body.as_ref().map(Template::document_escape) {
                Some(Escape::Json) => Some("application/json".into()),
                Some(Escape::Xml) => Some("application/xml".into()),
                _ => None,
            };
        }
        for ((name, set, _), text) in self.headers.iter().zip(headers) {
            set(passage, &text).map_err(|error| format!("header.{name}: {error}"))?;
        }
        self.removals.iter().for_each(|name| passage.message.remove_property(name));
        for ((name, _), value) in self.properties.iter().zip(values) {
            passage.message.set_property(name, value)?;
        }
        Ok(())
    }
}

impl Setting {
    fn read(item: Item<'_>) -> Option<Self> {
        Some(match *item.value()? {
            Value::Flag(truth) => Self::Typed(truth.into()),
            Value::Float(number) => Self::Typed(number.into()),
            Value::Integer(number) => {
                Self::Typed(i32::try_from(number).map_or(number.into(), Property::from))
            }
            _ => Self::Text(Template::read(item)?),
        })
    }
}
