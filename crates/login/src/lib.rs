//! Where users come from: the built-in password file, the operating system through PAM, an LDAP
//! directory, or signed tokens.
//!
//! The futures share their thread with other sockets, so whatever blocks runs on a thread of its
//! own. Each source has its own bounds and time limit, and no answer is a refusal.

mod directory;
mod gate;
mod hashes;
mod ldap;
mod network;
mod pam;
mod password_file;
mod settings;
mod system;
mod token;
mod watched;

use std::fmt;

pub use directory::Directory;
pub use password_file::{Entry, Error, PasswordFile};
pub use settings::{Issuer, KeySource, Settings};
pub use zeroize::Zeroizing;

/// What a caller offers to show who it is.
#[derive(Clone)]
pub enum Proof {
    /// A name and a password.
    Password {
        /// The name, as the caller spelt it.
        user: String,
        /// The password.
        password: Zeroizing<String>,
    },
    /// A JSON Web Token.
    Token(Zeroizing<String>),
}

impl fmt::Debug for Proof {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Password { user, .. } => {
                formatter.debug_struct("Password").field("user", user).finish_non_exhaustive()
            }
            Self::Token(_) => formatter.debug_tuple("Token").finish_non_exhaustive(),
        }
    }
}

/// Who a caller is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// The name, as its source spells it.
    pub user: String,
    /// The groups. An LDAP group is here twice: by its DN and by its short name.
    pub groups: Vec<String>,
}

/// Why a caller is not let in. It is for the administrator, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} {remedy}")]
pub struct Refused {
    /// What happened, in sentences.
    pub cause: String,
    /// What to do about it, in sentences.
    pub remedy: String,
}

impl Refused {
    fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }
}

/// The most characters in the name of an account or of a group in the password file.
const NAME_LENGTH_MAX: usize = 64;

/// Whether a name from an outside source is fit to be an account's.
fn is_account_name(name: &str) -> bool {
    (1..=NAME_LENGTH_MAX).contains(&name.chars().count())
        && name.trim() == name
        && !name.contains(char::is_control)
}

/// Somebody else's text for a message: in quotes, on one line and of bounded length.
fn quoted(text: &str) -> String {
    const SHOWN_MAX: usize = 200;
    let shown: String = text.chars().take(SHOWN_MAX).collect();
    let cut = if shown.len() < text.len() { "..." } else { "" };
    format!("'{}{cut}'", shown.escape_debug())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_shows_no_secret() {
        let secret = || Zeroizing::new("hunter2".to_owned());
        let password = Proof::Password { user: "ann".into(), password: secret() };
        assert_eq!(format!("{password:?}"), r#"Password { user: "ann", .. }"#);
        assert_eq!(format!("{:?}", Proof::Token(secret())), "Token(..)");
    }

    #[test]
    fn quoted_text_stays_on_its_line() {
        assert_eq!(quoted("a\n'b\x1b"), r"'a\n\'b\u{1b}'");
        assert_eq!(quoted(&"é".repeat(300)), format!("'{}...'", "é".repeat(200)));
    }
}
