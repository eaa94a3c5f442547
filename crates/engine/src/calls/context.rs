//! The context fields of a message: who put it, and when.

use mqi::{Chars, Descriptor, OpenOptions, PutOptions, Reason};

use crate::{ConnectionId, Engine, PutRequest, Time};

pub(super) const CONTEXT_OPTIONS: PutOptions = PutOptions::DEFAULT_CONTEXT
    .union(PutOptions::NO_CONTEXT)
    .union(PutOptions::PASS_IDENTITY_CONTEXT)
    .union(PutOptions::PASS_ALL_CONTEXT)
    .union(PutOptions::SET_IDENTITY_CONTEXT)
    .union(PutOptions::SET_ALL_CONTEXT);

/// Checks that a queue was opened for the context option of a put.
pub(super) fn check_opened_for(open: OpenOptions, put: PutOptions) -> Result<(), Reason> {
    let (needed, reason) = match put & CONTEXT_OPTIONS {
        PutOptions::PASS_IDENTITY_CONTEXT => {
            (OpenOptions::PASS_IDENTITY_CONTEXT, Reason::NOT_OPEN_FOR_PASS_IDENT)
        }
        PutOptions::PASS_ALL_CONTEXT => {
            (OpenOptions::PASS_ALL_CONTEXT, Reason::NOT_OPEN_FOR_PASS_ALL)
        }
        PutOptions::SET_IDENTITY_CONTEXT => {
            (OpenOptions::SET_IDENTITY_CONTEXT, Reason::NOT_OPEN_FOR_SET_IDENT)
        }
        PutOptions::SET_ALL_CONTEXT => (OpenOptions::SET_ALL_CONTEXT, Reason::NOT_OPEN_FOR_SET_ALL),
        _ => return Ok(()),
    };
    if open.contains(needed) { Ok(()) } else { Err(reason) }
}

impl Engine {
    /// Fills in the context as the put's option says.
    pub(super) fn fill_context(
        &mut self,
        now: Time,
        connection: ConnectionId,
        alternate_user: Option<Chars<12>>,
        request: &mut PutRequest,
    ) -> Result<(), Reason> {
        let (options, source, descriptor) =
            (request.options, request.context, &mut *request.descriptor);
        let caller = &self.connections[connection.0];
        let saved = || {
            let handle = caller.handle(source).ok();
            let handle = handle.filter(|h| h.options.contains(OpenOptions::SAVE_ALL_CONTEXT));
            let handle = handle.ok_or(Reason::CONTEXT_HANDLE_ERROR)?;
            handle.context.as_deref().ok_or(Reason::CONTEXT_NOT_AVAILABLE)
        };
        match options & CONTEXT_OPTIONS {
            PutOptions::SET_ALL_CONTEXT => return Ok(()),
            PutOptions::NO_CONTEXT => {
                copy_all(&Descriptor::default(), descriptor);
                return Ok(());
            }
            PutOptions::PASS_ALL_CONTEXT => {
                copy_all(saved()?, descriptor);
                return Ok(());
            }
            PutOptions::PASS_IDENTITY_CONTEXT => copy_identity(saved()?, descriptor),
            PutOptions::SET_IDENTITY_CONTEXT => {}
            _ => {
                descriptor.user_identifier = alternate_user.unwrap_or(caller.user);
                descriptor.accounting_token = caller.identity.accounting_token;
                descriptor.appl_identity_data = Chars::BLANK;
            }
        }
        descriptor.put_appl_type = caller.identity.application_type;
        descriptor.put_appl_name = caller.identity.application;
        (descriptor.put_date, descriptor.put_time) = self.stamps.at(now);
        descriptor.appl_origin_data = Chars::BLANK;
        Ok(())
    }
}

fn copy_identity(from: &Descriptor, to: &mut Descriptor) {
    to.user_identifier = from.user_identifier;
    to.accounting_token = from.accounting_token;
    to.appl_identity_data = from.appl_identity_data;
}

fn copy_all(from: &Descriptor, to: &mut Descriptor) {
    copy_identity(from, to);
    to.put_appl_type = from.put_appl_type;
    to.put_appl_name = from.put_appl_name;
    (to.put_date, to.put_time) = (from.put_date, from.put_time);
    to.appl_origin_data = from.appl_origin_data;
}
