//! The flows by which listeners and read-ahead get messages: REQUEST_MSGS, ASYNC_MESSAGE and
//! NOTIFICATION.

use bitflags::bitflags;
use bytes::Bytes;
use mqi::{
    Chars, Descriptor, GetOptions, Id, MatchOptions, MessageFlags, Name, Reason, Token,
    codec::{Error, Field, Reader, Writer, padding},
    transparent_layout,
};

use crate::{codes::codes, reassembly::Extent};

/// All three flows begin with this number. A later one would only add fields at the end.
const VERSION: i32 = 1;

fn read_version(reader: &mut Reader<'_>) -> Result<(), Error> {
    match reader.read()? {
        VERSION.. => Ok(()),
        version => Err(Error::Value("version", version.into())),
    }
}

bitflags! {
    /// What a request for messages says about the client.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RequestFlags: i32 {
        /// Its listeners have finished with every message up to the request's global index.
        const IDLE = 0x01;
        /// Try now, and answer with [`Notice::CHECKED`].
        const CHECK = 0x02;
        /// After that try, no request stands.
        const WITHDRAW = 0x04;
        /// An application thread is in a synchronous get.
        const APPLICATION_WAITS = 0x08;
    }

    /// A delivered message's place among groups and segments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MessageStatus: u16 {
        /// Queue managers always set this.
        const PRESENT = 0x01;
        /// The message may be segmented.
        const SEGMENTATION_ALLOWED = 0x02;
        /// It is a segment, but not the last.
        const SEGMENT = 0x04;
        /// It is the last segment.
        const LAST_SEGMENT = 0x08;
        /// It is in a group, but not the last.
        const IN_GROUP = 0x10;
        /// It is the last in its group.
        const LAST_IN_GROUP = 0x20;
    }
}

transparent_layout!(flags MessageStatus);

impl From<MessageFlags> for MessageStatus {
    fn from(flags: MessageFlags) -> Self {
        let last_segment = flags.contains(MessageFlags::LAST_SEGMENT);
        let last_in_group = flags.contains(MessageFlags::LAST_MSG_IN_GROUP);
        let mut status = Self::PRESENT;
        status.set(Self::SEGMENTATION_ALLOWED, flags.contains(MessageFlags::SEGMENTATION_ALLOWED));
        status.set(Self::SEGMENT, flags.contains(MessageFlags::SEGMENT) && !last_segment);
        status.set(Self::LAST_SEGMENT, last_segment);
        status.set(Self::IN_GROUP, flags.contains(MessageFlags::MSG_IN_GROUP) && !last_in_group);
        status.set(Self::LAST_IN_GROUP, last_in_group);
        status
    }
}

/// REQUEST_MSGS: a client asks for messages on one handle. It replaces any earlier request there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestMessages {
    /// The open queue.
    pub handle: i32,
    /// Descriptors and data received on the handle since its previous request.
    pub received_bytes: i32,
    /// The room for read-ahead; 1 means one message.
    pub wanted_bytes: i32,
    /// The most data to send of one message; -1 for no limit.
    pub buffer_length: i32,
    /// As in MQGET.
    pub options: GetOptions,
    /// For information only: the client does the timing.
    pub wait_interval: i32,
    /// For information only: whether the client reads ahead.
    pub queue_status: i32,
    /// What the client is doing.
    pub flags: RequestFlags,
    /// That of the last message that the client has received in this conversation.
    pub global_index: i32,
    /// Without one, the handle's last selection holds.
    pub selection: Option<Selection>,
}

/// Which messages a client wants, and in what form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Repeated in each message sent for this selection.
    pub index: u16,
    /// The version of MQMD wanted.
    pub descriptor_version: u16,
    /// The character set to convert to.
    pub ccsid: i32,
    /// The encoding to convert to.
    pub encoding: i32,
    /// Matched only if its option is set, like the fields below.
    pub msg_seq_number: i32,
    /// The offset of a segment.
    pub offset: i32,
    /// Which fields count.
    pub match_options: MatchOptions,
    /// The message id. All zeros match anything, here and below.
    pub msg_id: Id,
    /// The correlation id.
    pub correl_id: Id,
    /// The group id.
    pub group_id: Id,
    /// The message token.
    pub token: Token,
}

impl RequestMessages {
    const SELECTION_FOLLOWS: i32 = 0x10;
}

