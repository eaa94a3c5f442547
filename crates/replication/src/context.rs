//! What all of an instance's tasks share, even before it has a store.

use std::{fmt::Display, sync::Arc};

use store::Discard;
use tokio::sync::watch;

use crate::{Host, Notice, Settings, host::blocking, steering::Survey};

/// Why an instance cannot go on in this process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It should drop everything, and start again from its disk.
    Restart(String),
    /// Its disk or its data cannot be trusted, and starting again would not help.
    Failure(String),
}

pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) survey: Survey,
    end: watch::Sender<Option<End>>,
}

impl Context {
    pub(crate) fn new(settings: Settings, host: Arc<dyn Host>) -> Arc<Self> {
        Arc::new(Self { settings, host, survey: Survey::default(), end: watch::Sender::default() })
    }

    /// The first reason stands.
    pub(crate) fn end(&self, end: End) {
        self.end.send_if_modified(|known| known.is_none() && known.replace(end).is_none());
    }

    /// Ends the instance for a failure, and never returns, so that nothing more is done or told.
    pub(crate) async fn fail<T>(&self, error: impl Display) -> T {
        self.end(End::Failure(error.to_string()));
        drop(error);
        std::future::pending().await
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.end.borrow().is_some()
    }

    pub(crate) async fn ended(&self) -> End {
        let mut end = self.end.subscribe();
        let end = end.wait_for(Option::is_some).await.ok().and_then(|end| end.clone());
        end.expect("the sender is in `self`")
    }

    pub(crate) fn notify(&self, notice: Notice) {
        self.host.notify(notice);
    }

    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        blocking(&*self.host, job).await
    }

    /// Takes one of the steps by which a damaged store is given up.
    pub(crate) async fn discard<T: Send + 'static>(
        &self,
        step: impl FnOnce(Discard) -> T + Send + 'static,
    ) -> T {
        let (disk, layout) = (self.host.disk(), self.settings.layout.clone());
        self.blocking(move || step(Discard { fs: &*disk, layout: &layout })).await
    }
}
