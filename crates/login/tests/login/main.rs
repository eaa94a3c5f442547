//! Logins through the crate's interface. Those that need an LDAP server or a JWKS endpoint are
//! in `interop/`.

mod ldap;
mod passwords;
mod tokens;

use login::{Proof, Refused};

fn password(user: &str, password: &str) -> Proof {
    Proof::Password { user: user.into(), password: password.to_owned().into() }
}

#[track_caller]
fn expect_refusal<T: std::fmt::Debug>(outcome: Result<T, Refused>, text: &str) {
    let said = outcome.unwrap_err().to_string();
    assert!(said.contains(text), "wanted {text:?} in {said:?}");
}
