//! The `AutoCluster` stanza, which makes a queue manager a member of a uniform cluster.
//!
//! The automatic MQSC defines the cluster-receiver, with `+QMNAME+` in its name. The same command,
//! with a full repository's name in that place, gives the sender to that repository.

use admin::{
    Command, Definition, Existing, Settings,
    mqsc::{self, quote},
};
use ini::Ini;
use mqi::consts::*;
use objects::{Access, Kind, is_valid_name};

pub(crate) const STANZA: &str = "AutoCluster";
pub(crate) const CLUSTER_KEY: &str = "ClusterName";
/// The keys of each full repository's name and address.
pub(crate) const REPOSITORY_KEYS: [[&str; 2]; 2] =
    [["Repository1Name", "Repository1Conname"], ["Repository2Name", "Repository2Conname"]];

pub(super) struct AutoCluster {
    pub(super) name: String,
    /// Each full repository's name and address.
    repositories: Vec<[String; 2]>,
}

impl AutoCluster {
    /// A stanza that is not complete has no effect, and gives a warning.
    pub(super) fn read(ini: &Ini, warnings: &mut Vec<String>) -> Option<Self> {
        ini.stanzas(STANZA).find(|stanza| !stanza.is_empty())?;
        let warn =
            |why: &String| warnings.push(format!("The {STANZA} stanza has no effect: {why}."));
        Self::parse(ini).inspect_err(warn).ok()
    }

    fn parse(ini: &Ini) -> Result<Self, String> {
        let text =
            |key| ini.get(STANZA, key).filter(|it| !it.is_empty()).ok_or(format!("it needs {key}"));
        let name = |key| match text(key)? {
            name if is_valid_name(name, 48) => Ok(name.to_owned()),
            _ => Err(format!("{key} must be 1 to 48 of A-Z a-z 0-9 . / _ %")),
        };
        if !text("Type").is_ok_and(|given| given.eq_ignore_ascii_case("Uniform")) {
            return Err("it needs Type=Uniform".into());
        }
        let repositories = REPOSITORY_KEYS
            .iter()
            .map(|[own, address]| Ok([name(own)?, text(address)?.to_owned()]));
        Ok(Self {
            name: name(CLUSTER_KEY)?,
            repositories: repositories.collect::<Result<_, String>>()?,
        })
    }

    /// The command that makes a queue manager a full repository, if it is to be one.
    pub(super) fn promotion(&self, queue_manager: &str) -> Option<String> {
        let is_named = self.repositories.iter().any(|[name, _]| name == queue_manager);
        is_named.then(|| format!("ALTER QMGR REPOS({})", quote(&self.name)))
    }

    /// The commands that define the senders, if `command_for` gives each member's cluster-receiver.
    pub(super) fn senders(
        &self,
        queue_manager: &str,
        command_for: impl Fn(&str) -> String,
    ) -> Vec<String> {
        let Some(own) = self.receiver(&command_for(queue_manager)) else { return Vec::new() };
        let sender = |[name, address]: &[String; 2]| {
            let theirs =
                self.receiver(&command_for(name)).filter(|theirs| theirs.name != own.name)?;
            Some(format!("{} CONNAME({})", mqsc::print(&sender_to(theirs)), quote(address)))
        };
        self.repositories.iter().filter_map(sender).collect()
    }

    fn receiver(&self, command: &str) -> Option<Definition> {
        let Ok(Command::Define { definition, .. }) = mqsc::parse(command) else { return None };
        let is_ours =
            definition.settings.get(MQCA_CLUSTER_NAME) == Some(&self.name.as_str().into());
        (definition.kind == Kind::ClusterReceiver && is_ours).then_some(definition)
    }
}

fn sender_to(receiver: Definition) -> Command {
    let (kind, mut settings) = (Kind::ClusterSender, Settings::default());
    for (id, value) in receiver.settings.iter() {
        let is_shared = ![MQCACH_CONNECTION_NAME, MQCACH_MCA_USER_ID].contains(&id);
        if let Some(attribute) =
            kind.attribute(id).filter(|it| it.access == Access::Settable && is_shared)
        {
            // The receiver's attribute of the same name has allowed the value.
            _ = settings.insert(attribute, value.clone());
        }
    }
    let definition = Definition { kind, settings, ..receiver };
    Command::Define { definition, like: None, existing: Existing::Replace }
}
