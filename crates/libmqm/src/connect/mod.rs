//! Decides where MQCONN goes, and on what terms.
//!
//! The first of these that is there says where: an option that asks for a local connection, an
//! MQCD, the MQCNO's channel table, `MQSERVER`, a queue manager of that name on this machine, and
//! the channel table of the environment.

mod channel;
mod local;
mod security;

use client::{Details, Reconnect, Settings, raw::Balancing};
use discovery::{Configuration, Environment, Location};
use mqi::{Name, Reason, consts::*};

use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQBNO, MQCD, MQCNO},
    },
    fault::{Fault, ensure},
    properties::text::UTF_8,
};

const RECONNECTION: i32 = MQCNO_RECONNECT | MQCNO_RECONNECT_DISABLED | MQCNO_RECONNECT_Q_MGR;
const CONNECTION_TAG: i32 = MQCNO_SERIALIZE_CONN_TAG_Q_MGR
    | MQCNO_SERIALIZE_CONN_TAG_QSG
    | MQCNO_RESTRICT_CONN_TAG_Q_MGR
    | MQCNO_RESTRICT_CONN_TAG_QSG;

/// The options that concern the queue manager, and not this library.
const PASSED_ON: i32 = CONNECTION_TAG
    | MQCNO_GENERATE_CONN_TAG
    | MQCNO_ACCOUNTING_MQI_ENABLED
    | MQCNO_ACCOUNTING_MQI_DISABLED
    | MQCNO_ACCOUNTING_Q_ENABLED
    | MQCNO_ACCOUNTING_Q_DISABLED
    | MQCNO_ACTIVITY_TRACE_ENABLED
    | MQCNO_ACTIVITY_TRACE_DISABLED;

pub(crate) struct Plan {
    pub(crate) settings: Settings,
    pub(crate) is_local: bool,
}

pub(crate) fn plan(name: &str, cno: Option<&Structure<MQCNO>>) -> Result<Plan, Fault> {
    let environment = Environment::current();
    let mut configuration = Configuration::load(&environment)?;
    configuration.ccsid.get_or_insert(UTF_8 as u16);
    let options = cno.map_or(MQCNO_NONE, |cno| cno.Options);
    let (binding, mut cd) = (binding(options, &environment)?, None);
    let mut is_remote = binding == MQCNO_CLIENT_BINDING || configuration.server.is_some();
    if let Some(cno) = cno {
        cd = definition(cno)?.filter(|_| options & MQCNO_CD_FOR_OUTPUT_ONLY == 0);
        let url = string(cno.follow(cno.CCDTUrlPtr, cno.CCDTUrlOffset), cno.CCDTUrlLength);
        let url = String::from_utf8_lossy(&url.ok_or(Reason::CCDT_URL_ERROR)?).into_owned();
        if !url.trim().is_empty() {
            (configuration.table, configuration.server) =
                (Some(Location::parse(url.trim())?), None);
            is_remote = true;
        }
    }

    let folder = match binding {
        MQCNO_LOCAL_BINDING => Some(local::folder(name)?),
        _ if is_remote || cd.is_some() => None,
        _ if configuration.table.is_some() => local::folder(name).ok(),
        _ => Some(local::folder(name)?),
    };
    let is_local = folder.is_some();
    let mut settings = match (folder, &cd) {
        (Some(folder), _) => Settings::local(folder).configuration(configuration),
        (None, Some(cd)) => {
            let channel = channel::from_definition(cd, &configuration)?;
            let settings = Settings::from_channel(channel).configuration(configuration);
            security::with_channel_login(settings, cd)
        }
        (None, None) => Settings::discover(configuration),
    }
    .queue_manager(name);
    if let Some(cno) = cno {
        settings = security::apply(with_options(settings, cno)?, cno)?;
    }
    Ok(Plan { settings, is_local })
}

