//! MQSD and MQSRO.

use super::variable::{TailReader, TailWriter, VariableString};
use crate::{
    Chars, Id, Name, SubscribeOptions,
    codec::{Error, Field, Reader, Writer},
    consts::*,
    layout,
};

/// MQSD: the subscription to make or resume. It has only version 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SubscriptionDescriptor {
    /// What to do.
    pub options: SubscribeOptions,
    /// The topic object whose string begins the topic.
    pub object_name: Name,
    /// The user whose authority is checked, if the options ask for that.
    pub alternate_user_id: Chars<12>,
    /// The security id of that user.
    pub alternate_security_id: [u8; 40],
    /// Tenths of a second to live; -1 is unlimited.
    pub sub_expiry: i32,
    /// The topic string, or the rest of it.
    pub object_string: VariableString,
    /// The subscription's name.
    pub sub_name: VariableString,
    /// A property added to each publication.
    pub sub_user_data: VariableString,
    /// The correlation id of each publication.
    pub sub_correl_id: Id,
    /// The priority of each publication.
    pub pub_priority: i32,
    /// The accounting token of each publication.
    pub pub_accounting_token: [u8; 32],
    /// The identity data of each publication.
    pub pub_appl_identity_data: Chars<32>,
    /// The selector.
    pub selection_string: VariableString,
    /// Subscriptions of a higher level intercept publications.
    pub sub_level: i32,
    /// Output: the full topic string.
    pub res_object_string: VariableString,
}

impl SubscriptionDescriptor {
    const FIXED_BYTES: usize = 312;
}

impl Field for SubscriptionDescriptor {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let mut tail = TailReader::new(reader.clone(), Self::FIXED_BYTES);
        reader.version("SD  ", MQSD_VERSION_1)?;
        let subscription = Self {
            options: reader.read()?,
            object_name: reader.read()?,
            alternate_user_id: reader.read()?,
            alternate_security_id: reader.read()?,
            sub_expiry: reader.read()?,
            object_string: tail.string(reader)?,
            sub_name: tail.string(reader)?,
            sub_user_data: tail.string(reader)?,
            sub_correl_id: reader.read()?,
            pub_priority: reader.read()?,
            pub_accounting_token: reader.read()?,
            pub_appl_identity_data: reader.read()?,
            selection_string: tail.string(reader)?,
            sub_level: reader.read()?,
            res_object_string: tail.string(reader)?,
        };
        *reader = tail.finish()?;
        Ok(subscription)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        let mut tail = TailWriter::new(Self::FIXED_BYTES);
        writer.version("SD  ", MQSD_VERSION_1);
        writer.write(&self.options);
        writer.write(&self.object_name);
        writer.write(&self.alternate_user_id);
        writer.write(&self.alternate_security_id);
        writer.write(&self.sub_expiry);
        tail.string(&self.object_string, writer);
        tail.string(&self.sub_name, writer);
        tail.string(&self.sub_user_data, writer);
        writer.write(&self.sub_correl_id);
        writer.write(&self.pub_priority);
        writer.write(&self.pub_accounting_token);
        writer.write(&self.pub_appl_identity_data);
        tail.string(&self.selection_string, writer);
        writer.write(&self.sub_level);
        tail.string(&self.res_object_string, writer);
        tail.finish(writer);
    }
}

impl Default for SubscriptionDescriptor {
    fn default() -> Self {
        Self {
            options: SubscribeOptions::empty(),
            object_name: Name::BLANK,
            alternate_user_id: Chars::BLANK,
            alternate_security_id: [0; 40],
            sub_expiry: MQEI_UNLIMITED,
            object_string: VariableString::default(),
            sub_name: VariableString::default(),
            sub_user_data: VariableString::default(),
            sub_correl_id: Id::NONE,
            pub_priority: MQPRI_PRIORITY_AS_PUBLISHED,
            pub_accounting_token: [0; 32],
            pub_appl_identity_data: Chars::BLANK,
            selection_string: VariableString::default(),
            sub_level: 1,
            res_object_string: VariableString::default(),
        }
    }
}

/// MQSRO: how to ask for retained publications.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SubscriptionRequestOptions {
    /// Always 1.
    pub version: i32,
    /// `MQSRO_*`.
    pub options: i32,
    /// Output: how many publications were sent.
    pub num_pubs: i32,
}

layout!(SubscriptionRequestOptions = "SRO ", 1: [options, num_pubs]);

impl Default for SubscriptionRequestOptions {
    fn default() -> Self {
        Self { version: MQSRO_VERSION_1, options: MQSRO_NONE, num_pubs: 0 }
    }
}
