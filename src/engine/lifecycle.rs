//! Opening, reloading, draining and closing.

use std::fmt::Display;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::{oneshot, watch};

use super::turn::Memory;
use super::writer::{self, Message};
use super::{Engine, Error, Options, Shared, StartError};
use crate::jobs::runner::Runner;
use crate::jobs::step::{Host, Instance};
use crate::model::definitions::Definitions;
use crate::model::task::Signal;
use crate::store::{Location, Store};

const POLL: Duration = Duration::from_millis(10);
/// For callers whose orders are running at other nodes, or are about to wake.
const GRACE_FOR_CALLERS: Duration = Duration::from_secs(5);
/// For killed steps to be reported.
const GRACE_FOR_KILLS: Duration = Duration::from_secs(5);

fn in_folder(folder: &Path, error: impl Display) -> StartError {
    StartError(format!("the data folder {}: {error}", folder.display()))
}

/// Makes the folder if need be. It is this process's alone while the file is open.
pub fn lock_data_folder(folder: &Path) -> Result<File, StartError> {
    // Orders hold their callers' data, so other users may not look in.
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| in_folder(folder, error))?;
    let lock = File::create(folder.join("jobgate.lock")).map_err(|error| in_folder(folder, error))?;
    // A script that was being started when its gateway died holds the lock until its program is loaded.
    let deadline = Instant::now() + Duration::from_millis(500);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => {
                return Err(in_folder(
                    folder,
                    "it is in use by another jobgate; stop that one, or name another folder with --data",
                ));
            }
            Err(TryLockError::Error(error)) => return Err(in_folder(folder, error)),
        }
    }
}

/// Whoever had the same seat before is dead, since this process holds the lock now.
fn seat(lock: &File) -> std::io::Result<String> {
    let (boot, lock) = (fs::read_to_string("/proc/sys/kernel/random/boot_id")?, lock.metadata()?);
    Ok(format!("{} {} {}", boot.trim(), lock.dev(), lock.ino()))
}

impl Engine {
    /// Opens the store and recovers what a crash left. No step starts before [`Self::begin`].
    pub async fn open(options: Options, definitions: Arc<Definitions>) -> Result<Self, StartError> {
        let engine = tokio::task::block_in_place(|| Self::assemble(options, definitions))?;
        let asked = Instant::now();
        let joined =
            engine.write(move |turn| Ok(turn.renew_lease(asked).map(|()| turn.memory.board.node)?));
        let node = joined.await.map_err(|error| StartError(error.to_string()))?;
        engine.spawn_until_closed(async |engine| engine.beat().await);
        let follower = engine.clone();
        std::thread::spawn(move || follower.follow_other_nodes(node));
        Ok(engine)
    }

    fn assemble(options: Options, definitions: Arc<Definitions>) -> Result<Self, StartError> {
        let Options { data_folder, database, host, port } = options;
        let lock = lock_data_folder(&data_folder)?;
        let data_folder = data_folder.canonicalize().map_err(|error| in_folder(&data_folder, error))?;
        let seat = seat(&lock).map_err(|error| in_folder(&data_folder, error))?;
        let opened = Location::new(&data_folder, database.as_deref()).and_then(Store::open);
        let (store, store_writer) =
            opened.map_err(|error| StartError(format!("the store cannot be opened: {error}")))?;
        let orders_folder =
            definitions.settings.shared_folder.as_ref().unwrap_or(&data_folder).join("orders");
        let instance = Instance { host, port, data_folder, orders_folder };
        let runner = Runner::start(&instance).map_err(|error| in_folder(&instance.data_folder, error))?;
        let (inbox, messages) = writer::channel();
        let engine = Self(Arc::new(Shared {
            instance,
            started: Timestamp::now(),
            definitions: watch::Sender::new(definitions),
            store,
            inbox,
            ids: Default::default(),
            lease: Default::default(),
            runner,
            steps: Default::default(),
            stashing: Default::default(),
            counts: Default::default(),
            job_tallies: Default::default(),
            has_begun: false.into(),
            last_commit_worked: true.into(),
            draining: Default::default(),
            drained: Default::default(),
            closing: Default::default(),
            sources: Default::default(),
            runtime: tokio::runtime::Handle::current(),
        }));
        let handle = engine.clone();
        let thread = std::thread::Builder::new().name("writer".to_owned()).spawn(move || {
            let _lock = lock;
            // A gateway that listens and can never commit again is worse than one that its supervisor restarts.
            if catch_unwind(AssertUnwindSafe(|| {
                writer::run(&handle, store_writer, &messages, Memory::new(seat))
            }))
            .is_err()
            {
                std::process::exit(70);
            }
        });
        thread.map_err(|error| StartError(error.to_string()))?;
        Ok(engine)
    }

