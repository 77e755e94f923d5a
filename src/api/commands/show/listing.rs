//! What the listings of jobs and chains share. The store is read once for all counts and running tasks, and
//! again only where there are orders or history to list.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::Viewer;
use crate::api::backlog::Backlog;
use crate::api::commands::error::Error;
use crate::config::commands::{Detail, View};
use crate::config::{Key, Kind};
use crate::model::contents::Contents;
use crate::model::definitions::Source;
use crate::model::documents::{Attributes, OrderDocument};
use crate::model::history::{MAX_LISTED, OrderDetail, OrderFilter};
use crate::model::order::{Order, Place, Target};
use crate::model::path::ObjectPath;
use crate::model::switches::Switches;
use crate::model::task::Task;

/// The most orders and history entries in one answer, over all of its lists.
const MAX_ENTRIES: usize = 20 * MAX_LISTED;
/// How often one command takes up a paused search; each time it looks at some thousand orders.
const MAX_RESUMPTIONS: usize = 100;

pub(super) struct Listing<'v, 'a> {
    pub viewer: &'v mut Viewer<'a>,
    pub view: View,
    pub switches: Arc<Switches>,
    pub now: Timestamp,
    backlogs: HashMap<Place, Backlog>,
    /// By job.
    pub running: Arc<HashMap<ObjectPath, Vec<Task>>>,
    /// By job, the nodes that it serves and that have orders.
    pub places: HashMap<ObjectPath, Vec<Place>>,
    /// The soonest of each place, as far as one read has found them.
    pub next_starts: HashMap<Place, Timestamp>,
    entries_left: usize,
    resumptions_left: usize,
}

impl<'v, 'a> Listing<'v, 'a> {
    pub async fn new(viewer: &'v mut Viewer<'a>, view: View) -> Result<Self, Error> {
        let overview = viewer.engine.overview().await?;
        let backlogs = Backlog::by(&overview, |group| Some(group.place.clone()));
        let mut running = HashMap::<ObjectPath, Vec<Task>>::default();
        for task in overview.running {
            running.entry(task.job.clone()).or_default().push(task);
        }
        let mut places = HashMap::<ObjectPath, Vec<Place>>::default();
        for place in backlogs.keys().filter(|place| place.target.chain().is_some()) {
            let Some(job) = viewer.definitions.job_at(place) else { continue };
            places.entry(job.path.clone()).or_default().push(place.clone());
        }
        let coming = viewer.engine.coming_starts(None, None, MAX_LISTED).await?.orders.into_iter().rev();
        Ok(Self {
            next_starts: coming.filter_map(|order| order.wake_at().map(|time| (order.place, time))).collect(),
            viewer,
            view,
            switches: overview.switches,
            now: Timestamp::now(),
            backlogs,
            running: Arc::new(running),
            places,
            entries_left: MAX_ENTRIES,
            resumptions_left: MAX_RESUMPTIONS,
        })
    }

    pub fn wants(&self, detail: Detail) -> bool {
        self.view.what.has(detail)
    }

    pub fn backlog(&self, place: &Place) -> Backlog {
        self.backlogs.get(place).copied().unwrap_or_default()
    }

    /// Sorted, and with those that cannot run.
    pub fn paths(&self, kind: Kind, is_wanted: impl Fn(&ObjectPath) -> bool) -> Vec<ObjectPath> {
        let definitions = &self.viewer.definitions;
        let is_visible = |path: &ObjectPath| match kind {
            Kind::Job => definitions.jobs.get(path).is_none_or(|job| job.visible),
            Kind::Chain => definitions.chains.get(path).is_none_or(|chain| chain.visible),
            _ => true,
        };
        let paths =
            self.viewer.configuration.objects.keys().filter(|key| key.kind == kind).map(|key| &key.path);
        paths.filter(|path| is_wanted(path) && is_visible(path)).cloned().collect()
    }

    pub fn open_object(&mut self, element: &str, path: &ObjectPath) {
        self.viewer.out.open(element).attribute("path", path.as_str()).attribute("name", path.name());
    }

