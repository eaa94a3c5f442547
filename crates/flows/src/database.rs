//! `[databases.NAME]`, and a session with one of them. They are PostgreSQL's.

use std::{collections::HashMap, error::Error, fmt, path::PathBuf, time::Duration};

use bytes::{Bytes, BytesMut};
use postgres_openssl::MakeTlsConnector;
use tokio::{task::AbortHandle, time::timeout};
use tokio_postgres::{
    Client, Config, NoTls, Row, Statement,
    config::{Host, SslMode, TargetSessionAttrs},
    error::Severity,
    types::{Format, IsNull, ToSql, Type, to_sql_checked},
};

use crate::{file::Table, http, passwords::Passwords};

/// The server's own limit should end a statement first, since that keeps the session.
const GRACE: Duration = Duration::from_secs(5);

/// A commit that a crash can undo must not let a message leave its queue.
const DURABLE: &str = "SELECT set_config('synchronous_commit', 'local', false) \
                       WHERE current_setting('synchronous_commit') = 'off'";

pub(crate) struct Database {
    pub(crate) name: String,
    config: Config,
    password_alias: Option<String>,
    trust_store: Option<PathBuf>,
    timeout: Duration,
}

/// Dropping it closes the socket, which rolls back what is neither committed nor prepared.
pub(crate) struct Session {
    name: String,
    client: Client,
    driver: AbortHandle,
    statements: HashMap<String, Statement>,
    patience: Duration,
    is_broken: bool,
}

/// A value that the server reads as whatever type the statement needs there.
#[derive(Debug)]
pub(crate) struct Parameter(pub(crate) Option<Bytes>);

#[derive(Clone, Debug)]
pub(crate) struct DatabaseError {
    pub(crate) database: String,
    /// Whether the fault is the connection's, as against a statement's.
    pub(crate) is_outage: bool,
    cause: String,
}

impl Database {
    pub(crate) fn read(name: &str, table: Table<'_>) -> Option<Self> {
        let (password_alias, trust_store) =
            (table.get("password_alias").alias(), table.get("trust_store").path());
        let timeout =
            table.get("timeout").seconds(0.1..=86_400.0).unwrap_or(Duration::from_secs(60));
        let mut config = table.get("url").required().parse(|url| {
            // Here `require` checks the certificate and the host's name.
            let url = url.replace("sslmode=verify-full", "sslmode=require");
            match url.parse::<Config>() {
                Ok(it) if it.get_password().is_some() => {
                    Err("it holds a password. Use password_alias")
                }
                Ok(it) if !it.get_hosts().is_empty() => Ok(it),
                _ => Err("give postgresql://USER@HOST:PORT/DATABASE"),
            }
        })?;
        let is_remote = |host: &Host| matches!(host, Host::Tcp(name) if !http::is_loopback(name));
        if config.get_ssl_mode() == SslMode::Prefer {
            let needs_tls = trust_store.is_some() || config.get_hosts().iter().any(is_remote);
            config.ssl_mode(if needs_tls { SslMode::Require } else { SslMode::Disable });
        }
        if config.get_application_name().is_none() {
            config.application_name("quaymaster flows");
        }
        Some(Self { name: name.to_owned(), config, password_alias, trust_store, timeout })
    }

    pub(crate) async fn connect(&self, passwords: &Passwords) -> Result<Session, DatabaseError> {
        self.connect_with(self.config.clone(), passwords).await
    }

    /// Passes over any standby, which does not show the prepared transactions of its primary.
    pub(crate) async fn connect_to_primary(
        &self,
        passwords: &Passwords,
    ) -> Result<Session, DatabaseError> {
        let mut config = self.config.clone();
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        self.connect_with(config, passwords).await
    }

