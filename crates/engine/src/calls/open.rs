//! MQOPEN: from a name to a handle.

use std::sync::Arc;

use mqi::{Chars, Name, OpenOptions, Reason, consts::*};
use objects::{Kind, Namespace, Object, is_valid_name};
use selector::Selector;

use super::several;
use crate::{
    ConnectionId, Engine, Hobj, Principal, QueueId, Time,
    handle::{Handle, INPUT, MESSAGE_ACCESS, Target},
    monitoring::{ObjectCall, is_reserved},
    private,
    queue::Queue,
    routing::{Destination, Named, Route},
};

/// What to open: the fields of an MQOD.
#[derive(Clone, Debug)]
pub struct OpenRequest {
    /// `MQOT_*`.
    pub object_type: i32,
    /// The object.
    pub name: Name,
    /// Its queue manager, or blank.
    pub queue_manager: Name,
    /// The name to give a queue that is made from a model.
    pub dynamic_name: Name,
    /// For a topic, what follows the object's own string.
    pub topic_string: String,
    /// Limits the messages that the handle gets.
    pub selector: Option<Arc<Selector>>,
    /// Who to act as, if an option asks for that.
    pub alternate: Principal,
    /// What the handle is for.
    pub options: OpenOptions,
}

impl OpenRequest {
    /// Asks for a queue on this queue manager.
    pub fn queue(name: &str, options: OpenOptions) -> Self {
        Self {
            object_type: MQOT_Q,
            name: Name::new(name),
            queue_manager: Name::BLANK,
            dynamic_name: Name::literal("AMQ.*"),
            topic_string: String::new(),
            selector: None,
            alternate: Principal::default(),
            options,
        }
    }
}

/// The result of an open.
#[derive(Clone, Debug)]
pub struct Opened {
    /// The handle.
    pub hobj: Hobj,
    /// The name of the queue that was made from a model.
    pub created: Option<Name>,
    /// The queue that holds the messages; blank unless the handle puts, gets or browses.
    pub resolved: Name,
    /// The queue manager of that queue, unless it is this one.
    pub remote: Option<Name>,
    /// The whole topic string, if the handle publishes.
    pub topic: Option<Arc<str>>,
    /// For a queue or a topic.
    pub defaults: Option<Defaults>,
}

/// The attributes that a client applies by itself.
#[derive(Clone, Copy, Debug)]
pub struct Defaults {
    /// DEFPSIST.
    pub persistence: i32,
    /// DEFPRESP.
    pub put_response: i32,
    /// DEFREADA.
    pub read_ahead: i32,
    /// PROPCTL.
    pub property_control: i32,
}

impl Engine {
    /// MQOPEN.
    pub fn open(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &OpenRequest,
    ) -> Result<Opened, Reason> {
        let result = (self.open_object(now, connection, request))
            .map_err(|reason| self.unless_unanswered(now, request, reason));
        let subject = match &result {
            Ok(opened) => self.subject(connection, opened.hobj),
            &Err(reason) => {
                self.report_refusal(connection, request, request.options, reason);
                (request.object_type, None)
            }
        };
        self.count_call(connection, ObjectCall::Open, subject, result.is_err());
        self.settle(now);
        result
    }

    fn open_object(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &OpenRequest,
    ) -> Result<Opened, Reason> {
        let options = checked(request.options)?;
        self.authorize_open(connection, request, options)?;
        self.open_allowed(now, connection, request)
    }

    /// [`open`](Self::open), for a caller that has been found to have the rights.
    pub(super) fn open_allowed(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &OpenRequest,
    ) -> Result<Opened, Reason> {
        let options = checked(request.options)?;
        self.check_quiescing(connection, options.contains(OpenOptions::FAIL_IF_QUIESCING))?;
        self.check_handles(connection, 1)?;
        if request.selector.is_some() && !options.intersects(INPUT | OpenOptions::BROWSE) {
            return Err(Reason::SELECTOR_INVALID_FOR_TYPE);
        }
        let mut handle = match request.object_type {
            MQOT_Q => self.open_queue(now, connection, request, options)?,
            MQOT_TOPIC if options & (MESSAGE_ACCESS | OpenOptions::SET) == OpenOptions::OUTPUT => {
                Handle::new(Target::Messages(self.topic(request)?), options)
            }
            MQOT_TOPIC => Err(Reason::OPTION_NOT_VALID_FOR_TYPE)?,
            MQOT_Q_MGR => self.open_definition(Namespace::QueueManager, request, options)?,
            MQOT_NAMELIST => self.open_definition(Namespace::Namelist, request, options)?,
            MQOT_PROCESS => self.open_definition(Namespace::Process, request, options)?,
            _ => Err(Reason::OBJECT_TYPE_ERROR)?,
        };
        handle.selector = request.selector.clone();
        handle.alternate_user = options
            .contains(OpenOptions::ALTERNATE_USER_AUTHORITY)
            .then(|| Chars::new(&request.alternate.user));
        let mut opened = self.describe(&handle);
        opened.hobj = self.connections[connection.0].add(handle);
        Ok(opened)
    }

