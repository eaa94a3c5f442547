//! What `mqclient.ini` and the environment say.

use std::{collections::BTreeMap, fmt, path::PathBuf, time::Duration};

use tls::Strictness;
use zeroize::Zeroizing;

use crate::{Address, Channel, Environment, Error, LocalAddress, Location, Reconnect};

/// What `mqclient.ini` and the environment say. A variable beats the file, and the defaults are
/// IBM's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Configuration {
    /// The `mqclient.ini` that was read.
    pub file: Option<PathBuf>,
    /// `MQSERVER` or `ServerConnectionParms`. With one, no table is read.
    pub server: Option<Channel>,
    /// The channel table. A program that names its own sets this, and clears `server`.
    pub table: Option<Location>,
    /// `MQCCSID` or `CCSID`: the character set to present.
    pub ccsid: Option<u16>,
    /// `DefRecon`, which beats a channel's own.
    pub default_reconnect: Option<Reconnect>,
    /// `MQReconnectTimeout`: how long to keep trying.
    pub reconnect_timeout: Duration,
    /// `ReconDelay`: the wait before each round. The last repeats, and there is at least one.
    pub reconnect_delays: Vec<Delay>,
    /// `PasswordProtection`.
    pub password_protection: PasswordProtection,
    /// `MQAPPLNAME` or `ApplName`.
    pub application_name: Option<String>,
    /// The `Application` stanzas by their `Name`, and `ApplicationDefaults` under no name.
    pub balancing: BTreeMap<String, Balancing>,
    /// `MQ_LCLADDR`, for channels with none of their own.
    pub local_addresses: Vec<LocalAddress>,
    /// The `SSL` stanza.
    pub tls: Tls,
    /// The `TCP` stanza.
    pub tcp: Tcp,
    /// What it asks of every channel that protects and cannot be honoured. [`crate::find`] adds
    /// these to each channel's own, and so must a program that defines a channel itself.
    pub unsupported: Vec<String>,
    /// The machine's name, which decides the preferred channel of a group.
    pub host_name: String,
}

/// When a uniform cluster may move an application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Balancing {
    /// `Type`, as an `MQBNO_BALTYPE_*`.
    pub application_type: i32,
    /// `BalanceTimeout`, in seconds or as an `MQBNO_TIMEOUT_*`.
    pub timeout: i32,
    /// `BalanceOptions`, as `MQBNO_OPTIONS_*`.
    pub options: i32,
}

/// The `SSL` stanza and its variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    /// `MQSSLKEYR` or `SSLKeyRepository`, as written: it may lack its extension.
    pub key_repository: Option<PathBuf>,
    /// `MQKEYRPWD` or `SSLKeyRepositoryPassword`.
    pub key_repository_password: Option<Secret>,
    /// `MQCERTLABL` or `CertificateLabel`, for channels with none of their own.
    pub certificate_label: Option<String>,
    /// `OutboundSNI`.
    pub outbound_sni: OutboundSni,
    /// `OCSPAuthentication`: what no answer means.
    pub ocsp_authentication: Strictness,
    /// `OCSPCheckExtensions`: whether to ask the responders that a certificate names.
    pub ocsp_extensions: bool,
    /// `CDPCheckExtensions`: whether to fetch the CRLs that a certificate names.
    pub cdp_extensions: bool,
    /// `OCSPTimeout`, for each request.
    pub ocsp_timeout: Duration,
    /// `ClientRevocationChecks`: what to do with a channel's [`Channel::revocation`].
    pub revocation_checks: RevocationChecks,
    /// `MQSSLRESET` or `SSLKeyResetCount`: the traffic after which keys are renewed. 0 is never.
    pub key_reset_bytes: u32,
    /// What it asks for that protects and cannot be honoured. With any, TLS must not be used.
    pub unsupported: Vec<String>,
}

