//! Listings of orders. One index narrows the search, and the rest of the filter is tried on each row.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::batches::{BATCH_BYTES, OrderRow};
use super::connection::{Value, values};
use super::orders::{name_prefix, status_code, target_key};
use super::outlines::bytes_apart;
use super::{Result, Tx};
use crate::model::history::{MAX_LISTED, OrderFilter, OrderPage};
use crate::model::order::Status;

/// A search gives up its turn, with a cursor, once it has passed both.
const LEAST_ROWS: usize = 5000;
const PATIENCE: Duration = Duration::from_millis(25);

/// History ids follow the time of creation to within this.
const DISORDER: SignedDuration = SignedDuration::from_secs(60);

/// A condition that an index serves in the order of history ids.
enum Index {
    Everything,
    Name(String),
    Parent(i64),
    Status(Status),
    Inside(String),
    Home(String),
}

impl Index {
    fn condition(&self) -> (&'static str, Value<'_>) {
        match self {
            Self::Everything => ("history_id > ?4", 0_i64.into()),
            // The character after the line feed that ends an id.
            Self::Name(prefix) => ("name >= ?4 AND name < rtrim(?4, '\n') || '\u{b}'", prefix.into()),
            Self::Parent(parent) => ("parent = ?4", (*parent).into()),
            Self::Status(status) => ("status = ?4 AND status <> 3", status_code(*status).into()),
            Self::Inside(target) => ("inside = ?4", target.into()),
            Self::Home(target) => ("home = ?4", target.into()),
        }
    }

    /// Together they hold every order that the filter can match.
    fn choose(filter: &OrderFilter) -> Vec<Self> {
        let target = filter.target.as_ref().map(|target| target_key(target).into_owned());
        let is_live = filter.ended == Some(false) || filter.status == Some(Status::Queued);
        match (&filter.id, filter.parent, filter.status, target) {
            (Some(id), ..) => vec![Self::Name(name_prefix(id))],
            (_, Some(parent), ..) => vec![Self::Parent(parent)],
            (.., Some(target)) if is_live => vec![Self::Inside(target)],
            (_, _, Some(status), _) if status != Status::Succeeded => vec![Self::Status(status)],
            (.., Some(target)) => vec![Self::Home(target)],
            _ if is_live => {
                Status::ALL.into_iter().filter(|status| !status.has_ended()).map(Self::Status).collect()
            }
            _ => vec![Self::Everything],
        }
    }
}

impl Tx<'_> {
    pub fn search(&mut self, filter: &OrderFilter) -> Result<OrderPage> {
        let (indexes, limit) = (Index::choose(filter), filter.limit.min(MAX_LISTED));
        let (mut above, mut below) = self.id_range(filter)?;
        let (started, mut seen, mut batch) = (Instant::now(), 0, limit + 1);
        let (mut page, mut bytes) = (OrderPage::default(), 0);
        loop {
            let rows = self.candidates(&indexes, (above, below), filter.oldest_first, batch)?;
            for row in rows.iter().filter(|row| row.small_body().is_none_or(|body| may_match(filter, body))) {
                let outline = self.outline_in(row)?;
                if !filter.matches(&outline) {
                    continue;
                }
                let order = self.fill_in(outline)?;
                // In the outline, a large value looked empty.
                if bytes_apart(&order) > 0 && !filter.matches(&order) {
                    continue;
                }
                if page.orders.len() == limit || bytes > BATCH_BYTES {
                    page.next = page.orders.last().map(|order| order.history_id);
                    return Ok(page);
                }
                bytes += row.bytes() + bytes_apart(&order);
                page.orders.push(order);
            }
            let Some(last) = rows.get(batch - 1).map(OrderRow::history_id) else { return Ok(page) };
            seen += rows.len();
            if seen >= LEAST_ROWS && started.elapsed() > PATIENCE {
                page.next = Some(last);
                return Ok(page);
            }
            *if filter.oldest_first { &mut above } else { &mut below } = last;
            batch = (batch * 4).min(2000);
        }
    }

    fn candidates(
        &mut self,
        indexes: &[Index],
        range: (i64, i64),
        oldest_first: bool,
        most: usize,
    ) -> Result<Vec<OrderRow>> {
        let direction = if oldest_first { "ASC" } else { "DESC" };
        let mut rows = Vec::new();
        for index in indexes {
            let (condition, value) = index.condition();
            // The sum keeps the planner from walking all orders by history id to find the few with one name.
            let id = if matches!(index, Index::Name(_)) { "history_id + 0" } else { "history_id" };
            let rest =
                format!("WHERE {id} > ?1 AND {id} < ?2 AND {condition} ORDER BY {id} {direction} LIMIT ?3");
            rows.extend(self.order_rows(&rest, values![range.0, range.1, most, value])?);
        }
        rows.sort_by_key(|row| if oldest_first { row.history_id() } else { -row.history_id() });
        rows.truncate(most);
        Ok(rows)
    }

    /// Open at both ends.
    fn id_range(&mut self, filter: &OrderFilter) -> Result<(i64, i64)> {
        let (mut above, mut below) = (0, i64::MAX);
        if let Some(from) = filter.created_from {
            above = self.last_id_before(from.checked_sub(DISORDER).unwrap_or(from))?;
        }
        if let Some(before) = filter.created_before {
            below = self.last_id_before(before.checked_add(DISORDER).unwrap_or(before))? + 1;
        }
        Ok(match filter.cursor {
            Some(cursor) if filter.oldest_first => (above.max(cursor), below),
            Some(cursor) => (above, below.min(cursor)),
            None => (above, below),
        })
    }

    /// By bisection, which spares every order an index on its time.
    fn last_id_before(&mut self, time: Timestamp) -> Result<i64> {
        let mut low = 0;
        let mut high = self.first("SELECT last_id FROM head", &[])?.map_or(0, |row| row.int(0));
        while low < high {
            let middle = low + (high - low) / 2;
            match self.ages_after(middle, 1)?.first() {
                Some(next) if next.created < time => low = next.history_id,
                _ => high = middle,
            }
        }
        Ok(low)
    }
}

/// Spares decoding most rows that cannot match.
fn may_match(filter: &OrderFilter, body: &str) -> bool {
    let value = filter.param.as_ref().and_then(|(_, value)| value.as_deref());
    let is_verbatim = |text: &&str| !text.contains(|c: char| c.is_control() || c == '"' || c == '\\');
    value.filter(is_verbatim).is_none_or(|value| body.contains(value))
        && (filter.title.as_ref().is_none_or(String::is_empty) || body.contains("\"title\":"))
}
