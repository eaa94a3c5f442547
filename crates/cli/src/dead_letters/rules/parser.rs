//! Reads a rules table. Its comments and continuation lines are those of MQSC.

use std::{io::BufRead, time::Duration};

use admin::mqsc::{Entry, Script};
use anyhow::{Context, Result, bail, ensure};
use client::Wait;
use mqi::{Name, symbols};
use wildmatch::WildMatch;

use super::{
    Action, Control, NumberField, Pattern, Place, Rule, Table, TextField, parameters::Parameters,
};
use crate::messages::queue_name;

const CONTROL_KEYWORDS: [&str; 4] = ["INPUTQ", "INPUTQM", "RETRYINT", "WAIT"];
const NUMBER_MAX: u32 = 999_999_999;

/// Each keyword, with the length of its field.
const TEXT_PATTERNS: [(&str, usize, TextField); 8] = [
    ("APPLIDAT", 32, |descriptor, _| descriptor.appl_identity_data.to_string()),
    ("APPLNAME", 28, |descriptor, _| descriptor.put_appl_name.to_string()),
    ("DESTQ", 48, |_, header| header.dest_q_name.to_string()),
    ("DESTQM", 48, |_, header| header.dest_q_mgr_name.to_string()),
    ("FORMAT", 8, |_, header| header.next.format.to_string()),
    ("REPLYQ", 48, |descriptor, _| descriptor.reply_to_q.to_string()),
    ("REPLYQM", 48, |descriptor, _| descriptor.reply_to_q_mgr.to_string()),
    ("USERID", 12, |descriptor, _| descriptor.user_identifier.to_string()),
];

/// Each keyword, with how the names of its values begin.
const NUMBER_PATTERNS: [(&str, &[&str], NumberField); 5] = [
    ("APPLTYPE", &["MQAT_"], |descriptor, _| descriptor.put_appl_type),
    ("FEEDBACK", &["MQFB_", "MQRC_"], |descriptor, _| descriptor.feedback),
    ("MSGTYPE", &["MQMT_"], |descriptor, _| descriptor.msg_type),
    ("PERSIST", &["MQPER_"], |descriptor, _| descriptor.persistence),
    ("REASON", &["MQRC_", "MQFB_", "MQRCCF_"], |_, header| header.reason.0),
];

/// The error names every entry that is wrong.
pub(crate) fn parse(input: impl BufRead) -> Result<Table> {
    let mut table = Table { control: Control::default(), rules: Vec::new() };
    let (mut problems, mut is_first) = (String::new(), true);
    for entry in Script::new(input) {
        let statement = match entry.context("cannot read the rules table")? {
            Entry::Command(statement) => statement,
            Entry::Comment(_) => continue,
            Entry::End(word) => bail!("`{}` has no meaning in a rules table", word.trim()),
        };
        let text = statement.text.map_err(|failure| anyhow::anyhow!("{failure}"));
        if let Err(error) = text.and_then(|text| table.add(&text, statement.line, is_first)) {
            problems += &format!("\n  line {}: {error:#}", statement.line);
        }
        is_first = false;
    }
    ensure!(problems.is_empty(), "the rules table is wrong, so nothing was done:{problems}");
    ensure!(!table.rules.is_empty(), "the rules table on standard input has no rule");
    Ok(table)
}

impl Table {
    fn add(&mut self, entry: &str, line: usize, is_first: bool) -> Result<()> {
        let parameters = Parameters::parse(entry)?;
        match CONTROL_KEYWORDS.into_iter().find(|keyword| parameters.has(keyword)) {
            Some(_) if is_first => self.control = control(parameters)?,
            Some(keyword) => bail!("{keyword} is allowed only in the first entry"),
            None => self.rules.push(rule(parameters, line)?),
        }
        Ok(())
    }
}

fn control(mut parameters: Parameters) -> Result<Control> {
    let usual = Control::default();
    let optional_name =
        |text: &str| if text.is_empty() { Some(None) } else { name(text).map(Some) };
    let wait = |text: &str| match text {
        "YES" => Some(Wait::Forever),
        "NO" => Some(Wait::No),
        _ => seconds(text).map(Wait::For),
    };
    let control = Control {
        queue: parameters.take("INPUTQ", "a name", optional_name)?.flatten(),
        queue_manager: parameters.take("INPUTQM", "a name", optional_name)?.flatten(),
        retry_interval: (parameters.take("RETRYINT", "a number of seconds", seconds)?)
            .unwrap_or(usual.retry_interval),
        wait: parameters
            .take("WAIT", "YES, NO or a number of seconds", wait)?
            .unwrap_or(usual.wait),
    };
    parameters.expect_no_more("the control entry").map(|()| control)
}

