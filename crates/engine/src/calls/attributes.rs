//! MQINQ and MQSET, and the attributes whose values the engine works out.

use std::sync::Arc;

use mqi::{Name, OpenOptions, Reason, consts::*};
use objects::{Access, Attribute, Content, Kind, Namespace, Object, Shape, Value, attributes_of};

use crate::{
    COMMAND_QUEUE, ConnectionId, Engine, Hobj, Time, handle::Target, monitoring::ObjectCall,
};

/// The release of IBM MQ whose interface this is. Clients choose their features by it.
pub(crate) const COMMAND_LEVEL: i32 = 943;
const VERSION: &str = "09040300";
const SELECTORS_MAX: usize = 256;

/// What MQSET may change.
const SETTABLE: [i32; 8] = [
    MQCA_TRIGGER_DATA,
    MQIA_DIST_LISTS,
    MQIA_INHIBIT_GET,
    MQIA_INHIBIT_PUT,
    MQIA_TRIGGER_CONTROL,
    MQIA_TRIGGER_DEPTH,
    MQIA_TRIGGER_MSG_PRIORITY,
    MQIA_TRIGGER_TYPE,
];

/// The result of MQINQ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inquired {
    /// The integer attributes, in the order of their selectors.
    pub integers: Vec<i32>,
    /// The text attributes, each padded to its full width.
    pub characters: Vec<u8>,
    /// A warning, or [`Reason::NONE`].
    pub warning: Reason,
}

impl Engine {
    /// The present value of any attribute of an object.
    pub fn attribute(&self, object: &Object, id: i32) -> Option<Value> {
        if object.kind.attribute(id)?.access == Access::Name {
            return Some(object.name.as_str().into());
        }
        let queue = || Some(&self.queues[&self.catalog.queue(&object.name)?]);
        let count = |count: usize| i32::try_from(count).unwrap_or(i32::MAX).into();
        Some(match id {
            MQIA_CURRENT_Q_DEPTH => count(queue()?.depth.total()),
            MQIA_OPEN_INPUT_COUNT => count(queue()?.opens.input),
            MQIA_OPEN_OUTPUT_COUNT => count(queue()?.opens.output),
            MQIA_NAME_COUNT => count(object.texts(MQCA_NAMES).len()),
            MQIA_COMMAND_LEVEL => COMMAND_LEVEL.into(),
            MQCA_VERSION => VERSION.into(),
            MQIA_ADVANCED_CAPABILITY
            | MQIA_AMQP_CAPABILITY
            | MQIA_PROT_POLICY_CAPABILITY
            | MQIA_XR_CAPABILITY => MQCAP_NOT_SUPPORTED.into(),
            _ => object.get(id)?.clone(),
        })
    }

    /// MQINQ.
    pub fn inquire(
        &mut self,
        connection: ConnectionId,
        hobj: Hobj,
        selectors: &[i32],
    ) -> Result<Inquired, Reason> {
        let result = self.read_attributes(connection, hobj, selectors);
        self.count_call(
            connection,
            ObjectCall::Inquire,
            self.subject(connection, hobj),
            result.is_err(),
        );
        result
    }

    fn read_attributes(
        &mut self,
        connection: ConnectionId,
        hobj: Hobj,
        selectors: &[i32],
    ) -> Result<Inquired, Reason> {
        let object = self.definition(connection, hobj, OpenOptions::INQUIRE, selectors)?;
        let is_advertised =
            self.connections[connection.0].handle(hobj)?.advertised_queue().is_some();
        let mut answer = Inquired::default();
        for &id in selectors {
            let attribute = selected(object.kind, id)?;
            let value = match id {
                MQIA_Q_TYPE if is_advertised => Some(MQQT_CLUSTER.into()),
                _ if is_advertised && !attributes_of("QCLUSTER").iter().any(|row| row.id == id) => {
                    None
                }
                _ => self.attribute(&object, id),
            };
            if value.is_none() {
                answer.warning = Reason::SELECTOR_NOT_FOR_TYPE;
            }
            let width = answer.characters.len() + attribute.length_max.unwrap_or(0);
            match value {
                Some(Value::Int(number)) => answer.integers.push(number),
                Some(Value::Text(text)) => {
                    answer.characters.extend(text.bytes());
                    answer.characters.resize(width, b' ');
                }
                Some(Value::Texts(names)) => {
                    answer.characters.extend(names.iter().flat_map(|name| Name::new(name).0))
                }
                _ if attribute.shape == Shape::Text => answer.characters.resize(width, b'*'),
                _ => answer.integers.push(MQIAV_NOT_APPLICABLE),
            }
        }
        // A depth tells of other connections' puts and gets.
        self.connections[connection.0].wait_for(self.journal.forced);
        Ok(answer)
    }

