//! Calls a function of the application's.

use std::{mem, ptr};

use super::{
    layouts::{MQCBC, MQGMO, MQMD},
    memory::Ptr,
};

type Signature = unsafe extern "C" fn(i32, *mut MQMD, *mut MQGMO, *mut u8, *mut MQCBC);

/// The `CallbackFunction` of an MQCBD.
#[derive(Clone, Copy)]
pub(crate) struct Function(Signature);

impl Function {
    pub(crate) fn new(address: Ptr) -> Option<Self> {
        // SAFETY: by the contract it is null, which becomes `None`, or a function of this type.
        unsafe { mem::transmute::<*mut u8, Option<Signature>>(address.0) }.map(Self)
    }

    /// The function may change any of its arguments.
    pub(crate) fn call(
        self,
        connection: i32,
        message: Option<(MQMD, MQGMO, Vec<u8>)>,
        context: &mut MQCBC,
    ) {
        let mut message = message;
        let (descriptor, options, data) = match &mut message {
            Some((md, gmo, data)) if data.is_empty() => {
                (&raw mut *md, &raw mut *gmo, ptr::null_mut())
            }
            Some((md, gmo, data)) => (&raw mut *md, &raw mut *gmo, data.as_mut_ptr()),
            None => (ptr::null_mut(), ptr::null_mut(), ptr::null_mut()),
        };
        // SAFETY: the application keeps a registered function callable, and each pointer is null or
        // leads to memory that nothing else uses until it returns.
        unsafe { (self.0)(connection, descriptor, options, data, context) }
    }
}
