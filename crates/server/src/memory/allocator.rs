//! Has the C library's allocator give large blocks back to the system.

/// Left alone, glibc raises both thresholds to suit the largest block that has been freed, up to 32
/// and 64 MiB. Each thread's arena then keeps what one password hash or one large message took, for
/// ever. This fixes them where they would be after the largest ordinary message.
#[cfg(target_env = "gnu")]
#[allow(unsafe_code, reason = "no crate that is used here wraps this call")]
pub(crate) fn limit_what_is_kept() {
    use nix::libc::{M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, c_int, mallopt};

    const ORDINARY: c_int = super::ORDINARY_BYTES_MAX as c_int;
    const HEADERS: c_int = 64 << 10;
    // SAFETY: it takes two integers. Other threads may see the old value or the new.
    unsafe {
        mallopt(M_MMAP_THRESHOLD, ORDINARY + HEADERS);
        mallopt(M_TRIM_THRESHOLD, 2 * ORDINARY);
    }
}

/// Other libraries do so by themselves.
#[cfg(not(target_env = "gnu"))]
pub(crate) fn limit_what_is_kept() {}
