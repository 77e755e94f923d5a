//! Watches one folder on one node of the cluster, and hands each file over once.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout_at};

use super::events::Events;
use super::listing::{self, Sighting, is_open_for_writing};
use super::roster::{Arrival, Roster};
use crate::document::offload;
use crate::engine::{self, Engine};
use crate::model::command::{NewOrder, OrderRef};
use crate::model::file_orders::{FileOrderSource, Pace};
use crate::model::order::Target;

/// Between tries for the duty, and between looks at a file that had to be held back.
const RETRY: Duration = Duration::from_secs(1);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(600);
const SHORTEST_REST: Duration = Duration::from_millis(50);
/// However large and busy the folder is, listing it takes about a tenth of one core.
const REST_PER_WORK: u32 = 10;
/// Each commit writes the whole memory, so batches grow with it.
const BATCH: std::ops::RangeInclusive<usize> = 250..=4000;

/// Makes the orders for files with these names.
pub type Orders = fn(&Target, &FileOrderSource, &[&str]) -> Vec<NewOrder>;

pub struct Inbox {
    engine: Engine,
    target: Target,
    source: Arc<FileOrderSource>,
    orders: Orders,
    duty: String,
    last_warning: Option<Instant>,
}

/// Why watching must begin anew, from what is committed.
#[derive(Debug, thiserror::Error)]
enum Setback {
    #[error("another node or another folder has taken its place")]
    Replaced,
    #[error(transparent)]
    Store(#[from] engine::Error),
    #[error(transparent)]
    Folder(#[from] io::Error),
}

/// What this node knows while it holds the duty.
struct Shift {
    roster: Roster,
    events: Arc<Events>,
    memory: String,
}

enum Decision {
    Take,
    /// It is what the last order of this name left behind.
    Blacklist,
    HoldBack,
}

impl Inbox {
    pub fn new(engine: Engine, target: Target, source: Arc<FileOrderSource>, orders: Orders) -> Self {
        let kind = if target.chain().is_some() { "files" } else { "directory" };
        let duty = format!("{kind}:{}:{}", target.path().key(), source.directory.display());
        Self { engine, target, source, orders, duty, last_warning: None }
    }

    pub async fn watch(mut self) {
        loop {
            let Err(setback) = self.serve().await;
            let pause = match setback {
                Setback::Folder(error) => {
                    self.warn(format!("cannot be read: {error}"));
                    self.source.pace.delay_after_error.max(SHORTEST_REST)
                }
                Setback::Replaced | Setback::Store(_) => RETRY,
            };
            sleep(pause).await;
        }
    }

    async fn serve(&mut self) -> Result<Infallible, Setback> {
        let memory = self.engine.hold_duty(&self.duty).await?.ok_or(Setback::Replaced)?;
        let events = Arc::new(self.blocking(Events::watch).await?);
        let mut shift = Shift { roster: Roster::recall(&memory), events, memory };
        let Pace { steady, repeat, .. } = self.source.pace;
        let repeat = if shift.events.is_watching() { repeat } else { repeat.or(Pace::default().repeat) };
        while !shift.events.is_stale() {
            let listed = Instant::now();
            let arrivals = self.look(&mut shift, listed).await?;
            let rest = (listed.elapsed() * REST_PER_WORK).max(SHORTEST_REST);
            self.hand_over(&mut shift, arrivals).await?;

            let next_look = shift.roster.next_look(steady, listed, Instant::now() + RETRY);
            match next_look.into_iter().chain(repeat.map(|repeat| listed + repeat)).min() {
                Some(time) => _ = timeout_at(time.into(), shift.events.next()).await,
                None => shift.events.next().await,
            }
            sleep(rest.saturating_sub(listed.elapsed())).await;
        }
        Err(Setback::Replaced)
    }

    async fn look(&mut self, shift: &mut Shift, listed: Instant) -> io::Result<Vec<Arrival>> {
        let gone = shift.events.take_gone();
        let listing = self.blocking(|source| listing::list(source)).await??;
        if let Some(name) = listing.unusable_names.iter().min() {
            self.warn(format!("holds {name:?}, whose name is not UTF-8; rename the file"));
        }
        Ok(offload(listing.files.len() * size_of::<Arrival>(), || {
            shift.roster.update(listing.files, &gone, Instant::now());
            shift.roster.arrivals(self.source.pace.steady, listed)
        }))
    }

    async fn hand_over(&mut self, shift: &mut Shift, arrivals: Vec<Arrival>) -> Result<(), Setback> {
        let mut arrivals = arrivals.into_iter();
        while arrivals.len() > 0 {
            let size = (shift.roster.taken_count() / 8).clamp(*BATCH.start(), *BATCH.end());
            let mut batch = Vec::new();
            for arrival in arrivals.by_ref().take(size) {
                match self.decide(&arrival).await? {
                    Decision::Take => batch.push(arrival),
                    Decision::Blacklist => shift.roster.take(&arrival),
                    Decision::HoldBack => {}
                }
            }
            let batch = self.only_complete(batch, shift.events.clone()).await?;
            if !batch.is_empty() {
                self.commit(shift, &batch).await?;
            }
        }
        if shift.roster.is_unsaved() { self.commit(shift, &[]).await } else { Ok(()) }
    }

    /// A file order's id is its path, so the file must wait for the last order of that name.
    async fn decide(&self, arrival: &Arrival) -> Result<Decision, Setback> {
        let Target::Chain(chain) = &self.target else { return Ok(Decision::Take) };
        let last = OrderRef::by_id(self.source.path_of(&arrival.name), Some(chain.clone()));
        let last = match self.engine.order(last).await {
            Err(engine::Error::Refused(_)) => return Ok(Decision::Take),
            found => found?.order,
        };
        // `sed -i` and its like put a new file in the old one's place.
        let is_edited = arrival.replaces_taken && Some(arrival.seen.changed) <= last.progress.ended;
        Ok(match last.has_ended() {
            false => Decision::HoldBack,
            true if is_edited => Decision::Blacklist,
            true => Decision::Take,
        })
    }

    /// Those that are still as they were listed, and that nobody has open for writing.
    async fn only_complete(&self, mut batch: Vec<Arrival>, events: Arc<Events>) -> io::Result<Vec<Arrival>> {
        let filter = move |source: &Arc<FileOrderSource>| {
            batch.retain(|Arrival { name, seen, .. }| {
                let is_open = is_open_for_writing(&source.directory.join(&**name));
                !is_open.unwrap_or_else(|| events.is_being_written(name))
                    && Sighting::take(&source.directory, name).is_ok_and(|now| now == Some(*seen))
            });
            batch
        };
        self.blocking(filter).await
    }

    async fn commit(&mut self, shift: &mut Shift, batch: &[Arrival]) -> Result<(), Setback> {
        // The duty may have been another node's for a while.
        if self.engine.hold_duty(&self.duty).await?.as_ref() != Some(&shift.memory) {
            return Err(Setback::Replaced);
        }
        let names: Vec<_> = batch.iter().map(|arrival| &*arrival.name).collect();
        let orders = (self.orders)(&self.target, &self.source, &names);
        let files: Vec<_> = orders.iter().map(|order| order.origin.files.clone()).collect();
        batch.iter().for_each(|arrival| shift.roster.take(arrival));
        shift.memory = shift.roster.save();
        let results = self.engine.commit_duty(&self.duty, orders, Some(shift.memory.clone())).await?;

        let mut refused = HashSet::default();
        for (result, files) in results.ok_or(Setback::Replaced)?.into_iter().zip(files) {
            if let Err(refusal) = result {
                self.warn(format!("has files that must wait: {refusal}"));
                refused.extend(files);
            }
        }
        let is_refused = |arrival: &&Arrival| refused.contains(&self.source.path_of(&arrival.name));
        batch.iter().filter(is_refused).for_each(|arrival| shift.roster.give_back(arrival));
        Ok(())
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<FileOrderSource>) -> T + Send + 'static,
    ) -> io::Result<T> {
        let source = self.source.clone();
        Ok(spawn_blocking(move || work(&source)).await?)
    }

    fn warn(&mut self, problem: String) {
        if self.last_warning.is_none_or(|time| time.elapsed() > BETWEEN_WARNINGS) {
            tracing::warn!(
                "the folder {} of {} {problem}",
                self.source.directory.display(),
                self.target.path()
            );
            self.last_warning = Some(Instant::now());
        }
    }
}

impl Drop for Inbox {
    /// Another node may still have this source when this one no longer does.
    fn drop(&mut self) {
        let (engine, duty) = (self.engine.clone(), std::mem::take(&mut self.duty));
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn(async move { engine.release_duty(&duty).await });
        }
    }
}
