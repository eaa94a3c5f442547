//! The password file, PAM and the operating system's groups.

use std::{fs, os::unix::fs::PermissionsExt};

use login::{Account, Directory, PasswordFile, Refused, Settings};
use objects::{Kind, Object};
use tempfile::TempDir;

use crate::{expect_refusal, password};

struct Site {
    folder: TempDir,
    file: PasswordFile,
    directory: Directory,
}

impl Site {
    /// With the user `ann`, and a PAM service that admits nobody in place of any of the machine's.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = PasswordFile::in_folder(folder.path());
        file.set("ann", Some("sésame"), &["apps".into()]).unwrap();
        let site =
            Self { directory: Directory::new(folder.path(), Settings::default()), folder, file };
        site.set_service("auth required pam_deny.so");
        site
    }

    fn set_service(&self, lines: &str) {
        fs::create_dir_all(self.folder.path().join("pam.d")).unwrap();
        fs::write(self.folder.path().join("pam.d/quaymaster"), format!("{lines}\n")).unwrap();
    }

    async fn log_in(&self, user: &str, secret: &str) -> Result<Option<Account>, Refused> {
        self.directory.verify(&Object::new(Kind::OsPasswords, "P"), &password(user, secret)).await
    }
}

#[tokio::test]
async fn only_the_right_password_admits_a_listed_user() {
    let site = Site::new();
    let account = Account { user: "ann".into(), groups: vec!["apps".into()] };
    assert_eq!(site.log_in("ann", "sésame").await, Ok(Some(account)));
    expect_refusal(site.log_in("ann", "sesame").await, "is wrong");
    expect_refusal(site.log_in("ann", "").await, "is empty");
    expect_refusal(site.log_in("", "sésame").await, "no user");
    expect_refusal(site.log_in("ANN", "sésame").await, "not in the password file");
}

#[tokio::test]
async fn a_change_to_the_file_counts_at_once() {
    let site = Site::new();
    assert!(site.log_in("ann", "sésame").await.is_ok());
    site.file.set("ann", Some("other"), &["staff".into()]).unwrap();
    expect_refusal(site.log_in("ann", "sésame").await, "is wrong");
    assert_eq!(site.log_in("ann", "other").await.unwrap().unwrap().groups, ["staff"]);
    site.file.remove("ann").unwrap();
    expect_refusal(site.log_in("ann", "other").await, "not in the password file");
}

#[tokio::test]
async fn what_is_sent_for_a_user_with_no_password_proves_nothing() {
    let site = Site::new();
    site.file.set("app", None, &[]).unwrap();
    assert_eq!(site.log_in("app", "anything").await, Ok(None));
    assert_eq!(site.log_in("app", "").await, Ok(None));
}

#[tokio::test]
async fn a_file_that_is_broken_or_open_admits_nobody() {
    let site = Site::new();
    let text = fs::read_to_string(site.file.path()).unwrap();
    fs::write(site.file.path(), format!("{text}bob:hunter2\n")).unwrap();
    let refused = site.log_in("ann", "sésame").await;
    assert!(!format!("{refused:?}").contains("hunter2"));
    expect_refusal(refused, "line 2 of");

    fs::write(site.file.path(), text).unwrap();
    fs::set_permissions(site.file.path(), fs::Permissions::from_mode(0o644)).unwrap();
    expect_refusal(site.log_in("ann", "sésame").await, "chmod 600");
}

#[tokio::test]
async fn pam_checks_the_password_and_then_the_account() {
    let site = Site::new();
    let check = "auth required pam_exec.so quiet expose_authtok /bin/grep -qzx sésame";
    site.set_service(&format!("{check}\naccount required pam_permit.so"));
    assert_eq!(site.log_in("bob", "sésame").await.unwrap().unwrap().user, "bob");
    expect_refusal(site.log_in("bob", "wrong").await, "PAM service quaymaster says");
    expect_refusal(site.log_in("bob", "sésame\0more").await, "null character");

    site.file.set("bob", Some("listed"), &[]).unwrap();
    expect_refusal(site.log_in("bob", "sésame").await, "is wrong");

    site.set_service(&format!("{check}\naccount required pam_debug.so acct=acct_expired"));
    expect_refusal(site.log_in("cy", "sésame").await, "but not the account");
}

#[tokio::test]
async fn a_pam_service_that_asks_for_no_password_admits_nobody() {
    let site = Site::new();
    site.set_service("auth required pam_permit.so\naccount required pam_permit.so");
    expect_refusal(site.log_in("bob", "anything").await, "without asking for a password");
}

#[tokio::test]
async fn groups_come_from_the_file_and_the_system() {
    let Site { directory, file, folder: _folder } = Site::new();
    file.set("root", None, &["extra".into()]).unwrap();
    let root = directory.local_account(0).await;
    assert_eq!(root.user, "root");
    assert!(root.groups.contains(&"root".into()) && root.groups.contains(&"extra".into()));
    assert_eq!(directory.local_groups("root"), root.groups);
    assert_eq!(directory.groups(None, "no\0body").await, Ok(vec![]));
    assert_eq!(directory.local_account(3_999_999_999).await.user, "3999999999");

    assert!(directory.knows(false, "ann") && directory.knows(true, "apps"));
    assert!(directory.knows(true, "root"));
    assert!(!directory.knows(true, "ann") && !directory.knows(false, "apps"));
}

#[tokio::test]
async fn a_thousand_logins_that_come_together_after_a_restart_are_all_admitted() {
    let folder = tempfile::tempdir().unwrap();
    PasswordFile::in_folder(folder.path()).set("ann", Some("right"), &[]).unwrap();
    let directory = std::sync::Arc::new(Directory::new(folder.path(), Settings::default()));
    let mut logins = tokio::task::JoinSet::new();
    for _ in 0..1000 {
        let (directory, policy) = (directory.clone(), Object::new(Kind::OsPasswords, "P"));
        logins.spawn(async move { directory.verify(&policy, &password("ann", "right")).await });
    }
    assert_eq!(logins.join_all().await.into_iter().find_map(Result::err), None);
}
