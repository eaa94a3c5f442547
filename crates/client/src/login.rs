//! A user and a password.

use mqi::consts::MQCSP_AUTH_USER_ID_AND_PWD;
use wire::{Credentials, Secret};

/// A user and a password. Its `Debug` does not show the password.
#[derive(Clone, Debug)]
pub struct Login(pub(crate) Credentials);

impl Login {
    /// `None` unless both are Latin-1, which is how they travel, and neither is empty.
    pub fn new(user: &str, password: &str) -> Option<Self> {
        let latin_1 = |text: &str| {
            let bytes: Option<Vec<_>> = text.chars().map(|c| u8::try_from(c).ok()).collect();
            bytes.filter(|bytes| !bytes.is_empty())
        };
        Some(Self(Credentials {
            authentication_type: MQCSP_AUTH_USER_ID_AND_PWD,
            user: latin_1(user)?,
            password: Secret(latin_1(password)?),
            token: Secret::default(),
        }))
    }
}
