//! The configuration in force, which follows its files.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::assemble::Configuration;
use super::loader::{Loader, Origin};
use super::problem::Problems;

pub struct Live {
    pub(super) loader: Mutex<Loader>,
    current: watch::Sender<Arc<Configuration>>,
}

impl Live {
    /// Fails if the gateway must not start. Errors in single objects do not stop it: they are among the
    /// configuration's problems.
    pub fn load(file: &Path, data_folder: &Path) -> Result<Arc<Self>, Problems> {
        let loader =
            Loader::new(Origin::MainFile { file: absolute(file), data_folder: absolute(data_folder) });
        let configuration = loader.configuration();
        if !loader.can_start() {
            return Err(configuration.problems);
        }
        Ok(Arc::new(Self {
            loader: Mutex::new(loader),
            current: watch::Sender::new(Arc::new(configuration)),
        }))
    }

    pub fn current(&self) -> Arc<Configuration> {
        self.current.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Configuration>> {
        self.current.subscribe()
    }

    /// Reads the files that have changed, and logs the problems that are new. It blocks.
    pub fn rescan(&self) {
        let mut loader = self.loader.lock();
        if !loader.refresh() {
            return;
        }
        let (old, new) = (self.current(), loader.configuration());
        for problem in new.problems.iter().filter(|problem| !old.problems.contains(problem)) {
            if problem.is_error() {
                tracing::error!("{problem}");
            } else {
                tracing::warn!("{problem}");
            }
        }
        if new.problems.iter().any(|problem| problem.is_error() && !old.problems.contains(problem)) {
            tracing::warn!("what has errors keeps its last good version, if it had one");
        }
        self.current.send_replace(Arc::new(new));
    }
}

/// Reads a `scheduler.xml`, or a hot folder by itself, and says also whether a gateway would start with it.
pub fn inspect(path: &Path) -> (Configuration, bool) {
    let path = absolute(path);
    let loader = Loader::new(if path.is_dir() {
        Origin::HotFolder(path)
    } else {
        Origin::MainFile { data_folder: path.with_file_name("data"), file: path }
    });
    (loader.configuration(), loader.can_start())
}

/// Links stay in the path, so that a reload sees where they lead then.
fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.into())
}
