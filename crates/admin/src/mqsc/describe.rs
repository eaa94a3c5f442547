//! The answers that runmqsc prints. Scripts depend on the message ids and on the columns.

use objects::Namespace;

use super::{
    in_doubt,
    print::{Quoting, setting},
};
use crate::{Action, Outcome, Selection, Snapshot, command::noun};

const LEFT_COLUMN_WIDTH: usize = 40;
/// Two attributes share a line only if neither is wider than this.
const LEFT_WIDTH_MAX: usize = 37;
const RIGHT_WIDTH_MAX: usize = 36;

/// One text for each object that the command acted on or found, with no final line break.
pub fn describe(outcome: &Outcome) -> Vec<String> {
    match outcome {
        Outcome::Done { action, namespace, name, warnings } => {
            let mut text = confirmation(*action, *namespace, name);
            text.extend(warnings.iter().map(|warning| format!("\nWarning: {warning}")));
            vec![text]
        }
        Outcome::Found { objects, selection } => {
            objects.iter().map(|object| details(object, selection)).collect()
        }
        Outcome::InDoubt(branches) => branches.iter().map(in_doubt::details).collect(),
        Outcome::Resolved(resolution) => vec![in_doubt::confirmation(*resolution)],
    }
}

fn confirmation(action: Action, namespace: Namespace, name: &str) -> String {
    use Namespace::*;
    let noun = noun(namespace);
    let (id, participle) = match (action, namespace) {
        (Action::Nothing, _) => return format!("{noun} {name}: nothing needed to be done."),
        (Action::Created, Queue) => (8006, "created"),
        (Action::Created, Channel) => (8014, "created"),
        (Action::Created, Listener) => (8626, "created"),
        (Action::Changed, Queue) => (8008, "changed"),
        (Action::Changed, Channel) => (8016, "changed"),
        (Action::Changed, Listener) => (8623, "changed"),
        (Action::Deleted, Queue) => (8007, "deleted"),
        (Action::Deleted, Channel) => (8015, "deleted"),
        (Action::Deleted, Listener) => (8628, "deleted"),
        (Action::Created, Topic) => (8690, "created"),
        (Action::Changed, Topic) => (8691, "changed"),
        (Action::Deleted, Topic) => (8692, "deleted"),
        (Action::Created, Subscription) => (8094, "created"),
        (Action::Changed, Subscription) => (8098, "changed"),
        (Action::Deleted, Subscription) => (8095, "deleted"),
        (Action::Created, Process) => (8010, "created"),
        (Action::Changed, Process) => (8012, "changed"),
        (Action::Deleted, Process) => (8011, "deleted"),
        (Action::Created, Namelist) => (8552, "created"),
        (Action::Changed, Namelist) => (8551, "changed"),
        (Action::Deleted, Namelist) => (8553, "deleted"),
        (Action::Cleared, Topic) => (8755, "cleared"),
        (Action::Cleared, _) => (8022, "cleared"),
        (Action::Started, _) => (8021, "started"),
        (Action::Stopped, _) => (8706, "stopped"),
        (_, QueueManager) => (8005, "changed"),
    };
    format!("AMQ{id}I: {noun} {name} {participle}.")
}

fn details(snapshot: &Snapshot, selection: &Selection) -> String {
    let namespace = snapshot.object.kind.namespace();
    let id = match namespace {
        Namespace::QueueManager => 8408,
        Namespace::Queue => 8409,
        Namespace::Channel => 8414,
        Namespace::Listener => 8630,
        Namespace::Topic => 8633,
        Namespace::Subscription => 8096,
        Namespace::Process => 8407,
        Namespace::Namelist => 8550,
    };
    let mut text = format!("AMQ{id}I: {} details.", noun(namespace));
    let mut items = (snapshot.values(selection))
        .map(|(attribute, value)| setting(attribute, &value, Quoting::Plain))
        .peekable();
    while let Some(left) = items.next() {
        let fits = |right: &String| {
            left.chars().count() <= LEFT_WIDTH_MAX && right.chars().count() <= RIGHT_WIDTH_MAX
        };
        text += &match items.next_if(fits) {
            Some(right) => format!("\n   {left:LEFT_COLUMN_WIDTH$}{right}"),
            None => format!("\n   {left}"),
        };
    }
    text
}
