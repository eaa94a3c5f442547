//! What proves who the application is.

use mqi::consts::{MQCSP_AUTH_ID_TOKEN, MQCSP_AUTH_USER_ID_AND_PWD};
use wire::{Credentials, Secret};

/// A user and a password, or a token. Its `Debug` shows no secret.
#[derive(Clone, Debug)]
pub struct Login(pub(crate) Credentials);

impl Login {
    /// `None` unless both are Latin-1, which is how they travel, and neither is empty.
    pub fn new(user: &str, password: &str) -> Option<Self> {
        let latin_1 = |text: &str| {
            let bytes: Option<Vec<_>> = text.chars().map(|c| u8::try_from(c).ok()).collect();
            bytes.filter(|bytes| !bytes.is_empty())
        };
        Some(Self::from_bytes(&latin_1(user)?, &latin_1(password)?))
    }

    /// A user and a password that are sent byte for byte, as an MQCSP holds them.
    pub fn from_bytes(user: &[u8], password: &[u8]) -> Self {
        Self(Credentials {
            authentication_type: MQCSP_AUTH_USER_ID_AND_PWD,
            user: user.into(),
            password: Secret(password.into()),
            token: Secret::default(),
        })
    }

    /// A JSON Web Token.
    pub fn token(token: impl Into<Vec<u8>>) -> Self {
        let token = Secret(token.into());
        Self(Credentials { authentication_type: MQCSP_AUTH_ID_TOKEN, token, ..Default::default() })
    }

    pub(crate) fn secret_bytes(&self) -> usize {
        self.0.password.0.len() + self.0.token.0.len()
    }
}