    pub(super) fn check_handles(
        &self,
        connection: ConnectionId,
        wanted: usize,
    ) -> Result<(), Reason> {
        match self.connections[connection.0].handles.len() + wanted > self.catalog.limits.handles {
            true => Err(Reason::HANDLE_NOT_AVAILABLE),
            false => Ok(()),
        }
    }

    pub(crate) fn topic(&self, request: &OpenRequest) -> Result<Destination, Reason> {
        if !self.catalog.is_here(&request.queue_manager) {
            return Err(Reason::UNKNOWN_OBJECT_Q_MGR);
        }
        let string = self.topic_string(&request.name.text(), &request.topic_string)?;
        if is_reserved(&string) {
            return Err(Reason::ADMIN_TOPIC_STRING_ERROR);
        }
        Ok(Destination::Topic { string: string.into(), alias: None })
    }

    fn describe(&self, handle: &Handle) -> Opened {
        let mut opened = Opened {
            hobj: Hobj::default(),
            created: None,
            resolved: Name::BLANK,
            remote: None,
            topic: None,
            defaults: None,
        };
        match &handle.target {
            Target::Messages(Destination::Queue(route)) => {
                let name = self.queues[&route.last].name;
                opened.created = handle.created.then_some(name);
                if handle.options.intersects(MESSAGE_ACCESS) {
                    opened.resolved = name;
                }
            }
            Target::Messages(Destination::Remote(remote)) => {
                (opened.resolved, opened.remote) =
                    match handle.options.contains(OpenOptions::RESOLVE_LOCAL_Q) {
                        true => (self.queues[&remote.route.last].name, None),
                        false => (remote.queue, Some(remote.queue_manager)),
                    };
            }
            Target::Messages(Destination::Topic { string, .. }) => {
                let settings = self.topics.settings(string);
                opened.topic = Some(Arc::clone(string));
                opened.defaults = Some(Defaults {
                    persistence: settings.default_persistence,
                    put_response: settings.default_put_response,
                    read_ahead: MQREADA_NO,
                    property_control: MQPROP_COMPATIBILITY,
                });
            }
            Target::Definition(..) | Target::Subscription { .. } => {}
        }
        let first = handle.route().map(|route| &self.queues[&route.first].object);
        if let Some(named) = handle.advertised_queue().or(first) {
            opened.defaults = Some(Defaults {
                persistence: named.int(MQIA_DEF_PERSISTENCE),
                put_response: named.int(MQIA_DEF_PUT_RESPONSE_TYPE),
                read_ahead: named.int(MQIA_DEF_READ_AHEAD),
                property_control: named.int(MQIA_PROPERTY_CONTROL),
            });
        }
        opened
    }

    fn open_definition(
        &self,
        namespace: Namespace,
        request: &OpenRequest,
        options: OpenOptions,
    ) -> Result<Handle, Reason> {
        let own = namespace == Namespace::QueueManager && request.name.is_blank();
        let name = if own { self.catalog.name } else { request.name };
        if !self.catalog.is_here(&request.queue_manager) {
            Err(Reason::UNKNOWN_OBJECT_Q_MGR)
        } else if self.object(namespace, &name.text()).is_none() {
            Err(Reason::UNKNOWN_OBJECT_NAME)
        } else if options.intersects(MESSAGE_ACCESS | OpenOptions::SET) {
            Err(Reason::OPTION_NOT_VALID_FOR_TYPE)
        } else {
            Ok(Handle::new(Target::Definition(namespace, name), options))
        }
    }

