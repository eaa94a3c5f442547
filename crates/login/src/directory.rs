//! Chooses the source that a login is checked against.

use std::{fs, os::unix::fs::MetadataExt, path::Path, sync::Arc};

use mqi::consts::{MQADPCTX_YES, MQIA_ADOPT_CONTEXT};
use objects::{Kind, Object};
use zeroize::Zeroizing;

use crate::{
    Account, PasswordFile, Proof, Refused, Settings,
    hashes::Checker,
    is_account_name,
    ldap::{self, Ldap},
    pam::Pam,
    password_file::{self, Contents},
    quoted,
    system::{Question, System},
    token::Tokens,
    watched::Watched,
};

/// The user of a token that names none.
const NOBODY: &str = "nobody";

/// All of a queue manager's sources of users.
pub struct Directory {
    file: PasswordFile,
    contents: Watched<Result<Arc<Contents>, Refused>>,
    checker: Checker,
    system: System,
    pam: Pam,
    ldap: Ldap,
    tokens: Tokens,
}

impl Directory {
    /// Nothing is read, and no server is asked, before a login needs it.
    pub fn new(data_dir: &Path, settings: Settings) -> Self {
        let file = PasswordFile::in_folder(data_dir);
        Self {
            contents: Watched::new(file.path()),
            file,
            checker: Checker::new(),
            system: System::new(),
            pam: Pam::new(data_dir),
            ldap: Ldap::new(settings.ldap_key_store),
            tokens: Tokens::new(settings.issuers, settings.https_key_store),
        }
    }

    /// Checks a proof, as `policy` says: an AUTHINFO of type IDPWOS or IDPWLDAP.
    ///
    /// `None` means that the file lists the user with no password, so the proof shows nothing.
    pub async fn verify(&self, policy: &Object, proof: &Proof) -> Result<Option<Account>, Refused> {
        match proof {
            Proof::Token(token) => self.verify_token(policy, token).await.map(Some),
            Proof::Password { user, password } if policy.kind == Kind::LdapPasswords => {
                expect_both(user, password)?;
                let mut account = self.ldap.log_in(policy, user, password).await?;
                if !ldap::has_groups(policy) {
                    account.groups = self.groups(None, &account.user).await?;
                }
                Ok(Some(account))
            }
            Proof::Password { user, password } => self.verify_locally(user, password).await,
        }
    }

    /// The groups of a user that a channel or a rule chose. An unknown user has none.
    pub async fn groups(
        &self,
        policy: Option<&Object>,
        user: &str,
    ) -> Result<Vec<String>, Refused> {
        match policy.filter(|policy| ldap::has_groups(policy)) {
            Some(policy) => self.ldap.groups(policy, user).await,
            None => {
                let groups = self.system.ask(Question::GroupsOf(user.to_owned())).await?;
                Ok(self.with_listed_groups(user, groups))
            }
        }
    }

    /// A user's groups in the file and the operating system. It waits a second at most.
    pub fn local_groups(&self, user: &str) -> Vec<String> {
        self.with_listed_groups(user, self.system.ask_briefly(Question::GroupsOf(user.to_owned())))
    }

    /// The account with a user id. One with no name is called by its number.
    pub async fn local_account(&self, uid: u32) -> Account {
        let name = self.system.ask(Question::NameOf(uid)).await.unwrap_or_default().pop();
        let user = name.unwrap_or_else(|| uid.to_string());
        Account { groups: self.groups(None, &user).await.unwrap_or_default(), user }
    }

    /// Whether the file or the operating system has a user or a group. It waits a second at most.
    pub fn knows(&self, is_group: bool, name: &str) -> bool {
        let (contents, name) = (self.contents().unwrap_or_default(), name.to_owned());
        let (is_listed, question) = if is_group {
            (contents.users.values().any(|user| user.groups.contains(&name)), Question::Group(name))
        } else {
            (contents.users.contains_key(&name), Question::User(name))
        };
        is_listed || !self.system.ask_briefly(question).is_empty()
    }

    /// Forgets all that is cached.
    pub fn refresh(&self) {
        self.contents.forget();
        self.checker.forget();
        self.system.forget();
        self.ldap.forget();
        self.tokens.forget();
    }

