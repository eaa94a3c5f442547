//! What each name in a selector refers to. Names are looked up once, when the selector is parsed.

use std::borrow::Cow;

use mqi::{
    Id, MessageFlags,
    consts::*,
    properties::{Value, bytes_from_hex},
};

use crate::message::Message;

#[derive(Clone)]
pub(crate) enum Name {
    /// A property, by its path in the folders.
    Property(Box<str>),
    /// A descriptor field or a JMS header field.
    Field(for<'a> fn(Message<'a>) -> Value<'a>),
    /// An integer field, which may be null.
    Integer(fn(Message<'_>) -> Option<i64>),
    /// Some of the report options, which are null if none is set.
    Report(i32),
    /// Text of a fixed width, without its padding.
    Padded(for<'a> fn(Message<'a>) -> Cow<'a, str>),
    /// An id as JMS shows it.
    IdText(Identity),
    /// The bytes behind that text, which are null where it is.
    IdBytes(Identity),
    /// An id as the descriptor holds it.
    IdField(Identity),
}

/// One of the descriptor's ids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Message,
    Correlation,
    Group,
}

impl Name {
    /// Any name is that of a property, unless it claims to be a descriptor field and is not.
    pub(crate) fn new(text: &str) -> Option<Self> {
        match text.strip_prefix("Root.MQMD.").or_else(|| text.strip_prefix("JMS_IBM_MQMD_")) {
            Some(field) => descriptor_field(field),
            None => jms_field(text)
                .or_else(|| provider_field(text.strip_prefix("JMS_IBM_")?))
                .or_else(|| Some(Self::Property(synonym(text).into()))),
        }
    }

    pub(crate) fn value<'a>(&self, message: Message<'a>) -> Value<'a> {
        let value = match self {
            Self::Property(path) => Some(message.property(path)),
            Self::Field(read) => Some(read(message)),
            Self::Integer(read) => read(message).map(Value::Integer),
            Self::Report(mask) => {
                let options = message.descriptor.report & mask;
                (options != 0).then_some(Value::Integer(options.into()))
            }
            Self::Padded(read) => Some(Value::Text(read(message))),
            Self::IdText(identity) => identity.text(message).map(Value::Text),
            Self::IdBytes(identity) => identity.id(message).map(|id| bytes(&id.0)),
            Self::IdField(identity) => Some(bytes(&identity.field(message).0)),
        };
        value.unwrap_or(Value::Null)
    }

    pub(crate) fn identity(&self) -> Option<Identity> {
        match *self {
            Self::IdText(id) | Self::IdBytes(id) | Self::IdField(id) => Some(id),
            _ => None,
        }
    }

    /// Whether [`align`](Self::align) may change a literal.
    pub(crate) fn needs_alignment(&self) -> bool {
        matches!(self, Self::Padded(_) | Self::IdText(_))
    }

    /// Prepares a test of equality with a literal that has more than one spelling: padding does
    /// not count, and `'ID:hex'` stands for the bytes of an id, in either case and padded with zeros.
    pub(crate) fn align(self, literal: Value<'static>) -> (Self, Value<'static>) {
        match (&self, &literal) {
            (Self::Padded(_), Value::Text(text)) => {
                (self, Value::Text(text.trim_end_matches(' ').to_owned().into()))
            }
            (&Self::IdText(identity), _) => match id_bytes(&literal) {
                Some(id) => (Self::IdBytes(identity), Value::Bytes(id.into())),
                None => (self, literal),
            },
            _ => (self, literal),
        }
    }
}

impl Identity {
    fn field(self, message: Message<'_>) -> &Id {
        match self {
            Self::Message => &message.descriptor.msg_id,
            Self::Correlation => &message.descriptor.correl_id,
            Self::Group => &message.descriptor.group_id,
        }
    }

    fn id(self, message: Message<'_>) -> Option<&Id> {
        let is_shown = self != Self::Group || message.is_in_group();
        Some(self.field(message)).filter(|id| is_shown && !id.is_none())
    }

    /// The application's own text is kept in a folder, as the descriptor has room for only a part.
    fn text(self, message: Message<'_>) -> Option<Cow<'_, str>> {
        let own = match self {
            Self::Message => None,
            Self::Correlation => message.text("jms.Cid"),
            Self::Group => message.text("jms.Gid"),
        };
        own.or_else(|| Some(format!("ID:{}", self.id(message)?.to_string().to_lowercase()).into()))
    }
}

fn id_bytes(literal: &Value<'_>) -> Option<Vec<u8>> {
    let mut id = match literal {
        Value::Text(text) => bytes_from_hex(text.strip_prefix("ID:")?)?,
        Value::Bytes(bytes) => bytes.to_vec(),
        _ => return None,
    };
    (1..=size_of::<Id>()).contains(&id.len()).then(|| {
        id.resize(size_of::<Id>(), 0);
        id
    })
}

fn bytes(bytes: &[u8]) -> Value<'_> {
    Value::Bytes(bytes.into())
}

macro_rules! integer {
    ($field:ident) => {
        Name::Integer(|message| Some(message.descriptor.$field.into()))
    };
}

