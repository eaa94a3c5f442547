//! Argon2 hashes of passwords, and the memory of those that have matched.

use std::collections::HashMap;

use argon2::{
    Algorithm, Argon2, Params,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use openssl::{memcmp, sha::Sha256};
use parking_lot::Mutex;
use zeroize::Zeroizing;

use crate::{Refused, gate::Gate};

/// The most that a hash made by another tool may ask of each check.
const MEMORY_KIB_MAX: u32 = 256 << 10;
const PASSES_MAX: u32 = 16;

/// A new hash, with a salt of its own.
pub(crate) fn make(password: &str) -> Result<String, argon2::password_hash::Error> {
    Ok(Argon2::default().hash_password(password.as_bytes())?.to_string())
}

/// Whether a text is a whole Argon2 hash, of a cost that can be borne.
pub(crate) fn is_usable(text: &str) -> bool {
    let is_bearable = |cost: Params| cost.m_cost() <= MEMORY_KIB_MAX && cost.t_cost() <= PASSES_MAX;
    PasswordHash::new(text).is_ok_and(|hash| {
        hash.hash.is_some()
            && Algorithm::new(hash.algorithm.as_str()).is_ok()
            && Params::try_from(&hash).is_ok_and(is_bearable)
    })
}

/// Checks passwords. JMS sends one again for each session, so a match is remembered.
pub(crate) struct Checker {
    gate: Gate,
    key: Zeroizing<[u8; 32]>,
    /// For each user, a keyed digest of the hash and the password that last matched it.
    matched: Mutex<HashMap<String, [u8; 32]>>,
}

impl Checker {
    pub(crate) fn new() -> Self {
        let mut key = Zeroizing::new([0; 32]);
        getrandom::fill(key.as_mut()).expect("the kernel gives random bytes");
        Self { gate: Gate::new("Password hashing", 2), key, matched: Mutex::default() }
    }

    pub(crate) async fn matches(
        &self,
        user: &str,
        hash: &str,
        password: &Zeroizing<String>,
    ) -> Result<bool, Refused> {
        let digest = self.digest(hash, password);
        let is_known = || self.matched.lock().get(user).is_some_and(|old| memcmp::eq(old, &digest));
        if is_known() {
            return Ok(true);
        }
        let turn = self.gate.enter().await?;
        // After a restart, all the connections of an application arrive together.
        if is_known() {
            return Ok(true);
        }
        let (hash, password) = (hash.to_owned(), password.clone());
        let check = move || {
            PasswordHash::new(&hash).is_ok_and(|hash| {
                Argon2::default().verify_password(password.as_bytes(), &hash).is_ok()
            })
        };
        let is_right = self.gate.run_in(turn, check).await?;
        if is_right {
            self.matched.lock().insert(user.to_owned(), digest);
        }
        Ok(is_right)
    }

    /// Does the work of a check, so that time does not tell which users exist.
    pub(crate) async fn pretend(&self) -> Result<(), Refused> {
        self.gate.run(|| _ = std::hint::black_box(make("nobody's password"))).await
    }

    pub(crate) fn forget(&self) {
        self.matched.lock().clear();
    }

    fn digest(&self, hash: &str, password: &str) -> [u8; 32] {
        let mut digest = Sha256::new();
        for part in [self.key.as_slice(), hash.as_bytes(), b"\0", password.as_bytes()] {
            digest.update(part);
        }
        digest.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_remembered_password_needs_no_turn_and_no_other_is_remembered() {
        let (checker, hash) = (Checker::new(), make("right").unwrap());
        let [right, wrong] = ["right", "wrong"].map(|text| Zeroizing::new(text.to_owned()));
        assert_eq!(checker.matches("ann", &hash, &right).await, Ok(true));
        assert_eq!(checker.matches("ann", &hash, &wrong).await, Ok(false));
        assert_eq!(checker.matches("ann", &make("new").unwrap(), &right).await, Ok(false));

        let _turns = (checker.gate.enter().await.unwrap(), checker.gate.enter().await.unwrap());
        tokio::time::pause();
        assert_eq!(checker.matches("ann", &hash, &right).await, Ok(true));
        checker.forget();
        assert!(checker.matches("ann", &hash, &right).await.is_err());
    }

    #[test]
    fn only_whole_and_bearable_hashes_are_usable() {
        let hash = make("x").unwrap();
        assert!(is_usable(&hash));
        assert!(!is_usable(hash.rsplit_once('$').unwrap().0));
        assert!(!is_usable(&hash.replace("m=19456", "m=4000000")));
        assert!(!is_usable(&hash.replace("argon2id", "scrypt")));
    }
}
