//! The commands about clusters. A queue manager joins none, so they have nothing to act on.

use mqi::{Reason, consts::*};

use super::Arguments;
use crate::{Failure, Host, Outcome};

const NO_CLUSTERS: &str = "Quaymaster does not join clusters yet, so this changed nothing.";

pub(super) fn refresh(_: &dyn Host, _: &Arguments) -> Result<Outcome, Failure> {
    Ok(Outcome::done(8558, "The request to refresh the cluster was accepted.").warn([NO_CLUSTERS]))
}

pub(super) fn reset(_: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    one_of(arguments, [MQCA_Q_MGR_NAME, MQCA_Q_MGR_IDENTIFIER])?;
    Ok(Outcome::done(8559, "The request to reset the cluster was accepted.").warn([NO_CLUSTERS]))
}

pub(super) fn suspend(_: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    one_of(arguments, [MQCA_CLUSTER_NAME, MQCA_CLUSTER_NAMELIST])?;
    Ok(Outcome::done(8557, "The request to suspend was accepted.").warn([NO_CLUSTERS]))
}

pub(super) fn resume(_: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    one_of(arguments, [MQCA_CLUSTER_NAME, MQCA_CLUSTER_NAMELIST])?;
    Ok(Outcome::done(8556, "The request to resume was accepted.").warn([NO_CLUSTERS]))
}

fn one_of(arguments: &Arguments, ids: [i32; 2]) -> Result<(), Failure> {
    if arguments.text(ids[0]).is_empty() != arguments.text(ids[1]).is_empty() {
        return Ok(());
    }
    let [first, second] = ids.map(|id| arguments.parameter(id).keyword);
    let problem = format!("Give either {first} or {second}.");
    Err(Failure::Definition { reason: Reason::CF_PARM_CONFLICT, problem })
}
