//! MQOPEN: from a name to a handle.

use mqi::{Name, OpenOptions, Reason, consts::*};
use objects::{Kind, Object, is_valid_name};

use super::several;
use crate::{
    COMMAND_QUEUE, ConnectionId, Engine, Hobj, QueueId, Time,
    handle::{Handle, Route, Target},
    queue::Queue,
};

const INPUT: OpenOptions = OpenOptions::INPUT_AS_Q_DEF
    .union(OpenOptions::INPUT_SHARED)
    .union(OpenOptions::INPUT_EXCLUSIVE);
/// The options that reach messages, rather than only a definition.
const MESSAGES: OpenOptions = INPUT.union(OpenOptions::BROWSE).union(OpenOptions::OUTPUT);
/// A final `*` in a dynamic queue's name stands for this many hex digits.
const DYNAMIC_DIGITS: usize = 16;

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
    /// The definition that was named, whose defaults a client applies by itself.
    pub object: std::sync::Arc<Object>,
}

impl Engine {
    /// MQOPEN.
    pub fn open(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &OpenRequest,
    ) -> Result<Opened, Reason> {
        let options = checked(request.options)?;
        self.check_quiescing(options.contains(OpenOptions::FAIL_IF_QUIESCING))?;
        if self.connections[connection.0].handles.len() >= self.catalog.limits.handles {
            return Err(Reason::HANDLE_NOT_AVAILABLE);
        }
        let handle = match request.object_type {
            MQOT_Q => self.open_queue(now, connection, request, options)?,
            MQOT_Q_MGR => self.open_queue_manager(request, options)?,
            MQOT_TOPIC | MQOT_NAMELIST | MQOT_PROCESS => Err(Reason::FUNCTION_NOT_SUPPORTED)?,
            _ => Err(Reason::OBJECT_TYPE_ERROR)?,
        };
        let (object, resolved) = match handle.route() {
            Some(route) => (&self.queues[&route.first].object, self.queues[&route.last].name),
            None => (&self.catalog.queue_manager, Name::BLANK),
        };
        Ok(Opened {
            created: handle.created.then_some(resolved),
            resolved: if options.intersects(MESSAGES) { resolved } else { Name::BLANK },
            object: object.clone(),
            hobj: Hobj::of_slot(self.connections[connection.0].handles.insert(handle)),
        })
    }

    /// The definition that a handle named and the queue that it leads to, if they still stand.
    pub(super) fn follow(&self, route: Route) -> Result<(&Queue, &Queue), Reason> {
        let first = self.queues.get(&route.first).ok_or(Reason::Q_DELETED)?;
        let last = match route.last == route.first {
            true => first,
            false => self.queues.get(&route.last).ok_or(Reason::Q_DELETED)?,
        };
        if first.revision + last.revision != route.revision {
            return Err(Reason::OBJECT_CHANGED);
        }
        Ok((first, last))
    }

    fn open_queue_manager(
        &self,
        request: &OpenRequest,
        options: OpenOptions,
    ) -> Result<Handle, Reason> {
        if !self.catalog.is_here(&request.queue_manager) {
            Err(Reason::UNKNOWN_OBJECT_Q_MGR)
        } else if !self.catalog.is_here(&request.name) {
            Err(Reason::UNKNOWN_OBJECT_NAME)
        } else if options.intersects(MESSAGES | OpenOptions::SET) {
            Err(Reason::OPTION_NOT_VALID_FOR_TYPE)
        } else {
            Ok(Handle::new(Target::QueueManager, options, false))
        }
    }

    fn open_queue(
        &mut self,
        now: Time,
        connection: ConnectionId,
        request: &OpenRequest,
        mut options: OpenOptions,
    ) -> Result<Handle, Reason> {
        let mut first = self.named_queue(request)?;
        let created = self.queues[&first].object.kind == Kind::ModelQueue;
        if created {
            first = self.create_dynamic_queue(now, first, &request.dynamic_name)?;
        }
        let route = self.resolve(connection, first, options)?;
        let queue = &self.queues[&route.last];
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
        let handle = Handle::new(Target::Queue(route), options, created);
        self.count_open(&handle, 1);
        Ok(handle)
    }

    pub(super) fn named_queue(&self, request: &OpenRequest) -> Result<QueueId, Reason> {
        if !self.catalog.is_here(&request.queue_manager) {
            return Err(Reason::UNKNOWN_REMOTE_Q_MGR);
        }
        self.catalog.queue(&request.name.text()).ok_or(Reason::UNKNOWN_OBJECT_NAME)
    }

    /// Follows an alias. MQINQ and MQSET need no target, so a handle only for them stops short.
    pub(super) fn resolve(
        &self,
        connection: ConnectionId,
        first: QueueId,
        options: OpenOptions,
    ) -> Result<Route, Reason> {
        let named = &self.queues[&first];
        let mut last = named;
        if named.object.kind == Kind::AliasQueue && options.intersects(MESSAGES) {
            if named.object.int(MQIA_BASE_TYPE) == MQOT_TOPIC {
                return Err(Reason::FUNCTION_NOT_SUPPORTED);
            }
            let target = self.catalog.queue(named.object.text(MQCA_BASE_OBJECT_NAME));
            last = &self.queues[&target.ok_or(Reason::UNKNOWN_ALIAS_BASE_Q)?];
            if matches!(last.object.kind, Kind::AliasQueue | Kind::ModelQueue) {
                return Err(Reason::ALIAS_BASE_Q_TYPE_ERROR);
            }
        }
        if last.object.kind == Kind::RemoteQueue && options.intersects(MESSAGES) {
            return Err(match options & MESSAGES {
                OpenOptions::OUTPUT => Reason::FUNCTION_NOT_SUPPORTED,
                _ => Reason::OPTION_NOT_VALID_FOR_TYPE,
            });
        }
        if last.object.name == COMMAND_QUEUE
            && options.intersects(MESSAGES | OpenOptions::SET)
            && !self.connections[connection.0].identity.administrator
        {
            return Err(Reason::NOT_AUTHORIZED);
        }
        Ok(Route { first, last: last.id, revision: named.revision + last.revision })
    }

    fn create_dynamic_queue(
        &mut self,
        now: Time,
        model: QueueId,
        pattern: &Name,
    ) -> Result<QueueId, Reason> {
        let pattern = pattern.text();
        let name = match pattern.strip_suffix('*') {
            Some(prefix) => format!("{prefix}{:0DYNAMIC_DIGITS$X}", self.unique_number()),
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
        let queue = Object::like(Kind::LocalQueue, &name, model);
        self.define(now, queue.with(MQIA_DEFINITION_TYPE, definition_type), false)?;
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
        || !options.intersects(MESSAGES | O::INQUIRE | O::SET)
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
