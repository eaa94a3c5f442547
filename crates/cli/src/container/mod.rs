//! `runmqdevserver` and `runmqserver`, which stand in for the entry points of IBM's images.

pub(crate) mod environment;
pub(crate) mod probes;

use std::{
    net::Ipv4Addr,
    path::{self, Path, PathBuf},
};

use admin::mqsc::quote;
use anyhow::{Result, bail};
use server::{Config, Server};

use self::environment::Environment;
use crate::{
    command_client::CommandClient,
    control::crtmqm,
    dev,
    queue_manager::QueueManager,
    refusal::Refusal,
    root::Root,
    startup::{
        self, Manner, Started,
        replication::{ADDRESS_KEY, INSTANCE_STANZA, KEY_FILE, LOCAL_STANZA},
        web::Port,
    },
};

const PORT: u16 = 1414;
/// The id of a warning about the configuration.
const WARNING: &str = "AMQ5776W";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder with *.mqsc, *.ini and pki/
    #[arg(long, value_name = "DIR", default_value = "/etc/mqm")]
    etc: PathBuf,
}

/// `is_for_development` is the default of `MQ_DEV`.
pub(crate) fn run(root: &Root, arguments: &Arguments, is_for_development: bool) -> Result<()> {
    let (environment, etc) =
        (Environment::read(is_for_development)?, path::absolute(&arguments.etc)?);
    let queue_manager = find_or_create(root, &environment, &etc)?;
    if environment.is_dev {
        dev::set_passwords(&queue_manager)?;
    }
    let manner = Manner { echo_log: true, start_services: true, permits_standby: false };
    let adjust = |config: &mut Config| {
        config.diagnostics.echo = environment.echo.clone();
        dev::relax(&mut config.security, environment.is_insecure);
    };
    let Some(mut started) =
        startup::start_with(root, &queue_manager, manner, adjust)?.activate()?
    else {
        return Ok(());
    };
    let pki = Some(etc.join("pki")).filter(|pki| has_entries(&pki.join("keys")));
    furnish(&queue_manager, &started.server, &environment, pki.as_deref())?;
    started.configure(&queue_manager)?;
    let has_web = serve_web(&mut started, &environment, pki)?;
    let (server, _logged) = started.open(&queue_manager)?;
    if !server.is_listening() {
        bail!("no listener has started. Give the container port {PORT} to itself");
    }

    // Test set-ups wait for one or another of these lines, or for that of the listener.
    let name = &queue_manager.name;
    server.log("AMQ5806I", &format!("Publish/subscribe has started for queue manager {name}."));
    server.announce("Started queue manager");
    if has_web {
        server.announce("Started web server");
    }
    Ok(server.run()?)
}

/// The variables that name folders and instances count at each start.
fn find_or_create(root: &Root, environment: &Environment, etc: &Path) -> Result<QueueManager> {
    let etc_text = etc.is_dir().then(|| etc.to_string_lossy().into_owned());
    let mut arguments = crtmqm::Arguments {
        name: environment.name(root)?,
        dead_letter_queue: environment.is_dev.then(|| dev::DEAD_LETTER_QUEUE.to_owned()),
        make_default: true,
        port: Some(PORT),
        scripts: etc_text.clone(),
        settings: etc_text,
        ..crtmqm::Arguments::default()
    };
    arguments.log.pages = environment.log_pages;
    arguments.log.instance = (!environment.replicas.is_empty()).then(|| environment.host.clone());
    let queue_manager = match crtmqm::create(root, &arguments) {
        Ok((created, _)) => created,
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::Exists(_))) => {
            root.choose(Some(&arguments.name))?
        }
        Err(error) => return Err(error),
    };
    if !environment.replicas.is_empty() {
        let (mut ini, key) = (queue_manager.ini()?, etc.join("ha").join(KEY_FILE));
        let own = ini.find_or_add(LOCAL_STANZA, |_| true).set("Name", &environment.host);
        if key.exists() {
            own.set("KeyRepository", key.display());
        }
        ini.remove(INSTANCE_STANZA, |_| true);
        for (name, address) in &environment.replicas {
            ini.add(INSTANCE_STANZA).set("Name", name).set(ADDRESS_KEY, address);
        }
        ini.save()?;
    }
    Ok(queue_manager)
}

/// Defines what the image and its variables give, before the user's scripts run.
fn furnish(
    queue_manager: &QueueManager,
    server: &Server,
    environment: &Environment,
    pki: Option<&Path>,
) -> Result<()> {
    let mut client = CommandClient::connect(queue_manager, "runmqserver")?;
    let mut commands = Vec::new();
    commands
        .extend(pki.map(|pki| format!("ALTER QMGR SSLKEYR({})", quote(&pki.to_string_lossy()))));
    commands.extend(
        environment
            .queues
            .iter()
            .map(|queue| format!("DEFINE QLOCAL({}) IGNSTATE(YES)", quote(queue))),
    );
    if environment.is_dev {
        dev::furnish(queue_manager, &mut client, environment.is_insecure)?;
        commands.extend(environment.queues.iter().map(|queue| {
            format!("SET AUTHREC PROFILE({}) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(BROWSE,GET,INQ,PUT)", quote(queue))
        }));
        let channels = ["DEV.APP.SVRCONN", "DEV.ADMIN.SVRCONN"].iter().filter(|_| pki.is_some());
        commands.extend(channels.map(|channel| {
            format!("ALTER CHANNEL({channel}) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(OPTIONAL)")
        }));
    }
    for command in commands {
        for reply in client.run(&command)?.iter().filter(|reply| reply.failure.is_some()) {
            server.log(WARNING, &format!("{command}: {}", reply.text));
        }
    }
    client.disconnect()
}

/// A container's ports are reached only from outside it, so these listen on every address.
fn serve_web(
    started: &mut Started,
    environment: &Environment,
    pki: Option<PathBuf>,
) -> Result<bool> {
    let choose =
        |wanted: Option<bool>, stored: Option<Port>, by_default: bool, port: u16| match wanted {
            Some(false) => None,
            None if !by_default => stored,
            _ => (stored.filter(|stored| matches!(stored, Port::Named(_))))
                .or(Some(Port::Named((Ipv4Addr::UNSPECIFIED, port).into())))
                .filter(|_| wanted.is_some() || stored != Some(Port::Off)),
        };
    let plan = &mut started.web;
    plan.web = choose(environment.wants_web, plan.web, environment.is_dev, web::WEB_PORT);
    plan.metrics = choose(environment.wants_metrics, plan.metrics, false, web::METRICS_PORT);
    let certificates = &mut plan.settings.certificates;
    certificates.key_store = certificates.key_store.take().or(pki);
    if environment.is_dev {
        dev::give_roles(&mut plan.settings.roles);
    }
    Ok(started.serve_web(false)?.web.is_some())
}

fn has_entries(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}
