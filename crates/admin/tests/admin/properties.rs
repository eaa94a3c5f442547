//! Properties of the MQSC reader, parser and printer, and of PCF decoding.

use std::collections::BTreeMap;

use admin::{
    Arguments, Command, Definition, Doubt, Existing, Filter, ObjectType, Operation, Operator,
    Query, Resolution, Selection, Settings, Subject, TransactionNumber,
    mqsc::{self, Entry, Script},
};
use mqi::{
    Id,
    consts::{MQIA_AUTH_INFO_TYPE, MQIACH_CHANNEL_TYPE},
};
use objects::{Access, Attribute, Content, Kind, Namespace, Shape, Value};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{Index, select, subsequence},
    test_runner::RngSeed,
};

use crate::harness::QueueManager;

const NAME: &str = "[A-Za-z0-9._/%]{1,20}";
/// Rich in the characters that mean something to MQSC. It never ends in a blank.
const TEXT: &str = "([a-bA-B '\"(),;*+é\t-]{0,12}[a-z'+;)-])?";

/// The same cases at every run, unless `PROPTEST_RNG_SEED` asks for others.
fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1414);
    }
    config
}

/// One value of an attribute, or one item of a list.
fn scalar(attribute: &'static Attribute) -> BoxedStrategy<Value> {
    let words: Vec<_> = attribute.words.iter().map(|&(_, number)| number).collect();
    let range = attribute.range.clone().unwrap_or(0..=9);
    match (attribute.shape, attribute.content) {
        (Shape::Int | Shape::IntList, _) => range.prop_map(Value::Int).boxed(),
        (Shape::Text | Shape::TextList, Content::Free) => TEXT.prop_map(Value::Text).boxed(),
        (Shape::Text, Content::Password) => Just(Value::from("")).boxed(),
        (Shape::Text, _) => NAME.prop_map(Value::Text).boxed(),
        (Shape::Bytes, _) => vec(any::<u8>(), 1..=24).prop_map(Value::Bytes).boxed(),
        _ => select(words).prop_map(Value::Int).boxed(),
    }
}

fn value(attribute: &'static Attribute) -> BoxedStrategy<Value> {
    let words = attribute.words.iter().map(|&(_, number)| number);
    match attribute.shape {
        Shape::EnumList => vec(select(Vec::from_iter(words)), 1..3).prop_map(Value::Ints).boxed(),
        Shape::TextList => vec("[a-z(), ']{0,8}[a-z]", 0..3).prop_map(Value::Texts).boxed(),
        _ => scalar(attribute),
    }
}

fn definition(kinds: &'static [Kind]) -> impl Strategy<Value = Definition> {
    select(kinds).prop_flat_map(|kind| {
        let settable = |a: &&Attribute| {
            a.access == Access::Settable
                && ![MQIACH_CHANNEL_TYPE, MQIA_AUTH_INFO_TYPE].contains(&a.id)
        };
        let attributes: Vec<_> = kind.attributes().iter().filter(settable).collect();
        let count_max = attributes.len().min(5);
        let values = subsequence(attributes, 0..=count_max).prop_flat_map(|attributes| {
            Vec::from_iter(attributes.into_iter().map(|a| (Just(a), value(a))))
        });
        (NAME, values, any::<bool>()).prop_map(move |(name, values, force)| {
            let mut settings = Settings::default();
            // Some text is longer than its attribute allows.
            values.into_iter().for_each(|(a, value)| _ = settings.insert(a, value));
            let name = if kind == Kind::QueueManager { String::new() } else { name };
            Definition { kind, name, settings, force }
        })
    })
}

fn filter(kind: Kind) -> impl Strategy<Value = Filter> {
    use Operator::*;
    select(Vec::from_iter(kind.attributes())).prop_flat_map(|attribute| {
        let mut operators = vec![Equal, NotEqual, Less, NotLess, Like, Excludes, ContainsGeneric];
        operators.retain(|operator| operator.suits(attribute.shape));
        (select(operators), scalar(attribute)).prop_map(|(operator, value)| {
            let value = match value {
                Value::Text(text) if operator.is_generic() => Value::Text(text + "*"),
                value => value,
            };
            Filter { id: attribute.id, operator, value }
        })
    })
}

fn query(kind: Kind) -> impl Strategy<Value = Query> {
    let ids: Vec<_> = kind.attributes().iter().map(|attribute| attribute.id).collect();
    let only = subsequence(ids, 1..5).prop_map(|ids| Selection::Only(ids.into_iter().collect()));
    let selection = prop_oneof![Just(Selection::All), only];
    ("[A-Za-z.]{1,9}\\*?", option::of(filter(kind)), selection).prop_map(
        move |(pattern, filter, selection)| {
            let subject = Subject::Objects(ObjectType::of(kind.namespace()));
            Query {
                with_clusters: false,
                subject,
                pattern,
                selectors: BTreeMap::new(),
                filter,
                selection,
            }
        },
    )
}

/// One with a value for each of its parameters, leaving out any that is over its limit.
fn operation() -> impl Strategy<Value = Arguments> {
    let values = select(Vec::from_iter(Operation::all())).prop_flat_map(|operation| {
        (Just(operation), Vec::from_iter(operation.parameters().map(|row| (Just(row), value(row)))))
    });
    values.prop_filter_map("a required value was over its limit", |(operation, values)| {
        let mut given = Settings::default();
        values.into_iter().for_each(|(parameter, value)| _ = given.insert(parameter, value));
        Arguments::new(operation, given).ok()
    })
}

