//! The functions that C calls. Each ends with a completion code and a reason, whatever happens.

use std::{
    panic::{self, AssertUnwindSafe},
    thread,
};

use mqi::{Reason, Status};

use super::memory::Ptr;
use crate::{
    calls::{attributes, callbacks, connection, get, handles, objects, properties, put, topics},
    fault::Outcome,
};

macro_rules! exports {
    ($($name:ident($($argument:ident: $type:ty),*) = $body:path;)+) => {$(
        // SAFETY: a process has one MQI library, so nothing else defines these names.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type,)* completion: Ptr<i32>, reason: Ptr<i32>) {
            let status = guard(stringify!($name), move || $body($($argument),*));
            completion.write(status.completion as i32);
            reason.write(status.reason.0);
        }
    )+};
}

exports! {
    MQCONN(name: Ptr, hconn: Ptr<i32>) = connection::connect;
    MQCONNX(name: Ptr, cno: Ptr, hconn: Ptr<i32>) = connection::connect_with;
    MQDISC(hconn: Ptr<i32>) = connection::disconnect;
    MQBEGIN(hconn: i32, bo: Ptr) = connection::begin;
    MQCMIT(hconn: i32) = connection::commit;
    MQBACK(hconn: i32) = connection::back_out;
    MQSTAT(hconn: i32, kind: i32, sts: Ptr) = connection::stat;

    MQOPEN(hconn: i32, od: Ptr, options: i32, hobj: Ptr<i32>) = objects::open;
    MQCLOSE(hconn: i32, hobj: Ptr<i32>, options: i32) = objects::close;
    MQPUT(hconn: i32, hobj: i32, md: Ptr, pmo: Ptr, length: i32, buffer: Ptr) = put::put;
    MQPUT1(hconn: i32, od: Ptr, md: Ptr, pmo: Ptr, length: i32, buffer: Ptr) = put::put1;
    MQGET(
        hconn: i32, hobj: i32, md: Ptr, gmo: Ptr, room: i32, buffer: Ptr, length: Ptr<i32>
    ) = get::get;
    MQINQ(
        hconn: i32, hobj: i32, selector_count: i32, selectors: Ptr<i32>, integer_count: i32,
        integers: Ptr<i32>, text_length: i32, text: Ptr
    ) = attributes::inquire;
    MQSET(
        hconn: i32, hobj: i32, selector_count: i32, selectors: Ptr<i32>, integer_count: i32,
        integers: Ptr<i32>, text_length: i32, text: Ptr
    ) = attributes::set;
    MQSUB(hconn: i32, sd: Ptr, hobj: Ptr<i32>, hsub: Ptr<i32>) = topics::subscribe;
    MQSUBRQ(hconn: i32, hsub: i32, action: i32, sro: Ptr) = topics::request;

    MQCB(hconn: i32, operation: i32, cbd: Ptr, hobj: i32, md: Ptr, gmo: Ptr) = callbacks::manage;
    MQCTL(hconn: i32, operation: i32, ctlo: Ptr) = callbacks::control;

    MQCRTMH(hconn: i32, cmho: Ptr, hmsg: Ptr<i64>) = handles::create;
    MQDLTMH(hconn: i32, hmsg: Ptr<i64>, dmho: Ptr) = handles::delete;
    MQBUFMH(
        hconn: i32, hmsg: i64, bmho: Ptr, md: Ptr, room: i32, buffer: Ptr, length: Ptr<i32>
    ) = handles::from_buffer;
    MQMHBUF(
        hconn: i32, hmsg: i64, mhbo: Ptr, name: Ptr, md: Ptr, room: i32, buffer: Ptr,
        length: Ptr<i32>
    ) = handles::to_buffer;
    MQSETMP(
        hconn: i32, hmsg: i64, smpo: Ptr, name: Ptr, pd: Ptr, kind: i32, length: i32, value: Ptr
    ) = properties::set;
    MQINQMP(
        hconn: i32, hmsg: i64, impo: Ptr, name: Ptr, pd: Ptr, kind: Ptr<i32>, room: i32, value: Ptr,
        length: Ptr<i32>
    ) = properties::inquire;
    MQDLTMP(hconn: i32, hmsg: i64, dmpo: Ptr, name: Ptr) = properties::delete;
}

fn guard(name: &str, call: impl FnOnce() -> Outcome + Send) -> Status {
    let explained = || {
        call().unwrap_or_else(|fault| {
            fault.explain(name);
            Status::failed(fault.reason)
        })
    };
    // Nothing here is durable: at worst, later calls on the same handles fail too.
    panic::catch_unwind(AssertUnwindSafe(|| on_a_sound_thread(explained)))
        .unwrap_or(Status::failed(Reason::UNEXPECTED_ERROR))
}

/// `exit` destroys a thread's own variables before it runs `atexit` handlers and C++ destructors,
/// which often disconnect. The client needs its variables, so such a call moves to a new thread.
fn on_a_sound_thread(call: impl FnOnce() -> Status + Send) -> Status {
    thread_local!(static CANARY: Box<u8> = Box::default());
    if CANARY.try_with(|_| ()).is_ok() {
        return call();
    }
    thread::scope(|scope| scope.spawn(call).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_reason_code() {
        let status = guard("MQPUT", || panic!("a broken invariant"));
        assert_eq!(status, Status::failed(Reason::UNEXPECTED_ERROR));
    }
}