    /// The first children of each object. One with no source cannot run.
    pub fn write_origin(&mut self, kind: Kind, path: &ObjectPath, source: Option<&Source>) {
        let modified = source.and_then(|source| source.modified);
        self.viewer.write_file_based(&Key::new(kind, path.clone()), source.is_some(), modified);
        if let Some(source) = source.filter(|_| self.view.what.has(Detail::Source)) {
            self.viewer.out.open("source").raw(&source.xml).close();
        }
    }

    /// How many of that many entries the answer still has room for.
    pub fn allowance(&self, wanted: usize) -> usize {
        if self.viewer.room() == 0 { 0 } else { wanted.min(self.entries_left) }
    }

    pub fn spend(&mut self, entries: usize) {
        self.entries_left = self.entries_left.saturating_sub(entries);
    }

    /// A search pauses now and then, as when the orders of one node lie behind a backlog at another.
    pub async fn read_orders(&mut self, mut filter: OrderFilter) -> Result<Vec<Order>, Error> {
        let (wanted, mut orders) = (self.allowance(filter.limit), Vec::new());
        while orders.len() < wanted {
            filter.limit = wanted - orders.len();
            let page = self.viewer.engine.orders(filter.clone()).await?;
            orders.extend(page.orders);
            filter.cursor = page.next;
            if page.next.is_none() || orders.len() == wanted || self.resumptions_left == 0 {
                break;
            }
            self.resumptions_left -= 1;
        }
        self.spend(orders.len());
        Ok(orders)
    }

    /// The oldest at this place, those that are due first.
    pub async fn live_orders(&mut self, place: &Place, most: usize) -> Result<Vec<Order>, Error> {
        let filter = OrderFilter {
            target: Some(place.target.clone()),
            state: matches!(place.target, Target::Chain(_)).then(|| place.state.clone()),
            ended: Some(false),
            oldest_first: true,
            limit: most.min(self.backlog(place).total()),
            ..OrderFilter::default()
        };
        let mut orders = self.read_orders(filter).await?;
        orders.sort_by_key(|order| (order.wake_at(), std::cmp::Reverse(order.priority)));
        Ok(orders)
    }

    pub async fn write_queue(&mut self, places: &[Place], lists_orders: bool) -> Result<(), Error> {
        let length: usize = places.iter().map(|place| self.backlog(place).total()).sum();
        let next_start = places.iter().filter_map(|place| self.next_starts.get(place).copied()).min();
        self.viewer.out.open("order_queue").shown("length", length).time("next_start_time", next_start);
        let mut left = if lists_orders { self.view.max_orders } else { 0 };
        for place in places {
            let orders = self.live_orders(place, left).await?;
            left -= orders.len();
            self.write_orders(orders).await?;
        }
        self.viewer.out.close();
        Ok(())
    }

    pub async fn write_orders(&mut self, orders: Vec<Order>) -> Result<(), Error> {
        let what = self.view.what;
        for order in orders {
            if self.viewer.room() == 0 {
                break;
            }
            let (definitions, step) = (&self.viewer.definitions, self.step_of(&order));
            OrderDocument { order: &order, definitions, step }.open(&mut self.viewer.out);
            let needs_reading = (what.has(Detail::Payload) && order.progress.content_bytes > 0)
                || (what.has(Detail::Log) && order.progress.last_task.is_some());
            let read = if needs_reading { self.viewer.find_order(order.history_id).await? } else { None };
            let detail =
                read.unwrap_or(OrderDetail { order, contents: Contents::default(), steps: Vec::new() });
            self.viewer.write_order_details(&detail, what).await?;
            self.viewer.out.close();
        }
        Ok(())
    }

    fn step_of(&self, order: &Order) -> Option<(i64, Timestamp)> {
        let tasks = self.running.get(&self.viewer.definitions.job_at(&order.place)?.path)?;
        tasks.iter().find(|task| task.history_id == order.history_id).map(|task| (task.id, task.started))
    }
}