    async fn connect_with(
        &self,
        mut config: Config,
        passwords: &Passwords,
    ) -> Result<Session, DatabaseError> {
        let outage = |cause| DatabaseError { database: self.name.clone(), is_outage: true, cause };
        if let Some(alias) = &self.password_alias {
            config.password(passwords.resolve(alias).map_err(outage)?.expose());
        }
        let connect = async {
            if config.get_ssl_mode() == SslMode::Disable {
                let (client, driver) = config.connect(NoTls).await.map_err(|it| describe(&it))?;
                return Ok((client, tokio::spawn(driver).abort_handle()));
            }
            let tls =
                MakeTlsConnector::new(http::tls_connector(self.trust_store.as_deref(), None)?);
            let (client, driver) = config.connect(tls).await.map_err(|it| describe(&it))?;
            Ok((client, tokio::spawn(driver).abort_handle()))
        };
        let connected = timeout(self.timeout, connect).await;
        let (client, driver) =
            connected.unwrap_or(Err("it does not answer".into())).map_err(outage)?;
        let (name, patience) = (self.name.clone(), self.timeout + GRACE);
        let mut session = Session {
            name,
            client,
            driver,
            statements: HashMap::new(),
            patience,
            is_broken: false,
        };
        session
            .command(&format!("SET statement_timeout = {}; {DURABLE}", self.timeout.as_millis()))
            .await?;
        Ok(session)
    }
}

impl Session {
    pub(crate) fn is_lost(&self) -> bool {
        self.is_broken || self.client.is_closed()
    }

    /// Runs text that no message has had a part in.
    pub(crate) async fn command(&mut self, text: &str) -> Result<(), DatabaseError> {
        let outcome = timeout(self.patience, self.client.batch_execute(text)).await;
        self.judge(outcome.ok())
    }

    /// Runs a statement, and keeps it prepared. Its rows are dropped as they come.
    pub(crate) async fn execute(
        &mut self,
        text: &str,
        parameters: &[Parameter],
    ) -> Result<(), DatabaseError> {
        let statement = self.prepare(text).await?;
        let outcome = timeout(self.patience, self.client.execute_raw(&statement, parameters)).await;
        self.judge(outcome.ok()).map(drop)
    }

    pub(crate) async fn query(
        &mut self,
        text: &str,
        parameters: &[Parameter],
    ) -> Result<Vec<Row>, DatabaseError> {
        let statement = self.prepare(text).await?;
        let parameters: Vec<_> = parameters.iter().map(|it| it as &(dyn ToSql + Sync)).collect();
        let outcome = timeout(self.patience, self.client.query(&statement, &parameters)).await;
        self.judge(outcome.ok())
    }

    async fn prepare(&mut self, text: &str) -> Result<Statement, DatabaseError> {
        if let Some(statement) = self.statements.get(text) {
            return Ok(statement.clone());
        }
        let outcome = timeout(self.patience, self.client.prepare(text)).await;
        let statement = self.judge(outcome.ok())?;
        self.statements.insert(text.to_owned(), statement.clone());
        Ok(statement)
    }

    /// `None` is a call that took too long.
    fn judge<T>(
        &mut self,
        outcome: Option<Result<T, tokio_postgres::Error>>,
    ) -> Result<T, DatabaseError> {
        let (cause, is_fatal) = match outcome {
            Some(Ok(value)) => return Ok(value),
            Some(Err(error)) => {
                let is_fatal = error
                    .as_db_error()
                    .is_some_and(|it| it.parsed_severity() != Some(Severity::Error));
                (describe(&error), is_fatal || error.is_closed())
            }
            None => ("it does not answer".to_owned(), true),
        };
        // A table may have changed under a statement.
        self.statements.clear();
        self.is_broken |= is_fatal;
        Err(DatabaseError { database: self.name.clone(), is_outage: self.is_lost(), cause })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Otherwise the driver says goodbye once the client is gone.
        if self.is_broken {
            self.driver.abort();
        }
    }
}

/// Leaves out the server's details, which quote the values of rows.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(it), _) => {
            let hint = it.hint().map(|hint| format!(". {hint}")).unwrap_or_default();
            format!("{} (SQLSTATE {}){hint}", it.message(), it.code().code())
        }
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<&str> for Parameter {
    fn from(text: &str) -> Self {
        Self(Some(Bytes::copy_from_slice(text.as_bytes())))
    }
}

impl ToSql for Parameter {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        let Some(bytes) = &self.0 else { return Ok(IsNull::Yes) };
        out.extend_from_slice(bytes);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, wanted: &Type) -> Format {
        if *wanted == Type::BYTEA { Format::Binary } else { Format::Text }
    }

    to_sql_checked!();
}

impl fmt::Display for DatabaseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.is_outage { " is down" } else { "" };
        write!(formatter, "database {}{state}: {}", self.database, self.cause)
    }
}
