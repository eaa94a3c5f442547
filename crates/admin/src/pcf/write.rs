//! The replies to a PCF command.

use mqi::{
    Reason, Status,
    consts::*,
    pcf::{Parameter, Value as Sent},
};
use objects::{Attribute, Value};

use super::Response;
use crate::{Failure, ObjectType, Outcome, Row};

/// Text of up to this length is padded to it, as programs written for fixed fields expect.
const PADDED_BYTES_MAX: usize = MQ_CONN_NAME_LENGTH as usize;

pub(crate) fn replies(code: i32, result: Result<Outcome, Failure>) -> Vec<Response> {
    let of_names =
        ObjectType::all().iter().find(|row| row.pcf.names[0] == code && code != MQCMD_NONE);
    match (result, of_names) {
        (Ok(Outcome::Found { rows, .. }), Some(object_type)) => vec![names(object_type, &rows)],
        (Err(Failure::NotFound { .. }), Some(object_type)) => vec![names(object_type, &[])],
        (Ok(Outcome::Found { rows, .. }), None) => rows.into_iter().flat_map(responses).collect(),
        (Ok(_), _) => vec![(Status::OK, Vec::new())],
        (Err(failure), _) => {
            let culprit = (failure.parameter())
                .map(|id| Parameter { id: MQIACF_PARAMETER_ID, value: Sent::Int(id) });
            let summary = (Status::failed(Reason::CF_COMMAND_FAILED), Vec::new());
            vec![(Status::failed(failure.reason()), culprit.into_iter().collect()), summary]
        }
    }
}

/// An attribute as PCF carries it, unless it is for MQSC alone.
pub fn parameter(attribute: &Attribute, value: Value) -> Option<Parameter> {
    let value = match value {
        Value::Int(number) => Sent::Int(number),
        Value::Ints(numbers) => Sent::Ints(numbers),
        Value::Text(text) => Sent::Text(padded(attribute, text)),
        Value::Texts(texts) => {
            Sent::Texts(texts.into_iter().map(|text| padded(attribute, text)).collect())
        }
        Value::Bytes(bytes) => Sent::Bytes(bytes),
    };
    (attribute.id > 0).then_some(Parameter { id: attribute.id, value })
}

/// Each of a connection's handles has a reply of its own, after the connection's.
fn responses(Row { values, handles }: Row) -> Vec<Response> {
    let response = |values: Vec<(&Attribute, Value)>| {
        let parameters =
            values.into_iter().filter_map(|(attribute, value)| parameter(attribute, value));
        (Status::OK, parameters.collect::<Vec<_>>())
    };
    let is_type = |(attribute, _): &(&Attribute, Value)| attribute.id == MQIACF_CONN_INFO_TYPE;
    let Some(asked) = values.iter().position(is_type) else { return vec![response(values)] };
    let typed = |mut values: Vec<(&'static Attribute, Value)>, info_type: i32| {
        values[asked].1 = info_type.into();
        values
    };
    let heading = typed(values[..=asked].to_vec(), MQIACF_CONN_INFO_HANDLE);
    let only_handles = values[asked].1 == MQIACF_CONN_INFO_HANDLE.into() && !handles.is_empty();
    let own = (!only_handles).then(|| typed(values, MQIACF_CONN_INFO_CONN));
    let handles = handles.into_iter().map(|handle| [heading.clone(), handle.values].concat());
    own.into_iter().chain(handles).map(response).collect()
}

fn names(object_type: &ObjectType, rows: &[Row]) -> Response {
    let ([_, names_id, types_id], name) = (object_type.pcf.names, object_type.name_attribute());
    let names = rows.iter().map(|row| padded(name, row.text(name.id).to_owned())).collect();
    let mut parameters = vec![Parameter { id: names_id, value: Sent::Texts(names) }];
    if types_id != 0 {
        let types = rows.iter().filter_map(|row| row.int(object_type.subtype)).collect();
        parameters.push(Parameter { id: types_id, value: Sent::Ints(types) });
    }
    (Status::OK, parameters)
}

fn padded(attribute: &Attribute, mut text: String) -> String {
    let width = attribute.length_max.filter(|&width| width <= PADDED_BYTES_MAX).unwrap_or(0);
    text.extend(std::iter::repeat_n(' ', width.saturating_sub(text.len())));
    text
}
