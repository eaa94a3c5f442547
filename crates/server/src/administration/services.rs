//! Runs the programs that SERVICE objects name. No shell is involved.

use std::{
    collections::BTreeMap,
    env,
    fs::{self, File},
    io,
    os::unix::{fs::OpenOptionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
};

use admin::Running;
use mqi::consts::*;
use objects::{Namespace, Object};
use parking_lot::Mutex;
use rustix::{
    fs::OFlags,
    process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid},
};

use super::split_arguments;
use crate::{
    Config, Error,
    hub::{self, Hub},
};

/// `NAME=value` lines, in the data root and in the queue manager's folder. Each is both an insert
/// and a variable of the environment.
const ENVIRONMENT_FILE: &str = "service.env";

/// The commands that scripts run as services from IBM's `bin` folder. This program is each of them.
const OWN_COMMANDS: [&str; 4] = ["endmqlsr", "runmqdlq", "runmqlsr", "runmqtrm"];

/// IBM's sample that asks a server to end, and the usual STOPCMD of a trigger monitor.
const STOP_SAMPLE: &str = "amqsstop";

/// Every dump from IBM MQ defines this to start with the queue manager, and names a program that
/// only IBM's installation has.
const AMQP_SERVICE: &str = "SYSTEM.AMQP.SERVICE";

pub(crate) struct Services {
    hub: Arc<Hub>,
    data_root: PathBuf,
    data_dir: PathBuf,
    /// Those of type SERVER. A process stays here until it is reaped, so its id is still its own.
    running: Mutex<BTreeMap<String, Running>>,
    /// Those to stop when the queue manager ends.
    controlled: Mutex<Vec<String>>,
}

impl Services {
    pub(crate) fn new(hub: &Arc<Hub>, config: &Config) -> Arc<Self> {
        Arc::new(Self {
            hub: Arc::clone(hub),
            data_root: config.data_root.clone(),
            data_dir: config.layout.data_dir.clone(),
            running: Mutex::default(),
            controlled: Mutex::default(),
        })
    }

    pub(crate) fn running(&self) -> Vec<Running> {
        self.running.lock().values().cloned().collect()
    }

    /// Starts those that start with the queue manager, and returns the failures.
    pub(crate) fn start_with_queue_manager(self: &Arc<Self>) -> Vec<Error> {
        let services: Vec<_> =
            self.hub.call(|engine, _| engine.objects(Namespace::Service, "").cloned().collect());
        (services.iter())
            .filter(|service| service.int(MQIA_SERVICE_CONTROL) != MQSVC_CONTROL_MANUAL)
            .filter(|service| service.name != AMQP_SERVICE)
            .filter(|service| !self.running.lock().contains_key(&service.name))
            .filter_map(|service| self.start(service).err())
            .inspect(|error| self.hub.log.write("AMQ5013E", format_args!("The {error}.")))
            .collect()
    }

    /// Stops those with CONTROL(QMGR), once.
    pub(crate) fn stop_with_queue_manager(self: &Arc<Self>) {
        for name in std::mem::take(&mut *self.controlled.lock()) {
            let service =
                self.hub.call(|engine, _| engine.object(Namespace::Service, &name).cloned());
            if let Some(Err(error)) = service.map(|service| self.stop(&service)) {
                self.hub.log.write("AMQ5013E", format_args!("The {error}."));
            }
        }
    }

    pub(crate) fn start(self: &Arc<Self>, service: &Arc<Object>) -> Result<(), Error> {
        let mut running = self.running.lock();
        let child =
            self.run(service, [MQCA_SERVICE_START_COMMAND, MQCA_SERVICE_START_ARGS], None)?;
        let (name, process_id) = (&service.name, child.id());
        if service.int(MQIA_SERVICE_TYPE) == MQSVC_TYPE_SERVER {
            let definition = Arc::clone(service);
            running.insert(name.clone(), Running { definition, process_id, started: hub::now() });
        }
        let mut controlled = self.controlled.lock();
        if service.int(MQIA_SERVICE_CONTROL) == MQSVC_CONTROL_Q_MGR && !controlled.contains(name) {
            controlled.push(name.clone());
        }
        let line = format_args!("The service '{name}' has started, as process {process_id}.");
        self.hub.log.write("AMQ5028I", line);
        self.reap(name, child)
    }

    /// Runs STOPCMD. A server that has none, or IBM's sample, is sent SIGTERM.
    pub(crate) fn stop(self: &Arc<Self>, service: &Object) -> Result<(), Error> {
        let running = self.running.lock();
        let process_id = running.get(&service.name).map(|server| server.process_id);
        let program = service.text(MQCA_SERVICE_STOP_COMMAND);
        if process_id.is_none() && service.int(MQIA_SERVICE_TYPE) == MQSVC_TYPE_SERVER {
            return Ok(());
        } else if program.is_empty() || is_absent(program, &[STOP_SAMPLE]) {
            let process = process_id.and_then(|id| Pid::from_raw(id as i32));
            let signalled = process.map_or(Ok(()), |process| kill_process(process, Signal::TERM));
            return signalled.map_err(|cause| failed(service, "be signalled", cause.into()));
        }
        let child =
            self.run(service, [MQCA_SERVICE_STOP_COMMAND, MQCA_SERVICE_STOP_ARGS], process_id)?;
        self.reap(&service.name, child)
    }

