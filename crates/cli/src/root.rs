//! The data root, and `mqs.ini`, which lists its queue managers.

use std::{
    env,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use ini::{Ini, Stanza};
use objects::{Namespace, is_valid_name};

use crate::{
    queue_manager::{QueueManager, SOCKETS, Transition},
    refusal::Refusal,
};

const QUEUE_MANAGER: &str = "QueueManager";
const DEFAULT: &str = "DefaultQueueManager";

/// Marks the stanzas that are ours. The root may be one that IBM MQ uses too, and its queue
/// managers must never be touched.
pub(crate) const INSTALLATION: &str = "Quaymaster";

/// The folder that holds `mqs.ini`, `qmgrs/` and `log/`. It need not exist yet.
pub(crate) struct Root {
    path: PathBuf,
}

/// `mqs.ini`, locked against other commands that would change it.
pub(crate) struct Registry<'a> {
    root: &'a Root,
    ini: Ini,
    _lock: File,
}

impl Root {
    /// The folder that `--data` names, or else the environment.
    pub(crate) fn locate(data: Option<PathBuf>) -> Result<Self> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let path = (data.or_else(|| variable("QUAYMASTER_DATA")))
            .or_else(|| variable("MQ_OVERRIDE_DATA_PATH"))
            .or_else(|| Some(variable("XDG_DATA_HOME")?.join("quaymaster")))
            .or_else(|| Some(env::home_dir()?.join(".local/share/quaymaster")))
            .context("there is no home folder to keep data in; name a folder with --data")?;
        Ok(Self { path: path::absolute(path).context("cannot find the data folder")? })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Every queue manager, in the order of creation.
    pub(crate) fn list(&self) -> Result<Vec<QueueManager>> {
        match File::open(self.path.join("mqs.ini")) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => self.foreign(),
            _ => self.listed_in(&self.ini()?),
        }
    }

    /// The queue managers of another account's root, as far as their sockets show them.
    fn foreign(&self) -> Result<Vec<QueueManager>> {
        let folders = fs::read_dir(self.path.join(SOCKETS)).with_context(|| {
            format!(
                "{} is another account's, and has no queue manager open to this one",
                self.path.display()
            )
        })?;
        let found = folders.map(|folder| {
            let name = folder?.file_name().to_string_lossy().replace('!', ".").replace('&', "/");
            let mut queue_manager = QueueManager::new(&self.path, &name);
            queue_manager.is_foreign = true;
            Ok(queue_manager)
        });
        found.collect()
    }

    /// The queue manager with this name, else the default one, else the only one.
    pub(crate) fn choose(&self, name: Option<&str>) -> Result<QueueManager> {
        let mut all = self.list()?;
        let position = match name {
            Some(name) => {
                check_name(name)?;
                let unknown = || Refusal::Unknown { name: name.into(), root: self.path.clone() };
                all.iter().position(|found| found.name == name).ok_or_else(unknown)?
            }
            None if all.is_empty() => bail!(Refusal::NoneAtAll(self.path.clone())),
            None if all.len() == 1 => 0,
            None => all.iter().position(|found| found.is_default).ok_or_else(|| {
                Refusal::NoDefault(all.iter().map(|found| found.name.clone()).collect())
            })?,
        };
        Ok(all.swap_remove(position))
    }

    /// Makes the root if need be, and waits until no other command is changing it.
    pub(crate) fn lock(&self) -> Result<Registry<'_>> {
        // Other accounts may pass through it to the sockets, and can read nothing.
        let created = DirBuilder::new().recursive(true).mode(0o711).create(&self.path);
        created.with_context(|| format!("cannot create {}", self.path.display()))?;
        let path = self.path.join("mqs.lock");
        let lock = (File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path)
            .and_then(|file| file.lock().map(|()| file)))
        .with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Registry { root: self, ini: self.ini()?, _lock: lock })
    }

    /// `mqs.ini`, which is empty if there is none.
    pub(crate) fn ini(&self) -> Result<Ini> {
        let path = self.path.join("mqs.ini");
        Ok(Ini::load(&path)?.unwrap_or_else(|| Ini::new(path)))
    }

    fn listed_in(&self, ini: &Ini) -> Result<Vec<QueueManager>> {
        let read = |stanza: &Stanza| {
            let name = stanza.get("Name").unwrap_or_default();
            check_name(name)?;
            let mut queue_manager = QueueManager::new(&self.path, name);
            queue_manager.locate(|key| stanza.get(key))?;
            queue_manager.is_default = ini.get(DEFAULT, "Name") == Some(name);
            queue_manager.transition = stanza.get("State").map(Transition::parse).transpose()?;
            anyhow::Ok(queue_manager)
        };
        let queue_managers = ini.stanzas(QUEUE_MANAGER).filter(|stanza| is_ours(stanza)).map(read);
        queue_managers
            .collect::<Result<_>>()
            .map_err(|error| anyhow::anyhow!("{}/mqs.ini is wrong: {error}", self.path.display()))
    }
}