/// Fills in the output fields. An MQCNO that has none may be in read-only memory.
pub(crate) fn answer(mut cno: Structure<MQCNO>, details: &Details) {
    if cno.Options & MQCNO_CD_FOR_OUTPUT_ONLY != 0
        && let Ok(Some(mut cd)) = definition(&cno)
    {
        cd.ChannelName = mqi::Chars::new(&details.channel).0;
        cd.ConnectionName = mqi::Chars::new(&details.address).0;
        cd.QMgrName = Name::new(&details.queue_manager).0;
        (cd.ChannelType, cd.TransportType) = (MQCHT_CLNTCONN, MQXPT_TCP);
        cd.store();
    }
    let wants_tag = cno.Options & MQCNO_GENERATE_CONN_TAG != 0;
    if wants_tag {
        cno.ConnTag = details.connection_tag;
    }
    if wants_tag || cno.Version >= MQCNO_VERSION_5 {
        cno.ConnectionId = details.connection_id.0;
        cno.store();
    }
}

/// The text of a field, without its padding.
pub(crate) fn text(field: &[u8]) -> String {
    let bytes = field.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(bytes.trim_ascii()).into_owned()
}

/// The text of a field, unless it is blank.
fn filled(field: &[u8]) -> Option<String> {
    Some(text(field)).filter(|text| !text.is_empty())
}

/// A string that has a length of its own, or `None` if the two do not agree.
fn string(start: Ptr, length: i32) -> Option<Vec<u8>> {
    const BYTES_MAX: i32 = 65_536;
    let buffer = start.buffer(length, Reason::NONE, Reason::NONE).ok()?;
    (length <= BYTES_MAX).then(|| buffer.read())
}

fn definition(cno: &Structure<MQCNO>) -> Result<Option<Structure<MQCD>>, Reason> {
    Structure::optional(cno.follow(cno.ClientConnPtr, cno.ClientConnOffset))
}

/// `MQCNO_LOCAL_BINDING`, `MQCNO_CLIENT_BINDING`, or neither.
fn binding(options: i32, environment: &Environment) -> Result<i32, Reason> {
    let binding = options & (MQCNO_LOCAL_BINDING | MQCNO_CLIENT_BINDING);
    ensure(binding.count_ones() <= 1, Reason::OPTIONS_ERROR)?;
    Ok(match environment.get("MQ_CONNECT_TYPE").filter(|_| binding == 0) {
        Some("CLIENT") => MQCNO_CLIENT_BINDING,
        Some("LOCAL") => MQCNO_LOCAL_BINDING,
        _ => binding,
    })
}

fn with_options(mut settings: Settings, cno: &Structure<MQCNO>) -> Result<Settings, Reason> {
    let reconnect = match cno.Options & RECONNECTION {
        MQCNO_RECONNECT_AS_DEF => Reconnect::Default,
        MQCNO_RECONNECT => Reconnect::Enabled,
        MQCNO_RECONNECT_DISABLED => Reconnect::Disabled,
        MQCNO_RECONNECT_Q_MGR => Reconnect::QueueManager,
        _ => return Err(Reason::OPTIONS_ERROR),
    };
    settings = settings.reconnect(reconnect).connect_options(cno.Options & PASSED_ON);
    if cno.Options & MQCNO_NO_CONV_SHARING != 0 {
        ensure(cno.Options & MQCNO_ALL_CONVS_SHARE == 0, Reason::OPTIONS_ERROR)?;
        settings = settings.sharing_conversations(1);
    }
    if cno.Options & CONNECTION_TAG != 0 {
        settings = settings.connection_tag(cno.ConnTag);
    }
    if let Some(name) = filled(&cno.ApplName) {
        settings = settings.application_name(name);
    }
    let bno = cno.follow(cno.BalanceParmsPtr, cno.BalanceParmsOffset);
    if let Some(bno) = Structure::<MQBNO>::optional(bno)? {
        let (application_type, timeout, options) = (bno.ApplType, bno.Timeout, bno.Options);
        let types = [MQBNO_BALTYPE_SIMPLE, MQBNO_BALTYPE_REQREP, MQBNO_BALTYPE_RA_MANAGED];
        let is_valid = types.contains(&application_type)
            && timeout >= MQBNO_TIMEOUT_NEVER
            && options & !MQBNO_OPTIONS_IGNORE_TRANS == 0;
        ensure(is_valid, Reason::BNO_ERROR)?;
        settings = settings.balancing(Balancing { application_type, timeout, options });
    }
    Ok(settings)
}