    fn run(&self, service: &Object, ids: [i32; 2], server: Option<u32>) -> Result<Child, Error> {
        let environment = self.environment();
        let inserts = self.inserts(&service.name, server, &environment);
        let expand = |text: &str| expand(text, &inserts);
        let [program, arguments] = ids.map(|id| service.text(id));
        let program = expand(program.trim());
        let cannot_run = |cause| failed(service, &format!("run {program:?}"), cause);
        let arguments = split_arguments(arguments).ok_or_else(|| {
            cannot_run(io::Error::other("a quote in its arguments is never closed"))
        })?;
        let output = |id| match expand(service.text(id)) {
            path if path.is_empty() => Ok(Stdio::null()),
            path => open_output(&path)
                .map_err(|cause| failed(service, &format!("write to {path:?}"), cause)),
        };
        (command(&program).map_err(cannot_run)?)
            .args(arguments.iter().map(|argument| expand(argument)))
            .env("QUAYMASTER_DATA", &self.data_root)
            .envs(environment.iter().cloned())
            .stdin(Stdio::null())
            .stdout(output(MQCA_STDOUT_DESTINATION)?)
            .stderr(output(MQCA_STDERR_DESTINATION)?)
            .process_group(0)
            .spawn()
            .map_err(cannot_run)
    }

    /// Logs the end of a process, from a thread of its own.
    fn reap(self: &Arc<Self>, name: &str, mut child: Child) -> Result<(), Error> {
        let (services, name, id) = (Arc::clone(self), name.to_owned(), child.id());
        let watch = move || {
            let ended = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(Pid::from_child(&child)), ended));
            services.running.lock().retain(|_, server| server.process_id != id);
            if let Ok(status) = child.wait() {
                let line =
                    format_args!("Process {id} of the service '{name}' has ended: {status}.");
                services.hub.log.write("AMQ5029I", line);
            }
        };
        let thread = thread::Builder::new().name("service".into()).spawn(watch);
        thread.map(drop).map_err(Error::system("start a thread"))
    }

    fn environment(&self) -> Vec<(String, String)> {
        let read = |folder: &PathBuf| {
            fs::read_to_string(folder.join(ENVIRONMENT_FILE)).unwrap_or_default()
        };
        let files = [&self.data_root, &self.data_dir].map(read);
        (files.iter().flat_map(|text| text.trim_start_matches('\u{feff}').split(['\r', '\n'])))
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
            .filter(|(name, _)| !name.is_empty() && !name.starts_with('#'))
            .collect()
    }

    fn inserts(
        &self,
        name: &str,
        server: Option<u32>,
        given: &[(String, String)],
    ) -> BTreeMap<String, String> {
        let folder = |path: &Path| format!("{}/", path.display());
        let installation = env::current_exe().ok();
        let installation = installation.as_deref().and_then(|program| program.parent()?.parent());
        let queue_manager = self.hub.name.text().into_owned();
        let own = [
            ("QMNAME", queue_manager),
            ("MQ_SERVICE_NAME", name.to_owned()),
            ("MQ_SERVER_PID", server.map(|id| id.to_string()).unwrap_or_default()),
            ("MQ_INSTALL_PATH", installation.map(folder).unwrap_or_default()),
            ("MQ_DATA_PATH", folder(&self.data_root)),
            ("MQ_Q_MGR_DATA_PATH", folder(&self.data_dir)),
            (
                "MQ_Q_MGR_DATA_NAME",
                self.data_dir.file_name().unwrap_or_default().display().to_string(),
            ),
        ];
        given.iter().cloned().chain(own.map(|(name, value)| (name.to_owned(), value))).collect()
    }
}

/// Replaces each `+NAME+` that is known. What is put in is not looked at again.
fn expand(text: &str, inserts: &BTreeMap<String, String>) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('+') {
        let insert =
            after.split_once('+').and_then(|(name, rest)| Some((&**inserts.get(name)?, rest)));
        let (value, after) = insert.unwrap_or(("+", after));
        expanded.extend([before, value]);
        rest = after;
    }
    expanded + rest
}

fn command(program: &str) -> io::Result<Command> {
    let is_own = is_absent(program, &OWN_COMMANDS);
    let mut command = Command::new(if is_own { env::current_exe()? } else { program.into() });
    if is_own {
        command.arg0(file_name(program));
    }
    command.env_remove("MQ_APP_PASSWORD").env_remove("MQ_ADMIN_PASSWORD");
    Ok(command)
}

/// Whether a path names one of these programs of IBM's, and no such file is here.
fn is_absent(program: &str, names: &[&str]) -> bool {
    names.contains(&file_name(program)) && !Path::new(program).is_file()
}

fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or_default()
}

/// Opening a pipe that nobody reads fails, where it would have held up every command.
fn open_output(path: &str) -> io::Result<Stdio> {
    let mut options = File::options();
    let file = options
        .create(true)
        .append(true)
        .mode(0o600)
        .custom_flags(OFlags::NONBLOCK.bits() as i32)
        .open(path)?;
    rustix::fs::fcntl_setfl(&file, OFlags::APPEND)?;
    Ok(file.into())
}

fn failed(service: &Object, action: &str, cause: io::Error) -> Error {
    Error::Service { name: service.name.clone(), action: action.to_owned(), cause }
}
