//! What can be displayed: the definitions, and a table of everything else.

mod agents;
mod applications;
mod channels;
mod clusters;
mod connections;
mod definitions;
mod programs;
mod queue_manager;
mod queues;
mod topics;
mod values;

use mqi::{Reason, consts::*};
use objects::{Attribute, attributes_of};

pub(crate) use self::definitions::definitions;
pub use self::queues::file_size_max;
use crate::{
    Failure, Host, Query, Row,
    access::{authorities, channel_rules},
    query::Naming,
};

/// One sort of status or record.
#[derive(Debug)]
pub struct Inquiry {
    pub(crate) verb: &'static str,
    /// Its word in MQSC.
    pub keyword: &'static str,
    /// The sections of the attribute table that its rows draw on.
    pub(crate) sections: &'static [&'static str],
    pub(crate) naming: Naming,
    /// The command, and the list of attributes that it asks for.
    pub(crate) pcf: [i32; 2],
    /// The message above each row.
    pub(crate) heading: &'static str,
    /// The message and the reason if there is no row.
    pub(crate) none: (&'static str, Reason),
    /// What is shown beside the name, whatever else is asked for.
    pub(crate) shown: &'static [i32],
    /// The attributes that choose rows when they are given a value.
    pub(crate) selectors: &'static [i32],
    /// The rows that the name matches. The query's other conditions are applied afterwards.
    pub(crate) rows: fn(&dyn Host, &Query) -> Result<Vec<Row>, Failure>,
}

impl PartialEq for Inquiry {
    fn eq(&self, other: &Self) -> bool {
        self.keyword == other.keyword
    }
}

impl Eq for Inquiry {}

