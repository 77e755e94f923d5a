//! What every protocol shares.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, watch};

use super::credentials::Credentials;
use crate::config::Live;
use crate::engine::{self, Engine};

/// A handle; clones share one gateway.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>);

pub struct Shared {
    pub engine: Engine,
    pub config: Arc<Live>,
    pub credentials: Credentials,
    /// Held while the engine takes new definitions, so that older ones never follow newer.
    reloading: Mutex<()>,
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
    pub fn new(engine: Engine, config: Arc<Live>) -> Self {
        Self(Arc::new(Shared {
            engine,
            config,
            credentials: Credentials::default(),
            reloading: Mutex::new(()),
            shutdown: watch::Sender::new(None),
        }))
    }

    /// Reads the files that have changed, and returns when the engine has what they define.
    pub async fn rescan(&self) -> Result<(), engine::Error> {
        let gateway = self.clone();
        // A task of its own, so that a caller who hangs up does not leave a reload half done.
        let rescanning = tokio::spawn(async move {
            tokio::task::block_in_place(|| gateway.config.rescan());
            gateway.adopt_configuration().await
        });
        rescanning.await.unwrap_or(Err(engine::Error::Unavailable))
    }

    /// Passes each new configuration to the engine, for as long as the process runs.
    pub async fn follow_configuration(self) {
        let mut changes = self.config.subscribe();
        changes.mark_changed();
        while changes.changed().await.is_ok() {
            if let Err(error) = self.adopt_configuration().await {
                tracing::error!(%error, "the changed configuration is not fully in force");
            }
        }
    }

    async fn adopt_configuration(&self) -> Result<(), engine::Error> {
        let _reloading = self.reloading.lock().await;
        let definitions = self.config.current().definitions.clone();
        if !Arc::ptr_eq(&definitions, &self.engine.definitions()) {
            self.engine.reload(definitions).await?;
        }
        Ok(())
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
