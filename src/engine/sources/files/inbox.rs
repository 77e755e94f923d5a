//! Watches one folder on one node of the cluster, and hands each file over once.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout_at};

use super::events::Events;
use super::listing;
use super::orders::{left_changed_file, only_blacklisted};
use super::roster::{Arrival, Roster};
use crate::document::offload;
use crate::engine::{self, Engine};
use crate::jobs::sighting::{Sighting, content_digest, is_open_for_writing};
use crate::model::command::NewOrder;
use crate::model::file_orders::{FileOrderSource, Pace};
use crate::model::order::{Order, Target};

/// Between tries for the duty, and between looks at a file that had to be held back.
const RETRY: Duration = Duration::from_secs(1);
/// Between looks for room, while `max` holds files back.
const RETRY_WHEN_FULL: Duration = Duration::from_millis(100);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(600);
const SHORTEST_REST: Duration = Duration::from_millis(50);
/// However large and busy the folder is, listing it takes about a tenth of one core.
const REST_PER_WORK: u32 = 10;
/// Each commit writes the whole memory, so batches grow with it.
const BATCH: std::ops::RangeInclusive<usize> = 250..=4000;

/// Makes the orders for these files.
pub type Orders = fn(&Target, &FileOrderSource, &[Arrival]) -> Vec<NewOrder>;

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
    /// The taken files whose orders have not been seen to end, the oldest first.
    under_way: Vec<Box<str>>,
    is_full: bool,
}

enum Decision {
    Take,
    /// A sink found it changed, and left it.
    TakeAgain,
    /// It is what the last order of this name left behind.
    Blacklist,
    HoldBack,
}

impl Decision {
    /// A file order's id is its path, so the file must wait for the last order of that name.
    fn on(arrival: &Arrival, last: Option<&Order>) -> Self {
        let Some(last) = last else { return if arrival.is_edited { Self::Blacklist } else { Self::Take } };
        // `sed -i` and its like put a new file in the old one's place.
        let is_rewritten = arrival.replaces_taken && Some(arrival.seen.changed) <= last.progress.ended;
        match arrival.is_edited || is_rewritten {
            _ if !last.has_ended() => Self::HoldBack,
            false => Self::Take,
            true if left_changed_file(last) => Self::TakeAgain,
            true => Self::Blacklist,
        }
    }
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
        let mut shift =
            Shift { roster: Roster::recall(&memory), events, memory, under_way: Vec::new(), is_full: false };
        let Pace { steady, repeat, .. } = self.source.pace;
        let repeat = if shift.events.is_watching() { repeat } else { repeat.or(Pace::default().repeat) };
        while !shift.events.is_stale() {
            let listed = Instant::now();
            let arrivals = self.look(&mut shift, listed).await?;
            self.report_blacklisted(&mut shift).await?;
            let rest = (listed.elapsed() * REST_PER_WORK).max(SHORTEST_REST);
            self.hand_over(&mut shift, arrivals).await?;

            let retry = Instant::now() + if shift.is_full { RETRY_WHEN_FULL } else { RETRY };
            let next_look = shift.roster.next_look(steady, listed, retry).into_iter();
            let next_look = next_look.chain((!shift.under_way.is_empty()).then_some(retry));
            match next_look.chain(repeat.map(|repeat| listed + repeat)).min() {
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

    async fn report_blacklisted(&self, shift: &mut Shift) -> Result<(), Setback> {
        shift.under_way.retain(|name| shift.roster.has(name));
        let Some(chain) = self.target.chain().filter(|_| !shift.under_way.is_empty()) else {
            shift.under_way.clear();
            return Ok(());
        };
        let mut oldest: Vec<_> = shift.under_way.drain(..shift.under_way.len().min(*BATCH.start())).collect();
        let paths = oldest.iter().map(|name| self.source.path_of(name)).collect();
        let orders = self.engine.last_file_orders(chain, paths).await?;
        let live: HashSet<_> =
            orders.iter().filter(|order| !order.has_ended()).map(|order| &order.id).collect();
        oldest.retain(|name| live.contains(&self.source.path_of(name)));
        shift.under_way.extend(oldest);
        for Order { id, .. } in only_blacklisted(orders).await {
            tracing::warn!(
                "SCHEDULER-340 {id:?} is still there after its order in {chain}, and is blacklisted"
            );
        }
        Ok(())
    }

    async fn hand_over(&mut self, shift: &mut Shift, arrivals: Vec<Arrival>) -> Result<(), Setback> {
        let mut room = match arrivals.len() {
            0 => usize::MAX,
            _ => self.engine.room_for_files(&self.target, &self.source).await?,
        };
        let mut arrivals = arrivals.into_iter();
        while arrivals.len() > 0 && room > 0 {
            let size = (shift.roster.taken_count() / 8).clamp(*BATCH.start(), *BATCH.end());
            let batch = self.choose(shift, arrivals.by_ref().take(size.min(room)).collect()).await?;
            let batch = self.only_complete(batch, shift.events.clone()).await?;
            room -= batch.len();
            if !batch.is_empty() {
                self.commit(shift, &batch).await?;
            }
        }
        shift.is_full = room == 0;
        if shift.roster.is_unsaved() { self.commit(shift, &[]).await } else { Ok(()) }
    }

    async fn choose(&self, shift: &mut Shift, arrivals: Vec<Arrival>) -> Result<Vec<Arrival>, Setback> {
        let paths: Vec<_> = arrivals.iter().map(|arrival| self.source.path_of(&arrival.name)).collect();
        let last_orders = match &self.target {
            Target::Chain(chain) => self.engine.last_file_orders(chain, paths.clone()).await?,
            Target::Job(_) => Vec::new(),
        };
        let last_orders: HashMap<_, _> = last_orders.iter().map(|order| (&order.id, order)).collect();
        let mut chosen = Vec::new();
        for (arrival, path) in arrivals.into_iter().zip(paths) {
            match Decision::on(&arrival, last_orders.get(&path).copied()) {
                Decision::Take => chosen.push(arrival),
                Decision::TakeAgain => {
                    // One that cannot be read matches no digest later.
                    let digest = self.blocking(move |_| content_digest(path.as_ref()).unwrap_or_default());
                    chosen.push(Arrival { digest: Some(digest.await?), ..arrival });
                }
                Decision::Blacklist => shift.roster.take(&arrival),
                Decision::HoldBack => {}
            }
        }
        Ok(chosen)
    }

    /// Those that are still as they were listed, and that nobody has open for writing.
    async fn only_complete(&self, mut batch: Vec<Arrival>, events: Arc<Events>) -> io::Result<Vec<Arrival>> {
        let filter = move |source: &Arc<FileOrderSource>| {
            batch.retain(|Arrival { name, seen, .. }| {
                let path = source.directory.join(&**name);
                !is_open_for_writing(&path).unwrap_or_else(|| events.is_being_written(name))
                    && Sighting::take(&path).is_ok_and(|now| now == Some(*seen))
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
        let orders = (self.orders)(&self.target, &self.source, batch);
        let files: Vec<_> = orders.iter().map(|order| order.origin.files.clone()).collect();
        batch.iter().for_each(|arrival| shift.roster.take(arrival));
        shift.under_way.extend(batch.iter().map(|arrival| arrival.name.clone()));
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
        batch.iter().filter(is_refused).for_each(|arrival| shift.roster.give_back(arrival.seen));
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
