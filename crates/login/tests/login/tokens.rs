//! Tokens, with keys in files. Java signs them in every algorithm in `interop/`.

use std::{
    fs,
    time::{SystemTime, UNIX_EPOCH},
};

use base64ct::{Base64UrlUnpadded, Encoding};
use login::{Account, Directory, Issuer, KeySource, PasswordFile, Proof, Refused, Settings};
use mqi::consts::{MQADPCTX_NO, MQIA_ADOPT_CONTEXT};
use objects::{Kind, Object};
use openssl::{
    hash::MessageDigest,
    pkey::{PKey, Private},
    rsa::Rsa,
    sign::Signer,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::expect_refusal;

const SECRET: &[u8] = b"0123456789abcdef0123456789abcdef";

struct Site(TempDir);

impl Site {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn secret(&self, secret: &[u8]) -> KeySource {
        fs::write(self.0.path().join("secret"), secret).unwrap();
        KeySource::Secret(self.0.path().join("secret"))
    }

    fn pem(&self, text: impl AsRef<[u8]>, labels: &[&str]) -> KeySource {
        let path = self.0.path().join("keys.pem");
        fs::write(&path, text).unwrap();
        KeySource::Pem { path, labels: labels.iter().map(|&label| label.into()).collect() }
    }

    async fn log_in(&self, issuers: &[Issuer], token: String) -> Result<Account, Refused> {
        self.log_in_under(&Object::new(Kind::OsPasswords, "P"), issuers, token).await
    }

    async fn log_in_under(
        &self,
        policy: &Object,
        issuers: &[Issuer],
        token: String,
    ) -> Result<Account, Refused> {
        let settings = Settings { issuers: issuers.to_vec(), ..Settings::default() };
        let directory = Directory::new(self.0.path(), settings);
        directory.verify(policy, &Proof::Token(token.into())).await.map(Option::unwrap)
    }
}

fn issuer(keys: KeySource) -> Issuer {
    let (user_claim, keys) = (Some("sub".into()), vec![keys]);
    Issuer { name: None, audience: None, user_claim, has_local_groups: false, keys }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

/// A token for `ann` that is good for an hour, but for `changes`.
fn sign(header: Value, changes: Value, key: &PKey<Private>) -> String {
    let mut claims = json!({ "sub": "ann", "exp": now() + 3600 });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let parts = [header, claims].map(|part| encode(part.to_string().as_bytes()));
    let signed = parts.join(".");
    let mut signer = Signer::new(MessageDigest::sha256(), key).unwrap();
    format!("{signed}.{}", encode(&signer.sign_oneshot_to_vec(signed.as_bytes()).unwrap()))
}

fn with_secret(changes: Value) -> String {
    sign(json!({ "alg": "HS256", "typ": "JWT" }), changes, &PKey::hmac(SECRET).unwrap())
}

fn encode(bytes: &[u8]) -> String {
    Base64UrlUnpadded::encode_string(bytes)
}

fn rsa(bits: u32) -> (PKey<Private>, String) {
    let key = PKey::from_rsa(Rsa::generate(bits).unwrap()).unwrap();
    let pem = String::from_utf8(key.public_key_to_pem().unwrap()).unwrap();
    (key, pem)
}

#[tokio::test]
async fn each_claim_is_checked() {
    let site = Site::new();
    let issuers = [issuer(site.secret(&[SECRET, b"\n"].concat()))];
    for changes in [json!({}), json!({ "nbf": now() + 20 }), json!({ "exp": 1e12 })] {
        assert_eq!(site.log_in(&issuers, with_secret(changes)).await.unwrap().user, "ann");
    }
    for (changes, cause) in [
        (json!({ "exp": now() - 1 }), "expired"),
        (json!({ "exp": null }), "no exp claim"),
        (json!({ "exp": "99999999999" }), "not a number"),
        (json!({ "nbf": "soon" }), "not a number"),
        (json!({ "nbf": now() + 600 }), "not valid for another"),
        (json!({ "sub": null }), "sub claim"),
        (json!({ "sub": "" }), "sub claim"),
        (json!({ "sub": "mqm " }), "sub claim"),
        (json!({ "sub": "a\nb" }), "sub claim"),
        (json!({ "filler": "x".repeat(8192) }), "over 8192"),
    ] {
        expect_refusal(site.log_in(&issuers, with_secret(changes)).await, cause);
    }
}

#[tokio::test]
async fn the_issuer_and_the_audience_must_be_those_of_the_settings() {
    let (site, (_, pem)) = (Site::new(), rsa(2048));
    let named = |name: &str, keys| Issuer { name: Some(name.into()), ..issuer(keys) };
    let ours = [Issuer { audience: Some("qm".into()), ..named("ours", site.secret(SECRET)) }];
    for audience in [json!("qm"), json!(["other", "qm"])] {
        let token = with_secret(json!({ "iss": "ours", "aud": audience }));
        assert!(site.log_in(&ours, token).await.is_ok());
    }
    for (changes, cause) in [
        (json!({ "iss": "ours", "aud": ["other"] }), "aud claim"),
        (json!({ "iss": "ours" }), "aud claim"),
        (json!({ "iss": "theirs", "aud": "qm" }), "'theirs', is not trusted"),
        (json!({ "aud": "qm" }), "is not trusted"),
    ] {
        expect_refusal(site.log_in(&ours, with_secret(changes)).await, cause);
    }

    let both = [issuer(site.secret(SECRET)), named("theirs", site.pem(pem, &[]))];
    assert!(site.log_in(&both, with_secret(json!({ "iss": "any" }))).await.is_ok());
    expect_refusal(site.log_in(&both, with_secret(json!({ "iss": "theirs" }))).await, "signature");
}

#[tokio::test]
async fn a_token_cannot_choose_how_it_is_checked() {
    let (site, (key, pem)) = (Site::new(), rsa(2048));
    let issuers = [issuer(site.pem(&pem, &[]))];
    let good = sign(json!({ "alg": "RS256" }), json!({}), &key);
    assert!(site.log_in(&issuers, good.clone()).await.is_ok());

    let unsigned = |token: &str| token[..=token.rfind('.').unwrap()].to_owned();
    let public_as_secret = PKey::hmac(pem.as_bytes()).unwrap();
    for (token, cause) in [
        (unsigned(&good), "signature"),
        (unsigned(&sign(json!({ "alg": "none" }), json!({}), &key)), "algorithm 'none'"),
        (sign(json!({ "alg": "HS256" }), json!({}), &public_as_secret), "signature"),
        (sign(json!({ "alg": "PS256" }), json!({}), &key), "signature"),
        (sign(json!({ "alg": "RS256", "crit": ["b64"] }), json!({}), &key), "crit"),
        (sign(json!({ "alg": "RS256", "typ": "logout+jwt" }), json!({}), &key), "typ"),
        (String::new(), "not a JWT"),
    ] {
        expect_refusal(site.log_in(&issuers, token).await, cause);
    }
}

#[tokio::test]
async fn labels_choose_among_the_keys_of_a_file() {
    let (site, (new, new_pem), (old, old_pem)) = (Site::new(), rsa(2048), rsa(2048));
    let text = format!("Bag Attributes\n  friendlyName: new\n{new_pem}{old_pem}");
    let issuers = [issuer(site.pem(&text, &["new"]))];
    let token = |key| sign(json!({ "alg": "RS256" }), json!({}), key);
    assert!(site.log_in(&issuers, token(&new)).await.is_ok());
    expect_refusal(site.log_in(&issuers, token(&old)).await, "signature");
    expect_refusal(site.pem(&text, &["old"]).check(), "friendlyName 'old'");
}

#[test]
fn keys_that_protect_nothing_are_refused() {
    let (site, (_, weak)) = (Site::new(), rsa(1024));
    expect_refusal(site.pem(&weak, &[]).check(), "2048 bits");
    expect_refusal(site.pem(SECRET, &[]).check(), "not PEM");
    expect_refusal(site.secret(b"short").check(), "32 bytes");
    expect_refusal(site.secret(weak.as_bytes()).check(), "it is PEM");
    expect_refusal(KeySource::Endpoint("http://localhost/keys".into()).check(), "https://");
}

#[tokio::test]
async fn the_settings_say_what_is_adopted() {
    let (site, token) = (Site::new(), || with_secret(json!({})));
    PasswordFile::in_folder(site.0.path()).set("ann", None, &["apps".into()]).unwrap();
    let plain = issuer(site.secret(SECRET));
    let with_groups = [Issuer { has_local_groups: true, ..plain.clone() }];
    let nameless = [Issuer { user_claim: None, ..plain.clone() }];
    assert!(site.log_in(&[plain], token()).await.unwrap().groups.is_empty());
    assert_eq!(site.log_in(&with_groups, token()).await.unwrap().groups, ["apps"]);

    expect_refusal(site.log_in(&nameless, token()).await, "UserClaim");
    let policy = Object::new(Kind::OsPasswords, "P").with(MQIA_ADOPT_CONTEXT, MQADPCTX_NO);
    assert_eq!(site.log_in_under(&policy, &nameless, token()).await.unwrap().user, "nobody");
}
