//! Reads the parameters of DISPLAY: a generic name, selectors, WHERE and the attributes wanted.

use std::collections::BTreeSet;

use mqi::consts::*;
use objects::{Attribute, Shape, Value};

use super::{
    lexer::{Item, Parameter},
    parameters::{Parameters, is_named, unknown_attribute},
    parser::{read_free_text, read_text},
    value, vocabulary,
};
use crate::{
    Command, Failure, Filter, Operator, Query, Selection, Subject, query::Naming, spelling,
};

/// What `DISPLAY SUB SUMMARY` adds to the name and the id.
const SUBSCRIPTION_SUMMARY: [i32; 5] = [
    MQCA_TOPIC_STRING,
    MQCACF_DESTINATION,
    MQCACF_DESTINATION_Q_MGR,
    MQIACF_DURABLE_SUBSCRIPTION,
    MQIACF_SUB_TYPE,
];

/// Words that each ask for a part of the attributes. All of them are shown.
fn groups(subject: Subject) -> &'static [&'static str] {
    match subject.keyword() {
        "QMGR" => &["ALL", "CHINIT", "CLUSTER", "EVENT", "PUBSUB", "SYSTEM"],
        "QSTATUS" | "CHSTATUS" => &["ALL", "MONITOR"],
        "QMSTATUS" => &["ALL", "LOG"],
        _ => &["ALL"],
    }
}

/// `implied` is the selector that the command's type stands for.
pub(super) fn parse(
    subject: Subject,
    implied: Option<(i32, i32)>,
    object: &Parameter,
    mut rest: Parameters,
) -> Result<Command, Failure> {
    let mut query = Query::new(subject, &read_pattern(subject, object, &mut rest)?)?;
    query.filter = rest.take("WHERE").map(|clause| read_filter(subject, &clause)).transpose()?;
    query.selectors.extend(implied.map(|(id, number)| (id, number.into())));
    let mut all = false;
    for group in groups(subject) {
        all |= rest.flag(group)?;
    }
    let mut ids = BTreeSet::new();
    match subject.keyword() {
        "QUEUE" | "TOPIC" => query.with_clusters = rest.flag("CLUSINFO")?,
        "SUB" if rest.flag("SUMMARY")? => ids.extend(SUBSCRIPTION_SUMMARY),
        _ => {}
    }
    for parameter in rest.rest() {
        match find(subject, &parameter.keyword) {
            Some(row) if parameter.items.is_some() => read_selector(&mut query, row, &parameter)?,
            Some(row) if row.shape == Shape::Flag && subject.is_selector(row.id) => {
                query.choose(row.id, value::read(row, &parameter)?);
            }
            Some(row) => _ = ids.insert(row.id),
            None => {
                return Err(unknown_attribute(&parameter, subject.keyword(), subject.attributes()));
            }
        }
    }
    let all = all || ids.is_empty() && shows_all_unasked(&query);
    query.selection = if all { Selection::All } else { Selection::Only(ids) };
    Ok(Command::Display(query))
}

fn shows_all_unasked(query: &Query) -> bool {
    let is_exact = !query.pattern.ends_with('*') || query.selectors.contains_key(&MQBACF_SUB_ID);
    match query.subject {
        Subject::Objects(_) => is_exact,
        Subject::Status(inquiry) => match inquiry.keyword {
            "LSSTATUS" | "SVSTATUS" | "SBSTATUS" | "CLUSQMGR" => is_exact,
            "TPSTATUS" => true,
            _ => inquiry.shown.is_empty(),
        },
    }
}

fn read_pattern(
    subject: Subject,
    object: &Parameter,
    rest: &mut Parameters,
) -> Result<String, Failure> {
    match subject.naming() {
        Naming::Nothing => object.expect_bare().map(|()| String::new()),
        Naming::Profile => {
            object.expect_bare()?;
            rest.take(subject.name_attribute().keyword)
                .map_or(Ok(String::new()), |profile| read_free_text(&profile))
        }
        Naming::Free if object.items.is_none() && rest.has("SUBID") => Ok("*".into()),
        Naming::Free | Naming::Wild => read_free_text(object),
        Naming::Connection => read_free_text(object).map(|id| id.to_ascii_uppercase()),
        Naming::Topic => value::topic(object.item()?)
            .map_err(|advice| object.error(format!("TPSTATUS: {advice}."))),
        Naming::Generic => match read_text(object)? {
            name if name.strip_suffix('*').unwrap_or(&name).contains('*') => {
                Err(object.error("A generic name has one *, at its end."))
            }
            name => Ok(name),
        },
    }
}

