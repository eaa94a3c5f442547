//! Tests of selectors, and the one message that most of them ask about.

mod language;
mod names;
mod random;
mod refusals;

use mqi::{Descriptor, Format, properties::with_folder};
use selector::Selector;

/// What a condition comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Truth {
    True,
    False,
    Unknown,
}

struct Message {
    descriptor: Descriptor,
    data: Vec<u8>,
}

impl Message {
    fn new(descriptor: Descriptor, folders: &[&str]) -> Self {
        let mut descriptor = Descriptor { format: Format::new("MQSTR"), ccsid: 819, ..descriptor };
        let data = folders
            .iter()
            .fold("body".into(), |data, folder| with_folder(&mut descriptor, &data, folder));
        Self { descriptor, data: data.into() }
    }

    fn is_selected(&self, text: &str) -> bool {
        let selector = Selector::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        selector.unwrap().matches(&self.descriptor, &self.data)
    }

    /// Tells false from unknown by the negation. The name keeps constants from being refused.
    fn truth(&self, condition: &str) -> Truth {
        let selects = |not| self.is_selected(&format!("{not} ({condition}) AND unset IS NULL"));
        match (selects(""), selects("NOT")) {
            (true, false) => Truth::True,
            (false, true) => Truth::False,
            (false, false) => Truth::Unknown,
            (true, true) => panic!("{condition} is both true and false"),
        }
    }

    #[track_caller]
    fn check(&self, expected: Truth, conditions: &[&str]) {
        for condition in conditions {
            assert_eq!(self.truth(condition), expected, "{condition}");
        }
    }
}

fn sample() -> Message {
    let usr = "<usr><yes dt='boolean'>1</yes><no dt='boolean'>0</no><nil xsi:nil='true'></nil>\
        <n dt='i4'>29</n><min dt='i8'>-9223372036854775808</min><f dt='r4'>1.1</f>\
        <d dt='r8'>7000.0</d><nan dt='r8'>NaN</nan><s>it&apos;s</s><digits>29</digits>\
        <u>_é%x</u><empty></empty><b dt='bin.hex'>002F</b><$é_€>x</$é_€></usr>";
    let own = "<app content='properties'><order><size dt='i2'>3</size></order></app>";
    Message::new(Descriptor::default(), &[usr, own])
}