#[rustfmt::skip]
static INQUIRIES: [Inquiry; 15] = [
    Inquiry {
        verb: "DISPLAY", keyword: "QSTATUS", sections: &["QSTATUS", "QSTATUS/HANDLE"],
        naming: Naming::Generic, pcf: [MQCMD_INQUIRE_Q_STATUS, MQIACF_Q_STATUS_ATTRS],
        heading: "AMQ8450I: Queue status details.",
        none: ("AMQ8565E: Queue status not found.", Reason::CF_Q_STATUS_NOT_FOUND),
        shown: &[MQIACF_Q_STATUS_TYPE, MQIA_CURRENT_Q_DEPTH],
        selectors: &[MQIACF_Q_STATUS_TYPE, MQIACF_OPEN_TYPE], rows: queues::statuses,
    },
    Inquiry {
        verb: "RESET", keyword: "QSTATS", sections: &["QSTATS"],
        naming: Naming::Generic, pcf: [MQCMD_RESET_Q_STATS, 0],
        heading: "AMQ8450I: Queue statistics, which now start again.",
        none: ("AMQ8565E: Queue status not found.", Reason::CF_Q_STATUS_NOT_FOUND),
        shown: &[], selectors: &[], rows: queues::turnovers,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "CONN", sections: &["CONN", "CONN/HANDLE"],
        naming: Naming::Connection, pcf: [MQCMD_INQUIRE_CONNECTION, MQIACF_CONNECTION_ATTRS],
        heading: "AMQ8276I: Connection details.",
        none: ("AMQ8461I: Connection identifier not found.", Reason::CF_CONNECTION_ID_ERROR),
        shown: &[connections::EXTCONN, MQIACF_CONN_INFO_TYPE, MQCACF_OBJECT_NAME, MQIACF_OBJECT_TYPE],
        selectors: &[connections::EXTCONN, MQIACF_CONN_INFO_TYPE], rows: connections::statuses,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "APSTATUS", sections: &["APSTATUS"],
        naming: Naming::Free, pcf: [MQCMD_INQUIRE_APPL_STATUS, MQIACF_APPL_INFO_ATTRS],
        heading: "AMQ8932I: Application status details.",
        none: ("AMQ8933I: Application status not found.", Reason::CF_APPL_STATUS_NOT_FOUND),
        shown: &[], selectors: &[MQIACF_APPL_INFO_TYPE], rows: applications::statuses,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "CHSTATUS", sections: &["CHSTATUS"],
        naming: Naming::Generic, pcf: [MQCMD_INQUIRE_CHANNEL_STATUS, MQIACH_CHANNEL_INSTANCE_ATTRS],
        heading: "AMQ8417I: Channel status details.",
        none: ("AMQ8420I: Channel status not found.", Reason::CF_CHL_STATUS_NOT_FOUND),
        shown: &[
            MQIACH_CHANNEL_TYPE, MQCACH_CONNECTION_NAME, MQIACH_CHANNEL_INSTANCE_TYPE,
            MQIACH_CHANNEL_STATUS, MQIACH_CHANNEL_SUBSTATE, MQCACH_XMIT_Q_NAME, MQCA_REMOTE_Q_MGR_NAME,
        ],
        selectors: &[
            MQIACH_CHANNEL_INSTANCE_TYPE, MQIACH_CHANNEL_TYPE, MQCACH_CONNECTION_NAME,
            MQCACH_XMIT_Q_NAME, MQCACH_CLIENT_ID,
        ],
        rows: channels::statuses,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "CLUSQMGR", sections: &["CLUSQMGR", "CHANNEL/CLUSRCVR"],
        naming: Naming::Generic, pcf: [MQCMD_INQUIRE_CLUSTER_Q_MGR, MQIACF_CLUSTER_Q_MGR_ATTRS],
        heading: "AMQ8441I: Cluster queue manager details.",
        none: ("AMQ8147E: Cluster queue manager not found.", Reason::UNKNOWN_OBJECT_NAME),
        shown: &[MQCACH_CHANNEL_NAME, MQCA_CLUSTER_NAME],
        selectors: &[MQCACH_CHANNEL_NAME, MQCA_CLUSTER_NAME], rows: clusters::members,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "LSSTATUS", sections: &["LSSTATUS"],
        naming: Naming::Generic, pcf: [MQCMD_INQUIRE_LISTENER_STATUS, MQIACF_LISTENER_STATUS_ATTRS],
        heading: "AMQ8631I: Listener status details.",
        none: ("AMQ8147E: Listener status not found.", Reason::CF_LSTR_STATUS_NOT_FOUND),
        shown: &[MQIACH_LISTENER_STATUS, MQIACF_PROCESS_ID], selectors: &[],
        rows: programs::listeners,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "SVSTATUS", sections: &["SVSTATUS"],
        naming: Naming::Generic, pcf: [MQCMD_INQUIRE_SERVICE_STATUS, MQIACF_SERVICE_STATUS_ATTRS],
        heading: "AMQ8632I: Service status details.",
        none: ("AMQ8147E: Service status not found.", Reason::CF_SERV_STATUS_NOT_FOUND),
        shown: &[MQIACF_SERVICE_STATUS, MQIACF_PROCESS_ID], selectors: &[], rows: programs::services,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "QMSTATUS", sections: &["QMSTATUS"],
        naming: Naming::Nothing, pcf: [MQCMD_INQUIRE_Q_MGR_STATUS, MQIACF_Q_MGR_STATUS_ATTRS],
        heading: "AMQ8705I: Queue manager status details.",
        none: ("AMQ8565E: Queue manager status not found.", Reason::CF_Q_MGR_STATUS_NOT_FOUND),
        shown: &[MQIACF_Q_MGR_STATUS_INFO_TYPE, MQIACF_Q_MGR_STATUS],
        selectors: &[MQIACF_Q_MGR_STATUS_INFO_TYPE], rows: queue_manager::status,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "TPSTATUS", sections: &["TPSTATUS", "TPSTATUS/SUB", "TPSTATUS/PUB"],
        naming: Naming::Topic, pcf: [MQCMD_INQUIRE_TOPIC_STATUS, MQIACF_TOPIC_STATUS_ATTRS],
        heading: "AMQ8754I: Topic status details.",
        none: ("AMQ8472E: Topic string not found.", Reason::CF_TOPIC_STRING_NOT_FOUND),
        shown: &[MQBACF_SUB_ID, MQBACF_CONNECTION_ID], selectors: &[MQIACF_TOPIC_STATUS_TYPE],
        rows: topics::statuses,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "SBSTATUS", sections: &["SBSTATUS"],
        naming: Naming::Free, pcf: [MQCMD_INQUIRE_SUB_STATUS, MQIACF_SUB_STATUS_ATTRS],
        heading: "AMQ8099I: Subscription status details.",
        none: ("AMQ8097E: Subscription not found.", Reason::NO_SUBSCRIPTION),
        shown: &[MQBACF_SUB_ID],
        selectors: &[MQBACF_SUB_ID, MQIACF_DURABLE_SUBSCRIPTION, MQIACF_SUB_TYPE],
        rows: topics::subscriptions,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "PUBSUB", sections: &["PUBSUB"],
        naming: Naming::Nothing, pcf: [MQCMD_INQUIRE_PUBSUB_STATUS, MQIACF_PUBSUB_STATUS_ATTRS],
        heading: "AMQ8723I: Publish/subscribe status details.",
        none: ("AMQ8147E: There is no parent or child queue manager.", Reason::CF_NONE_FOUND),
        shown: &[], selectors: &[MQIACF_PS_STATUS_TYPE], rows: topics::totals,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "CHLAUTH", sections: &["CHLAUTH"],
        naming: Naming::Wild, pcf: [MQCMD_INQUIRE_CHLAUTH_RECS, MQIACF_CHLAUTH_ATTRS],
        heading: "AMQ8878I: Channel authentication record details.",
        none: ("AMQ8884E: Channel authentication record not found.", Reason::CF_CHLAUTH_NOT_FOUND),
        shown: &channel_rules::SHOWN,
        selectors: &[
            MQIACF_CHLAUTH_TYPE, MQIACH_MATCH, MQCACH_CONNECTION_NAME, MQCACH_CLIENT_USER_ID,
            MQCA_REMOTE_Q_MGR_NAME, MQCACH_SSL_PEER_NAME, MQCA_SSL_CERT_ISSUER_NAME,
        ],
        rows: channel_rules::rows,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "AUTHREC", sections: &["AUTHREC"],
        naming: Naming::Profile, pcf: [MQCMD_INQUIRE_AUTH_RECS, MQIACF_AUTH_PROFILE_ATTRS],
        heading: "AMQ8864I: Authority record details.",
        none: ("AMQ8459I: Authority record not found.", Reason::CF_NONE_FOUND),
        shown: &[],
        selectors: &[
            MQIACF_OBJECT_TYPE, MQCACF_PRINCIPAL_ENTITY_NAMES, MQCACF_GROUP_ENTITY_NAMES,
            MQCACF_ENTITY_NAME, MQIACF_ENTITY_TYPE, MQIACF_AUTH_OPTIONS, MQCACF_SERVICE_COMPONENT,
        ],
        rows: authorities::rows,
    },
    Inquiry {
        verb: "DISPLAY", keyword: "ENTAUTH", sections: &["ENTAUTH"],
        naming: Naming::Profile, pcf: [MQCMD_INQUIRE_ENTITY_AUTH, MQIACF_AUTH_PROFILE_ATTRS],
        heading: "AMQ8866I: Entity authority details.",
        none: ("AMQ8459I: Authority record not found.", Reason::CF_NONE_FOUND),
        shown: &[],
        selectors: &[
            MQIACF_OBJECT_TYPE, MQCACF_PRINCIPAL_ENTITY_NAMES, MQCACF_GROUP_ENTITY_NAMES,
            MQCACF_ENTITY_NAME, MQIACF_ENTITY_TYPE, MQIACF_AUTH_OPTIONS, MQCACF_SERVICE_COMPONENT,
        ],
        rows: authorities::held,
    },
];

impl Inquiry {
    /// Every inquiry.
    pub fn all() -> &'static [Self] {
        &INQUIRIES
    }

    /// The one with this keyword.
    pub fn named(keyword: &str) -> Option<&'static Self> {
        INQUIRIES.iter().find(|inquiry| inquiry.keyword == keyword)
    }

    pub(crate) fn attributes(&self) -> impl Iterator<Item = &'static Attribute> + Clone + use<> {
        self.sections.iter().flat_map(|section| attributes_of(section))
    }
}
