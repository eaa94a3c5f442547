//! Users and groups from LDAP servers, as an AUTHINFO of type IDPWLDAP describes them.

mod ber;
mod connection;
mod names;
mod queries;

use std::{
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use mqi::consts::{
    MQCA_AUTH_INFO_CONN_NAME, MQIA_LDAP_AUTHORMD, MQIA_LDAP_SECURE_COMM, MQLDAP_AUTHORMD_OS,
    MQSECCOMM_ANON, MQSECCOMM_NO,
};
use objects::{Kind, Object};
use tokio::time::timeout;

use self::{
    connection::Connection,
    queries::{Failure, Queries},
};
use crate::{
    Account, Refused,
    gate::Gate,
    network::{Dialer, Protection},
};

/// How long one server has for all that a login asks of it.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Ldap {
    gate: Gate,
    dialer: Dialer,
    /// The index in CONNAME of the server to try first: the last that answered.
    favourite: AtomicUsize,
}

/// Whether groups come from LDAP, and not from the operating system.
pub(crate) fn has_groups(policy: &Object) -> bool {
    policy.kind == Kind::LdapPasswords && policy.int(MQIA_LDAP_AUTHORMD) != MQLDAP_AUTHORMD_OS
}

impl Ldap {
    pub(crate) fn new(key_store: Option<PathBuf>) -> Self {
        let (gate, dialer) = (Gate::new("LDAP", 16), Dialer::new(key_store));
        Self { gate, dialer, favourite: AtomicUsize::new(0) }
    }

    /// The password must not be empty.
    pub(crate) async fn log_in(
        &self,
        policy: &Object,
        user: &str,
        password: &str,
    ) -> Result<Account, Refused> {
        self.ask(policy, user, Some(password)).await
    }

    /// The groups of the user with this short name.
    pub(crate) async fn groups(&self, policy: &Object, user: &str) -> Result<Vec<String>, Refused> {
        Ok(self.ask(policy, user, None).await?.groups)
    }

    pub(crate) fn forget(&self) {
        self.dialer.forget();
        self.favourite.store(0, Ordering::Relaxed);
    }

    /// Tries each server until one gives a verdict.
    async fn ask(
        &self,
        policy: &Object,
        user: &str,
        password: Option<&str>,
    ) -> Result<Account, Refused> {
        let (protection, usual_port) = match policy.int(MQIA_LDAP_SECURE_COMM) {
            MQSECCOMM_NO => (Protection::None, 389),
            MQSECCOMM_ANON => (Protection::Server, 636),
            _ => (Protection::Mutual, 636),
        };
        let servers = names::servers(policy.text(MQCA_AUTH_INFO_CONN_NAME), usual_port);
        let servers = servers.ok_or_else(|| {
            let cause = format!("The CONNAME of AUTHINFO {} names no LDAP server.", policy.name);
            Refused::new(cause, "Write it as 'host(port),host(port)'.")
        })?;
        let _turn = self.gate.enter().await?;
        let (first, mut problems) = (self.favourite.load(Ordering::Relaxed), Vec::new());
        for index in (first..first + servers.len()).map(|index| index % servers.len()) {
            let (host, port) = servers[index];
            let attempt = async {
                let mut connection =
                    Connection::new(self.dialer.connect(host, port, protection).await?);
                let mut queries = Queries { connection: &mut connection, policy };
                let outcome = match password {
                    Some(password) => queries.log_in(user, password).await,
                    None => queries.look_up(user).await,
                };
                connection.close().await;
                outcome
            };
            let verdict = match timeout(PATIENCE, attempt).await {
                Ok(Ok(account)) => Ok(account),
                Ok(Err(Failure::Refused(refused))) => Err(refused),
                Ok(Err(Failure::Server(problem))) => {
                    problems.push(format!("{host}({port}): {problem}"));
                    continue;
                }
                Err(_) => {
                    let seconds = PATIENCE.as_secs();
                    problems.push(format!("{host}({port}): no answer in {seconds} seconds"));
                    continue;
                }
            };
            self.favourite.store(index, Ordering::Relaxed);
            return verdict;
        }
        Err(Refused::new(
            format!("No LDAP server could be used. {}.", problems.join("; ")),
            format!(
                "Check the servers, and CONNAME and SECCOMM in AUTHINFO {}. With TLS, LDAPKeyStore \
                 in the SSL stanza of qm.ini names the certificates to trust.",
                policy.name
            ),
        ))
    }
}
