//! MQSETMP, MQINQMP and MQDLTMP.

use mqi::{Descriptor, MESSAGE_BYTES_MAX, Reason, Status, VariableString, consts::*};

use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQCHARV, MQDMPO, MQIMPO, MQPD, MQSMPO},
    },
    fault::{Outcome, ensure},
    properties::{
        Property, Traits,
        names::{self, Pattern},
        root, table,
        text::{self, UTF_8},
        value::Value,
    },
};

const INQUIRY_OPTIONS: i32 = MQIMPO_CONVERT_TYPE
    | MQIMPO_CONVERT_VALUE
    | MQIMPO_QUERY_LENGTH
    | MQIMPO_INQ_NEXT
    | MQIMPO_INQ_PROP_UNDER_CURSOR;

pub(crate) fn set(
    hconn: i32,
    hmsg: i64,
    smpo: Ptr,
    name: Ptr,
    pd: Ptr,
    kind: i32,
    length: i32,
    value: Ptr,
) -> Outcome {
    let message = table::find(hconn, hmsg)?;
    let smpo = Structure::<MQSMPO>::read(smpo)?;
    let given = name_at(name)?;
    let name = names::full(&given)?;
    let traits = Structure::<MQPD>::optional(pd)?.map(|pd| pd.traits()).transpose()?;
    let buffer = match (kind, length) {
        (MQTYPE_STRING, MQVL_NULL_TERMINATED) => value.terminated(),
        _ => value.buffer(length, Reason::BUFFER_LENGTH_ERROR, Reason::BUFFER_ERROR)?,
    };
    ensure(buffer.len() <= MESSAGE_BYTES_MAX, Reason::BUFFER_LENGTH_ERROR)?;
    let value = Value::decode(kind, buffer.read(), smpo.ValueCCSID, smpo.ValueEncoding)?;

    let mut message = message.lock();
    if !message.skips_validation {
        names::validate(&given)?;
    }
    if let Some(field) = root::field(&name) {
        field.set(&mut message.descriptor, &value)?;
        message.fields_set.retain(|other| *other != field);
        message.fields_set.push(field);
    } else {
        message.set(Property { name, value, traits: traits.unwrap_or_default() }, smpo.Options)?;
    }
    Ok(Status::OK)
}

pub(crate) fn inquire(
    hconn: i32,
    hmsg: i64,
    impo: Ptr,
    name: Ptr,
    pd: Ptr,
    kind: Ptr<i32>,
    room: i32,
    value: Ptr,
    length: Ptr<i32>,
) -> Outcome {
    let message = table::find(hconn, hmsg)?;
    let mut impo = Structure::<MQIMPO>::read(impo)?;
    let options = impo.Options;
    ensure(options & !INQUIRY_OPTIONS == 0, Reason::OPTIONS_ERROR)?;
    let name = name_at(name)?;
    let pattern = Pattern::new(&name)?;
    let kind = kind.required(Reason::PROPERTY_TYPE_ERROR)?;
    let buffer = value.buffer(room, Reason::BUFFER_LENGTH_ERROR, Reason::BUFFER_ERROR)?;
    let length = length.required(Reason::DATA_LENGTH_ERROR)?;

    let mut message = message.lock();
    let (position, mut property) = match root::field(&name) {
        Some(field) => {
            let value = field.get(&message.descriptor)?;
            (None, Property { name, value, traits: Traits::default() })
        }
        None => {
            message.find(&pattern, options).map(|at| (Some(at), message.properties[at].clone()))?
        }
    };
    if options & MQIMPO_CONVERT_TYPE != 0 {
        property.value = property.value.converted(kind.read().unwrap_or(MQTYPE_AS_SET))?;
    }
    let (bytes, status) = impo.encode(&property.value);
    let name_fits = impo.answer_name(names::short(&property.name));
    impo.store();
    kind.write(property.value.kind());
    length.write(bytes.len() as i32);
    // It is output only, so it need not have been initialised.
    pd.cast().write(MQPD::of(property.traits));

    // The cursor stays unless the value is returned, so that the inquiry can be repeated.
    ensure(name_fits, Reason::PROPERTY_NAME_TOO_BIG)?;
    if options & MQIMPO_QUERY_LENGTH == 0 {
        buffer.write(&bytes);
        ensure(bytes.len() <= buffer.len(), Reason::PROPERTY_VALUE_TOO_BIG)?;
        position.into_iter().for_each(|at| message.move_cursor(at));
    }
    Ok(status)
}

