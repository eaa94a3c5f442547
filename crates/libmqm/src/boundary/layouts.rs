//! The MQI's structures as C has them, which `build.rs` makes from `data/structs.tsv`.

#![allow(non_snake_case, clippy::upper_case_acronyms, reason = "the names are those of the MQI")]

use std::mem::offset_of;

use mqi::Reason;

use super::{
    memory::{Plain, Ptr},
    structure::Layout,
};

include!(concat!(env!("OUT_DIR"), "/layouts.rs"));
