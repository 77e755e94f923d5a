//! What the writer knows of the store without asking. It is read again whenever another node has written,
//! or a commit has failed. Its size follows the configuration and the running steps, never the backlog.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::turn::Live;
use crate::model::history::{Group, Queue};
use crate::model::path::ObjectPath;
use crate::model::switches::Switches;
use crate::model::task::Task;
use crate::store::{self, Tx};

/// How many there are of each; none are not listed.
pub struct Counter<K>(HashMap<K, usize>);

impl<K> Default for Counter<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Clone + Eq + Hash> Counter<K> {
    pub fn get(&self, key: &K) -> usize {
        self.0.get(key).copied().unwrap_or(0)
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.keys()
    }

    fn add(&mut self, key: &K, change: isize) {
        match self.0.get_mut(key) {
            Some(count) if count.saturating_add_signed(change) > 0 => {
                *count = count.saturating_add_signed(change)
            }
            Some(_) => drop(self.0.remove(key)),
            None if change > 0 => drop(self.0.insert(key.clone(), change.unsigned_abs())),
            None => {}
        }
    }
}

pub struct Running {
    pub task: Task,
    /// Its order, if the step runs here and nothing has been read again since it began.
    pub live: Option<Live>,
}

#[derive(Default)]
pub struct Board {
    /// The store's revision that it shows.
    pub revision: Option<i64>,
    pub node: i64,
    pub has_peers: bool,
    pub switches: Arc<Switches>,
    /// No order wakes before this.
    pub next_wake: Option<Timestamp>,
    pub due_families: VecDeque<i64>,

    groups: Counter<Group>,
    /// The groups that this turn has changed, with what the store has for them.
    unsaved: HashMap<Group, usize>,
    pub ready: Counter<Queue>,
    /// By chain.
    pub admitted: Counter<ObjectPath>,
    /// By service.
    pub unbegun: Counter<String>,

    pub running: HashMap<i64, Running>,
    /// By job.
    pub tasks: Counter<ObjectPath>,
    pub tasks_here: Counter<ObjectPath>,
    /// By process class.
    pub processes_here: Counter<ObjectPath>,
    pub bytes_here: usize,
    /// By lock, and whether it is held exclusively.
    pub holders: Counter<(ObjectPath, bool)>,
}

impl Board {
    pub fn read(tx: &mut Tx<'_>, node: i64) -> store::Result<Self> {
        let mut board = Self {
            node,
            has_peers: tx.nodes()?.iter().any(|(other, _)| other.id != node),
            switches: Arc::new(tx.switches()?),
            next_wake: tx.next_wake()?,
            due_families: tx.due_families()?.into(),
            ..Self::default()
        };
        for (group, orders) in tx.tallies()? {
            board.count(&group, orders.cast_signed());
        }
        for task in tx.running_tasks()? {
            board.add_running(task);
        }
        Ok(board)
    }

    /// An order has left one group and joined another.
    pub fn regroup(&mut self, from: Option<&Group>, to: Option<&Group>) {
        if from == to {
            return;
        }
        for (group, change) in [(from, -1), (to, 1)] {
            let Some(group) = group else { continue };
            if !self.unsaved.contains_key(group) {
                self.unsaved.insert(group.clone(), self.groups.get(group));
            }
            self.count(group, change);
        }
    }

    fn count(&mut self, group: &Group, change: isize) {
        self.groups.add(group, change);
        if let Some(queue) = group.queue() {
            self.ready.add(&queue, change);
        }
        if group.admitted {
            group
                .place
                .target
                .chain()
                .into_iter()
                .chain(&group.outer)
                .for_each(|chain| self.admitted.add(chain, change));
        }
        if let Some(service) = &group.service {
            self.unbegun.add(service, change);
        }
    }

    pub fn save_tallies(&mut self, tx: &mut Tx<'_>) -> store::Result<()> {
        for (group, stored) in self.unsaved.drain() {
            let orders = self.groups.get(&group);
            if orders != stored {
                tx.set_tally(&group, orders)?;
            }
        }
        Ok(())
    }

    pub fn add_running(&mut self, task: Task) {
        self.occupy(&task, 1);
        self.running.insert(task.id, Running { task, live: None });
    }

    pub fn remove_running(&mut self, task: i64) -> Option<Running> {
        let running = self.running.remove(&task)?;
        self.occupy(&running.task, -1);
        Some(running)
    }

    fn occupy(&mut self, task: &Task, change: isize) {
        let Some(claim) = &task.claim else { return };
        self.tasks.add(&task.job, change);
        for held in &claim.locks {
            self.holders.add(&(held.lock.clone(), held.exclusive), change);
        }
        if claim.node == self.node {
            self.tasks_here.add(&task.job, change);
            claim.process_class.iter().for_each(|class| self.processes_here.add(class, change));
            self.bytes_here =
                self.bytes_here.saturating_add_signed(change * claim.content_bytes.cast_signed());
        }
    }
}