    fn spawn_until_closed<F: Future<Output = ()> + Send + 'static>(&self, chore: impl FnOnce(Self) -> F) {
        tokio::spawn(self.0.closing.clone().run_until_cancelled_owned(chore(self.clone())));
    }

    /// Starts running steps, timers and order sources.
    pub async fn begin(&self, host: Arc<dyn Host>) -> Result<(), Error> {
        let definitions = self.definitions();
        self.0.runner.set_host(host);
        self.0.runner.prepare(&definitions);
        self.0.has_begun.store(true, Ordering::Relaxed);
        self.write(move |turn| Ok(turn.adopt(definitions, None)?)).await?;
        self.spawn_until_closed(async |engine| engine.keep_history_short().await);
        self.spawn_until_closed(async |engine| engine.delete_loose_bodies().await);
        self.0.sources.spawn(super::sources::supervise(self.clone(), self.0.draining.clone()));
        Ok(())
    }

    /// Puts new definitions in force. Running steps end under those that they began with.
    pub async fn reload(&self, definitions: Arc<Definitions>) -> Result<(), Error> {
        self.0.runner.prepare(&definitions);
        let before = self.0.definitions.send_replace(definitions);
        loop {
            let (engine, before) = (self.clone(), before.clone());
            match self.write(move |turn| Ok(turn.adopt(engine.definitions(), Some(&before))?)).await {
                // Otherwise its schedules would not start until the next reload.
                Err(Error::Unavailable) if !self.0.closing.is_cancelled() => {
                    tokio::time::sleep(Duration::from_secs(1)).await
                }
                result => return result,
            }
        }
    }

    /// Starts no more steps but those of orders whose callers are waiting here, and returns when none runs.
    /// After `timeout` the rest are killed, and run again at the next start.
    pub async fn drain(&self, timeout: Option<Duration>) {
        self.0.draining.cancel();
        self.0.sources.close();
        let finished = async {
            self.0.sources.wait().await;
            let mut last_busy = Instant::now();
            loop {
                // Once a turn has passed, every step that was claimed before the drain is listed.
                let has_callers =
                    self.write(|turn| Ok(!turn.memory.waiters.is_empty())).await.unwrap_or(false);
                if !self.0.steps.is_empty() {
                    last_busy = Instant::now();
                } else if !has_callers || last_busy.elapsed() > GRACE_FOR_CALLERS {
                    return;
                }
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::time::timeout(timeout.unwrap_or(Duration::MAX), finished).await.ok();
        self.0.drained.cancel();
        self.0.has_begun.store(false, Ordering::Relaxed);
        let deadline = Instant::now() + GRACE_FOR_KILLS;
        while !self.0.steps.is_empty() && Instant::now() < deadline {
            self.0.steps.iter().for_each(|step| step.signal(Signal::Kill));
            tokio::time::sleep(POLL).await;
        }
    }

    /// Leaves the cluster and closes the store.
    pub async fn close(&self) {
        self.0.has_begun.store(false, Ordering::Relaxed);
        self.0.closing.cancel();
        // While one of its steps may be alive, only the end of its lease lets others take over.
        if self.0.steps.is_empty() {
            self.write(|turn| Ok(turn.leave()?)).await.ok();
        }
        let (done, closed) = oneshot::channel();
        self.0.inbox.send(Message::Close(done));
        closed.await.ok();
    }
}
