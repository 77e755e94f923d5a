//! What every protocol shares.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::credentials::Credentials;
use crate::engine::Engine;

/// A handle; clones share one gateway.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>);

pub struct Shared {
    pub engine: Engine,
    pub credentials: Credentials,
    shutdown: watch::Sender<Option<Shutdown>>,
}

/// A request to end the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shutdown {
    /// How long running steps may take before they are killed; with none, as long as they need.
    pub timeout: Option<Duration>,
    pub restart: bool,
}

impl Gateway {
    pub fn new(engine: Engine) -> Self {
        Self(Arc::new(Shared {
            engine,
            credentials: Credentials::default(),
            shutdown: watch::Sender::new(None),
        }))
    }

    /// Returns at once, and calls in flight are still answered. A later request replaces an earlier one.
    pub fn request_shutdown(&self, shutdown: Shutdown) {
        self.shutdown.send_replace(Some(shutdown));
    }

    pub fn watch_shutdown(&self) -> watch::Receiver<Option<Shutdown>> {
        self.shutdown.subscribe()
    }

    pub fn is_stopping(&self) -> bool {
        self.shutdown.borrow().is_some()
    }
}

impl Deref for Gateway {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}
