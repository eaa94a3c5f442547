//! XA branches that wait for their transaction manager, as dspmqtrn and rsvmqtrn see them.

use std::{fmt, str::FromStr};

use engine::{Engine, Time, XaError};

use crate::{Failure, Outcome};

/// The short name of a branch. IBM's commands write it as two halves, as in `0,7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TransactionNumber(pub u64);

/// Which branches to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Those whose outcome is not known yet.
    Prepared,
    /// Those that an administrator ended, and that are not forgotten yet.
    Heuristic,
    /// Both.
    All,
}

/// What an administrator does to a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Resolution {
    Commit,
    Backout,
    Forget,
}

impl fmt::Display for TransactionNumber {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{},{}", self.0 >> u32::BITS, self.0 as u32)
    }
}

impl FromStr for TransactionNumber {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (high, low) = text.split_once(',').unwrap_or(("0", text));
        match [high, low].map(|half| half.trim().parse::<u32>().map(u64::from)) {
            [Ok(high), Ok(low)] => Ok(Self(high << u32::BITS | low)),
            _ => Err("a transaction's number is written as dspmqtrn shows it, such as 0,7"),
        }
    }
}

pub(crate) fn display(engine: &Engine, doubt: Doubt) -> Result<Outcome, Failure> {
    let mut branches = engine.in_doubt();
    branches.retain(|branch| match doubt {
        Doubt::Prepared => branch.heuristic.is_none(),
        Doubt::Heuristic => branch.heuristic.is_some(),
        Doubt::All => true,
    });
    branches.sort_by_key(|branch| branch.number);
    if branches.is_empty() { Err(Failure::NoTransactions) } else { Ok(Outcome::InDoubt(branches)) }
}

pub(crate) fn resolve(
    engine: &mut Engine,
    now: Time,
    number: TransactionNumber,
    resolution: Resolution,
) -> Result<Outcome, Failure> {
    let result = match resolution {
        Resolution::Commit => engine.resolve_in_doubt(now, number.0, true),
        Resolution::Backout => engine.resolve_in_doubt(now, number.0, false),
        Resolution::Forget => engine.forget_in_doubt(number.0),
    };
    let problem = match (result, resolution) {
        (Ok(()), _) => return Ok(confirmation(resolution)),
        (Err(XaError::UnknownXid), _) => return Err(Failure::UnknownTransaction(number)),
        (Err(_), Resolution::Forget) => "can be forgotten only after it is committed or backed out",
        (Err(_), _) => "is not in doubt, so it cannot be committed or backed out",
    };
    Err(Failure::TransactionState { number, problem })
}

fn confirmation(resolution: Resolution) -> Outcome {
    let participle = match resolution {
        Resolution::Commit => "committed",
        Resolution::Backout => "backed out",
        Resolution::Forget => "forgotten",
    };
    let message = format!("The transaction has been {participle}.");
    Outcome::Done { message, warnings: Vec::new() }
}
