//! Who the application is, and its key store: MQCSP and MQSCO.

use client::{Login, Settings};
use mqi::{Chars, Reason, consts::*};
use zeroize::Zeroizing;

use super::{filled, string};
use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQAIR, MQCD, MQCNO, MQCSP, MQSCO},
    },
    fault::{Fault, ensure},
};

const AUTH_INFO_RECORDS_MAX: i32 = 10;
const KEY_RESET_BYTES_MAX: i32 = 999_999_999;

pub(super) fn apply(mut settings: Settings, cno: &Structure<MQCNO>) -> Result<Settings, Fault> {
    if let Some(csp) =
        Structure::optional(cno.follow(cno.SecurityParmsPtr, cno.SecurityParmsOffset))?
        && let Some(login) = login(&csp)?
    {
        settings = settings.login(login);
    }
    match Structure::optional(cno.follow(cno.SSLConfigPtr, cno.SSLConfigOffset))? {
        Some(sco) => with_tls(settings, &sco),
        None => Ok(settings),
    }
}

/// Programs from before MQCSP put the user and the password in the channel. An MQCSP beats them.
pub(super) fn with_channel_login(settings: Settings, cd: &MQCD) -> Settings {
    let (user, password) = (Chars(cd.UserIdentifier), Chars(cd.Password));
    if user.is_blank() || password.is_blank() {
        return settings;
    }
    settings.login(Login::from_bytes(user.trimmed(), password.trimmed()))
}

fn login(csp: &Structure<MQCSP>) -> Result<Option<Login>, Reason> {
    let read =
        |pointer, offset, length| secret(csp.follow(pointer, offset), length, Reason::CSP_ERROR);
    match csp.AuthenticationType {
        MQCSP_AUTH_NONE => Ok(None),
        MQCSP_AUTH_USER_ID_AND_PWD => {
            let user = read(csp.CSPUserIdPtr, csp.CSPUserIdOffset, csp.CSPUserIdLength)?;
            let password = read(csp.CSPPasswordPtr, csp.CSPPasswordOffset, csp.CSPPasswordLength)?;
            Ok((!user.is_empty()).then(|| Login::from_bytes(&user, &password)))
        }
        MQCSP_AUTH_ID_TOKEN => {
            let token = read(csp.TokenPtr, csp.TokenOffset, csp.TokenLength)?;
            ensure(!token.is_empty(), Reason::CSP_ERROR)?;
            Ok(Some(Login::token(&token[..])))
        }
        _ => Err(Reason::CSP_ERROR),
    }
}

fn with_tls(mut settings: Settings, sco: &Structure<MQSCO>) -> Result<Settings, Fault> {
    let refused = |wish| {
        let cause = format_args!("the MQSCO asks for {wish}, which this library cannot give");
        Err(Fault::because(Reason::SSL_INITIALIZATION_ERROR, cause))
    };
    let is_suite_b = |&policy| policy != MQ_SUITE_B_NONE && policy != MQ_SUITE_B_NOT_AVAILABLE;
    if sco.FipsRequired != MQSSL_FIPS_NO {
        return refused("FIPS");
    } else if sco.EncryptionPolicySuiteB.iter().any(is_suite_b) {
        return refused("Suite B");
    } else if filled(&sco.CryptoHardware).is_some() {
        return refused("cryptographic hardware");
    }
    match sco.CertificateValPolicy {
        MQ_CERT_VAL_POLICY_ANY | MQ_CERT_VAL_POLICY_NONE => {}
        MQ_CERT_VAL_POLICY_RFC5280 => return refused("strict validation by RFC 5280"),
        _ => return Err(Reason::CERT_VAL_POLICY_ERROR.into()),
    }
    match sco.KeyResetCount {
        // The initial value leaves it to MQSSLRESET and mqclient.ini.
        0 => {}
        bytes @ 1..=KEY_RESET_BYTES_MAX => settings = settings.key_reset_bytes(bytes as u32),
        _ => return Err(Reason::SSL_KEY_RESET_ERROR.into()),
    }

    if let Some(path) = filled(&sco.KeyRepository) {
        settings = settings.key_store(path);
    }
    if let Some(label) = filled(&sco.CertificateLabel) {
        settings = settings.certificate_label(label);
    }
    let start = sco.follow(sco.KeyRepoPasswordPtr, sco.KeyRepoPasswordOffset);
    let password = secret(start, sco.KeyRepoPasswordLength, Reason::SCO_ERROR)?;
    if !password.is_empty() {
        let password = str::from_utf8(&password).map_err(|_| Reason::SCO_ERROR)?;
        settings = settings.key_store_password(password);
    }

    let count = sco.AuthInfoRecCount;
    ensure((0..=AUTH_INFO_RECORDS_MAX).contains(&count), Reason::AUTH_INFO_REC_COUNT_ERROR)?;
    let records = sco.follow(sco.AuthInfoRecPtr, sco.AuthInfoRecOffset);
    for index in 0..count as isize {
        // Only version 2 can name a responder, so no record of another length is passed over.
        let air = Structure::<MQAIR>::read(records.after(index * size_of::<MQAIR>() as isize))?;
        if air.AuthInfoType != MQAIT_OCSP {
            return refused("CRLs from an LDAP server");
        }
        settings =
            settings.ocsp_responder(filled(&air.OCSPResponderURL).ok_or(Reason::OCSP_URL_ERROR)?);
    }
    Ok(settings)
}

fn secret(start: Ptr, length: i32, error: Reason) -> Result<Zeroizing<Vec<u8>>, Reason> {
    string(start, length).map(Zeroizing::new).ok_or(error)
}
