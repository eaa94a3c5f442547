//! Messages and their index on disk, and how much of them is in memory.

mod admission;
mod bodies;
mod cache;
mod need;
mod page;
mod runs;

pub(crate) use admission::Memory;
pub use admission::Pressure;
pub use bodies::Bodies;
pub(crate) use bodies::{Lender, Loan};
pub(crate) use cache::{Address, PageCache};
pub use need::{Need, Supply};
pub use page::{Page, PageId, PageStore};
pub(crate) use runs::{Entry, RunWriter, entry};
pub use runs::{Hits, Lookup, Run};
