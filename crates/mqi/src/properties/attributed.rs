//! Properties with the attributes of their elements, which a message handle keeps.

use super::{
    Value,
    markup::{self, Tag},
    rfh2::{self, Folder},
};
use crate::Descriptor;

/// A property as its folder has it.
pub struct Attributed<'a> {
    /// Its full name, from the folder's on.
    pub name: String,
    /// Text, if it does not fit its type.
    pub value: Value<'a>,
    tag: Tag<'a>,
}

impl<'a> Attributed<'a> {
    /// An attribute of its element, such as `dt` or `copy`.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.tag.attribute(name.as_bytes())?).ok()
    }
}

/// Gives `visit` each property in order. Folders that hold no properties are passed over.
pub fn for_each(descriptor: &Descriptor, data: &[u8], mut visit: impl FnMut(Attributed<'_>)) {
    let folders = rfh2::all(descriptor, data).flat_map(|rfh2| rfh2.folders());
    for folder in folders.filter(Folder::is_properties) {
        markup::for_each_element(&folder.text(), |name, element| {
            let (tag, text) = (element.tag, element.text);
            let value =
                Value::new(&name, element).unwrap_or_else(|| Value::Text(markup::unescape(text)));
            visit(Attributed { name, value, tag });
        });
    }
}
