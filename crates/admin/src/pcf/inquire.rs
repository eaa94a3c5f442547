//! PCF inquiries, for both ends.

use mqi::{
    Reason,
    consts::*,
    pcf::{Message, Parameter, Value as Sent},
};
use objects::{Shape, Value};

use super::{
    parameter,
    parameters::{self, Parameters, missing, unknown},
};
use crate::{Failure, Filter, Operator, Query, Row, Selection, Subject, query::Naming};

const OPERATORS: [(i32, Operator); 12] = [
    (MQCFOP_LESS, Operator::Less),
    (MQCFOP_GREATER, Operator::Greater),
    (MQCFOP_EQUAL, Operator::Equal),
    (MQCFOP_NOT_EQUAL, Operator::NotEqual),
    (MQCFOP_NOT_GREATER, Operator::NotGreater),
    (MQCFOP_NOT_LESS, Operator::NotLess),
    (MQCFOP_LIKE, Operator::Like),
    (MQCFOP_NOT_LIKE, Operator::NotLike),
    (MQCFOP_CONTAINS, Operator::Contains),
    (MQCFOP_EXCLUDES, Operator::Excludes),
    (MQCFOP_CONTAINS_GEN, Operator::ContainsGeneric),
    (MQCFOP_EXCLUDES_GEN, Operator::ExcludesGeneric),
];

/// These ask for every attribute, or for a part of the queue manager's. All are given.
const EVERYTHING: [i32; 6] = [
    MQIACF_ALL,
    MQIACF_Q_MGR_CLUSTER,
    MQIACF_Q_MGR_DQM,
    MQIACF_Q_MGR_EVENT,
    MQIACF_Q_MGR_PUBSUB,
    MQIACF_Q_MGR_SYSTEM,
];

pub(super) fn read(subject: Subject, mut rest: Parameters) -> Result<Query, Failure> {
    let mut query = Query::new(subject, &read_pattern(subject, &mut rest)?)?;
    query.filter = match &rest.take_filters()[..] {
        [] => None,
        [filter] => Some(read_filter(subject, filter)?),
        [_, Parameter { id, .. }, ..] => {
            return Err(Failure::Parameter { id: *id, reason: Reason::CF_TOO_MANY_FILTERS });
        }
    };
    // Tools ask for the attributes of every platform and release, so one that is not known here is
    // only left out.
    query.selection = match rest.take(subject.pcf()[1]) {
        None => Selection::All,
        Some(Sent::Int(id)) => selection(vec![id]),
        Some(Sent::Ints(ids)) => selection(ids),
        Some(other) => return Err(unknown(subject.pcf()[1], &other)),
    };
    query.with_clusters = rest.take(MQIACF_CLUSTER_INFO).is_some();
    for Parameter { id, value: sent } in rest.rest() {
        let attribute = subject.attribute(id).filter(|_| subject.is_selector(id));
        let found = attribute.and_then(|row| parameters::value(row, sent.clone()));
        query.choose(id, found.ok_or_else(|| unknown(id, &sent))?);
    }
    Ok(query)
}

fn selection(ids: Vec<i32>) -> Selection {
    match ids.is_empty() || ids.iter().any(|id| EVERYTHING.contains(id)) {
        true => Selection::All,
        false => Selection::Only(ids.into_iter().collect()),
    }
}

fn read_pattern(subject: Subject, rest: &mut Parameters) -> Result<String, Failure> {
    let id = subject.name_attribute().id;
    match subject.naming() {
        Naming::Connection => {
            let exact = rest.take(id);
            Ok(match (exact, rest.take(MQBACF_GENERIC_CONNECTION_ID)) {
                (Some(Sent::Bytes(bytes)), _) => hex::encode_upper(bytes),
                (_, Some(Sent::Bytes(_))) => "*".to_owned(),
                _ => return Err(missing(id)),
            })
        }
        Naming::Nothing | Naming::Profile => Ok(rest.text(id)?.unwrap_or_default()),
        // A subscription may be chosen by its id.
        Naming::Free => Ok(rest.text(id)?.unwrap_or_else(|| "*".to_owned())),
        Naming::Generic | Naming::Wild | Naming::Topic => rest.text(id)?.ok_or_else(|| missing(id)),
    }
}

fn read_filter(
    subject: Subject,
    Parameter { id, value: sent }: &Parameter,
) -> Result<Filter, Failure> {
    use Shape::*;
    let attribute = subject.attribute(*id).ok_or_else(|| unknown(*id, sent))?;
    let (operator, value, reason) = match (attribute.shape, sent) {
        (Int | Enum | Flag | Bits | IntList | EnumList, Sent::IntFilter(operator, number)) => {
            (operator, Value::Int(*number), Reason::CF_CFIF_OPERATOR_ERROR)
        }
        (Text | TextList, Sent::TextFilter(operator, text)) => {
            (operator, Value::Text(text.clone()), Reason::CF_CFSF_OPERATOR_ERROR)
        }
        (Bytes, Sent::BytesFilter(operator, bytes)) => {
            (operator, Value::Bytes(bytes.clone()), Reason::CF_CFBF_OPERATOR_ERROR)
        }
        _ => return Err(unknown(*id, sent)),
    };
    let known =
        OPERATORS.iter().find(|(code, known)| code == operator && known.suits(attribute.shape));
    let &(_, operator) = known.ok_or(Failure::Parameter { id: *id, reason })?;
    Ok(Filter { id: *id, operator, value })
}

/// The message that asks what `query` does, but for its filter.
pub fn inquiry(query: &Query) -> Message {
    let (subject, [code, wanted]) = (query.subject, query.subject.pcf());
    let name = match subject.naming() {
        Naming::Nothing => None,
        Naming::Connection => Some((MQBACF_GENERIC_CONNECTION_ID, Sent::Bytes(Vec::new()))),
        _ => Some((subject.name_attribute().id, Sent::Text(query.pattern.clone()))),
    };
    let selection = match &query.selection {
        Selection::All => None,
        Selection::Only(ids) => {
            let name = subject.name_attribute().id;
            Some((wanted, Sent::Ints(ids.iter().copied().chain([name]).collect())))
        }
    };
    let selectors = (query.selectors.iter())
        .filter_map(|(&id, value)| parameter(subject.attribute(id)?, value.clone()));
    let clusters = query.with_clusters.then_some((MQIACF_CLUSTER_INFO, Sent::Int(1)));
    let fixed = name
        .into_iter()
        .chain(selection)
        .chain(clusters)
        .map(|(id, value)| Parameter { id, value });
    Message::command(code, fixed.chain(selectors).collect())
}

/// Reads one reply to an [`inquiry`]. A parameter that is not known here is left out.
pub fn row(subject: Subject, reply: Message) -> Row {
    let kind = match subject {
        Subject::Objects(object_type) => match reply.get(object_type.subtype) {
            Some(&Sent::Int(subtype)) => object_type.kind(subtype),
            _ => None,
        },
        Subject::Status(_) => None,
    };
    let known = |Parameter { id, value: sent }| {
        let attribute =
            kind.and_then(|kind| kind.attribute(id)).or_else(|| subject.attribute(id))?;
        Some((attribute, parameters::value(attribute, sent)?))
    };
    Row { values: reply.parameters.into_iter().filter_map(known).collect(), handles: Vec::new() }
}
