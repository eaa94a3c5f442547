//! What a get asks for, and the index keys that find it.

use mqi::{Descriptor, Id, MatchOptions, Reason, Token};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The fields that a message must have. An all-zero id or token matches any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Criteria {
    pub msg_id: Id,
    pub correl_id: Id,
    pub group_id: Id,
    pub msg_seq_number: Option<i32>,
    pub offset: Option<i32>,
    pub token: Token,
}

impl Criteria {
    /// Takes the fields that `options` names.
    pub fn new(options: MatchOptions, fields: &Descriptor, token: Token) -> Result<Self, Reason> {
        if !MatchOptions::all().contains(options) {
            return Err(Reason::MATCH_OPTIONS_ERROR);
        }
        let id = |option, id| if options.contains(option) { id } else { Id::NONE };
        Ok(Self {
            msg_id: id(MatchOptions::MSG_ID, fields.msg_id),
            correl_id: id(MatchOptions::CORREL_ID, fields.correl_id),
            group_id: id(MatchOptions::GROUP_ID, fields.group_id),
            msg_seq_number: (options.contains(MatchOptions::MSG_SEQ_NUMBER))
                .then_some(fields.msg_seq_number),
            offset: options.contains(MatchOptions::OFFSET).then_some(fields.offset),
            token: if options.contains(MatchOptions::MSG_TOKEN) { token } else { Token::NONE },
        })
    }

    /// Tests everything but the token.
    pub(crate) fn matches(&self, descriptor: &Descriptor) -> bool {
        let same = |wanted: &Id, id: &Id| wanted.is_none() || wanted == id;
        same(&self.msg_id, &descriptor.msg_id)
            && same(&self.correl_id, &descriptor.correl_id)
            && same(&self.group_id, &descriptor.group_id)
            && self.msg_seq_number.is_none_or(|number| number == descriptor.msg_seq_number)
            && self.offset.is_none_or(|offset| offset == descriptor.offset)
    }

    /// Whether the index keys say all that is asked, so that no message has to be examined.
    pub(crate) fn is_indexed(&self) -> bool {
        match (self.msg_seq_number, self.offset) {
            (None, None) => true,
            (Some(_), Some(_)) => !self.group_id.is_none(),
            _ => false,
        }
    }
}

/// A 64-bit hash of an id. A match by key is checked against the message before it is delivered.
///
/// Indexes on disk hold keys, so how they are made is part of the format. Lists of them go from the
/// most selective to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(pub(crate) u64);

pub(crate) type Keys = [Option<Key>; 4];

/// Some of the kinds of key in [`Keys`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Kinds([bool; 4]);

impl Kinds {
    const ALL: Self = Self([true; 4]);

    /// These, and those of `keys`.
    pub(super) fn with(self, keys: Keys) -> Self {
        Self(std::array::from_fn(|kind| self.0[kind] || keys[kind].is_some()))
    }

    /// A message's keys of these kinds.
    pub(super) fn of(self, descriptor: &Descriptor) -> Keys {
        if self == Self::default() {
            return Keys::default();
        }
        let Descriptor { msg_id, correl_id, group_id, msg_seq_number, offset, .. } = descriptor;
        self.keys(msg_id, correl_id, group_id, Some((*msg_seq_number, *offset)))
    }

    fn keys(self, msg: &Id, correl: &Id, group: &Id, item: Option<(i32, i32)>) -> Keys {
        let key = |kind: usize, id: &Id, seed: u64| {
            (self.0[kind] && !id.is_none()).then(|| Key(xxh3_64_with_seed(&id.0, seed)))
        };
        let place = |(number, offset): (i32, i32)| {
            u64::from(number as u32) << 32 | u64::from(offset as u32)
        };
        [
            key(0, msg, 0),
            item.and_then(|item| key(1, group, !place(item))),
            key(2, correl, 2),
            key(3, group, 3),
        ]
    }
}

impl Key {
    pub(crate) fn of_message(descriptor: &Descriptor) -> Keys {
        Kinds::ALL.of(descriptor)
    }

    pub(crate) fn of_criteria(criteria: &Criteria) -> Keys {
        let Criteria { msg_id, correl_id, group_id, msg_seq_number, offset, .. } = criteria;
        Kinds::ALL.keys(msg_id, correl_id, group_id, msg_seq_number.zip(*offset))
    }

    /// One key that stands for all of a get's.
    pub(super) fn wish(keys: Keys) -> Self {
        Self(keys.into_iter().flatten().fold(0, |wish, key| wish ^ key.0))
    }
}
