//! The `Application` and `ApplicationDefaults` stanzas.

use std::collections::BTreeMap;

use mqi::consts::*;

use super::sources::{Sources, read};
use crate::{
    Balancing, Error,
    spelling::{number, word},
};

const DEFAULTS: &str = "ApplicationDefaults";
const KEYS: [&str; 4] = ["Name", "Type", "BalanceTimeout", "BalanceOptions"];

const TYPES: [(&str, i32); 2] =
    [("Simple", MQBNO_BALTYPE_SIMPLE), ("ReqRep", MQBNO_BALTYPE_REQREP)];
const TIMEOUTS: [(&str, i32); 3] = [
    ("Never", MQBNO_TIMEOUT_NEVER),
    ("Immediate", MQBNO_TIMEOUT_IMMEDIATE),
    ("Default", MQBNO_TIMEOUT_AS_DEFAULT),
];
const OPTIONS: [(&str, i32); 2] =
    [("None", MQBNO_OPTIONS_NONE), ("IgnTrans", MQBNO_OPTIONS_IGNORE_TRANS)];

pub(super) fn load(sources: &Sources) -> Result<BTreeMap<String, Balancing>, Error> {
    let mut all = BTreeMap::new();
    for stanza in ["Application", DEFAULTS] {
        sources.check_spelling(stanza, &KEYS[2..])?;
        for [name, application_type, timeout, options] in sources.each(stanza, KEYS) {
            let name = if stanza == DEFAULTS { Some("") } else { name.map(|name| name.bare()) };
            let Some(name) = name else { continue };
            let balancing = all.entry(name.to_owned()).or_insert(Balancing {
                application_type: MQBNO_BALTYPE_SIMPLE,
                timeout: MQBNO_TIMEOUT_AS_DEFAULT,
                options: MQBNO_OPTIONS_NONE,
            });
            read(application_type, &mut balancing.application_type, |text| word(text, &TYPES))?;
            read(options, &mut balancing.options, |text| word(text, &OPTIONS))?;
            read(timeout, &mut balancing.timeout, |text| {
                number(text, 0..=999_999_999).or_else(|_| {
                    word(text, &TIMEOUTS).map_err(|rule| format!("{rule}, or a number of seconds"))
                })
            })?;
        }
    }
    Ok(all)
}
