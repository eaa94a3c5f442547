//! `libmqm_r.so`: the MQI for C, and for the language bindings that stand on C.
//!
//! `boundary` has the exported functions and all the `unsafe` code. They hand their arguments to
//! `calls`, which translates the application's structures for the `client` crate and back.
//! Message handles (`properties`) and callbacks (`consumers`) exist only in this process.

mod boundary;
mod calls;
mod connect;
mod connections;
mod consumers;
mod fault;
mod properties;
mod reception;

#[cfg(panic = "abort")]
const _: () = {
    #[deprecated = "a panic would end the application. Build the library with `cargo xtask libmqm`"]
    const ABORTING_PROFILE: () = ();
    ABORTING_PROFILE
};
