//! One transaction of the writer. The files beside this one give it its operations.

mod adding;
mod bodies;
mod capacity;
mod claims;
mod commands;
mod dispatch;
mod families;
mod membership;
mod permanent;
mod pruning;
mod saving;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use foldhash::HashMap;
use jiff::Timestamp;

use self::dispatch::Contention;
pub use self::saving::Live;
use super::board::Board;
use super::waiters::Waiters;
use super::{Counts, Engine};
use crate::model::advance::Rules;
use crate::model::command::{Command, Refusal};
use crate::model::definitions::Definitions;
use crate::model::family::Family;
use crate::model::path::ObjectPath;
use crate::model::switches::Switches;
use crate::store::{self, Head, Tx};

/// How many orders one turn may wake, make or run of its own accord. The rest wait for the next, so that
/// callers are never kept long.
const BUDGET: usize = 400;

/// Why an operation ended early.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    /// Of this operation alone.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Of the whole turn.
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Halt {
    pub fn split<T>(result: Result<T, Self>) -> store::Result<Result<T, Refusal>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Refused(refusal)) => Ok(Err(refusal)),
            Err(Self::Store(error)) => Err(error),
        }
    }
}

/// What the writer keeps from one turn to the next.
pub struct Memory {
    pub board: Board,
    pub waiters: Waiters,
    /// The same for any two processes of which at most one can be alive.
    seat: String,
    contention: Contention,
    connected_chains: HashMap<ObjectPath, Arc<BTreeSet<ObjectPath>>>,
    /// The counts as of the last entry in the table of activity.
    recorded: Counts,
}

impl Memory {
    pub fn new(seat: String) -> Self {
        let (board, waiters, contention, connected_chains, recorded) = Default::default();
        Self { board, waiters, seat, contention, connected_chains, recorded }
    }
}

pub struct Turn<'a, 'tx> {
    engine: &'a Engine,
    pub(super) tx: &'a mut Tx<'tx>,
    pub(super) memory: &'a mut Memory,
    pub(super) definitions: Arc<Definitions>,
    pub(super) now: Timestamp,
    head: Head,
    last_id: i64,
    /// It has changed something that other nodes cache.
    has_changed: bool,
    has_changed_switches: bool,
    may_start_steps: bool,
    budget: usize,
    /// What changes have caused. They wait here, so that no order is changed while it is being changed.
    caused: VecDeque<Command>,
    /// Those that it has changed and not yet written.
    families: HashMap<i64, Family>,
    /// Large bodies that are in the store already, by key.
    stashed: Vec<(i64, Bytes)>,
    counts: Counts,
    after_commit: Vec<Box<dyn FnOnce()>>,
}

/// What is left to do once a turn is on disk.
pub struct Committed {
    revision: i64,
    counts: Counts,
    actions: Vec<Box<dyn FnOnce()>>,
    next_turn: Option<Timestamp>,
}

impl<'a, 'tx> Turn<'a, 'tx> {
    pub fn begin(
        engine: &'a Engine,
        tx: &'a mut Tx<'tx>,
        head: Head,
        memory: &'a mut Memory,
    ) -> store::Result<Self> {
        let shared = &engine.0;
        shared.ids.skip_to(head.last_id);
        let is_stale = memory.board.revision != Some(head.revision);
        if is_stale {
            memory.board = Board::read(tx, memory.board.node)?;
        }
        let mut turn = Self {
            engine,
            tx,
            memory,
            definitions: engine.definitions(),
            now: head.now,
            head,
            last_id: head.last_id,
            // After a failure, only a real write shows that the store works again.
            has_changed: !shared.last_commit_worked.load(Ordering::Relaxed),
            has_changed_switches: false,
            may_start_steps: shared.has_begun.load(Ordering::Relaxed) && shared.lease.term().is_some(),
            budget: BUDGET,
            caused: VecDeque::new(),
            families: HashMap::default(),
            stashed: Vec::new(),
            counts: engine.counts(),
            after_commit: Vec::new(),
        };
        if is_stale {
            turn.apply(Self::catch_up)?;
        }
        Ok(turn)
    }

    /// Makes a change, and all that it causes.
    pub fn apply(&mut self, change: impl FnOnce(&mut Self) -> store::Result<()>) -> store::Result<()> {
        change(self)?;
        while let Some(command) = self.caused.pop_front() {
            if let Err(refusal) = Halt::split(self.execute(command))? {
                tracing::error!(%refusal, "a command that a job or chain gave was refused");
            }
        }
        Ok(())
    }

    pub fn end(mut self) -> store::Result<Committed> {
        let next_turn = self.dispatch()?;
        self.save_families()?;
        self.memory.board.save_tallies(self.tx)?;
        if self.has_changed_switches {
            self.tx.set_switches(&self.memory.board.switches)?;
        }
        let revision = self.head.revision + i64::from(self.has_changed);
        if self.has_changed || self.last_id > self.head.last_id {
            self.tx.set_head(revision, self.last_id)?;
            self.counts.commits += 1;
        }
        if self.has_changed && self.memory.board.has_peers {
            self.tx.announce(self.memory.board.node)?;
        }
        // The writer sleeps by this machine's clock.
        let skew = self.now.duration_until(Timestamp::now());
        let next_turn = next_turn.map(|time| time.checked_add(skew).unwrap_or(time));
        Ok(Committed { revision, counts: self.counts, actions: self.after_commit, next_turn })
    }

    /// If the commit fails, `action` is dropped.
    pub fn after_commit(&mut self, action: impl FnOnce() + 'static) {
        self.after_commit.push(Box::new(action));
    }

    pub(super) fn next_id(&mut self) -> i64 {
        self.last_id = self.engine.0.ids.next();
        self.last_id
    }

    /// Whether an id that was taken before this turn can still be used.
    fn accept_id(&mut self, id: i64) -> bool {
        self.last_id = self.last_id.max(id);
        id > self.head.last_id
    }

    fn rules<'r>(&'r self, definitions: &'r Definitions) -> Rules<'r> {
        Rules { definitions, latest: &self.definitions, switches: &self.memory.board.switches, now: self.now }
    }

    fn switches_mut(&mut self) -> &mut Switches {
        (self.has_changed, self.has_changed_switches) = (true, true);
        Arc::make_mut(&mut self.memory.board.switches)
    }
}

impl Committed {
    /// Returns when the writer must take a turn even if nobody asks.
    pub fn carry_out(self, engine: &Engine, memory: &mut Memory) -> Option<Timestamp> {
        memory.board.revision = Some(self.revision);
        *engine.0.counts.lock() = self.counts;
        if !engine.0.last_commit_worked.swap(true, Ordering::Relaxed) {
            tracing::info!("the store can be written again");
        }
        self.actions.into_iter().for_each(|action| action());
        self.next_turn
    }
}