    async fn verify_locally(
        &self,
        user: &str,
        password: &Zeroizing<String>,
    ) -> Result<Option<Account>, Refused> {
        let listed = self.contents()?.users.get(user).map(|record| record.hash.clone());
        let user = match listed {
            Some(None) => return Ok(None),
            Some(Some(hash)) => {
                expect_both(user, password)?;
                if !self.checker.matches(user, &hash, password).await? {
                    self.pam.pretend().await;
                    return Err(Refused::new(
                        format!("The password of user {} is wrong.", quoted(user)),
                        format!("Correct it, or set another with `quaymaster user add {user}`."),
                    ));
                }
                user.to_owned()
            }
            None => {
                expect_both(user, password)?;
                let outcome = match self.pam.service().filter(|_| is_account_name(user)) {
                    Some(service) => self.pam.check(service, user, password).await,
                    None => Err(self.unknown(user)),
                };
                if outcome.is_err() {
                    self.checker.pretend().await?;
                }
                outcome?
            }
        };
        Ok(Some(Account { groups: self.groups(None, &user).await?, user }))
    }

    async fn verify_token(&self, policy: &Object, token: &str) -> Result<Account, Refused> {
        let bearer = self.tokens.verify(token).await?;
        match bearer.user {
            Some(user) if bearer.has_local_groups => {
                Ok(Account { groups: self.groups(None, &user).await?, user })
            }
            Some(user) => Ok(Account { user, groups: Vec::new() }),
            None if policy.int(MQIA_ADOPT_CONTEXT) == MQADPCTX_YES => Err(Refused::new(
                "The token is valid, but its issuer's stanza in qm.ini names no claim to adopt.",
                "Set UserClaim in the stanza, or ADOPTCTX(NO) in the AUTHINFO object.",
            )),
            None => Ok(Account { user: NOBODY.into(), groups: Vec::new() }),
        }
    }

    fn unknown(&self, user: &str) -> Refused {
        let contents = self.contents().unwrap_or_default();
        let remedy = match contents.users.keys().find(|name| name.eq_ignore_ascii_case(user)) {
            Some(name) => format!("The file has '{name}', and case matters."),
            None => format!(
                "Add it with `quaymaster user add {}`. To admit the operating system's users, \
                 write the PAM service file /etc/pam.d/quaymaster.",
                // A remedy gets pasted into a shell.
                if password_file::is_name(user) && !user.starts_with('-') { user } else { "USER" }
            ),
        };
        Refused::new(format!("User {} is not in the password file.", quoted(user)), remedy)
    }

    fn with_listed_groups(&self, user: &str, mut groups: Vec<String>) -> Vec<String> {
        if let Some(record) = self.contents().unwrap_or_default().users.get(user) {
            groups.extend_from_slice(&record.groups);
        }
        groups.sort();
        groups.dedup();
        groups
    }

    fn contents(&self) -> Result<Arc<Contents>, Refused> {
        let read = |path: &Path| {
            if fs::metadata(path).is_ok_and(|file| file.mode() & 0o007 != 0) {
                let path = path.display();
                let cause = format!("The password file {path} is open to all users.");
                return Err(Refused::new(cause, format!("Run `chmod 600 {path}`.")));
            }
            self.file.read().map(Arc::new).map_err(|error| {
                let cause = format!("The password file cannot be used: {error}.");
                Refused::new(cause, "Correct it, and check it with `quaymaster user list`.")
            })
        };
        // A failure may have had nothing to do with the file, which then never changes.
        Result::clone(&self.contents.get(read)).inspect_err(|_| self.contents.forget())
    }
}

/// To LDAP, a bind with an empty password is an anonymous one, which succeeds.
fn expect_both(user: &str, password: &str) -> Result<(), Refused> {
    let cause = if user.is_empty() {
        "A password was sent with no user.".to_owned()
    } else if password.is_empty() {
        format!("The password of user {} is empty.", quoted(user))
    } else {
        return Ok(());
    };
    Err(Refused::new(cause, "Give the application a user and a password."))
}
