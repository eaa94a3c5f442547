//! Calls to libpam, which is loaded on first use so that the program runs without it.

#![allow(unsafe_code, reason = "libpam has only a C interface")]

use std::{
    cell::Cell,
    ffi::{CStr, CString, c_char, c_int, c_uint, c_void},
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr,
    sync::OnceLock,
};

use libloading::Library;
use nix::libc;

const SUCCESS: c_int = 0;
const CONVERSATION_FAILED: c_int = 19;
const ITEM_USER: c_int = 2;
const ITEM_FAIL_DELAY: c_int = 10;
const SILENT: c_int = 0x8000;
const DISALLOW_EMPTY_PASSWORD: c_int = 1;
const PROMPT_HIDDEN: c_int = 1;
const PROMPT_SHOWN: c_int = 2;

/// Why PAM does not admit a user, in its own words where it has any.
pub(super) enum Failure {
    Unavailable(String),
    Password(String),
    Account(String),
    /// Modules such as `pam_permit` and `pam_rootok` succeed whatever the password is.
    NeverAsked,
}

#[repr(C)]
struct Message {
    style: c_int,
    text: *const c_char,
}

#[repr(C)]
struct Response {
    text: *mut c_char,
    unused: c_int,
}

#[repr(C)]
struct Conversation {
    converse: unsafe extern "C" fn(
        c_int,
        *const *const Message,
        *mut *mut Response,
        *mut c_void,
    ) -> c_int,
    answers: *mut c_void,
}

struct Answers<'a> {
    password: &'a str,
    was_asked: Cell<bool>,
}

type Handle = *mut c_void;
type Text = *const c_char;
type Step = unsafe extern "C" fn(Handle, c_int) -> c_int;

struct Functions {
    start: unsafe extern "C" fn(Text, Text, *const Conversation, Text, *mut Handle) -> c_int,
    set_item: unsafe extern "C" fn(Handle, c_int, *const c_void) -> c_int,
    get_item: unsafe extern "C" fn(Handle, c_int, *mut *const c_void) -> c_int,
    describe: unsafe extern "C" fn(Handle, c_int) -> Text,
    authenticate: Step,
    check_account: Step,
    end: Step,
    _library: Library,
}

fn load() -> Result<Functions, libloading::Error> {
    // SAFETY: the types are those of <security/pam_appl.h>, and the library outlives the pointers.
    unsafe {
        let library = Library::new("libpam.so.0")?;
        Ok(Functions {
            start: *library.get("pam_start_confdir")?,
            set_item: *library.get("pam_set_item")?,
            get_item: *library.get("pam_get_item")?,
            describe: *library.get("pam_strerror")?,
            authenticate: *library.get("pam_authenticate")?,
            check_account: *library.get("pam_acct_mgmt")?,
            end: *library.get("pam_end")?,
            _library: library,
        })
    }
}

/// Runs a service's `auth` and `account` modules, and gives the user's name as they leave it.
pub(super) fn log_in(
    service: &str,
    folder: Option<&Path>,
    user: &str,
    password: &str,
) -> Result<String, Failure> {
    static FUNCTIONS: OnceLock<Result<Functions, String>> = OnceLock::new();
    let pam = FUNCTIONS.get_or_init(|| load().map_err(|error| format!("libpam.so.0: {error}")));
    let pam = pam.as_ref().map_err(|why| Failure::Unavailable(why.clone()))?;

    let has_null = || Failure::Password("the name or password has a null character".into());
    let terminated = |bytes: &[u8]| CString::new(bytes).map_err(|_| has_null());
    let (service, user) = (terminated(service.as_bytes())?, terminated(user.as_bytes())?);
    let folder = folder.map(|path| terminated(path.as_os_str().as_bytes())).transpose()?;
    if password.contains('\0') {
        return Err(has_null());
    }
    let answers = Answers { password, was_asked: Cell::new(false) };
    let conversation = Conversation { converse, answers: (&raw const answers).cast_mut().cast() };

    // SAFETY: the handle stays on this thread and is used only between a start that succeeded and
    // the end. All that it points to lives until this function returns.
    unsafe {
        let mut handle = ptr::null_mut();
        let folder = folder.as_deref().map_or(ptr::null(), CStr::as_ptr);
        let status =
            (pam.start)(service.as_ptr(), user.as_ptr(), &conversation, folder, &mut handle);
        if status != SUCCESS {
            return Err(Failure::Unavailable(copy((pam.describe)(ptr::null_mut(), status))));
        }
        let checked = |status| match status {
            SUCCESS => Ok(()),
            _ => Err(copy((pam.describe)(handle, status))),
        };
        let steps = || {
            let flags = SILENT | DISALLOW_EMPTY_PASSWORD;
            (pam.set_item)(handle, ITEM_FAIL_DELAY, skip_delay as *const c_void);
            checked((pam.authenticate)(handle, flags)).map_err(Failure::Password)?;
            if !answers.was_asked.get() {
                return Err(Failure::NeverAsked);
            }
            checked((pam.check_account)(handle, flags)).map_err(Failure::Account)?;
            let mut name = ptr::null();
            checked((pam.get_item)(handle, ITEM_USER, &mut name)).map_err(Failure::Account)?;
            Ok(copy(name.cast()))
        };
        let outcome = steps();
        (pam.end)(handle, SUCCESS);
        outcome
    }
}

/// FAILDLAY holds a refusal back, and needs no thread for it.
extern "C" fn skip_delay(_status: c_int, _microseconds: c_uint, _answers: *mut c_void) {}

/// Answers each hidden prompt with the password. Nobody is there to answer any other.
///
/// # Safety
///
/// `messages` points to `count` pointers to messages, and `answers` to an [`Answers`].
unsafe extern "C" fn converse(
    count: c_int,
    messages: *const *const Message,
    responses: *mut *mut Response,
    answers: *mut c_void,
) -> c_int {
    let Ok(count @ 1..) = usize::try_from(count) else { return CONVERSATION_FAILED };
    // SAFETY: as above. The module frees the responses and their texts, so they come from malloc.
    unsafe {
        let answers = &*answers.cast::<Answers>();
        let style = |index| (**messages.add(index)).style;
        if responses.is_null() || (0..count).any(|index| style(index) == PROMPT_SHOWN) {
            return CONVERSATION_FAILED;
        }
        let list = libc::calloc(count, size_of::<Response>()).cast::<Response>();
        if list.is_null() {
            return CONVERSATION_FAILED;
        }
        for index in (0..count).filter(|&index| style(index) == PROMPT_HIDDEN) {
            let password = answers.password;
            (*list.add(index)).text = libc::strndup(password.as_ptr().cast(), password.len());
            answers.was_asked.set(true);
        }
        *responses = list;
    }
    SUCCESS
}

/// # Safety
///
/// `text` is null or ends with a null character.
unsafe fn copy(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: as above.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
