//! The `AutoConfig` stanza, which `crtmqm -ii` and `-ic` write: settings and MQSC that are read
//! again at every start.

use std::{
    fs,
    path::{Path, PathBuf},
};

use admin::{
    Failure,
    mqsc::{Entry, Script},
};
use anyhow::{Context, Result};
use ini::Ini;

use super::{
    auto_cluster::{self, AutoCluster},
    replace_inserts,
};
use crate::{command_client::CommandClient, queue_manager::QueueManager};

pub(crate) const STANZA: &str = "AutoConfig";
pub(crate) const INI_KEY: &str = "IniConfig";
pub(crate) const MQSC_KEY: &str = "MQSCConfig";
pub(crate) const VARIABLES: &str = "Variables";

/// Commands that work on an ended queue manager read `qm.ini` alone, and must find the same log.
const FIXED: [(&str, &str); 4] =
    [("Log", "LogPath"), ("Log", "LogType"), (STANZA, INI_KEY), (STANZA, MQSC_KEY)];

/// Lays the files of `IniConfig` over `ini`, in memory. So what is taken out of them is undone.
pub(super) fn overlay(ini: &mut Ini, warnings: &mut Vec<String>) -> Result<()> {
    for path in files(ini, INI_KEY, "ini")? {
        let missing = || format!("{} is missing", path.display());
        let mut addition = Ini::load(&path)?.with_context(missing)?;
        for (stanza, key) in FIXED {
            if addition.get(stanza, key).is_some_and(|new| Some(new) != ini.get(stanza, key)) {
                warnings
                    .push(format!("{key} in {} is ignored: only qm.ini sets it.", path.display()));
            }
            addition.unset(stanza, key);
        }
        ini.append(addition);
    }
    Ok(())
}

/// The file that `key` names, or those in its folder that have this extension, in name order.
fn files(ini: &Ini, key: &str, extension: &str) -> Result<Vec<PathBuf>> {
    let Some(path) = ini.get(STANZA, key).filter(|path| !path.is_empty()) else {
        return Ok(Vec::new());
    };
    let path = ini.path().with_file_name("").join(path);
    let list = || -> std::io::Result<_> {
        if !fs::metadata(&path)?.is_dir() {
            return Ok(vec![path.clone()]);
        }
        let entries = fs::read_dir(&path)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<std::io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        paths.sort();
        Ok(paths)
    };
    list().with_context(|| format!("cannot read {}, the {key} of qm.ini", path.display()))
}

/// The commands of `MQSCConfig`. Those that start something come last, so that no port opens on
/// half a configuration.
#[derive(Default)]
pub(super) struct Scripts {
    definitions: Vec<Step>,
    starts: Vec<Step>,
}

struct Step {
    /// The file and the line.
    place: String,
    text: Result<String, Failure>,
}

impl Scripts {
    pub(super) fn read(
        ini: &Ini,
        queue_manager: &str,
        cluster: Option<&AutoCluster>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let (mut scripts, mut has_senders) = (Self::default(), false);
        let promotion = cluster.and_then(|cluster| cluster.promotion(queue_manager));
        scripts.definitions.extend(
            promotion.map(|text| Step { place: auto_cluster::STANZA.into(), text: Ok(text) }),
        );
        for path in files(ini, MQSC_KEY, "mqsc")? {
            scripts.add(&path, |command| {
                let command_for = |name: &str| with_values(command, ini, name);
                let senders =
                    cluster.map(|it| it.senders(queue_manager, command_for)).unwrap_or_default();
                has_senders |= !senders.is_empty();
                [command_for(queue_manager)].into_iter().chain(senders).collect()
            })?;
        }
        if cluster.is_some() && !has_senders {
            warnings.push(
                "AutoCluster defined no sender to a full repository. For that, the script of crtmqm -ic must \
                 define a CLUSRCVR channel with +QMNAME+ in its name and CLUSTER(+AUTOCL+)."
                    .into(),
            );
        }
        Ok(scripts)
    }

    pub(super) fn without_starts(self) -> Self {
        Self { starts: Vec::new(), ..self }
    }

    pub(super) fn run_definitions(
        &self,
        of: &QueueManager,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        run(&self.definitions, of, warnings)
    }

    pub(super) fn run_starts(&self, of: &QueueManager, warnings: &mut Vec<String>) -> Result<()> {
        run(&self.starts, of, warnings)
    }