impl Field for RequestMessages {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        read_version(reader)?;
        let [handle, received_bytes, wanted_bytes, buffer_length] = reader.read()?;
        let options = reader.read()?;
        let [wait_interval, queue_status, flags, global_index] = reader.read::<[i32; 4]>()?;
        let selected = flags & Self::SELECTION_FOLLOWS != 0;
        Ok(Self {
            handle,
            received_bytes,
            wanted_bytes,
            buffer_length,
            options,
            wait_interval,
            queue_status,
            flags: RequestFlags::from_bits_retain(flags & !Self::SELECTION_FOLLOWS),
            global_index,
            selection: selected.then(|| reader.read()).transpose()?,
        })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        let selected = if self.selection.is_some() { Self::SELECTION_FOLLOWS } else { 0 };
        let flags = self.flags.bits() | selected;
        writer.write(&[VERSION, self.handle, self.received_bytes, self.wanted_bytes]);
        writer.write(&[self.buffer_length, self.options.bits(), self.wait_interval]);
        writer.write(&[self.queue_status, flags, self.global_index]);
        writer.list(self.selection.as_slice());
    }
}

macro_rules! selection_layout {
    ($($field:ident),+; $($option:ident: $optional:ident),+) => {
        impl Field for Selection {
            fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
                let mut selection = Self { $($field: reader.read()?,)+ ..Self::default() };
                $(if selection.match_options.contains(MatchOptions::$option) {
                    selection.$optional = reader.read()?;
                })+
                Ok(selection)
            }

            fn write(&self, writer: &mut Writer<'_>) {
                $(writer.write(&self.$field);)+
                $(if self.match_options.contains(MatchOptions::$option) {
                    writer.write(&self.$optional);
                })+
            }
        }
    };
}

selection_layout! {
    index, descriptor_version, ccsid, encoding, msg_seq_number, offset, match_options;
    MSG_ID: msg_id, CORREL_ID: correl_id, GROUP_ID: group_id, MSG_TOKEN: token
}

/// ASYNC_MESSAGE: a message that was requested. It goes with request id [`Frame::ONE_WAY`].
///
/// [`Frame::ONE_WAY`]: crate::Frame::ONE_WAY
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AsyncMessage {
    /// The open queue.
    pub handle: i32,
    /// Counts from 1 for each handle, and comes back in MQCLOSE.
    pub message_index: i32,
    /// Counts from 1 for each conversation, and comes back in requests.
    pub global_index: i32,
    /// The index of the handle's current selection.
    pub selection_index: u16,
    /// None, or a warning.
    pub reason: Reason,
    /// The full length of the message, of which `data` may be only the start.
    pub message_length: usize,
    /// Finds this message in a later request.
    pub token: Token,
    /// Made from the descriptor's flags.
    pub status: MessageStatus,
    /// The queue that the handle's name led to.
    pub resolved_queue: Name,
    /// 1 or 2.
    pub descriptor_version: i32,
    /// The message's descriptor.
    pub descriptor: Descriptor,
    /// The data that is sent.
    pub data: Bytes,
}

impl AsyncMessage {
    /// Where the queue's name begins. Padding after it makes a multiple of 4 from the start.
    const NAME_OFFSET: usize = 55;

    pub(crate) fn prefix(&self) -> Prefix {
        let Self { handle, message_index, global_index, selection_index, .. } = *self;
        Prefix { handle, message_index, global_index, segment_index: 0, selection_index }
    }

    pub(crate) fn read(
        reader: &mut Reader<'_>,
        extent: &mut Option<Extent>,
    ) -> Result<Self, Error> {
        let (prefix, _) = Prefix::read(reader)?;
        let reason = reader.read()?;
        *extent = Some(Extent::Exactly(reader.count("data length")?));
        let message_length = reader.count("message length")?;
        let token = reader.read()?;
        let status = reader.read()?;
        let name_length = reader.read::<u8>()?.into();
        let resolved_queue = read_name(reader, name_length)?;
        reader.skip_padding(Self::NAME_OFFSET + name_length);
        let (descriptor, descriptor_version) = Descriptor::read(reader)?;
        Ok(Self {
            handle: prefix.handle,
            message_index: prefix.message_index,
            global_index: prefix.global_index,
            selection_index: prefix.selection_index,
            reason,
            message_length,
            token,
            status,
            resolved_queue,
            descriptor_version,
            descriptor,
            data: Bytes::new(),
        })
    }

