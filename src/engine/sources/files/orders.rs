//! What has become of the orders that a folder's files have made.

use std::path::Path;

use tokio::task::spawn_blocking;

use super::listing;
use crate::engine::reads::find_order;
use crate::engine::turn::Halt;
use crate::engine::{Engine, Error};
use crate::jobs::sighting::Sighting;
use crate::model::chain::Chain;
use crate::model::command::OrderRef;
use crate::model::file_orders::{CHANGED_PARAM, FileOrderSource};
use crate::model::history::{MAX_LISTED, OrderFilter};
use crate::model::order::{Order, Target};
use crate::model::path::ObjectPath;

impl Engine {
    /// The ended orders whose files are still there. Only the oldest files of each folder are looked at.
    pub async fn blacklist(&self, chain: &Chain) -> Result<Vec<Order>, Error> {
        let mut blacklist = Vec::new();
        for source in &chain.file_sources {
            let source = source.clone();
            let paths = spawn_blocking(move || oldest_files(&source)).await.unwrap_or_default();
            let orders = self.last_file_orders(&chain.path, paths).await?;
            blacklist.extend(only_blacklisted(orders).await);
        }
        Ok(blacklist)
    }

    /// The latest order of each of these paths that has had one.
    pub(super) async fn last_file_orders(
        &self,
        chain: &ObjectPath,
        paths: Vec<String>,
    ) -> Result<Vec<Order>, Error> {
        let chain = chain.clone();
        self.read(move |tx| {
            let mut orders = Vec::new();
            for path in paths {
                let found = find_order(tx, &OrderRef::by_id(path, Some(chain.clone())));
                orders.extend(Halt::split(found)?.ok().map(Order::masked));
            }
            Ok(orders)
        })
        .await
    }

    /// How many more orders the source's `max` allows now.
    pub(super) async fn room_for_files(
        &self,
        chain: &Target,
        source: &FileOrderSource,
    ) -> Result<usize, Error> {
        let Some(mut room) = source.max else { return Ok(usize::MAX) };
        let is_ours = |order: &&Order| file_of(order).and_then(Path::parent) == Some(&*source.directory);
        let (target, ended) = (Some(chain.clone()), Some(false));
        let mut filter = OrderFilter { target, ended, limit: MAX_LISTED, ..OrderFilter::default() };
        loop {
            let page = self.orders(filter.clone()).await?;
            room = room.saturating_sub(page.orders.iter().filter(is_ours).count());
            filter.cursor = page.next;
            if room == 0 || page.next.is_none() {
                return Ok(room);
            }
        }
    }
}

pub fn left_changed_file(order: &Order) -> bool {
    order.params.find(CHANGED_PARAM).is_some()
}

pub async fn only_blacklisted(mut orders: Vec<Order>) -> Vec<Order> {
    let filter = move || {
        orders.retain(|order| {
            let seen = order.progress.ended.and_then(|_| Sighting::take(file_of(order)?).ok()?);
            !left_changed_file(order) && seen.is_some_and(|seen| Some(seen.born) <= order.progress.ended)
        });
        orders
    };
    spawn_blocking(filter).await.unwrap_or_default()
}

fn file_of(order: &Order) -> Option<&Path> {
    order.origin.files.first().map(Path::new)
}

fn oldest_files(source: &FileOrderSource) -> Vec<String> {
    let mut files = listing::list(source).unwrap_or_default().files;
    files.sort_unstable_by_key(|(_, seen)| seen.modified);
    files.iter().take(MAX_LISTED).map(|(name, _)| source.path_of(name)).collect()
}
