//! Sets of rights, and those that each type of object has.

use std::ops::{BitAnd, BitOr, Sub};

use mqi::{OpenOptions, PutOptions, consts::*};
use objects::Kind;

use crate::handle::INPUT;

/// A set of `MQAUTH_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rights(u32);

const CONTEXT: Rights = Rights::of(&[
    MQAUTH_PASS_ALL_CONTEXT,
    MQAUTH_PASS_IDENTITY_CONTEXT,
    MQAUTH_SET_ALL_CONTEXT,
    MQAUTH_SET_IDENTITY_CONTEXT,
]);

impl Rights {
    /// No right.
    pub const NONE: Self = Self(0);
    pub(crate) const EVERY: Self = Self(u32::MAX);
    /// A queue manager must grant these too, before a queue or a topic can.
    pub(crate) const SETTING_CONTEXT: Self =
        Self::of(&[MQAUTH_SET_ALL_CONTEXT, MQAUTH_SET_IDENTITY_CONTEXT]);

    /// The single rights among these.
    pub const fn of(mut rights: &[i32]) -> Self {
        let mut bits = 0;
        while let [right, rest @ ..] = rights {
            if *right > MQAUTH_NONE && *right < u32::BITS as i32 {
                bits |= 1 << *right;
            }
            rights = rest;
        }
        Self(bits)
    }

    /// What a word of AUTHADD stands for on an `MQOT_*`, or `None` if it does not apply there.
    pub fn named(object_type: i32, word: i32) -> Option<Self> {
        let (calls, commands) = (for_calls(object_type), for_commands(object_type));
        let system = Self::of(if object_type == MQOT_Q_MGR { &[MQAUTH_SYSTEM] } else { &[] });
        let (all, one) = (calls | commands | system, Self::of(&[word]));
        match word {
            MQAUTH_ALL_MQI => Some(calls),
            MQAUTH_ALL_ADMIN => Some(commands),
            MQAUTH_ALL => Some(all),
            _ => ((one - all).is_empty() || word == MQAUTH_CREATE).then_some(one),
        }
    }

    pub(crate) const fn without(self, right: i32) -> Self {
        Self(self.0 & !Self::of(&[right]).0)
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Each right, in the order of their numbers.
    pub fn iter(self) -> impl Iterator<Item = i32> {
        (0..i32::BITS as i32).filter(move |right| self.0 >> right & 1 == 1)
    }

    /// Their words in MQSC.
    pub fn words(self) -> Vec<&'static str> {
        let list = Kind::Authority.attribute(MQIACF_AUTHORIZATION_LIST);
        self.iter().filter_map(|right| list?.word(right)).collect()
    }

    /// These, and the lesser rights to context that they include.
    pub(crate) fn with_implied(self) -> Self {
        let has = |right| !(self & Self::of(&[right])).is_empty();
        match () {
            _ if has(MQAUTH_SET_ALL_CONTEXT) => self | CONTEXT,
            _ if (self & CONTEXT).is_empty() => self,
            _ => self | Self::of(&[MQAUTH_PASS_IDENTITY_CONTEXT]),
        }
    }

    /// What an open needs. Of the options for context, only the strongest counts.
    pub(crate) fn to_open(options: OpenOptions) -> Self {
        use OpenOptions as O;
        let needs = |table: &[(O, i32)]| {
            let asked = table.iter().filter(|(option, _)| options.intersects(*option));
            asked.fold(Self::NONE, |rights, &(_, right)| rights | Self::of(&[right]))
        };
        let context = match () {
            _ if options.contains(O::SET_ALL_CONTEXT) => Self::of(&[MQAUTH_SET_ALL_CONTEXT]),
            _ if options.intersects(O::SET_IDENTITY_CONTEXT | O::PASS_ALL_CONTEXT) => needs(&[
                (O::SET_IDENTITY_CONTEXT, MQAUTH_SET_IDENTITY_CONTEXT),
                (O::PASS_ALL_CONTEXT, MQAUTH_PASS_ALL_CONTEXT),
            ]),
            _ => needs(&[(O::PASS_IDENTITY_CONTEXT, MQAUTH_PASS_IDENTITY_CONTEXT)]),
        };
        context
            | needs(&[
                (INPUT, MQAUTH_INPUT),
                (O::BROWSE, MQAUTH_BROWSE),
                (O::OUTPUT, MQAUTH_OUTPUT),
                (O::INQUIRE, MQAUTH_INQUIRE),
                (O::SET, MQAUTH_SET),
            ])
    }

    /// The options of the open that an MQPUT1 stands for.
    pub(crate) fn open_options_of(put: PutOptions) -> OpenOptions {
        use {OpenOptions as O, PutOptions as P};
        let pairs = [
            (P::PASS_IDENTITY_CONTEXT, O::PASS_IDENTITY_CONTEXT),
            (P::PASS_ALL_CONTEXT, O::PASS_ALL_CONTEXT),
            (P::SET_IDENTITY_CONTEXT, O::SET_IDENTITY_CONTEXT),
            (P::SET_ALL_CONTEXT, O::SET_ALL_CONTEXT),
            (P::ALTERNATE_USER_AUTHORITY, O::ALTERNATE_USER_AUTHORITY),
        ];
        let asked = pairs.into_iter().filter(|(option, _)| put.contains(*option));
        asked.fold(O::OUTPUT, |options, (_, option)| options | option)
    }
}

impl BitOr for Rights {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Rights {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Rights {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// ALLMQI.
fn for_calls(object_type: i32) -> Rights {
    let with_context = |rights| Rights::of(rights) | CONTEXT;
    match object_type {
        MQOT_Q => {
            with_context(&[MQAUTH_BROWSE, MQAUTH_INPUT, MQAUTH_INQUIRE, MQAUTH_OUTPUT, MQAUTH_SET])
        }
        MQOT_Q_MGR => {
            with_context(&[MQAUTH_ALT_USER_AUTHORITY, MQAUTH_CONNECT, MQAUTH_INQUIRE, MQAUTH_SET])
        }
        MQOT_TOPIC => with_context(&[MQAUTH_PUBLISH, MQAUTH_SUBSCRIBE, MQAUTH_RESUME]),
        MQOT_REMOTE_Q_MGR_NAME => with_context(&[MQAUTH_OUTPUT]),
        MQOT_PROCESS => Rights::of(&[MQAUTH_INQUIRE, MQAUTH_SET]),
        MQOT_NAMELIST | MQOT_AUTH_INFO => Rights::of(&[MQAUTH_INQUIRE]),
        _ => Rights::NONE,
    }
}

/// ALLADM.
fn for_commands(object_type: i32) -> Rights {
    let particular: &[i32] = match object_type {
        MQOT_Q => &[MQAUTH_CLEAR],
        MQOT_TOPIC => &[MQAUTH_CLEAR, MQAUTH_CONTROL],
        MQOT_CHANNEL => &[MQAUTH_CONTROL, MQAUTH_CONTROL_EXTENDED],
        MQOT_Q_MGR | MQOT_LISTENER | MQOT_SERVICE => &[MQAUTH_CONTROL],
        _ => &[],
    };
    Rights::of(&[MQAUTH_CHANGE, MQAUTH_DELETE, MQAUTH_DISPLAY]) | Rights::of(particular)
}