    /// Writes the structures as they are when one segment holds the whole message.
    pub(crate) fn write(&self, writer: &mut Writer<'_>) {
        self.prefix().write(self.data.len(), writer);
        writer.write(&self.reason);
        writer.count(self.data.len());
        writer.count(self.message_length);
        writer.write(&self.token);
        writer.write(&self.status);
        // Queue managers end the name with one blank, if there is room for it.
        let Chars(name) = self.resolved_queue.normalized();
        let name = name.get(..=self.resolved_queue.trimmed().len()).unwrap_or(&name);
        writer.write(&(name.len() as u8));
        writer.text(name);
        writer.zeros(padding(Self::NAME_OFFSET + name.len()));
        self.descriptor.write(self.descriptor_version, writer);
    }
}

/// Reads a name of `length` characters, of which any beyond 48 can only be padding.
pub(crate) fn read_name(reader: &mut Reader<'_>, length: usize) -> Result<Name, Error> {
    let mut name = Name::BLANK;
    let text = reader.bytes(length)?;
    let kept = &mut name.0[..length.min(48)];
    kept.copy_from_slice(&text[..kept.len()]);
    reader.form().charset.decode(kept);
    Ok(name)
}

/// What every segment of an ASYNC_MESSAGE begins with, along with the length of its data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix {
    handle: i32,
    message_index: i32,
    global_index: i32,
    pub(crate) segment_index: u16,
    selection_index: u16,
}

impl Prefix {
    pub(crate) const BYTES: usize = 24;

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<(Self, usize), Error> {
        read_version(reader)?;
        let [handle, message_index, global_index] = reader.read()?;
        let data_bytes = reader.count("segment's data length")?;
        let [segment_index, selection_index] = reader.read()?;
        let prefix = Self { handle, message_index, global_index, segment_index, selection_index };
        Ok((prefix, data_bytes))
    }

    pub(crate) fn write(&self, data_bytes: usize, writer: &mut Writer<'_>) {
        writer.write(&[VERSION, self.handle, self.message_index, self.global_index]);
        writer.count(data_bytes);
        writer.write(&[self.segment_index, self.selection_index]);
    }
}

codes! {
    /// What a [`Notification`] says.
    Notice(i32) {
        /// From the server: a listener cannot get. The value is the reason.
        GET_INHIBITED = 1,
        /// From the server: it can again. The value must be 2494.
        GET_ALLOWED = 2,
        /// From the client: its listeners are started (2), suspended (3) or stopped (0).
        CONNECTION_STATE = 3,
        CONNECTION_STATE_REPLY = 4,
        /// From the client: the handle has a listener (0x10), or has none (0).
        QUEUE_STATE = 5,
        QUEUE_STATE_REPLY = 6,
        /// From the server: gets that fail if quiescing are to fail from now on.
        QUIESCING = 7,
        /// From the client: [`RequestFlags::IDLE`], with the global index as the value.
        IDLE = 8,
        TRANSACTION_REVOKE = 9,
        TRANSACTION_REVOKE_REPLY = 10,
        /// From the server: the answer to [`RequestFlags::CHECK`].
        CHECKED = 11,
        /// From the server: a synchronous get fails. The value is the reason.
        GET_FAILED = 14,
        /// From the client: its handles are restored.
        RECONNECTION_COMPLETE = 17,
    }
}

/// NOTIFICATION: news about requests for messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notification {
    /// An open queue, or -1 for the whole conversation.
    pub handle: i32,
    /// What has happened.
    pub code: Notice,
    /// Its meaning depends on the code.
    pub value: i32,
}

impl Notification {
    /// The value of [`Notice::CONNECTION_STATE`] when listeners run.
    pub const STARTED: i32 = 2;
    /// The bit in the value of [`Notice::QUEUE_STATE`] that marks a listener.
    pub const LISTENER: i32 = 0x10;
    /// The value of [`Notice::GET_ALLOWED`].
    pub const GET_ENABLED: i32 = 2494;
}

impl Field for Notification {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        read_version(reader)?;
        Ok(Self { handle: reader.read()?, code: reader.read()?, value: reader.read()? })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.write(&[VERSION, self.handle, self.code.0, self.value]);
    }
}
