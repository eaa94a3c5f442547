//! Opening an object: by MQOPEN with its FOPA, or by the private call with its LPOO.

use mqi::{
    Name, ObjectDescriptor, OpenOptions,
    charset::Charset,
    codec::{ByteOrder, Error, Form, Reader, Writer},
    consts::*,
    layout,
};

use super::Direction;

/// The arguments of an open, which are the same for both calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Open {
    /// What to open.
    pub object: ObjectDescriptor,
    /// What for.
    pub options: OpenOptions,
    /// The version of the FOPA or LPOO that holds the fields below; 0 if an MQOPEN has none.
    pub extension_version: i32,
    /// Only in the private call, and repeated in its reply.
    pub private_options: i32,
    /// Output: the queue's defaults, which the client applies itself.
    pub defaults: OpenDefaults,
    /// Older clients do not ask about it.
    pub protection: Option<Protection>,
}

/// What a client needs to know of a queue. All are -1 in a call, and for other objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenDefaults {
    /// DEFPSIST: `MQPER_*`.
    pub persistence: i32,
    /// DEFPRESP: `MQPRT_*`.
    pub put_response: i32,
    /// DEFREADA: `MQREADA_*`.
    pub read_ahead: i32,
    /// PROPCTL: `MQPROP_*`.
    pub property_control: i32,
}

layout!(OpenDefaults: [persistence, put_response, read_ahead, property_control]);

impl Default for OpenDefaults {
    fn default() -> Self {
        Self { persistence: -1, put_response: -1, read_ahead: -1, property_control: -1 }
    }
}

/// The question of how a queue's messages are to be signed or encrypted, and the answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Protection {
    /// Output: where messages go that break the policy.
    pub error_queue: Name,
    /// Only in the call: the most bytes of policy to return.
    pub policy_room: usize,
    /// Only in the reply. Without it, Java clients look the policy up themselves.
    pub policy: Vec<u8>,
}

impl Protection {
    const BYTES: usize = 56;

    /// Answers that `queue` has no policy, which saves the client a round trip for each open.
    pub fn set_no_policy(&mut self, queue: &Name) {
        let mut policy = Vec::new();
        let form = Form { order: ByteOrder::Big, charset: Charset::LATIN_1 };
        let mut pcf = Writer::new(&mut policy, form);
        pcf.write(&[MQCFT_USER, 36, MQCFH_VERSION_3, MQCMD_NONE, 1, MQCFC_LAST, MQCC_OK, 0, 8]);
        pcf.write(&[MQCFT_INTEGER, 16, 5, 1]);
        pcf.write(&[MQCFT_STRING, 68, 6, Charset::LATIN_1.ccsid().into(), 48]);
        pcf.write(&queue.normalized());
        for parameter in [7, 8, 9, 14, 10, 12] {
            pcf.write(&[MQCFT_INTEGER, 16, parameter, 0]);
        }
        if policy.len() <= self.policy_room {
            self.policy = policy;
        }
    }

    /// `origin` stands where the policy's offset counts from.
    fn read(
        reader: &mut Reader<'_>,
        mut origin: Reader<'_>,
        direction: Direction,
    ) -> Result<Self, Error> {
        let mut protection = Self { error_queue: reader.read()?, ..Self::default() };
        let (offset, length) = (reader.count("policy offset")?, reader.count("policy length")?);
        match direction {
            Direction::Call => protection.policy_room = length,
            Direction::Reply if offset == 0 || length == 0 => {}
            Direction::Reply => {
                origin.bytes(offset)?;
                protection.policy = origin.bytes(length)?.to_vec();
            }
        }
        Ok(protection)
    }

    /// Leaves the offset 0, and returns its position.
    fn write(&self, writer: &mut Writer<'_>, direction: Direction) -> usize {
        writer.write(&self.error_queue);
        let offset_position = writer.position();
        writer.count(0);
        writer.count(match direction {
            Direction::Call => self.policy_room,
            Direction::Reply => self.policy.len(),
        });
        offset_position
    }

