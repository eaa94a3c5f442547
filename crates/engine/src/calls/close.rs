//! MQCLOSE, which may delete a dynamic queue.

use mqi::{CloseOptions, OpenOptions, Reason, consts::*};
use objects::Namespace;

use super::several;
use crate::{
    ConnectionId, Engine, Hobj, QueueId, Time,
    handle::{Handle, HandleId},
    queue::Marker,
};

const DELETE: CloseOptions = CloseOptions::DELETE.union(CloseOptions::DELETE_PURGE);

impl Engine {
    /// MQCLOSE. If it fails, the handle stays open.
    pub fn close(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        options: CloseOptions,
    ) -> Result<(), Reason> {
        let id = HandleId { connection, hobj };
        let handle = self.connections[connection.0].handle(hobj)?;
        if !CloseOptions::all().contains(options) || several((options & DELETE).bits()) {
            return Err(Reason::OPTIONS_ERROR);
        }
        let doomed = self.queue_to_delete(handle, options)?;
        self.stop_waiting(id);
        self.unlock(id);
        let slot = hobj.slot().expect("the handle was found");
        let handle = self.connections[connection.0].handles.remove(slot);
        self.count_open(&handle, -1);
        if let Some(queue) = handle.route().and_then(|route| self.queues.get_mut(&route.last)) {
            queue.scans.remove(&id);
            if handle.options.contains(OpenOptions::BROWSE) {
                queue.claims.unmark_all(Marker::Handle(id));
            }
            if handle.options.contains(OpenOptions::CO_OP) && queue.opens.co_op == 0 {
                queue.claims.unmark_all(Marker::CoOp);
            }
        }
        if let Some(queue) = doomed {
            let name = self.queues[&queue].object.name.clone();
            self.remove_object(Namespace::Queue, name);
        }
        self.serve_waiters(now);
        Ok(())
    }

    fn queue_to_delete(
        &self,
        handle: &Handle,
        options: CloseOptions,
    ) -> Result<Option<QueueId>, Reason> {
        let asked = options.intersects(DELETE);
        let Some(route) = handle.route() else {
            return if asked { Err(Reason::OPTION_NOT_VALID_FOR_TYPE) } else { Ok(None) };
        };
        let Some(queue) = self.queues.get(&route.first) else { return Ok(None) };
        if queue.settings.temporary && handle.created {
            Ok(Some(queue.id))
        } else if !asked {
            Ok(None)
        } else if queue.object.kind != objects::Kind::LocalQueue
            || queue.object.int(MQIA_DEFINITION_TYPE) != MQQDT_PERMANENT_DYNAMIC
        {
            Err(Reason::OPTION_NOT_VALID_FOR_TYPE)
        } else if queue.uncommitted > 0 || queue.depth > 0 && options.contains(CloseOptions::DELETE)
        {
            Err(Reason::Q_NOT_EMPTY)
        } else {
            Ok(Some(queue.id))
        }
    }
}
