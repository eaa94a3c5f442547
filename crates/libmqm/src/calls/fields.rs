//! Which field of a C structure is which field of the `mqi` crate's.

use mqi::{
    Chars, Descriptor, GetMessageOptions, GetOptions, Id, MatchOptions, ObjectDescriptor,
    OpenOptions, PutMessageOptions, PutOptions, Reason, StatusReport, SubscribeOptions,
    SubscriptionDescriptor, SubscriptionRequestOptions, Token,
};

use crate::boundary::layouts::*;

/// A field's type, and `C` its type in a C structure.
trait Field<C> {
    fn from_c(value: C) -> Self;
    fn to_c(&self) -> C;
}

impl<T: Copy> Field<T> for T {
    fn from_c(value: T) -> Self {
        value
    }

    fn to_c(&self) -> T {
        *self
    }
}

/// Text may end at a NUL, with anything after it.
impl<const N: usize> Field<[u8; N]> for Chars<N> {
    fn from_c(value: [u8; N]) -> Self {
        Self(value).normalized()
    }

    fn to_c(&self) -> [u8; N] {
        self.0
    }
}

macro_rules! wrapped {
    ($($type:ty: $c:ty = $new:expr, $old:expr;)+) => {$(
        impl Field<$c> for $type {
            fn from_c(value: $c) -> Self {
                $new(value)
            }

            fn to_c(&self) -> $c {
                $old(self)
            }
        }
    )+};
}

wrapped! {
    Id: [u8; 24] = Id, |id: &Id| id.0;
    Token: [u8; 16] = Token, |token: &Token| token.0;
    Reason: i32 = Reason, |reason: &Reason| reason.0;
    GetOptions: i32 = Self::from_bits_retain, Self::bits;
    MatchOptions: i32 = Self::from_bits_retain, Self::bits;
    OpenOptions: i32 = Self::from_bits_retain, Self::bits;
    PutOptions: i32 = Self::from_bits_retain, Self::bits;
    SubscribeOptions: i32 = Self::from_bits_retain, Self::bits;
}

/// `load` reads both lists of fields, and `update` writes the second.
macro_rules! fields {
    ($(
        $c:ident = $rust:ident { $($in_c:ident: $in:ident),* } -> { $($out_c:ident: $out:ident),* }
    )+) => {$(
        impl $c {
            #[allow(clippy::needless_update, reason = "some lists are complete")]
            pub(crate) fn load(&self) -> $rust {
                $rust {
                    $($in: Field::from_c(self.$in_c),)*
                    $($out: Field::from_c(self.$out_c),)*
                    ..$rust::default()
                }
            }

            pub(crate) fn update(&mut self, answer: &$rust) {
                $(self.$out_c = answer.$out.to_c();)*
            }
        }
    )+};
}

fields! {
    MQMD = Descriptor {} -> {
        Report: report, MsgType: msg_type, Expiry: expiry, Feedback: feedback, Encoding: encoding,
        CodedCharSetId: ccsid, Format: format, Priority: priority, Persistence: persistence,
        MsgId: msg_id, CorrelId: correl_id, BackoutCount: backout_count, ReplyToQ: reply_to_q,
        ReplyToQMgr: reply_to_q_mgr, UserIdentifier: user_identifier,
        AccountingToken: accounting_token, ApplIdentityData: appl_identity_data,
        PutApplType: put_appl_type, PutApplName: put_appl_name, PutDate: put_date,
        PutTime: put_time, ApplOriginData: appl_origin_data, GroupId: group_id,
        MsgSeqNumber: msg_seq_number, Offset: offset, MsgFlags: msg_flags,
        OriginalLength: original_length
    }

    MQOD = ObjectDescriptor {
        Version: version, ObjectType: object_type, DynamicQName: dynamic_q_name,
        AlternateUserId: alternate_user_id, AlternateSecurityId: alternate_security_id
    } -> {
        ObjectName: object_name, ObjectQMgrName: object_q_mgr_name,
        KnownDestCount: known_dest_count, UnknownDestCount: unknown_dest_count,
        InvalidDestCount: invalid_dest_count, ResolvedQName: resolved_q_name,
        ResolvedQMgrName: resolved_q_mgr_name, ResolvedType: resolved_type
    }

    MQPMO = PutMessageOptions {
        Version: version, Options: options, Context: context, PutMsgRecFields: put_msg_rec_fields,
        PubLevel: pub_level
    } -> {
        KnownDestCount: known_dest_count, UnknownDestCount: unknown_dest_count,
        InvalidDestCount: invalid_dest_count, ResolvedQName: resolved_q_name,
        ResolvedQMgrName: resolved_q_mgr_name
    }

    MQGMO = GetMessageOptions {
        Version: version, Options: options, WaitInterval: wait_interval, MatchOptions: match_options
    } -> {
        ResolvedQName: resolved_q_name, GroupStatus: group_status, SegmentStatus: segment_status,
        Segmentation: segmentation, MsgToken: msg_token, ReturnedLength: returned_length
    }

    MQSD = SubscriptionDescriptor {
        Options: options, AlternateUserId: alternate_user_id,
        AlternateSecurityId: alternate_security_id
    } -> {
        ObjectName: object_name, SubExpiry: sub_expiry, SubCorrelId: sub_correl_id,
        PubPriority: pub_priority, PubAccountingToken: pub_accounting_token,
        PubApplIdentityData: pub_appl_identity_data, SubLevel: sub_level
    }

    MQSRO = SubscriptionRequestOptions { Options: options } -> { NumPubs: num_pubs }

    MQSTS = StatusReport { Version: version } -> {
        CompCode: comp_code, Reason: reason, PutSuccessCount: put_success_count,
        PutWarningCount: put_warning_count, PutFailureCount: put_failure_count,
        ObjectType: object_type, ObjectName: object_name, ObjectQMgrName: object_q_mgr_name,
        ResolvedObjectName: resolved_object_name, ResolvedQMgrName: resolved_q_mgr_name,
        OpenOptions: open_options, SubOptions: sub_options
    }
}
