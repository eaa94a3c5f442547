//! A runner's life, from taking its folder to the signal that ends it.

use std::{
    fs::{File, TryLockError},
    path::Path,
    sync::Arc,
};

use tokio::signal::unix::{SignalKind, signal};

use super::{Runner, Services, commands, metrics};
use crate::{
    Definitions, Error, Host,
    log::{Log, RotatingFile, Rotation, make_private_folder},
};

/// Runs every job until SIGINT or SIGTERM, and then lets each finish its work in hand. A second
/// signal ends it at once. `on_ready` is called when commands can be sent.
pub fn run(definitions: Definitions, host: Host, on_ready: impl FnOnce()) -> Result<(), Error> {
    let folder = definitions.runner.state_folder(&definitions.source, &host);
    let _lock = lock(&folder, &definitions.source.name)?;
    let log = Log::default()
        .about("runner")
        .also_to(RotatingFile::new(folder.join("runner.log"), Rotation::ERROR_LOG));
    let services = Services::new(host, definitions.runner.passwords.clone(), log, folder);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::io("start the runner", error))?;
    let outcome = runtime.block_on(serve(definitions, Arc::new(services), on_ready));
    // A job that outstayed its time may have left a thread in a call that never returns.
    runtime.shutdown_background();
    outcome
}

async fn serve(
    definitions: Definitions,
    services: Arc<Services>,
    on_ready: impl FnOnce(),
) -> Result<(), Error> {
    let listen = |kind| signal(kind).map_err(|error| Error::io("listen for signals", error));
    let (mut interrupt, mut terminate) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let mut signalled =
        async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
    let socket = commands::bind(&services.folder)
        .map_err(|error| Error::io("make the socket for commands", error))?;
    let runner = Arc::new(Runner::new(&definitions, services));
    let _metrics = match runner.definition.metrics {
        Some(address) => Some(
            metrics::serve(&runner, address)
                .await
                .map_err(|error| Error::io(format_args!("serve metrics on {address}"), error))?,
        ),
        None => None,
    };
    runner.install(definitions).await;
    let services = Arc::clone(&runner.services);
    tokio::spawn(async move { services.dynamic_endpoints.keep().await });
    if let Some(control) = runner.definition.control.clone() {
        tokio::spawn(control.serve(Arc::clone(&runner)));
    }
    tokio::spawn(commands::serve(Arc::clone(&runner), socket));
    on_ready();
    signalled().await;
    runner.services.log.info("ending, once the work in hand is done");
    tokio::select! {
        () = runner.end() => {}
        () = signalled() => {}
    }
    Ok(())
}

fn lock(folder: &Path, file: &str) -> Result<File, Error> {
    let failed = |error| Error::io(format_args!("use the folder {}", folder.display()), error);
    make_private_folder(folder).map_err(failed)?;
    let lock = File::create(folder.join("runner.lock")).map_err(failed)?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(Error::AlreadyRunning(file.to_owned())),
        Err(TryLockError::Error(error)) => Err(failed(error)),
    }
}