    /// `complete` gives the commands that one of the script's stands for.
    fn add(&mut self, path: &Path, mut complete: impl FnMut(&str) -> Vec<String>) -> Result<()> {
        let script = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        for entry in Script::new(&script[..]) {
            let statement = match entry? {
                Entry::Command(statement) => statement,
                Entry::Comment(_) => continue,
                Entry::End(_) => break,
            };
            let texts = match statement.text {
                Ok(text) => complete(&text).into_iter().map(Ok).collect(),
                Err(failure) => vec![Err(failure)],
            };
            for text in texts {
                let starts = text.as_ref().is_ok_and(|text| has_word(text, 0, &["START", "STA"]));
                let steps = if starts { &mut self.starts } else { &mut self.definitions };
                steps.push(Step { place: format!("{}:{}", path.display(), statement.line), text });
            }
        }
        Ok(())
    }
}

fn with_values(command: &str, ini: &Ini, queue_manager: &str) -> String {
    let is_service = has_word(command, 1, &["SERVICE"]);
    replace_inserts(&with_quotes(command, ini), |name| match name {
        // A service keeps its own inserts, which are replaced each time that it starts.
        _ if is_service && (name == "QMNAME" || name.starts_with("MQ_")) => None,
        "QMNAME" => Some(queue_manager),
        "AUTOCL" => ini.get(auto_cluster::STANZA, auto_cluster::CLUSTER_KEY),
        _ => ini.get(VARIABLES, name),
    })
}

/// Scripts have `CONNAME(+CONNAME+)`, and a value such as `host(1414)` needs quotes there.
fn with_quotes(command: &str, ini: &Ini) -> String {
    let variables = ini.stanzas(VARIABLES).flat_map(ini::Stanza::settings);
    let mut parts: Vec<_> = command.split('\'').map(str::to_owned).collect();
    for (name, _) in variables.filter(|(_, value)| value.contains('(') && !value.contains('\'')) {
        for unquoted in parts.iter_mut().step_by(2) {
            *unquoted = unquoted.replace(&format!("(+{name}+)"), &format!("('+{name}+')"));
        }
    }
    parts.join("'")
}

fn has_word(command: &str, position: usize, wanted: &[&str]) -> bool {
    let mut words = command.split([' ', '\t', ',', '(']).filter(|word| !word.is_empty());
    words.nth(position).is_some_and(|word| wanted.iter().any(|w| word.eq_ignore_ascii_case(w)))
}

/// A command that fails does not stop the start: a DEFINE without REPLACE fails at all but the first.
fn run(steps: &[Step], queue_manager: &QueueManager, warnings: &mut Vec<String>) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    let mut client = CommandClient::connect(queue_manager, "automatic configuration")?;
    for Step { place, text } in steps {
        let replies = match text {
            Ok(text) => client.run(text)?,
            Err(failure) => vec![failure.clone().into()],
        };
        let notable = replies.iter().filter(|reply| reply.failure.is_some() || reply.has_warning());
        warnings.extend(notable.map(|reply| format!("{place}: {}", reply.text)));
    }
    client.disconnect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_keeps_its_own_inserts() {
        let mut ini = Ini::new("qm.ini".into());
        ini.add(VARIABLES).set("PORT", 1414).set("MQ_DATA_PATH", "/mine");
        let complete = |command| with_values(command, &ini, "QM1");
        assert_eq!(
            complete("def service (S) STARTARG('+QMNAME+ +MQ_DATA_PATH+ +PORT+')"),
            "def service (S) STARTARG('+QMNAME+ +MQ_DATA_PATH+ 1414')"
        );
        assert_eq!(complete("DEF QL(SERVICE) DESCR('+QMNAME+')"), "DEF QL(SERVICE) DESCR('QM1')");
    }

    #[test]
    fn an_address_is_quoted_where_the_script_has_not_done_so() {
        let mut ini = Ini::new("qm.ini".into());
        ini.add(VARIABLES).set("AT", "a(1)").set("QUOTED", "'b(2)'");
        assert_eq!(
            with_values("X(+AT+) Y('+AT+') Z('(+AT+)') W(+QUOTED+)", &ini, "QM1"),
            "X('a(1)') Y('a(1)') Z('(a(1))') W('b(2)')"
        );
    }
}
