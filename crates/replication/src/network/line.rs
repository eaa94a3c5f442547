//! The way to one other instance. It connects when it is used, and gives each call a deadline.

use std::{io, sync::Arc, time::Duration};

use tokio::time::timeout;

use super::{Envelope, Reply, Request, VERSION};
use crate::{
    Link,
    context::Context,
    format::{NodeId, encode},
};

/// A large request is given the time that it would take at this rate.
const BYTES_A_SECOND_MIN: f64 = (1 << 20) as f64;

pub(crate) struct Line {
    pub(super) context: Arc<Context>,
    instance: String,
    node: Option<NodeId>,
    /// Taken out during a call, so that one that is dropped leaves no stale reply behind.
    link: Option<Box<dyn Link>>,
}

impl Line {
    pub(crate) fn new(context: &Arc<Context>, instance: &str, node: Option<NodeId>) -> Self {
        Self { context: Arc::clone(context), instance: instance.to_owned(), node, link: None }
    }

    pub(super) async fn connect(&mut self) -> io::Result<()> {
        if self.link.is_none() {
            let Context { settings, host, .. } = &*self.context;
            let address = settings.address_of(&self.instance);
            let address = address.ok_or_else(|| io::Error::other("its address is not known"))?;
            self.link = Some(within(settings.timeout / 2, host.connect(address)).await?);
        }
        Ok(())
    }

    /// A refusal is an error. `group` is this instance's.
    pub(crate) async fn call(
        &mut self,
        group: Option<u64>,
        request: Request,
        patience: Duration,
    ) -> io::Result<Reply> {
        self.connect().await?;
        let mut link = self.link.take().expect("it has just connected");
        let request = encode(&Envelope {
            version: VERSION,
            queue_manager: self.context.settings.queue_manager.clone(),
            instance: self.instance.clone(),
            node: self.node,
            group,
            request,
        });
        let patience =
            patience + Duration::from_secs_f64(request.len() as f64 / BYTES_A_SECOND_MIN);
        let reply = borsh::from_slice(&within(patience, link.call(request)).await?)?;
        self.link = Some(link);
        match reply {
            Reply::Refused(cause) => Err(io::Error::other(cause)),
            reply => Ok(reply),
        }
    }
}

async fn within<T>(patience: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let silence = |_| io::Error::new(io::ErrorKind::TimedOut, "it does not answer");
    timeout(patience, work).await.map_err(silence)?
}

pub(super) fn unexpected() -> io::Error {
    io::Error::other("its reply does not suit the request")
}