/// The `TCP` stanza.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tcp {
    /// `Port`, for addresses that name none. [`crate::find`] has applied it.
    pub default_port: u16,
    /// `Connect_Timeout`. With none the system decides.
    pub connect_timeout: Option<Duration>,
    /// `KeepAlive`.
    pub keep_alive: bool,
    /// `ClntSndBuffSize`. With none the system decides.
    pub send_buffer_bytes: Option<usize>,
    /// `ClntRcvBuffSize`. With none the system decides.
    pub receive_buffer_bytes: Option<usize>,
    /// `MQIPADDRV` or `IPAddressVersion`: whether to try a name's IPv6 addresses first.
    pub prefers_ipv6: bool,
}

/// The wait before a round of reconnection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    /// Always waited.
    pub fixed: Duration,
    /// The most that chance adds.
    pub random: Duration,
}

/// Whether a password may travel without TLS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PasswordProtection {
    /// Only to this machine.
    #[default]
    Compatible,
    /// Never.
    Always,
    /// To any host.
    Optional,
}

/// The name that a TLS client asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutboundSni {
    /// The channel's, so that it can have a certificate of its own.
    #[default]
    Channel,
    /// The host's, for routers.
    Hostname,
}

/// What to do with the revocation servers that a channel table names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RevocationChecks {
    /// Ask them, and refuse the queue manager if they cannot be asked.
    #[default]
    Required,
    /// Ask them, and go on if they cannot be asked.
    Optional,
    /// Do not ask them.
    Disabled,
}

/// Text that is never shown, and is wiped when dropped.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Zeroizing<String>);

impl Configuration {
    /// Reads the variables, and the first `mqclient.ini` that they lead to.
    pub fn load(environment: &Environment) -> Result<Self, Error> {
        crate::load::load(environment)
    }

    /// The stanza that applies to an application.
    pub fn balancing_for(&self, application: &str) -> Option<Balancing> {
        self.balancing.get(application).or(self.balancing.get("")).copied()
    }

    /// Gives a channel what it leaves to the configuration, and what cannot be honoured there.
    pub(crate) fn complete(&self, channel: &mut Channel) {
        channel.unsupported.extend_from_slice(&self.unsupported);
        if channel.certificate_label.is_none() {
            channel.certificate_label.clone_from(&self.tls.certificate_label);
        }
        if channel.local_addresses.is_empty() {
            channel.local_addresses.clone_from(&self.local_addresses);
        }
    }
}

impl Default for Configuration {
    fn default() -> Self {
        let delay = |seconds| {
            let fixed = Duration::from_secs(seconds);
            Delay { fixed, random: fixed / 4 }
        };
        Self {
            file: None,
            server: None,
            table: None,
            ccsid: None,
            default_reconnect: None,
            reconnect_timeout: Duration::from_secs(1800),
            reconnect_delays: [1, 2, 4, 8, 16, 25].map(delay).into(),
            password_protection: PasswordProtection::default(),
            application_name: None,
            balancing: BTreeMap::new(),
            local_addresses: Vec::new(),
            tls: Tls::default(),
            tcp: Tcp::default(),
            unsupported: Vec::new(),
            host_name: String::new(),
        }
    }
}

impl Default for Tls {
    fn default() -> Self {
        Self {
            key_repository: None,
            key_repository_password: None,
            certificate_label: None,
            outbound_sni: OutboundSni::default(),
            ocsp_authentication: Strictness::default(),
            ocsp_extensions: true,
            cdp_extensions: false,
            ocsp_timeout: tls::RevocationSettings::default().timeout,
            revocation_checks: RevocationChecks::default(),
            key_reset_bytes: 0,
            unsupported: Vec::new(),
        }
    }
}

impl Default for Tcp {
    fn default() -> Self {
        Self {
            default_port: Address::DEFAULT_PORT,
            connect_timeout: None,
            keep_alive: false,
            send_buffer_bytes: None,
            receive_buffer_bytes: None,
            prefers_ipv6: false,
        }
    }
}

impl Secret {
    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(Zeroizing::new(text))
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("(hidden)")
    }
}