    fn open_queue(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &OpenRequest,
        mut options: OpenOptions,
    ) -> Result<Handle, Reason> {
        let mut created = false;
        let destination = match self.named(&request.name, &request.queue_manager)? {
            Named::Here(mut first, aliases) => {
                created = self.queues[&first].object.kind == Kind::ModelQueue;
                if created {
                    let creator = self.connections[connection.0].identity.principal.user.clone();
                    first =
                        self.create_dynamic_queue(now, first, &request.dynamic_name, &creator)?;
                }
                self.resolve(first, aliases, options, true)?
            }
            Named::Elsewhere(way) if let Some(sought) = way.sought() => {
                sought.allows(options)?;
                way
            }
            Named::Elsewhere(_)
                if options & (MESSAGE_ACCESS | OpenOptions::SET) != OpenOptions::OUTPUT =>
            {
                return Err(Reason::OPTION_NOT_VALID_FOR_TYPE);
            }
            Named::Elsewhere(remote) => remote,
        };
        let queue = &self.queues[&destination.route().expect("a queue was named").last];
        let (id, first_reader) = (queue.id, queue.opens.input == 0);
        if options.intersects(INPUT) {
            let exclusive = options.contains(OpenOptions::INPUT_EXCLUSIVE)
                || queue.object.int(MQIA_SHAREABILITY) == MQQA_NOT_SHAREABLE
                || options.contains(OpenOptions::INPUT_AS_Q_DEF)
                    && queue.object.int(MQIA_DEF_INPUT_OPEN_OPTION) == MQOO_INPUT_EXCLUSIVE;
            if queue.opens.exclusive || exclusive && queue.opens.input > 0 {
                return Err(Reason::OBJECT_IN_USE);
            }
            options.remove(INPUT);
            options |=
                if exclusive { OpenOptions::INPUT_EXCLUSIVE } else { OpenOptions::INPUT_SHARED };
        }
        let mut handle = Handle { created, ..Handle::new(Target::Messages(destination), options) };
        self.bind(connection, request, &mut handle)?;
        self.count_open(&handle, 1);
        if handle.is_input() && first_reader {
            self.trigger_for_monitor(now, id);
        }
        Ok(handle)
    }

    fn create_dynamic_queue(
        &mut self,
        now: Time,
        model: QueueId,
        pattern: &Name,
        creator: &str,
    ) -> Result<QueueId, Reason> {
        let pattern = pattern.text();
        let name = match pattern.strip_suffix('*') {
            Some(prefix) => self.unused_queue_name(prefix),
            None => pattern.into_owned(),
        };
        if !is_valid_name(&name, size_of::<Name>()) {
            return Err(Reason::DYNAMIC_Q_NAME_ERROR);
        }
        if self.catalog.queue(&name).is_some() {
            return Err(Reason::OBJECT_ALREADY_EXISTS);
        }
        let model = &self.queues[&model].object;
        let definition_type = match model.int(MQIA_DEFINITION_TYPE) {
            MQQDT_TEMPORARY_DYNAMIC => MQQDT_TEMPORARY_DYNAMIC,
            _ => MQQDT_PERMANENT_DYNAMIC,
        };
        let queue = Object::like(Kind::LocalQueue, &name, model).with(private::CREATOR, creator);
        self.define_object(now, queue.with(MQIA_DEFINITION_TYPE, definition_type), false)?;
        self.catalog.queue(&name).ok_or(Reason::UNEXPECTED_ERROR)
    }

    /// Adds a handle to its queues' counts, or with -1 takes it off them.
    pub(super) fn count_open(&mut self, handle: &Handle, change: isize) {
        for id in handle.route().into_iter().flat_map(Route::queues) {
            let Some(Queue { opens, .. }) = self.queues.get_mut(&id) else { continue };
            let counts = [
                (&mut opens.all, true),
                (&mut opens.input, handle.is_input()),
                (&mut opens.output, handle.options.contains(OpenOptions::OUTPUT)),
                (&mut opens.co_op, handle.options.contains(OpenOptions::CO_OP)),
            ];
            for (count, _) in counts.into_iter().filter(|&(_, counts)| counts) {
                *count = count.strict_add_signed(change);
            }
            if handle.options.contains(OpenOptions::INPUT_EXCLUSIVE) {
                opens.exclusive = change > 0;
            }
        }
    }
}

/// Refuses options that contradict each other, and adds the context options that others imply.
fn checked(mut options: OpenOptions) -> Result<OpenOptions, Reason> {
    use OpenOptions as O;
    let binds = O::BIND_ON_OPEN | O::BIND_NOT_FIXED | O::BIND_ON_GROUP;
    let put_context = O::PASS_IDENTITY_CONTEXT
        | O::PASS_ALL_CONTEXT
        | O::SET_IDENTITY_CONTEXT
        | O::SET_ALL_CONTEXT;
    let lacks = |given: O, needed: O| options.intersects(given) && !options.intersects(needed);
    if !O::all().contains(options)
        || !options.intersects(MESSAGE_ACCESS | O::INQUIRE | O::SET)
        || [INPUT, binds, O::READ_AHEAD | O::NO_READ_AHEAD]
            .into_iter()
            .any(|choices| several((options & choices).bits()))
        || lacks(O::SAVE_ALL_CONTEXT, INPUT)
        || lacks(put_context | O::NO_MULTICAST, O::OUTPUT)
        || lacks(O::CO_OP, O::BROWSE)
    {
        return Err(Reason::OPTIONS_ERROR);
    }
    if options.contains(O::SET_ALL_CONTEXT) {
        options |= put_context;
    } else if options.intersects(put_context) {
        options |= O::PASS_IDENTITY_CONTEXT;
    }
    Ok(options)
}
