//! setmqaut, dspmqaut and dmpmqaut: authority records from the shell.

use std::collections::BTreeSet;

use admin::{Query, Row, Subject, mqsc::quote};
use anyhow::{Context, Result, bail, ensure};
use clap::CommandFactory;
use mqi::consts::*;
use objects::{Attribute, Kind, Value};

use crate::{
    command_client::CommandClient,
    root::Root,
    terminal::{report, say},
};

/// Each word of `-t`, its short form and its OBJTYPE.
const TYPES: [(&str, &str, i32); 12] = [
    ("authinfo", "authinfo", MQOT_AUTH_INFO),
    ("channel", "chl", MQOT_CHANNEL),
    ("clntconn", "clcn", MQOT_CLNTCONN_CHANNEL),
    ("comminfo", "comminfo", MQOT_COMM_INFO),
    ("listener", "lstr", MQOT_LISTENER),
    ("namelist", "nl", MQOT_NAMELIST),
    ("process", "prcs", MQOT_PROCESS),
    ("qmgr", "qmgr", MQOT_Q_MGR),
    ("queue", "q", MQOT_Q),
    ("rqmname", "rqmn", MQOT_REMOTE_Q_MGR_NAME),
    ("service", "srvc", MQOT_SERVICE),
    ("topic", "top", MQOT_TOPIC),
];

/// The order in which rights are listed.
const ORDER: &str = "get browse put inq set connect altusr crt dlt chg dsp passid passall setid \
                     setall clr pub sub resume ctrl ctrlx system";

/// Which records.
#[derive(clap::Parser)]
pub(crate) struct Selection {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    queue_manager: Option<String>,
    /// The type of object, such as qmgr, queue, topic or channel
    #[arg(short = 't', value_name = "TYPE", value_parser = object_type)]
    object_type: Option<i32>,
    /// An object's name, or a generic profile
    #[arg(short = 'n', value_name = "PROFILE")]
    profile: Option<String>,
    /// A user
    #[arg(short = 'p', value_name = "USER")]
    users: Vec<String>,
    /// A group
    #[arg(short = 'g', value_name = "GROUP")]
    groups: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct SetArguments {
    /// -m QMGR -t TYPE -n PROFILE, then -p USER or -g GROUP, then +RIGHT, -RIGHT or -remove
    #[arg(required = true, allow_hyphen_values = true, value_name = "WORD")]
    words: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct DumpArguments {
    #[command(flatten)]
    selection: Selection,
    /// Only the profile with exactly this name
    #[arg(short = 'x', conflicts_with = "applying")]
    exact: bool,
    /// All the profiles that apply to the object, as without it
    #[arg(short = 'e')]
    applying: bool,
    /// Only each profile's name and type
    #[arg(short = 'l')]
    brief: bool,
}

fn object_type(word: &str) -> Result<i32, String> {
    let word = word.to_ascii_lowercase();
    let found = TYPES.iter().find(|(long, short, _)| [*long, *short].contains(&&*word));
    let known = || TYPES.map(|(long, ..)| long).join(", ");
    found.map(|(.., number)| *number).ok_or_else(|| format!("it must be one of {}", known()))
}

pub(crate) fn set(root: &Root, arguments: &SetArguments) -> Result<()> {
    // A right to take away looks like a cluster of flags, so the two are told apart first.
    let (mut flags, mut changes) = (vec!["setmqaut"], Vec::new());
    let mut words = arguments.words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            "-m" | "-t" | "-n" | "-p" | "-g" => {
                flags.extend([word].into_iter().chain(words.next()))
            }
            _ => changes.push(word.to_ascii_uppercase()),
        }
    }
    let matches = Selection::command().try_get_matches_from(flags)?;
    let selection: Selection = clap::FromArgMatches::from_arg_matches(&matches)?;
    let record = selection.keywords("PROFILE")?;
    let commands = commands(&record, &changes)?;
    let mut client = selection.connect(root, "setmqaut")?;
    let mut warnings = BTreeSet::new();
    for command in commands {
        for reply in client.run(&command)? {
            ensure!(reply.failure.is_none(), "{}", reply.text);
            (reply.text.lines().skip(1))
                .filter(|&warning| warnings.insert(warning.to_owned()))
                .for_each(|warning| report(format_args!("{warning}")));
        }
    }
    say(format_args!("The setmqaut command completed successfully."));
    client.disconnect()
}