    /// MQSET. It changes all the attributes or none.
    pub fn set(
        &mut self,
        now: Time,
        connection: ConnectionId,
        hobj: Hobj,
        selectors: &[i32],
        integers: &[i32],
        characters: &[u8],
    ) -> Result<(), Reason> {
        let result =
            self.definition(connection, hobj, OpenOptions::SET, selectors).and_then(|old| {
                self.write_attributes(now, Object::clone(&old), selectors, integers, characters)?;
                self.report_set(now, connection, &old);
                Ok(())
            });
        self.count_call(
            connection,
            ObjectCall::Set,
            self.subject(connection, hobj),
            result.is_err(),
        );
        result
    }

    fn write_attributes(
        &mut self,
        now: Time,
        mut object: Object,
        selectors: &[i32],
        integers: &[i32],
        mut characters: &[u8],
    ) -> Result<(), Reason> {
        let mut integers = integers.iter();
        for &id in selectors {
            let attribute = object.kind.attribute(id).filter(|_| SETTABLE.contains(&id));
            let attribute = attribute.ok_or(Reason::SELECTOR_ERROR)?;
            let value = match attribute.length_max {
                Some(width) => {
                    let text =
                        characters.split_off(..width).ok_or(Reason::CHAR_ATTR_LENGTH_ERROR)?;
                    String::from_utf8_lossy(text).trim_end_matches('\0').into()
                }
                None => Value::Int(*integers.next().ok_or(Reason::INT_ATTR_COUNT_ERROR)?),
            };
            attribute.check(&value).map_err(|_| bad_value(id))?;
            object.set(id, value);
        }
        // No command could arrive to undo it.
        if object.name == COMMAND_QUEUE
            && (object.int(MQIA_INHIBIT_GET) == MQQA_GET_INHIBITED
                || object.int(MQIA_INHIBIT_PUT) == MQQA_PUT_INHIBITED)
        {
            return Err(Reason::INHIBIT_VALUE_ERROR);
        }
        self.define(now, object, false)
    }

    fn definition(
        &self,
        connection: ConnectionId,
        hobj: Hobj,
        purpose: OpenOptions,
        selectors: &[i32],
    ) -> Result<Arc<Object>, Reason> {
        let handle = self.connections[connection.0].handle(hobj)?;
        if !handle.options.contains(purpose) {
            return Err(match purpose {
                OpenOptions::SET => Reason::NOT_OPEN_FOR_SET,
                _ => Reason::NOT_OPEN_FOR_INQUIRE,
            });
        }
        if selectors.len() > SELECTORS_MAX {
            return Err(Reason::SELECTOR_LIMIT_EXCEEDED);
        }
        Ok(Arc::clone(match (&handle.target, handle.route()) {
            (Target::Definition(namespace, name), _) => {
                self.object(*namespace, &name.text()).ok_or(Reason::OBJECT_CHANGED)?
            }
            _ if let Some(queue) = handle.advertised_queue() => queue,
            (_, Some(route)) => &self.follow(route)?.0.object,
            (_, None) => return Err(Reason::SELECTOR_ERROR),
        }))
    }
}

/// The attribute that a selector names, for this kind of object or for another kind of queue.
fn selected(kind: Kind, id: i32) -> Result<&'static Attribute, Reason> {
    let namespace = kind.namespace();
    let kinds = Kind::ALL.iter().filter(|other| {
        **other == kind || namespace == Namespace::Queue && other.namespace() == namespace
    });
    (kinds.filter_map(|kind| kind.attribute(id)))
        .filter(|attribute| attribute.content != Content::Password)
        .find(|attribute| attribute.shape != Shape::Text || attribute.length_max.is_some())
        .ok_or(Reason::SELECTOR_ERROR)
}

fn bad_value(id: i32) -> Reason {
    match id {
        MQIA_INHIBIT_GET | MQIA_INHIBIT_PUT => Reason::INHIBIT_VALUE_ERROR,
        MQIA_TRIGGER_CONTROL => Reason::TRIGGER_CONTROL_ERROR,
        MQIA_TRIGGER_DEPTH => Reason::TRIGGER_DEPTH_ERROR,
        MQIA_TRIGGER_MSG_PRIORITY => Reason::TRIGGER_MSG_PRIORITY_ERR,
        MQIA_TRIGGER_TYPE => Reason::TRIGGER_TYPE_ERROR,
        _ => Reason::INT_ATTRS_ARRAY_ERROR,
    }
}
