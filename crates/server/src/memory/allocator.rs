//! Has glibc's allocator give free memory back to the system. Other libraries do so by themselves.

use std::time::Duration;

const TRIM_INTERVAL: Duration = Duration::from_secs(15);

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

#[cfg(not(target_env = "gnu"))]
pub(crate) fn limit_what_is_kept() {}

/// After a burst, a few lasting blocks keep the free memory between them from the thresholds' reach.
pub(crate) async fn give_back_gaps() {
    loop {
        tokio::time::sleep(TRIM_INTERVAL).await;
        _ = tokio::task::spawn_blocking(trim).await;
    }
}

#[allow(unsafe_code, reason = "no crate that is used here wraps this call")]
fn trim() {
    // SAFETY: it takes an integer, and locks each arena as any allocation does.
    #[cfg(target_env = "gnu")]
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resident_bytes() -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
    }

    #[tokio::test(start_paused = true)]
    async fn the_gaps_between_lasting_blocks_are_given_back() {
        let mut blocks: Vec<_> = (0..2048).map(|_| vec![1u8; 64 << 10]).collect();
        let full = resident_bytes();
        let mut index = 0;
        blocks.retain(|_| {
            index += 1;
            index % 16 == 0
        });
        _ = tokio::time::timeout(TRIM_INTERVAL * 3 / 2, give_back_gaps()).await;
        assert!(resident_bytes() < full - (64 << 20));
    }
}
