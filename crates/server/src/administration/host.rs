//! The running queue manager, as commands see it.

use std::{collections::BTreeMap, env, path::Path, process, sync::Arc};

use admin::{Account, AgentStatus, Answer, ChannelInstance, Facts, Program, Request, Running};
use channel::Ending;
use engine::{Engine, Identity, Principal, QueueId, Time};
use jiff::tz::TimeZone;
use mqi::{
    Id,
    consts::{MQCA_CONN_AUTH, MQCACH_MCA_USER_ID},
};
use objects::{Namespace, Object};
use parking_lot::Mutex;
use wire::transfer::PING_BYTES_MAX;

use super::Services;
use crate::{
    Availability, Config, channels,
    hub::{self, Hub, Phase},
    listeners::Listeners,
    mailbox::{Event, News},
    security::tls,
};

pub(crate) struct Host {
    /// Held while a command runs, since one may take the lock several times.
    turn: Mutex<()>,
    hub: Arc<Hub>,
    listeners: Arc<Listeners>,
    services: Arc<Services>,
    /// The command server's connection.
    own: Id,
    zone: TimeZone,
    /// Those that never change.
    facts: Facts,
}

impl Host {
    pub(super) fn new(
        hub: &Arc<Hub>,
        programs: (&Arc<Listeners>, &Arc<Services>),
        config: &Config,
        own: Id,
    ) -> Self {
        let facts = Facts {
            started: hub::now(),
            process_id: process::id(),
            host_name: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            installation: (env::current_exe().ok())
                .and_then(|program| Some(program.parent()?.to_owned()))
                .unwrap_or_default(),
            data_dir: config.layout.data_dir.clone(),
            log_dir: config.layout.log_dir.clone(),
            permits_standby: matches!(config.availability, Availability::Shared),
            is_linear: config.log.is_linear,
            segment_bytes: config.log.segment_bytes,
            primary_segments: config.log.primary,
            secondary_segments: config.log.secondary,
            ..Facts::default()
        };
        let (listeners, services) = (Arc::clone(programs.0), Arc::clone(programs.1));
        Self {
            turn: Mutex::default(),
            hub: Arc::clone(hub),
            listeners,
            services,
            own,
            zone: TimeZone::system(),
            facts,
        }
    }
}

impl Host {
    /// Runs a command, after any other that is running. This blocks.
    pub(crate) fn run(&self, request: Request, sender: &Arc<Identity>) -> Answer {
        let _turn = self.turn.lock();
        request.execute(self, sender)
    }
}

impl admin::Host for Host {
    fn lock(&self, call: &mut dyn FnMut(&mut Engine, Time)) {
        self.hub.call(call);
    }

    fn time_zone(&self) -> &TimeZone {
        &self.zone
    }

    fn start(&self, program: Program, definition: &Arc<Object>) -> Result<(), String> {
        let started = match program {
            Program::Listener => self.listeners.start(definition).map(drop),
            Program::Service => self.services.start(definition),
        };
        started.map_err(|error| format!("The {error}."))
    }

    fn stop(&self, program: Program, definition: &Arc<Object>) -> Result<(), String> {
        match program {
            Program::Listener => _ = self.listeners.stop(&definition.name),
            Program::Service => {
                self.services.stop(definition).map_err(|error| format!("The {error}."))?
            }
        }
        Ok(())
    }

    fn running(&self, program: Program) -> Vec<Running> {
        match program {
            Program::Listener => self.listeners.running(),
            Program::Service => self.services.running(),
        }
    }

    fn channel_instances(&self) -> Vec<ChannelInstance> {
        self.hub.instances.all()
    }

    fn stop_instance(&self, number: u64, force: bool) {
        self.hub.instances.stop(number, Event::StopChannel { force });
    }

    fn agents(&self) -> Vec<AgentStatus> {
        self.hub.channels.statuses()
    }

    fn start_channel(&self, channel: &Arc<Object>) {
        self.hub.channels.start(&self.hub, Arc::clone(channel));
    }

    fn stop_agent(&self, number: u64, force: bool) {
        self.hub.channels.tell(number, Event::StopChannel { force });
    }

    fn ping_channel(&self, channel: &Arc<Object>, data_bytes: usize) -> Result<String, Ending> {
        channels::ping(&self.hub, channel, data_bytes.min(PING_BYTES_MAX))
    }

    fn stop_connection(&self, id: Id) -> bool {
        if id != self.own {
            self.hub.tell(id, News::Stop);
        }
        id != self.own
    }

    fn page_bytes(&self) -> BTreeMap<QueueId, u64> {
        self.hub
            .pages
            .bytes_by_owner()
            .into_iter()
            .map(|(id, bytes)| (QueueId(id), bytes))
            .collect()
    }

    fn facts(&self) -> Facts {
        let (active_log_bytes, checkpoints) = self.hub.durability.log_use();
        Facts {
            is_quiescing: self.hub.sockets.borrow().phase != Phase::Running,
            data_disk_bytes: disk_bytes(&self.facts.data_dir),
            log_disk_bytes: disk_bytes(&self.facts.log_dir),
            active_log_bytes,
            checkpoints,
            ..self.facts.clone()
        }
    }

    fn knows(&self, account: Account, name: &str) -> bool {
        let runs_a_channel = |engine: &mut Engine, _| {
            engine.objects(Namespace::Channel, "").any(|it| it.text(MQCACH_MCA_USER_ID) == name)
        };
        self.hub.security.directory.knows(account == Account::Group, name)
            || account == Account::User && self.hub.call(runs_a_channel)
    }

    fn principal(&self, user: &str) -> Result<Principal, String> {
        let passwords = self.hub.call(|engine, _| {
            engine.object(Namespace::AuthInfo, engine.queue_manager().text(MQCA_CONN_AUTH)).cloned()
        });
        self.hub.security.look_up(passwords.as_deref(), user)
    }

    fn refresh_logins(&self) {
        self.hub.security.directory.refresh();
    }

    fn refresh_tls(&self) -> Result<(), String> {
        tls::refresh(&self.hub)?;
        let secured = self.hub.instances.all().into_iter().filter(|one| one.tls.is_some());
        secured.for_each(|instance| self.hub.instances.stop(instance.number, Event::KeysChanged));
        let agents = self.hub.channels.statuses().into_iter().filter(|one| one.tls.is_some());
        agents.for_each(|agent| self.hub.channels.tell(agent.number, Event::KeysChanged));
        Ok(())
    }
}

/// The size of a folder's file system, and how much of that we cannot use.
pub(crate) fn disk_bytes(folder: &Path) -> (u64, u64) {
    rustix::fs::statvfs(folder).map_or((0, 0), |disk| {
        (disk.f_blocks * disk.f_frsize, disk.f_blocks.saturating_sub(disk.f_bavail) * disk.f_frsize)
    })
}
