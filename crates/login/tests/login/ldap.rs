//! LDAP servers that do not answer.

use std::net::TcpListener;

use login::{Directory, PasswordFile, Settings};
use mqi::consts::MQCA_AUTH_INFO_CONN_NAME;
use objects::{Kind, Object};
use tokio::task::{JoinSet, yield_now};

use crate::{expect_refusal, password};

#[tokio::test]
async fn a_silent_server_holds_up_a_bounded_number_of_logins_and_no_others() {
    let (folder, silent) =
        (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    PasswordFile::in_folder(folder.path()).set("ann", Some("right"), &[]).unwrap();
    let directory = std::sync::Arc::new(Directory::new(folder.path(), Settings::default()));
    let address = format!("127.0.0.1({})", silent.local_addr().unwrap().port());
    let ldap = Object::new(Kind::LdapPasswords, "L").with(MQCA_AUTH_INFO_CONN_NAME, &*address);
    let mut stuck = JoinSet::new();
    for _ in 0..16 + 4096 {
        let (directory, ldap) = (directory.clone(), ldap.clone());
        stuck.spawn(async move { directory.verify(&ldap, &password("bob", "x")).await });
        yield_now().await;
    }

    expect_refusal(directory.verify(&ldap, &password("bob", "x")).await, "too many logins");
    let local = Object::new(Kind::OsPasswords, "P");
    assert!(directory.verify(&local, &password("ann", "right")).await.is_ok());
    assert!(stuck.try_join_next().is_none());

    tokio::time::pause();
    expect_refusal(stuck.join_next().await.unwrap().unwrap(), "no answer in 5 seconds");
    assert!(stuck.join_all().await.iter().all(Result::is_err));
}
