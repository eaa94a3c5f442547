//! What a get asks for, and the index keys that find it.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use mqi::{Descriptor, Id, MatchOptions, Reason, Token};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

/// Makes keys. Lists of them go from the most selective to the least.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    pub(crate) seed: u64,
}

impl Keys {
    pub(crate) fn of_message(self, descriptor: &Descriptor) -> [Option<Key>; 4] {
        let Descriptor { msg_id, correl_id, group_id, msg_seq_number, offset, .. } = descriptor;
        self.of(msg_id, correl_id, group_id, Some((*msg_seq_number, *offset)))
    }

    pub(crate) fn of_criteria(self, criteria: &Criteria) -> [Option<Key>; 4] {
        let Criteria { msg_id, correl_id, group_id, msg_seq_number, offset, .. } = criteria;
        self.of(msg_id, correl_id, group_id, msg_seq_number.zip(*offset))
    }

    fn of(self, msg: &Id, correl: &Id, group: &Id, item: Option<(i32, i32)>) -> [Option<Key>; 4] {
        let key = |field: u8, id: &Id, item: (i32, i32)| {
            let hasher = FixedState::with_seed(self.seed);
            (!id.is_none()).then(|| Key(hasher.hash_one((field, item, id))))
        };
        [
            key(0, msg, (0, 0)),
            item.and_then(|item| key(1, group, item)),
            key(2, correl, (0, 0)),
            key(3, group, (0, 0)),
        ]
    }
}
