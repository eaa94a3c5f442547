//! A new queue manager in memory, driven as the command server drives it.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    sync::Arc,
};

use admin::{Account, ChannelInstance, Facts, Host, Program, Reply, Request, Running};
use engine::{
    ConnectionId, Engine, GetRequest, Identity, OpenRequest, Principal, PutRequest, QueueId, Time,
    Tuning,
};
use jiff::tz::TimeZone;
use mqi::{Descriptor, GetOptions, Id, Name, OpenOptions, PutOptions, consts::*, pcf::Message};
use objects::Object;

/// 2026-01-02 03:04:05 UTC.
const START: Time = Time(1_767_323_045_000);

/// Another program has this port.
const BUSY_PORT: i32 = 80;

pub(crate) struct QueueManager {
    engine: RefCell<Engine>,
    now: Cell<Time>,
    pub(crate) zone: TimeZone,
    /// Who sends the commands.
    pub(crate) caller: Arc<Identity>,
    programs: RefCell<Vec<(Program, Running)>>,
    application: Option<ConnectionId>,
}

impl Host for QueueManager {
    fn lock(&self, call: &mut dyn FnMut(&mut Engine, Time)) {
        call(&mut self.engine.borrow_mut(), self.now.get());
    }

    fn time_zone(&self) -> &TimeZone {
        &self.zone
    }

    fn start(&self, program: Program, definition: &Arc<Object>) -> Result<(), String> {
        if definition.int(MQIACH_PORT) == BUSY_PORT {
            return Err("The port is busy.".into());
        }
        let running =
            Running { definition: definition.clone(), process_id: 7, started: self.now.get() };
        self.programs.borrow_mut().push((program, running));
        Ok(())
    }

    fn stop(&self, _: Program, definition: &Arc<Object>) -> Result<(), String> {
        self.programs
            .borrow_mut()
            .retain(|(_, running)| running.definition.name != definition.name);
        Ok(())
    }

    fn running(&self, wanted: Program) -> Vec<Running> {
        let programs = self.programs.borrow();
        programs
            .iter()
            .filter(|(program, _)| *program == wanted)
            .map(|(_, one)| one.clone())
            .collect()
    }

    fn channel_instances(&self) -> Vec<ChannelInstance> {
        Vec::new()
    }

    fn stop_instance(&self, _: u64, _: bool) {
        unreachable!("there are no sockets");
    }

    fn agents(&self) -> Vec<admin::AgentStatus> {
        Vec::new()
    }

    fn start_channel(&self, _: &Arc<Object>) {}

    fn stop_agent(&self, _: u64, _: bool) {
        unreachable!("there are no agents");
    }

    fn ping_channel(&self, _: &Arc<Object>, _: usize) -> Result<String, channel::Ending> {
        Err(channel::Ending::Link { id: "AMQ9202E", cause: "there is no network".into() })
    }

    fn stop_connection(&self, _: Id) -> bool {
        false
    }

    fn page_bytes(&self) -> BTreeMap<QueueId, u64> {
        BTreeMap::new()
    }

    fn facts(&self) -> Facts {
        Facts { started: START, ..Facts::default() }
    }

    fn principal(&self, user: &str) -> Result<Principal, String> {
        Ok(Principal { user: user.into(), groups: vec!["staff".into()] })
    }

    fn refresh_logins(&self) {}

    fn refresh_tls(&self) -> Result<(), String> {
        Ok(())
    }

    fn knows(&self, _: Account, name: &str) -> bool {
        name == "app"
    }
}

impl QueueManager {
    pub(crate) fn new() -> Self {
        let mut engine = Engine::new(Tuning::default());
        for object in admin::default_objects("QM1") {
            engine.define(START, object, false).unwrap();
        }
        engine.start(START);
        let (engine, now, zone) = (engine.into(), START.into(), TimeZone::UTC);
        Self {
            engine,
            now,
            zone,
            caller: Identity::privileged().into(),
            programs: RefCell::default(),
            application: None,
        }
    }

    /// The replies to any message.
    pub(crate) fn answer(&self, descriptor: &Descriptor, data: &[u8]) -> Vec<Message> {
        let replies = Request::decode(descriptor, data).execute(self, &self.caller).replies();
        replies
            .map(|reply| admin::pcf::decode(&admin::pcf::request_descriptor(), &reply).unwrap())
            .collect()
    }

    /// The replies to a PCF command.
    pub(crate) fn send(&self, command: &Message) -> Vec<Message> {
        self.answer(&admin::pcf::request_descriptor(), &command.encode())
    }

    /// The replies to an MQSC command.
    pub(crate) fn run(&self, command: &str) -> Vec<Reply> {
        let (descriptor, data) = admin::escape(command);
        self.answer(&descriptor, &data).iter().map(|reply| Reply::read(reply).unwrap()).collect()
    }

    /// Every definition and record, to show what a command changed.
    pub(crate) fn definitions(&self) -> Vec<Object> {
        let (engine, mut namespaces) = (self.engine.borrow(), Vec::new());
        namespaces.extend(objects::Kind::ALL.iter().map(|kind| kind.namespace()));
        namespaces.sort_unstable();
        namespaces.dedup();
        let all = namespaces.into_iter().flat_map(|namespace| engine.objects(namespace, ""));
        all.map(|object| Object::clone(object)).collect()
    }

    /// What an application does between commands.
    pub(crate) fn act(&mut self, action: &str) {
        let (engine, now) = (self.engine.get_mut(), self.now.get());
        let identity = Identity {
            principal: Principal { user: "app".into(), groups: vec!["mqm".into()] },
            application: "Orders".into(),
            ..Identity::default()
        };
        let connect = || engine.connect(now, &Name::BLANK, identity).unwrap();
        let connection = *self.application.get_or_insert_with(connect);
        let output = |name: &str| match name.contains('/') {
            true => OpenRequest {
                object_type: MQOT_TOPIC,
                topic_string: name.into(),
                ..OpenRequest::queue("", OpenOptions::OUTPUT)
            },
            false => OpenRequest::queue(name, OpenOptions::OUTPUT),
        };
        match action.split_once(' ') {
            Some(("open", name)) => _ = engine.open(now, connection, &output(name)).unwrap(),
            Some((verb @ ("put" | "put-uncommitted" | "retain"), name)) => {
                let options = match verb {
                    "put" => PutOptions::empty(),
                    "retain" => PutOptions::RETAIN,
                    _ => PutOptions::SYNCPOINT,
                };
                let descriptor = &mut Descriptor::default();
                let request = PutRequest::new(descriptor, options, "text".into());
                engine.put1(now, connection, &output(name), request).unwrap();
            }
            Some(("get", queue)) => {
                let input = OpenRequest::queue(queue, OpenOptions::INPUT_SHARED);
                let hobj = engine.open(now, connection, &input).unwrap().hobj;
                engine.get(now, connection, hobj, &GetRequest::new(GetOptions::empty())).unwrap();
            }
            Some(("as", user)) => {
                let principal = Principal { user: user.into(), groups: vec!["staff".into()] };
                self.caller = Identity { principal, ..Identity::default() }.into();
            }
            Some(("wait", seconds)) => {
                self.now.set(Time(now.0 + seconds.parse::<u64>().unwrap() * 1000))
            }
            None if action == "disconnect" => {
                engine.disconnect(now, connection);
                self.application = None;
            }
            _ => panic!("unknown action {action}"),
        }
    }
}