/// The changes apply from left to right, so one command does for each run of `-` and then `+`.
fn commands(record: &str, changes: &[String]) -> Result<Vec<String>> {
    if changes == ["-REMOVE"] {
        return Ok(vec![format!("DELETE AUTHREC {record}")]);
    }
    ensure!(!changes.is_empty(), "give a right to add or take away, such as +put or -get");
    let rights = row(MQIACF_AUTH_ADD_AUTHS);
    let mut commands: Vec<[Vec<&str>; 2]> = Vec::new();
    for change in changes {
        let is_right = |word: &&str| (-4..32).any(|number| rights.word(number) == Some(word));
        let Some(word) = change.strip_prefix(['+', '-']).filter(is_right) else {
            let change = change.to_ascii_lowercase();
            bail!("AMQ7097E: {change} is not + or - and one of: all alladm allmqi none {ORDER}");
        };
        let adds = change.starts_with('+');
        match commands.last_mut().filter(|[_, added]| adds || added.is_empty()) {
            Some(lists) => lists[usize::from(adds)].push(word),
            None if adds => commands.push([vec![], vec![word]]),
            None => commands.push([vec![word], vec![]]),
        }
    }
    let command = |lists: &[Vec<&str>; 2]| {
        let lists = ["AUTHRMV", "AUTHADD"].iter().zip(lists).filter(|(_, list)| !list.is_empty());
        let lists = lists.map(|(keyword, list)| format!(" {keyword}({})", list.join(",")));
        format!("SET AUTHREC {record}{}", lists.collect::<String>())
    };
    Ok(commands.iter().map(command).collect())
}

pub(crate) fn display(root: &Root, selection: &Selection) -> Result<()> {
    selection.keywords("OBJNAME")?;
    let ([entity], []) = (match selection.groups.is_empty() {
        true => (&selection.users[..], &selection.groups[..]),
        false => (&selection.groups[..], &selection.users[..]),
    }) else {
        bail!("give one user with -p, or one group with -g");
    };
    let mut client = selection.connect(root, "dspmqaut")?;
    let object = selection.profile.clone().unwrap_or_else(|| client.queue_manager.clone());
    let mut query = Query::new(records("ENTAUTH"), &object)?;
    let entity_type = if selection.groups.is_empty() { MQZAET_PRINCIPAL } else { MQZAET_GROUP };
    query.selectors.extend([
        (MQCACF_ENTITY_NAME, entity.as_str().into()),
        (MQIACF_ENTITY_TYPE, entity_type.into()),
        (MQIACF_OBJECT_TYPE, selection.object_type.unwrap_or_default().into()),
    ]);
    let rows = client.rows(&query)?;
    say(format_args!("Entity {entity} has the following authorizations for object {object}:"));
    rows.iter().flat_map(rights).for_each(|right| say(format_args!("        {right}")));
    client.disconnect()
}