impl Registry<'_> {
    /// The queue manager with this name, if there is one.
    pub(crate) fn find(&self, name: &str) -> Result<Option<QueueManager>> {
        if self.ini.stanzas(QUEUE_MANAGER).any(|stanza| is_for(stanza, name) && !is_ours(stanza)) {
            bail!(
                "{}/mqs.ini lists a queue manager {name} that Quaymaster did not create; choose \
                 another name, or another folder with --data",
                self.root.path.display()
            );
        }
        Ok(self.root.listed_in(&self.ini)?.into_iter().find(|found| found.name == name))
    }

    /// Records what is about to be done, so that it can be finished after an interruption.
    pub(crate) fn begin(&mut self, subject: &QueueManager, transition: Transition) -> Result<()> {
        self.stanza(subject).set("State", transition.word());
        Ok(self.ini.save()?)
    }

    /// Records that a queue manager is ready for use.
    pub(crate) fn finish_creation(&mut self, subject: &QueueManager, default: bool) -> Result<()> {
        self.stanza(subject).unset("State");
        if default {
            self.ini.find_or_add(DEFAULT, |_| true).set("Name", &subject.name);
        }
        Ok(self.ini.save()?)
    }

    /// Records that nothing of a queue manager is left.
    pub(crate) fn finish_deletion(&mut self, subject: &QueueManager) -> Result<()> {
        for name in [QUEUE_MANAGER, DEFAULT] {
            self.ini.remove(name, |stanza| is_for(stanza, &subject.name));
        }
        Ok(self.ini.save()?)
    }

    /// The queue manager's stanza, brought up to date.
    fn stanza(&mut self, subject: &QueueManager) -> &mut Stanza {
        let stanza = self.ini.find_or_add(QUEUE_MANAGER, |stanza| is_for(stanza, &subject.name));
        stanza.set("Name", &subject.name).set("Directory", subject.folder_name());
        let location = &subject.location;
        for (key, path) in [("Prefix", &location.prefix), ("DataPath", &location.data_path)] {
            if let Some(path) = path {
                stanza.set(key, path.display());
            }
        }
        stanza.set("InstallationName", INSTALLATION)
    }
}

/// Checks the name of a queue manager.
pub(crate) fn check_name(name: &str) -> Result<(), Refusal> {
    let is_valid = is_valid_name(name, Namespace::QueueManager.name_length_max());
    if is_valid { Ok(()) } else { Err(Refusal::InvalidName(name.to_owned())) }
}

/// Makes a folder, and any that lead to it, for their owner alone: messages are confidential.
pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.with_context(|| format!("cannot create {}", path.display()))
}

fn is_for(stanza: &Stanza, name: &str) -> bool {
    stanza.get("Name") == Some(name)
}

fn is_ours(stanza: &Stanza) -> bool {
    stanza.get("InstallationName").is_some_and(|name| name.eq_ignore_ascii_case(INSTALLATION))
}
