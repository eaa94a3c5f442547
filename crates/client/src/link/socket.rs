//! What a link needs of its socket, with TLS or without.

use std::{
    ffi::{c_int, c_void},
    io, ptr,
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, UnixStream},
};

/// The peer is to renew its own keys too.
const SSL_KEY_UPDATE_REQUESTED: c_int = 1;

pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {
    /// Has the next write begin with new keys. No write may be unfinished.
    fn renew_keys(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Socket for TcpStream {}

impl Socket for UnixStream {}

impl Socket for tls::Stream<TcpStream> {
    #[expect(unsafe_code, reason = "the openssl crate has no binding for a key update")]
    fn renew_keys(&mut self) -> io::Result<()> {
        unsafe extern "C" {
            fn SSL_key_update(ssl: *mut c_void, update_type: c_int) -> c_int;
        }
        let ssl = ptr::from_ref(self.ssl()).cast_mut().cast();
        // SAFETY: a reference to an `SslRef` is the address of OpenSSL's own `SSL`, which nothing
        // else uses while the stream is borrowed mutably.
        match unsafe { SSL_key_update(ssl, SSL_KEY_UPDATE_REQUESTED) } {
            1 => Ok(()),
            _ => Err(io::Error::other("the TLS keys could not be renewed")),
        }
    }
}