    fn write_policy(&self, writer: &mut Writer<'_>, origin: usize, offset_position: usize) {
        writer.set_count(offset_position, writer.position() - origin);
        writer.bytes(&self.policy);
    }
}

impl Open {
    const FOPA_BYTES: usize = 28;
    /// The private options that save a message's identity context and its origin context.
    const SAVE_CONTEXT: i32 = 0x01 | 0x02;

    /// An MQOPEN that asks for the queue's defaults.
    pub fn new(object: ObjectDescriptor, options: OpenOptions) -> Self {
        let defaults = OpenDefaults::default();
        Self {
            object,
            options,
            extension_version: 1,
            private_options: 0,
            defaults,
            protection: None,
        }
    }

    /// `options`, with what the private options add. A JMS consumer asks only there for context to
    /// be saved, which it then passes on when it moves a poison message.
    pub fn effective_options(&self) -> OpenOptions {
        let input =
            OpenOptions::INPUT_AS_Q_DEF | OpenOptions::INPUT_SHARED | OpenOptions::INPUT_EXCLUSIVE;
        if self.private_options & Self::SAVE_CONTEXT != 0 && self.options.intersects(input) {
            self.options | OpenOptions::SAVE_ALL_CONTEXT
        } else {
            self.options
        }
    }

    pub(super) fn policy_room(&self) -> usize {
        self.protection.as_ref().map_or(0, |protection| protection.policy_room)
    }

    pub(super) fn string_room(&self) -> usize {
        [&self.object.selection_string, &self.object.res_object_string]
            .map(|string| usize::try_from(string.buffer_size).unwrap_or(0))
            .into_iter()
            .fold(0, usize::saturating_add)
    }

    pub(super) fn read(reader: &mut Reader<'_>, direction: Direction) -> Result<Self, Error> {
        let mut open = Self { extension_version: 0, ..Self::new(reader.read()?, reader.read()?) };
        if reader.is_at("FOPA") {
            let origin = reader.clone();
            // The reply can repeat only the fields that are known here.
            open.extension_version = reader.version("FOPA", i32::MAX)?.min(2);
            let length = reader.count("FOPA length")?;
            open.defaults = reader.read()?;
            if length >= Self::FOPA_BYTES + Protection::BYTES {
                open.protection = Some(Protection::read(reader, origin, direction)?);
            }
        }
        Ok(open)
    }

    pub(super) fn write(&self, writer: &mut Writer<'_>, direction: Direction) {
        writer.write(&self.object);
        writer.write(&self.options);
        if self.extension_version == 0 {
            return;
        }
        let origin = writer.position();
        writer.version("FOPA", self.extension_version);
        writer.count(Self::FOPA_BYTES + self.protection.as_ref().map_or(0, |_| Protection::BYTES));
        writer.write(&self.defaults);
        if let Some(protection) = &self.protection {
            let offset_position = protection.write(writer, direction);
            if direction == Direction::Reply {
                protection.write_policy(writer, origin, offset_position);
            }
        }
    }

    /// `origin` stands at the start of the block that holds this.
    pub(super) fn read_private(
        reader: &mut Reader<'_>,
        origin: Reader<'_>,
        direction: Direction,
    ) -> Result<Self, Error> {
        Ok(Self {
            extension_version: reader.version("LPOO", i32::MAX)?,
            options: reader.read()?,
            private_options: reader.read()?,
            defaults: reader.read()?,
            protection: (!reader.is_at("OD  "))
                .then(|| Protection::read(reader, origin, direction))
                .transpose()?,
            object: reader.read()?,
        })
    }

    /// `origin` is the position of the block that holds this.
    pub(super) fn write_private(
        &self,
        writer: &mut Writer<'_>,
        origin: usize,
        direction: Direction,
    ) {
        writer.version("LPOO", self.extension_version);
        writer.write(&[self.options.bits(), self.private_options]);
        writer.write(&self.defaults);
        let Some(protection) = &self.protection else { return writer.write(&self.object) };
        let offset_position = protection.write(writer, direction);
        writer.write(&self.object);
        if direction == Direction::Reply && !protection.policy.is_empty() {
            protection.write_policy(writer, origin, offset_position);
        }
    }
}
