//! The gateways and their store, and what can befall them.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use nix::sys::signal::Signal;
use tokio::task::block_in_place;
use tokio::time::sleep;

use crate::disk::Disk;
use crate::postgres::Postgres;
use crate::support::{Server, Setup};

/// The limit that the step script holds the gateways to.
pub const TASKS: usize = 3;
const PAST_LEASE: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    Terminate,
    /// SIGSTOP for a moment.
    Stall,
    /// SIGSTOP until the others have taken its work. The next faults go on meanwhile.
    OutlastLease,
    CutConnections,
    CrashDatabase,
    FillDisk,
}

pub struct Site {
    pub nodes: Vec<Server>,
    /// For the clients; a restart changes a node's port.
    pub urls: Arc<Mutex<Vec<String>>>,
    paused: Option<(usize, Instant)>,
    database: Option<Postgres>,
    disk: Disk,
}

fn setup(tasks: usize) -> Setup {
    let config = include_str!("scheduler.xml").replace("@TASKS@", &tasks.to_string());
    Setup::new(&config).on_sqlite().file("step", include_str!("step")).file("alive/.keep", "")
}

impl Site {
    pub async fn embedded(tasks: usize) -> Self {
        let disk = Disk::mount();
        let node = setup(tasks).args(&["--data", disk.path().join("data").to_str().unwrap()]).start().await;
        Self::of(vec![node], None, disk)
    }

    pub async fn cluster() -> Self {
        let disk = Disk::mount();
        let mut database = Postgres::create_in(disk.path());
        database.run();
        let setup = setup(TASKS).env("JOBGATE_DATABASE", &database.create_database());
        let mut nodes = Vec::new();
        for name in ["a", "b", "c"] {
            nodes.push(setup.clone().args(&["--data", name]).start().await);
        }
        Self::of(nodes, Some(database), disk)
    }

    fn of(nodes: Vec<Server>, database: Option<Postgres>, disk: Disk) -> Self {
        let urls = Arc::new(Mutex::new(nodes.iter().map(|node| node.base_url.clone()).collect()));
        Self { nodes, urls, paused: None, database, disk }
    }

    /// What the jobs have written down.
    pub fn record(&self) -> String {
        self.nodes[0].read("record")
    }

    async fn restart(&mut self, node: usize) {
        self.nodes[node].restart().await;
        self.urls.lock().unwrap()[node].clone_from(&self.nodes[node].base_url);
    }

    pub async fn inflict(&mut self, fault: Fault, rng: &mut Rng) {
        if fault == Fault::OutlastLease || self.paused.is_some_and(|(_, since)| since.elapsed() > PAST_LEASE)
        {
            self.heal().await;
        }
        let awake =
            (0..self.nodes.len()).filter(|node| self.paused.is_none_or(|(paused, _)| paused != *node));
        let node = rng.choice(awake.collect::<Vec<_>>()).unwrap();
        let moment = Duration::from_millis(rng.u64(100..700));
        match fault {
            Fault::Kill => self.restart(node).await,
            Fault::Terminate => {
                assert!(self.nodes[node].terminate().await.success());
                self.restart(node).await;
            }
            Fault::Stall => {
                self.nodes[node].signal(Signal::SIGSTOP);
                sleep(moment).await;
                self.nodes[node].signal(Signal::SIGCONT);
            }
            Fault::OutlastLease => {
                self.nodes[node].signal(Signal::SIGSTOP);
                self.paused = Some((node, Instant::now()));
            }
            Fault::CutConnections => self.with_database(|database| {
                database.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'jobgate%'");
            }),
            Fault::CrashDatabase => self.with_database(Postgres::crash),
            Fault::FillDisk => {
                block_in_place(|| self.disk.fill());
                sleep(moment).await;
                self.disk.free();
            }
        }
        // A full disk can bring it down too.
        self.with_database(Postgres::run);
    }

    fn with_database(&mut self, action: impl FnOnce(&mut Postgres)) {
        block_in_place(|| self.database.as_mut().map(action));
    }

    /// Lets a paused node go on, once its lease has run out.
    pub async fn heal(&mut self) {
        if let Some((node, since)) = self.paused.take() {
            sleep(PAST_LEASE.saturating_sub(since.elapsed())).await;
            self.nodes[node].signal(Signal::SIGCONT);
        }
    }

    /// The planted fault: all that is committed during `meanwhile` is forgotten.
    pub async fn roll_back_store(&mut self, meanwhile: impl AsyncFnOnce()) {
        let (data, backup) = (self.disk.path().join("data"), self.disk.path().join("backup"));
        let output =
            self.nodes[0].cli(&["backup", backup.to_str().unwrap(), "--data", data.to_str().unwrap()]);
        assert_eq!(output.code, 0, "{}", output.stderr);
        meanwhile().await;
        self.nodes[0].kill();
        for name in ["jobgate.db-wal", "jobgate.db-shm"] {
            fs::remove_file(data.join(name)).unwrap();
        }
        fs::rename(backup, data.join("jobgate.db")).unwrap();
        self.restart(0).await;
    }
}