macro_rules! padded {
    ($field:ident) => {
        Name::Padded(|message| message.descriptor.$field.text())
    };
}

fn descriptor_field(name: &str) -> Option<Name> {
    Some(match name {
        "Report" => integer!(report),
        "MsgType" => integer!(msg_type),
        "Expiry" => integer!(expiry),
        "Feedback" => integer!(feedback),
        "Encoding" => integer!(encoding),
        "CodedCharSetId" => integer!(ccsid),
        "Format" => padded!(format),
        "Priority" => integer!(priority),
        "Persistence" => integer!(persistence),
        "MsgId" => Name::IdField(Identity::Message),
        "CorrelId" => Name::IdField(Identity::Correlation),
        "BackoutCount" => integer!(backout_count),
        "ReplyToQ" => padded!(reply_to_q),
        "ReplyToQMgr" => padded!(reply_to_q_mgr),
        "UserIdentifier" => padded!(user_identifier),
        "AccountingToken" => Name::Field(|message| bytes(&message.descriptor.accounting_token)),
        "ApplIdentityData" => padded!(appl_identity_data),
        "PutApplType" => integer!(put_appl_type),
        "PutApplName" => padded!(put_appl_name),
        "PutDate" => padded!(put_date),
        "PutTime" => padded!(put_time),
        "ApplOriginData" => padded!(appl_origin_data),
        "GroupId" => Name::IdField(Identity::Group),
        "MsgSeqNumber" => integer!(msg_seq_number),
        "Offset" => integer!(offset),
        "MsgFlags" => integer!(msg_flags),
        "OriginalLength" => integer!(original_length),
        _ => return None,
    })
}

fn jms_field(name: &str) -> Option<Name> {
    Some(match name {
        "JMSCorrelationID" => Name::IdText(Identity::Correlation),
        "JMSDeliveryMode" => Name::Field(|message| message.delivery_mode()),
        "JMSDeliveryTime" => Name::Integer(|message| message.delivery_time()),
        "JMSExpiration" => Name::Integer(|message| message.expiration()),
        "JMSMessageID" => Name::IdText(Identity::Message),
        "JMSPriority" => integer!(priority),
        "JMSRedelivered" => Name::Field(|m| Value::Boolean(m.descriptor.backout_count > 0)),
        "JMSReplyTo" => Name::Field(|message| message.reply_to().map_or(Value::Null, Value::Text)),
        "JMSTimestamp" => Name::Integer(|message| message.timestamp()),
        "JMSType" => Name::Field(|message| message.message_type().map_or(Value::Null, Value::Text)),
        "JMSXAppID" => padded!(put_appl_name),
        "JMSXDeliveryCount" => Name::Integer(|m| Some(i64::from(m.descriptor.backout_count) + 1)),
        "JMSXGroupID" => Name::IdText(Identity::Group),
        "JMSXGroupSeq" => Name::Integer(|message| message.group_sequence()),
        "JMSXUserID" => padded!(user_identifier),
        _ => return None,
    })
}

/// The names that start with `JMS_IBM_`.
fn provider_field(name: &str) -> Option<Name> {
    Some(match name {
        "Feedback" | "MsgType" | "PutApplType" | "PutDate" | "PutTime" => descriptor_field(name)?,
        "Character_Set" => Name::Integer(|message| Some(message.body().ccsid.into())),
        "Encoding" => Name::Integer(|message| Some(message.body().encoding.into())),
        "Format" => Name::Padded(|message| message.body().format.to_string().into()),
        "Last_Msg_In_Group" => Name::Field(|message| {
            Value::Boolean(message.descriptor.flags().contains(MessageFlags::LAST_MSG_IN_GROUP))
        }),
        "Retain" => {
            Name::Integer(|m| (m.property("mqps.Ret") == Value::Boolean(true)).then_some(1))
        }
        "Report_COA" => Name::Report(MQRO_COA_WITH_FULL_DATA),
        "Report_COD" => Name::Report(MQRO_COD_WITH_FULL_DATA),
        "Report_Discard_Msg" => Name::Report(MQRO_DISCARD_MSG),
        "Report_Exception" => Name::Report(MQRO_EXCEPTION_WITH_FULL_DATA),
        "Report_Expiration" => Name::Report(MQRO_EXPIRATION_WITH_FULL_DATA),
        "Report_NAN" => Name::Report(MQRO_NAN),
        "Report_PAN" => Name::Report(MQRO_PAN),
        "Report_Pass_Correl_ID" => Name::Report(MQRO_PASS_CORREL_ID),
        "Report_Pass_Msg_ID" => Name::Report(MQRO_PASS_MSG_ID),
        _ => return None,
    })
}

fn synonym(name: &str) -> &str {
    match name {
        "JMSDestination" => "jms.Dst",
        "MQIsRetained" => "mqps.Ret",
        "MQSubUserData" | "JMS_IBM_SubscriptionUserData" => "mqps.Sud",
        "MQTopicString" => "mqps.Top",
        _ => name,
    }
}