fn command() -> impl Strategy<Value = Command> {
    let objects = &Kind::ALL[..Kind::ALL.len() - 2];
    let named = &objects[1..];
    let existing = select(&[Existing::Fail, Existing::Keep, Existing::Replace][..]);
    prop_oneof![
    3 => (definition(named), option::of(NAME), existing)
        .prop_map(|(definition, like, existing)| {
            Command::Define { definition, like, existing }
        }),
    3 => definition(objects).prop_map(Command::Alter),
    3 => select(named).prop_flat_map(query).prop_map(Command::Display),
    3 => operation().prop_map(Command::Operate),
    1 => (any::<[u8; 24]>(), definition(&[Kind::Subscription])).prop_map(|(id, definition)| {
        let command = Command::Alter(Definition { name: String::new(), ..definition }).into();
        Command::BySubscriptionId { id: Id(id), command }
    }),
    1 => select(&[Doubt::All, Doubt::Prepared, Doubt::Heuristic][..])
        .prop_map(Command::DisplayInDoubt),
    1 => (any::<u64>(), select(&[Resolution::Commit, Resolution::Forget][..])).prop_map(
        |(number, resolution)| Command::Resolve { number: TransactionNumber(number), resolution }
    ),
    1 => (NAME, any::<[bool; 3]>()).prop_map(|(name, [purge, ignore_state, authorities])| {
        let (namespace, kind) = (Namespace::Queue, Some(Kind::LocalQueue));
        Command::Delete { namespace, kind, name, purge, ignore_state, authorities }
    }),
    ]
}

/// Writes a command as somebody else might have: in any case, spacing and number of lines.
fn lay_out(command: &str, choices: &[u8]) -> String {
    let mut choices = choices.iter().map(|&choice| usize::from(choice)).cycle();
    let mut choose = |options: &[&'static str]| options[choices.next().unwrap() % options.len()];
    let ending = choose(&["\n", "\r\n", "\r"]);
    let mut script = choose(&["", "\u{feff}", "* comment +\n", " \t"]).to_owned();
    let mut quoted = false;
    for character in command.chars() {
        let continuation = match character {
            ' ' | '\t' => choose(&["", "", "", "-\n"]),
            '*' => choose(&["", "", "", "+\n "]),
            _ => choose(&["", "", "", "", "", "", "", "- \n", "+\n\t ", "+\n* it's\n\n"]),
        };
        script += continuation;
        quoted ^= character == '\'';
        match character {
            _ if quoted => script.push(character),
            ' ' => script += choose(&[" ", "\t", ",", "  , "]),
            '(' => script += choose(&["(", " (", "( "]),
            ')' => script += choose(&[")", " )"]),
            _ if choose(&["upper", "lower"]) == "lower" => {
                script.push(character.to_ascii_lowercase());
            }
            _ => script.push(character),
        }
    }
    (script + choose(&["", "\n", ";", " +\n;\n"])).replace('\n', ending)
}

fn texts(script: &[u8]) -> impl Iterator<Item = Result<String, admin::Failure>> {
    Script::new(script).filter_map(|entry| match entry.unwrap() {
        Entry::Command(statement) => Some(statement.text),
        _ => None,
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_command_survives_printing_in_any_layout(
        command in command(),
        choices in vec(any::<u8>(), 1..64),
    ) {
        let script = lay_out(&mqsc::print(&command), &choices);
        let read: Vec<_> = texts(script.as_bytes()).map(|text| mqsc::parse(&text?)).collect();
        prop_assert_eq!(read, [Ok(command)], "{}", script);
    }

    #[test]
    fn damaged_text_gives_an_error_with_an_id_or_a_command_that_prints(
        command in command(),
        edits in vec((any::<Index>(), select(&b"'(),;*+- \n\0\xc3\xffA9"[..])), 1..4),
    ) {
        let mut script = mqsc::print(&command).into_bytes();
        for (index, byte) in edits {
            *index.get_mut(&mut script) = byte;
        }
        for text in texts(&script) {
            match text.and_then(|text| mqsc::parse(&text)) {
                Ok(command) => prop_assert_eq!(mqsc::parse(&mqsc::print(&command)), Ok(command)),
                Err(failure) => prop_assert!(failure.to_string().starts_with("AMQ8")),
            }
        }
    }

    #[test]
    fn arbitrary_text_is_an_error_with_an_id(
        start in select(&["", "DEFINE QL(A) X", "DIS Q(*) WHERE(X", "ALTER QMGR X KEYRPWD("][..]),
        rest in "(?s).{0,40}",
    ) {
        let failure = mqsc::parse(&format!("{start}{rest}")).unwrap_err();
        prop_assert!(failure.to_string().starts_with("AMQ8"));
    }

    #[test]
    fn a_damaged_message_is_answered(edits in vec((any::<Index>(), any::<u8>()), 1..6)) {
        let (descriptor, mut data) = admin::escape("DISPLAY QMGR CCSID");
        for (index, byte) in edits {
            *index.get_mut(&mut data) = byte;
        }
        let replies = QueueManager::new().answer(&descriptor, &data);
        prop_assert!(replies.last().unwrap().last);
    }
}