pub(crate) fn dump(root: &Root, arguments: &DumpArguments) -> Result<()> {
    let selection = &arguments.selection;
    let mut client = selection.connect(root, "dmpmqaut")?;
    let profile = selection.profile.as_deref();
    let mut query = Query::new(records("AUTHREC"), profile.unwrap_or("**"))?;
    let options = match profile {
        None => MQAUTHOPT_NAME_AS_WILDCARD,
        Some(_) if arguments.exact => MQAUTHOPT_NAME_EXPLICIT,
        Some(_) => MQAUTHOPT_NAME_ALL_MATCHING,
    };
    query.selectors.insert(MQIACF_AUTH_OPTIONS, (options | MQAUTHOPT_ENTITY_EXPLICIT).into());
    let mut shown: Vec<String> = Vec::new();
    for record in client.rows(&query)? {
        let (name, entity) =
            (text(&record, MQCACF_AUTH_PROFILE_NAME), text(&record, MQCACF_ENTITY_NAME));
        let is = |id, number: i32| value(&record, id) == Some(&number.into());
        let (entity_type, wanted) = match is(MQIACF_ENTITY_TYPE, MQZAET_GROUP) {
            true => ("group", &selection.groups),
            false => ("principal", &selection.users),
        };
        let is_for_anyone = selection.users.is_empty() && selection.groups.is_empty();
        if !(is_for_anyone || wanted.iter().any(|wanted| wanted == entity))
            || selection.object_type.is_some_and(|wanted| !is(MQIACF_OBJECT_TYPE, wanted))
        {
            continue;
        }
        let found = TYPES.iter().find(|(.., number)| is(MQIACF_OBJECT_TYPE, *number));
        let object_type = found.map_or("", |(word, ..)| word);
        let rights = Some(rights(&record).join(" ")).filter(|rights| !rights.is_empty());
        shown.push(match arguments.brief {
            true => format!("profile: {name}, object type: {object_type}"),
            false => format!(
                "profile:     {name}\nobject type: {object_type}\nentity:      {entity}\n\
                 entity type: {entity_type}\nauthority:   {}",
                rights.as_deref().unwrap_or("none")
            ),
        });
    }
    shown.dedup();
    let all = shown.join(if arguments.brief { "\n" } else { "\n- - - - - - - -\n" });
    let all = if all.is_empty() { "No matching authority records." } else { &all };
    all.lines().for_each(|line| say(format_args!("{line}")));
    client.disconnect()
}

fn records(keyword: &str) -> Subject {
    Subject::Status(admin::Inquiry::named(keyword).expect("the table of inquiries has it"))
}

impl Selection {
    fn connect(&self, root: &Root, application: &str) -> Result<CommandClient> {
        CommandClient::connect(&root.choose(self.queue_manager.as_deref())?, application)
    }

    /// The same in MQSC, if it is complete.
    fn keywords(&self, profile_keyword: &str) -> Result<String> {
        let object_type = self.object_type.context("give the type of object with -t")?;
        ensure!(
            self.profile.is_some() || object_type == MQOT_Q_MGR,
            "give the object's name with -n"
        );
        ensure!(
            !self.users.is_empty() || !self.groups.is_empty(),
            "give a user with -p, or a group with -g"
        );
        let lists = [
            (profile_keyword, self.profile.as_slice()),
            ("PRINCIPAL", &self.users),
            ("GROUP", &self.groups),
        ];
        let lists = lists.iter().filter(|(_, names)| !names.is_empty()).map(|(keyword, names)| {
            let names: Vec<_> = names.iter().map(|name| quote(name)).collect();
            format!("{keyword}({}) ", names.join(","))
        });
        let word = row(MQIACF_OBJECT_TYPE).word(object_type).unwrap_or_default();
        Ok(format!("{}OBJTYPE({word})", lists.collect::<String>()))
    }
}

fn row(id: i32) -> &'static Attribute {
    Kind::Authority.attribute(id).expect("AUTHREC has it")
}

fn value(record: &Row, id: i32) -> Option<&Value> {
    record.values.iter().find(|(attribute, _)| attribute.id == id).map(|(_, value)| value)
}

fn text(record: &Row, id: i32) -> &str {
    if let Some(Value::Text(text)) = value(record, id) { text } else { "" }
}

fn rights(record: &Row) -> Vec<&'static str> {
    let Some(Value::Ints(held)) = value(record, MQIACF_AUTHORIZATION_LIST) else {
        return Vec::new();
    };
    let words = || held.iter().filter_map(|&right| row(MQIACF_AUTHORIZATION_LIST).word(right));
    let is_held = |word: &&str| words().any(|held| held.eq_ignore_ascii_case(word));
    ORDER.split(' ').filter(is_held).collect()
}