fn find(subject: Subject, keyword: &str) -> Option<&'static Attribute> {
    let keyword = match (subject.keyword(), keyword) {
        ("CHANNEL", "TYPE") => "CHLTYPE",
        ("QUEUE", "QTYPE") => "TYPE",
        _ => keyword,
    };
    subject.attributes().find(|attribute| is_named(attribute, keyword))
}

fn read_selector(
    query: &mut Query,
    attribute: &Attribute,
    parameter: &Parameter,
) -> Result<(), Failure> {
    let keyword = &parameter.keyword;
    if !query.subject.is_selector(attribute.id) {
        return Err(
            parameter.error(format!("To choose by value, write WHERE({keyword} EQ value)."))
        );
    }
    let item = parameter.item()?;
    if attribute.shape == Shape::Enum && item.text == "ALL" && attribute.number("ALL").is_none() {
        return Ok(());
    }
    let value = operand(attribute, item)
        .map_err(|advice| parameter.error(format!("{keyword}: {advice}.")))?;
    let first = query.selectors.get(&attribute.id).cloned();
    query.choose(attribute.id, value);
    match first.is_some_and(|first| query.selectors[&attribute.id] != first) {
        true => Err(parameter.error("The command has already given another type.")),
        false => Ok(()),
    }
}

fn read_filter(subject: Subject, clause: &Parameter) -> Result<Filter, Failure> {
    let Some([keyword, operator, item]) = clause.items.as_deref() else {
        let advice = "it takes an attribute, an operator and a value, as in WHERE(CURDEPTH GT 0)";
        return Err(Failure::Filter(advice.into()));
    };
    let attribute = find(subject, &keyword.text).ok_or_else(|| {
        let nearest = spelling::nearest(&keyword.text, subject.attributes().map(|row| row.keyword));
        let nearest = nearest.map(|word| format!(", but it has {word}")).unwrap_or_default();
        Failure::Filter(format!(
            "a {} has no attribute {:.48}{nearest}",
            subject.keyword(),
            keyword.text
        ))
    })?;
    let error = |advice| Failure::Filter(format!("for {}, {advice}", attribute.keyword));
    let suitable = vocabulary::OPERATORS.iter().filter(|(_, known)| known.suits(attribute.shape));
    let Some(&(word, operator)) = suitable.clone().find(|(word, _)| *word == operator.text) else {
        let words: Vec<_> = suitable.map(|&(word, _)| word).collect();
        return Err(error(format!("the operator must be one of {}", words.join(", "))));
    };
    let value = operand(attribute, item).map_err(error)?;
    // UNCOM is a count, of which YES is any but 0.
    if (attribute.id, item.text.as_str()) == (MQIACF_UNCOMMITTED_MSGS, "YES") {
        let operator =
            if operator == Operator::NotEqual { Operator::Equal } else { Operator::Greater };
        return Ok(Filter { id: attribute.id, operator, value: 0.into() });
    }
    if operator.is_generic() && !matches!(&value, Value::Text(text) if text.ends_with('*')) {
        return Err(error(format!("{word} takes a value that ends in *")));
    }
    Ok(Filter { id: attribute.id, operator, value })
}

/// A value to compare an attribute with. The error is advice.
fn operand(attribute: &Attribute, item: &Item) -> Result<Value, String> {
    match (attribute.shape, item.text.as_str()) {
        (Shape::Flag, "YES") => Ok(Value::Int(1)),
        (Shape::Flag, "NO") => Ok(Value::Int(0)),
        (_, word) if attribute.id == MQIA_Q_TYPE => {
            let text = vocabulary::full_type(word).to_owned();
            value::scalar(attribute, &Item { text, quoted: item.quoted })
        }
        _ => value::scalar(attribute, item),
    }
}
