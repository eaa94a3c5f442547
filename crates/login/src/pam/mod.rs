//! Passwords of the operating system's users.

mod library;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use zeroize::Zeroizing;

use self::library::Failure;
use crate::{Refused, gate::Gate, is_account_name, quoted};

const SERVICES: [&str; 2] = ["quaymaster", "ibmmq"];
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/pam.d", "/usr/lib/pam.d"];

pub(crate) struct Pam {
    gate: Gate,
    /// Service files of the queue manager's own, which need no root to write.
    own_folder: PathBuf,
    latest_refusal_took: Mutex<Duration>,
}

/// A service file that exists.
pub(crate) struct Service {
    name: &'static str,
    /// With none, PAM looks in the system's folders.
    folder: Option<PathBuf>,
}

impl Pam {
    pub(crate) fn new(data_dir: &Path) -> Self {
        Self {
            gate: Gate::new("PAM", 4),
            own_folder: data_dir.join("pam.d"),
            latest_refusal_took: Mutex::default(),
        }
    }

    /// With no service file PAM would use `other`, and so put the passwords of the machine's
    /// accounts on the network without anybody having chosen to.
    pub(crate) fn service(&self) -> Option<Service> {
        let find = |folder: &Path| SERVICES.into_iter().find(|name| folder.join(name).exists());
        if let Some(name) = find(&self.own_folder) {
            return Some(Service { name, folder: Some(self.own_folder.clone()) });
        }
        let name = SYSTEM_FOLDERS.into_iter().find_map(|folder| find(Path::new(folder)))?;
        Some(Service { name, folder: None })
    }

    /// Checks the password and then the account, and gives the user's name as PAM spells it.
    pub(crate) async fn check(
        &self,
        service: Service,
        user: &str,
        password: &Zeroizing<String>,
    ) -> Result<String, Refused> {
        let (name, asked, password) = (service.name, user.to_owned(), password.clone());
        let check = move || {
            let began = Instant::now();
            (library::log_in(name, service.folder.as_deref(), &asked, &password), began.elapsed())
        };
        let (outcome, took) = self.gate.run(check).await?;
        let (subject, user) = (format!("PAM service {name}"), quoted(user));
        Err(match outcome {
            Ok(user) if is_account_name(&user) => return Ok(user),
            Ok(other) => Refused::new(
                format!("{subject} calls user {user} {}, which cannot be a name.", quoted(&other)),
                "Give the account a name of at most 64 characters.",
            ),
            Err(Failure::Unavailable(why)) => Refused::new(
                format!("{subject} cannot be used: {why}."),
                "Install Linux-PAM 1.4 or later, or add the user with `quaymaster user add`.",
            ),
            Err(Failure::Password(why)) => {
                *self.latest_refusal_took.lock() = took;
                Refused::new(
                    format!("User {user} is not in the password file, and {subject} says: {why}."),
                    "Correct the application's user or password. To check other users' \
                     passwords, pam_unix needs a server that can read /etc/shadow.",
                )
            }
            Err(Failure::Account(why)) => Refused::new(
                format!("{subject} accepts the password of {user}, but not the account: {why}."),
                "Renew or unlock the account, or see the `account` lines of the service file.",
            ),
            Err(Failure::NeverAsked) => Refused::new(
                format!("{subject} admits user {user} without asking for a password."),
                "Give the service file an `auth` module that checks passwords.",
            ),
        })
    }

    /// Takes as long as a refusal by PAM, so that time does not tell who is in the password file.
    pub(crate) async fn pretend(&self) {
        let time = *self.latest_refusal_took.lock();
        tokio::time::sleep(time).await;
    }
}
