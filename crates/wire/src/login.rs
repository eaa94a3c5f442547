//! Segments that say who is calling: UID, CAUT and SECURITY_DATA.

use std::fmt;

use mqi::{
    Chars,
    codec::{Error, Field, Reader, Writer},
};

/// A value that `Debug` does not show.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret<T>(pub T);

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

/// UID: the user that a client claims to be. It holds for every conversation on the socket.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UserId {
    /// The user, in capitals and cut short.
    pub user: Chars<12>,
    /// Blank, unless a Java client is in compatibility mode.
    pub password: Secret<Chars<12>>,
    /// The user as it is spelt, and a Windows security id. Old clients send neither.
    pub long: Option<(Chars<64>, [u8; 40])>,
}

impl UserId {
    /// The claim to be `user`, with no password.
    pub fn new(user: &str) -> Self {
        Self {
            user: Chars::new(&user.to_ascii_uppercase()),
            password: Secret::default(),
            long: Some((Chars::new(user), [0; 40])),
        }
    }
}

impl Field for UserId {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        reader.identifier("UID ")?;
        Ok(Self {
            user: reader.read()?,
            password: Secret(reader.read()?),
            long: match reader.rest() {
                [] => None,
                _ => Some((reader.read()?, reader.read()?)),
            },
        })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.text(b"UID ");
        writer.write(&self.user);
        writer.write(&self.password.0);
        if let Some((user, security_id)) = &self.long {
            writer.write(user);
            writer.write(security_id);
        }
    }
}

/// CAUT: an application's MQCSP. Text is in ISO 8859-1.
///
/// The secrets are scrambled unless [`Agreed::passwords_readable`](crate::Agreed) says otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credentials {
    /// `MQCSP_AUTH_*`.
    pub authentication_type: i32,
    /// The user.
    pub user: Vec<u8>,
    /// The user's password.
    pub password: Secret<Vec<u8>>,
    /// A token in place of both. It travels only from level 17.
    pub token: Secret<Vec<u8>>,
}

impl Credentials {
    /// Nothing in the segment tells whether the token's lengths are there.
    const TOKEN_LEVEL: u8 = 17;

    pub(crate) fn read(reader: &mut Reader<'_>, level: u8) -> Result<Self, Error> {
        reader.identifier("CAUT")?;
        let authentication_type = reader.read()?;
        let _repeated_lengths = reader.bytes(8)?;
        let user_length = reader.count("user length")?;
        let password_length = reader.count("password length")?;
        let mut token_length = 0;
        if level >= Self::TOKEN_LEVEL {
            let _repeated_length = reader.bytes(4)?;
            token_length = reader.count("token length")?;
        }
        Ok(Self {
            authentication_type,
            user: reader.text(user_length)?,
            password: Secret(reader.text(password_length)?),
            token: Secret(reader.text(token_length)?),
        })
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>, level: u8) {
        let (user, password, token) = (&self.user, &self.password.0, &self.token.0);
        let parts = [user, password, user, password, token, token];
        let parts = if level >= Self::TOKEN_LEVEL { &parts[..] } else { &parts[..4] };
        writer.version("CAUT", self.authentication_type);
        parts.iter().for_each(|part| writer.count(part.len()));
        writer.text(user);
        writer.text(password);
        if level >= Self::TOKEN_LEVEL {
            writer.text(token);
        }
    }
}

pub(crate) fn read_security_data(reader: &mut Reader<'_>) -> Result<Secret<Vec<u8>>, Error> {
    let length = reader.count("length")?;
    Ok(Secret(reader.bytes(length)?.to_vec()))
}

pub(crate) fn write_security_data(data: &Secret<Vec<u8>>, writer: &mut Writer<'_>) {
    writer.count(data.0.len());
    writer.bytes(&data.0);
}
