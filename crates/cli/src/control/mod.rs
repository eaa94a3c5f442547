//! The commands that create, start, end, delete and list queue managers and settle their
//! transactions, with IBM's flags.

pub(crate) mod amqmfsck;
pub(crate) mod channels;
mod creation_flags;
pub(crate) mod crtmqm;
pub(crate) mod dltmqm;
pub(crate) mod dspmq;
pub(crate) mod endmqm;
pub(crate) mod ha;
pub(crate) mod instances;
pub(crate) mod listeners;
pub(crate) mod strmqm;
pub(crate) mod transactions;