pub(crate) fn delete(hconn: i32, hmsg: i64, dmpo: Ptr, name: Ptr) -> Outcome {
    let message = table::find(hconn, hmsg)?;
    let options = Structure::<MQDMPO>::read(dmpo)?.Options;
    let name = names::full(&name_at(name)?)?;
    let mut message = message.lock();
    if let Some(field) = root::field(&name) {
        field.copy(&Descriptor::default(), &mut message.descriptor)?;
        message.fields_set.retain(|other| *other != field);
        return Ok(Status::OK);
    }
    let position = match options {
        MQDMPO_DEL_FIRST => message.find(&Pattern::Exact(name), MQIMPO_INQ_FIRST),
        MQDMPO_DEL_PROP_UNDER_CURSOR => message.under_cursor(),
        _ => return Err(Reason::OPTIONS_ERROR.into()),
    };
    Ok(Status::warning(position.map(|at| message.delete(at)).err().unwrap_or(Reason::NONE)))
}

/// The name in an MQCHARV that is a parameter of its own.
pub(super) fn name_at(start: Ptr) -> Result<String, Reason> {
    let error = Reason::PROPERTY_NAME_ERROR;
    let name = start.cast::<MQCHARV>().read().ok_or(error)?.load(start, error)?;
    text::decode(name.bytes, name.ccsid, MQENC_NATIVE).ok_or(error)
}

impl Structure<MQIMPO> {
    /// The value as it is asked for, or else as it is held, with a warning.
    fn encode(&mut self, value: &Value) -> (Vec<u8>, Status) {
        let held = (UTF_8, MQENC_NATIVE);
        let asked = match self.Options & MQIMPO_CONVERT_VALUE {
            0 => held,
            _ => (text::real_ccsid(self.RequestedCCSID), self.RequestedEncoding),
        };
        let (bytes, form, reason) = match value.encode(asked.0, asked.1) {
            Some(bytes) => (bytes, asked, Reason::NONE),
            None => (value.to_string().into(), held, Reason::PROP_VALUE_NOT_CONVERTED),
        };
        (self.ReturnedCCSID, self.ReturnedEncoding) = form;
        (bytes, Status::warning(reason))
    }

    /// Returns whether the name fits, or is not wanted.
    fn answer_name(&mut self, name: &str) -> bool {
        let (origin, returned) = (self.origin(), self.ReturnedName);
        self.ReturnedName.update(origin, &VariableString::new(name));
        self.follow(returned.VSPtr, returned.VSOffset).is_null()
            || name.len() <= returned.VSBufSize.max(0) as usize
    }
}

impl MQPD {
    fn traits(&self) -> Result<Traits, Reason> {
        let supports =
            [MQPD_SUPPORT_OPTIONAL, MQPD_SUPPORT_REQUIRED, MQPD_SUPPORT_REQUIRED_IF_LOCAL];
        let is_valid = supports.contains(&self.Support)
            && [MQPD_NO_CONTEXT, MQPD_USER_CONTEXT].contains(&self.Context)
            && self.CopyOptions & !(MQCOPY_ALL | MQCOPY_REPLY | MQCOPY_DEFAULT) == 0;
        ensure(is_valid, Reason::PD_ERROR)?;
        Ok(Traits { support: self.Support, context: self.Context, copy: self.CopyOptions })
    }

    fn of(traits: Traits) -> Self {
        let Traits { support, context, copy } = traits;
        Self { Support: support, Context: context, CopyOptions: copy, ..Self::default() }
    }
}
