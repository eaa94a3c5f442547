//! DISPLAY INDOUBT and RESOLVE INDOUBT. They are Quaymaster's own, and carry dspmqtrn and rsvmqtrn.

use engine::InDoubt;
use hex::encode_upper as hex;

use super::{lexer::Parameter, parameters::Parameters};
use crate::{Command, Doubt, Failure, Resolution, TransactionNumber};

const DOUBTS: [(&str, Doubt); 3] =
    [("ALL", Doubt::All), ("PREPARED", Doubt::Prepared), ("HEURISTIC", Doubt::Heuristic)];

const RESOLUTIONS: [(&str, Resolution); 3] = [
    ("COMMIT", Resolution::Commit),
    ("BACKOUT", Resolution::Backout),
    ("FORGET", Resolution::Forget),
];

pub(super) fn parse_display(object: &Parameter, mut rest: Parameters) -> Result<Command, Failure> {
    object.expect_bare()?;
    let doubt = rest.choice("TYPE", &DOUBTS)?.unwrap_or(Doubt::All);
    rest.finish().map(|()| Command::DisplayInDoubt(doubt))
}

pub(super) fn parse_resolve(object: &Parameter, mut rest: Parameters) -> Result<Command, Failure> {
    // Without quotes, the comma makes two items of the number.
    let halves: Vec<_> = object.list()?.iter().map(|item| item.text.as_str()).collect();
    let number =
        halves.join(",").parse().map_err(|advice| object.error(format!("INDOUBT: {advice}.")))?;
    let resolution = (rest.choice("ACTION", &RESOLUTIONS)?)
        .ok_or_else(|| object.error("ACTION must follow, for example ACTION(COMMIT)."))?;
    rest.finish().map(|()| Command::Resolve { number, resolution })
}

pub(super) fn print_display(doubt: Doubt) -> String {
    format!("DISPLAY INDOUBT TYPE({})", word(&DOUBTS, doubt))
}

pub(super) fn print_resolve(number: TransactionNumber, resolution: Resolution) -> String {
    format!("RESOLVE INDOUBT({number}) ACTION({})", word(&RESOLUTIONS, resolution))
}

/// A branch, in the lines that scripts expect of dspmqtrn.
pub(super) fn details(branch: &InDoubt) -> String {
    let InDoubt { number, xid, messages, heuristic } = branch;
    let state = match heuristic {
        None => "is in-doubt",
        Some(true) => "has been heuristically committed",
        Some(false) => "has been heuristically backed out",
    };
    let lines = [
        format!("AMQ7056I: Transaction number {} {state}.", TransactionNumber(*number)),
        format!(
            "   XID: formatID {}, gtrid_length {}, bqual_length {}",
            xid.format_id,
            xid.global.len(),
            xid.branch.len()
        ),
        format!("        gtrid [{}]", hex(&xid.global)),
        format!("        bqual [{}]", hex(&xid.branch)),
        format!("   Messages held: {messages}"),
    ];
    lines.join("\n")
}

fn word<T: PartialEq>(choices: &[(&'static str, T)], value: T) -> &'static str {
    choices.iter().find(|(_, known)| *known == value).expect("every value has a word").0
}
