//! mqrc: gives the name of a reason code, or the code of a name.

use anyhow::{Context, Result, bail, ensure};
use mqi::symbols;

use crate::terminal::say;

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub(crate) struct Arguments {
    /// A code such as 2085 or 0x825, or a name such as MQRC_Q_FULL
    code: Vec<String>,
    /// A code
    #[arg(short = 'r', value_name = "CODE")]
    reason: Vec<String>,
    /// A name
    #[arg(short = 's', value_name = "NAME")]
    symbol: Vec<String>,
    /// List every code
    #[arg(short = 'R')]
    all: bool,
    /// List the codes from this one
    #[arg(short = 'f', value_name = "CODE")]
    first: Option<String>,
    /// List the codes up to this one
    #[arg(short = 'l', value_name = "CODE")]
    last: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { code, reason, symbol, all, first, last } = arguments;
    let mut ranges = Vec::new();
    for text in code.iter().chain(reason).chain(symbol) {
        ranges.push(number(text).map(|code| code..=code)?);
    }
    if *all || first.is_some() || last.is_some() {
        let bound = |text: &Option<String>, usual| text.as_deref().map_or(Ok(usual), number);
        ranges.push(bound(first, 0)?..=bound(last, i32::MAX)?);
    }
    for range in ranges {
        let reasons = ["MQRC_", "MQRCCF_"].into_iter().flat_map(symbols::with_prefix);
        let mut found: Vec<_> = reasons.filter(|(_, code)| range.contains(code)).collect();
        if found.is_empty() {
            found.extend(symbols::with_prefix("MQFB_").filter(|(_, code)| range.contains(code)));
        }
        ensure!(!found.is_empty(), "no reason code matches {}", range.start());
        found.sort_by_key(|&(_, code)| code);
        let lines = found.iter().map(|(name, code)| format!("{code:>10}  {code:#010x}  {name}\n"));
        say(format_args!("\n{}", lines.collect::<String>()));
    }
    Ok(())
}

fn number(text: &str) -> Result<i32> {
    let word = text.to_ascii_uppercase();
    if word.starts_with("AMQ") {
        bail!("there is no catalogue of AMQ messages: each one gives its cause in its own text");
    }
    let number = match word.strip_prefix("0X") {
        Some(digits) => i32::from_str_radix(digits, 16).ok(),
        None => word.parse().ok().or_else(|| symbols::value(&word)),
    };
    number.with_context(|| format!("{text} is neither a number nor the name of a reason code"))
}