fn rule(mut parameters: Parameters, line: usize) -> Result<Rule> {
    let patterns = patterns(&mut parameters)?;
    let word = parameters.take("ACTION", "a word", |word| Some(word.to_owned()))?;
    let word = word.context("ACTION is missing. To continue a line, end it with +")?;
    let action = match word.as_str() {
        "DISCARD" => Action::Discard,
        "IGNORE" => Action::Ignore,
        "RETRY" => Action::Retry,
        "FWD" => forward(&mut parameters)?,
        _ => bail!("ACTION({word}) must be DISCARD, IGNORE, RETRY or FWD"),
    };
    let as_sender = parameters.take("PUTAUT", "DEF or CTX", |word| either(word, "CTX", "DEF"))?;
    let attempts = parameters.take("RETRY", "a number from 1 to 999999999", |text| {
        text.parse().ok().filter(|count| (1..=NUMBER_MAX).contains(count))
    })?;
    parameters.expect_no_more(&format!("a rule with ACTION({word})"))?;
    let (as_sender, attempts) = (as_sender.unwrap_or(false), attempts.unwrap_or(1));
    Ok(Rule { line, patterns, action, as_sender, attempts })
}

fn patterns(parameters: &mut Parameters) -> Result<Vec<Pattern>> {
    let mut patterns = Vec::new();
    for (keyword, length, field) in TEXT_PATTERNS {
        let expected = format!("no longer than {length} characters");
        patterns.extend(parameters.take(keyword, &expected, |text| {
            let text =
                symbols::format(text).filter(|_| keyword == "FORMAT").unwrap_or(text).trim_end();
            let fits = text.chars().filter(|&character| character != '*').count() <= length;
            fits.then(|| Pattern::Text(field, WildMatch::new(text)))
        })?);
    }
    for (keyword, prefixes, field) in NUMBER_PATTERNS {
        let expected = format!("*, a number or one of the names that begin {}", prefixes[0]);
        let pattern = parameters.take(keyword, &expected, |text| {
            let is_named = prefixes.iter().any(|prefix| text.starts_with(prefix));
            let number = if is_named { symbols::value(text) } else { text.parse().ok() };
            if text == "*" { Some(None) } else { Some(Some(Pattern::Number(field, number?))) }
        })?;
        patterns.extend(pattern.flatten());
    }
    Ok(patterns)
}

fn forward(parameters: &mut Parameters) -> Result<Action> {
    let named = |text: &str| name(text).map(|name| Place::Named(Name::new(&name)));
    let queue = parameters.take("FWDQ", "a name, &DESTQ or &REPLYQ", |text| match text {
        "&DESTQ" => Some(Place::Destination),
        "&REPLYQ" => Some(Place::Reply),
        _ => named(text),
    })?;
    let local = Place::Named(Name::BLANK);
    let queue_manager =
        parameters.take("FWDQM", "a name, &DESTQM or &REPLYQM", |text| match text {
            "&DESTQM" => Some(Place::Destination),
            "&REPLYQM" => Some(Place::Reply),
            "" => Some(local),
            _ => named(text),
        })?;
    let keeps_header = parameters.take("HEADER", "YES or NO", |word| either(word, "YES", "NO"))?;
    Ok(Action::Forward {
        queue: queue.context("ACTION(FWD) needs FWDQ")?,
        queue_manager: queue_manager.unwrap_or(local),
        keeps_header: keeps_header.unwrap_or(true),
    })
}

fn name(text: &str) -> Option<String> {
    queue_name(text).ok()
}

fn seconds(text: &str) -> Option<Duration> {
    text.parse().ok().filter(|&count| count <= NUMBER_MAX.into()).map(Duration::from_secs)
}

fn either(word: &str, yes: &str, no: &str) -> Option<bool> {
    (word == yes || word == no).then_some(word == yes)
}
