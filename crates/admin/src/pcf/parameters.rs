//! The parameters of a PCF command, which may come in any order.

use std::collections::BTreeSet;

use mqi::{
    Reason,
    pcf::{Parameter, Value as Sent},
};
use objects::{Attribute, Shape, Value};

use crate::{Failure, Settings};

/// The parameters that the reader has not used yet.
pub(super) struct Parameters(Vec<Parameter>);

impl Parameters {
    /// Refuses a parameter that is repeated.
    pub(super) fn new(parameters: Vec<Parameter>) -> Result<Self, Failure> {
        let mut seen = BTreeSet::new();
        let is_repeat = |one: &&Parameter| !is_filter(&one.value) && !seen.insert(one.id);
        let Some(Parameter { id, value }) = parameters.iter().find(is_repeat) else {
            return Ok(Self(parameters));
        };
        let reason = match value {
            Sent::Text(_) => Reason::CF_CFST_DUPLICATE_PARM,
            Sent::Texts(_) => Reason::CF_CFSL_DUPLICATE_PARM,
            Sent::Bytes(_) => Reason::CF_CFBS_DUPLICATE_PARM,
            _ => Reason::CF_CFIN_DUPLICATE_PARM,
        };
        Err(Failure::Parameter { id: *id, reason })
    }

    pub(super) fn take(&mut self, id: i32) -> Option<Sent> {
        let index = self.0.iter().position(|one| one.id == id && !is_filter(&one.value))?;
        Some(self.0.remove(index).value)
    }

    pub(super) fn take_filters(&mut self) -> Vec<Parameter> {
        self.0.extract_if(.., |parameter| is_filter(&parameter.value)).collect()
    }

    pub(super) fn int(&mut self, id: i32) -> Result<Option<i32>, Failure> {
        match self.take(id) {
            None => Ok(None),
            Some(Sent::Int(number)) => Ok(Some(number)),
            Some(other) => Err(unknown(id, &other)),
        }
    }

    /// A parameter that is 1 for yes and 0 for no.
    pub(super) fn switch(&mut self, id: i32, default: bool) -> Result<bool, Failure> {
        match self.int(id)? {
            None => Ok(default),
            Some(number @ (0 | 1)) => Ok(number == 1),
            Some(_) => Err(Failure::Parameter { id, reason: Reason::CF_PARM_VALUE_ERROR }),
        }
    }

    pub(super) fn text(&mut self, id: i32) -> Result<Option<String>, Failure> {
        match self.take(id) {
            None => Ok(None),
            Some(Sent::Text(text)) => Ok(Some(text)),
            Some(other) => Err(unknown(id, &other)),
        }
    }

    /// Takes all the rest, each of which must be one of `attributes`.
    pub(super) fn settings(
        self,
        attributes: impl Iterator<Item = &'static Attribute> + Clone,
    ) -> Result<Settings, Failure> {
        let mut settings = Settings::default();
        for Parameter { id, value: sent } in self.0 {
            let attribute = attributes.clone().find(|attribute| attribute.id == id);
            let found = attribute.and_then(|row| Some((row, value(row, sent.clone())?)));
            let (attribute, value) = found.ok_or_else(|| unknown(id, &sent))?;
            settings.insert(attribute, value)?;
        }
        Ok(settings)
    }

    pub(super) fn rest(self) -> Vec<Parameter> {
        self.0
    }

    /// Checks that every parameter has been used.
    pub(super) fn finish(self) -> Result<(), Failure> {
        self.0.first().map_or(Ok(()), |left| Err(unknown(left.id, &left.value)))
    }
}

/// A parameter's value for an attribute, if it has the right shape. One item does for a list.
pub(super) fn value(attribute: &Attribute, sent: Sent) -> Option<Value> {
    use Shape::*;
    Some(match (attribute.shape, sent) {
        (Int | Enum | Flag | Bits, Sent::Int(number)) => Value::Int(number),
        (IntList | EnumList, Sent::Int(number)) => Value::Ints(vec![number]),
        (IntList | EnumList, Sent::Ints(numbers)) => Value::Ints(numbers),
        (Text, Sent::Text(text)) => Value::Text(text),
        (TextList, Sent::Text(text)) => return value(attribute, Sent::Texts(vec![text])),
        (TextList, Sent::Texts(mut texts)) => {
            while texts.pop_if(|text| text.is_empty()).is_some() {}
            Value::Texts(texts)
        }
        (Bytes, Sent::Bytes(bytes)) => Value::Bytes(bytes),
        _ => return None,
    })
}

/// The command takes no parameter with this id and structure.
pub(super) fn unknown(id: i32, sent: &Sent) -> Failure {
    let reason = match sent {
        Sent::Int(_) | Sent::Long(_) => Reason::CF_CFIN_PARM_ID_ERROR,
        Sent::Ints(_) | Sent::Longs(_) => Reason::CF_CFIL_PARM_ID_ERROR,
        Sent::Text(_) => Reason::CF_CFST_PARM_ID_ERROR,
        Sent::Texts(_) => Reason::CF_CFSL_PARM_ID_ERROR,
        Sent::Bytes(_) => Reason::CF_CFBS_PARM_ID_ERROR,
        Sent::IntFilter(..) => Reason::CF_CFIF_PARM_ID_ERROR,
        Sent::TextFilter(..) => Reason::CF_CFSF_PARM_ID_ERROR,
        Sent::BytesFilter(..) => Reason::CF_CFBF_PARM_ID_ERROR,
        Sent::Group(_) => Reason::CF_CFGR_PARM_ID_ERROR,
    };
    Failure::Parameter { id, reason }
}

pub(super) fn missing(id: i32) -> Failure {
    Failure::Parameter { id, reason: Reason::CF_PARM_COUNT_TOO_SMALL }
}

fn is_filter(sent: &Sent) -> bool {
    matches!(sent, Sent::IntFilter(..) | Sent::TextFilter(..) | Sent::BytesFilter(..))
}
