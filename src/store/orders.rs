//! Orders and their contents.

use std::borrow::Cow;

use jiff::Timestamp;

use super::connection::{Value, encode, values};
use super::outlines::{decode_outline, encode_outline};
use super::{Batch, Result, Tx};
use crate::model::command::Owner;
use crate::model::contents::Contents;
use crate::model::history::Queue;
use crate::model::order::{Order, Status, Target};

/// What pruning needs to know of an order.
pub struct Aged {
    pub history_id: i64,
    pub created: Timestamp,
    pub ended: Option<Timestamp>,
    pub bytes: usize,
}

/// Only a chain's key starts with `/`.
pub(super) fn target_key(target: &Target) -> Cow<'_, str> {
    match target {
        Target::Chain(chain) => chain.key().into(),
        Target::Job(job) => format!("job:{}", job.key()).into(),
    }
}

/// A child's id or a file's path can be longer than an index allows.
pub(super) fn name_prefix(id: &str) -> String {
    let fits = id.len() <= 1000 && !id.contains(char::is_control);
    if fits { format!("{id}\n") } else { super::keys::hash(id) + "\n" }
}

fn name(id: &str, home: &Target) -> String {
    name_prefix(id) + &target_key(home)
}

fn owner_key(service: &str, user: Option<&str>) -> String {
    format!("{service}\n{}", user.unwrap_or_default())
}

fn queue_key(queue: &Queue) -> String {
    let outer = queue.outer.as_ref().map_or("", |outer| outer.key());
    format!("{}\n{}\n{}{outer}", target_key(&queue.place.target), queue.place.state, u8::from(queue.admitted))
}

/// Stored, and named in the index on `status`.
pub(super) fn status_code(status: Status) -> i64 {
    match status {
        Status::Queued => 0,
        Status::Running => 1,
        Status::Suspended => 2,
        Status::Succeeded => 3,
        Status::Failed => 4,
        Status::Cancelled => 5,
    }
}

/// The columns that change as an order moves, from `ended` to `body`.
struct Changing<'a> {
    order: &'a Order,
    inside: Option<Cow<'a, str>>,
    queue: Option<String>,
    body: String,
}

impl<'a> Changing<'a> {
    fn of(order: &'a Order) -> Result<Self> {
        let inside = (!order.has_ended()).then(|| target_key(&order.place.target));
        Ok(Self {
            order,
            inside,
            queue: Queue::of(order).as_ref().map(queue_key),
            body: encode_outline(order)?,
        })
    }

    fn after<'b>(&'b self, fixed: &[Value<'b>]) -> Vec<Value<'b>> {
        let order = self.order;
        let permanent = (order.origin.permanent.is_some() && !order.has_ended()).then_some(1_i64);
        let changing = values![
            order.progress.ended,
            status_code(order.status()),
            self.inside.as_deref(),
            self.queue.as_ref(),
            i64::from(order.priority),
            order.wake_at(),
            permanent,
            order.origin.subject.filter(|_| !order.has_ended()),
            &self.body,
        ];
        [fixed, changing].concat()
    }
}

impl Tx<'_> {
    pub fn insert_order(&mut self, order: &Order) -> Result<()> {
        let (name, home) = (name(&order.id, order.home()), target_key(order.home()));
        let owner =
            order.origin.caller.as_ref().map(|caller| owner_key(&caller.service, caller.user.as_deref()));
        let parent = order.origin.parent.as_ref().map(|parent| parent.history_id);
        let fixed = values![order.history_id, &name, &*home, owner.as_ref(), parent, order.created];
        self.connection.insert("orders", &Changing::of(order)?.after(fixed))
    }

    pub fn update_order(&mut self, order: &Order) -> Result<()> {
        self.connection.execute(
            "UPDATE orders SET ended = ?2, status = ?3, inside = ?4, queue = ?5, priority = ?6, wake_at = ?7,
             permanent = ?8, subject = ?9, body = ?10 WHERE history_id = ?1",
            &Changing::of(order)?.after(values![order.history_id]),
        )
    }

    /// With all that belongs to it.
    pub fn delete_order(&mut self, order: &Order) -> Result<()> {
        self.delete_steps(order)?;
        order.progress.keys_apart().try_for_each(|key| self.release_body(key))?;
        for sql in [
            "DELETE FROM orders WHERE history_id = ?1",
            "DELETE FROM contents WHERE history_id = ?1",
            "DELETE FROM reports WHERE history_id = ?1",
            "DELETE FROM used_keys WHERE ends_with = ?1",
        ] {
            self.connection.execute(sql, values![order.history_id])?;
        }
        if order.progress.children > 0 { self.delete_families_of(order.history_id) } else { Ok(()) }
    }

    pub fn order(&mut self, history_id: i64) -> Result<Option<Order>> {
        self.outline(history_id)?.map(|outline| self.fill_in(outline)).transpose()
    }

    /// Without its large parameters, so it must not be saved.
    pub fn outline(&mut self, history_id: i64) -> Result<Option<Order>> {
        Ok(self.outlines("SELECT body FROM orders WHERE history_id = ?1", values![history_id])?.pop())
    }

    pub fn latest_run(&mut self, id: &str, home: &Target, owner: Option<&Owner>) -> Result<Option<Order>> {
        let owner = owner.map(|owner| owner_key(&owner.service, owner.user.as_deref()));
        self.one_order(
            "SELECT body FROM orders WHERE name = ?1 AND (owner = ?2 OR ?2 IS NULL) ORDER BY history_id DESC LIMIT 1",
            values![&name(id, home), owner.as_ref()],
        )
    }

    /// A retried run, or one that is ending its last step, may be older than the latest.
    pub fn latest_live_run(&mut self, id: &str, home: &Target) -> Result<Option<Order>> {
        self.one_order(
            "SELECT body FROM orders WHERE name = ?1 AND ended IS NULL ORDER BY history_id DESC LIMIT 1",
            values![&name(id, home)],
        )
    }

    /// The latest run with this id in each of the first chains that have one.
    pub fn latest_runs(&mut self, id: &str, owner: Option<&Owner>, most: usize) -> Result<Vec<Order>> {
        let prefix = name_prefix(id);
        let (mut after, end) = (format!("{prefix}."), format!("{prefix}0"));
        let mut runs = Vec::new();
        let next_name = "SELECT body, name FROM orders WHERE name > ?1 AND name < ?2 ORDER BY name LIMIT 1";
        while runs.len() < most
            && let Some(row) = self.first(next_name, values![&after, &end])?
        {
            runs.extend(self.latest_run(id, decode_outline(row.text(0))?.home(), owner)?);
            row.text(1).clone_into(&mut after);
        }
        if runs.is_empty() && owner.is_none() {
            runs.extend(self.latest_child_task(id)?);
        }
        Ok(runs)
    }

    /// Those that go first.
    pub fn ready_orders(&mut self, queue: &Queue, most: usize) -> Result<Vec<Order>> {
        let rest = "WHERE queue = ?1 ORDER BY priority DESC, history_id LIMIT ?2";
        Ok(self.batch(rest, values![&queue_key(queue), most])?.orders)
    }

    /// Soonest first.
    pub fn waking_orders(&mut self, until: Timestamp, most: usize) -> Result<Vec<Order>> {
        let rest = "WHERE wake_at <= ?1 ORDER BY wake_at, history_id LIMIT ?2";
        Ok(self.batch(rest, values![until, most])?.orders)
    }

    /// Soonest first, after the order with that time and history id.
    pub fn coming_starts(
        &mut self,
        target: Option<&Target>,
        after: Option<(Timestamp, i64)>,
        most: usize,
    ) -> Result<Batch> {
        let (time, history_id) = after.unwrap_or((Timestamp::MIN, 0));
        match target {
            // The sum keeps the planner from walking all waiting orders to find those of one chain.
            Some(target) => self.batch(
                "WHERE inside = ?4 AND (wake_at + 0, history_id) > (?1, ?2)
                 ORDER BY wake_at + 0, history_id LIMIT ?3",
                values![time, history_id, most, &*target_key(target)],
            ),
            None => self.batch(
                "WHERE wake_at IS NOT NULL AND (wake_at, history_id) > (?1, ?2)
                 ORDER BY wake_at, history_id LIMIT ?3",
                values![time, history_id, most],
            ),
        }
    }

    pub fn next_wake(&mut self) -> Result<Option<Timestamp>> {
        let row =
            self.first("SELECT wake_at FROM orders WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1", &[])?;
        Ok(row.map(|row| row.time(0)))
    }

    /// The live ones that the configuration defines.
    pub fn permanent_orders(&mut self) -> Result<Vec<Order>> {
        let outlines = self.outlines("SELECT body FROM orders WHERE permanent = 1", &[])?;
        self.fill_in_all(outlines)
    }

    pub fn is_reported_on(&mut self, history_id: i64) -> Result<bool> {
        Ok(self
            .first("SELECT history_id FROM orders WHERE subject = ?1 LIMIT 1", values![history_id])?
            .is_some())
    }

    pub fn orders_among(&mut self, history_ids: impl Iterator<Item = i64>) -> Result<Vec<Order>> {
        let outlines = self.outlines_among(history_ids)?;
        self.fill_in_all(outlines)
    }

    /// Without their large parameters, so none must be saved.
    pub fn outlines_among(&mut self, history_ids: impl Iterator<Item = i64>) -> Result<Vec<Order>> {
        let history_ids: Vec<i64> = history_ids.collect();
        let mut orders = Vec::new();
        // Lists of one length, filled up with NULLs, so that one prepared statement serves them all.
        const LENGTH: usize = 64;
        let marks: Vec<String> = (1..=LENGTH).map(|number| format!("?{number}")).collect();
        let sql = format!("SELECT body FROM orders WHERE history_id IN ({})", marks.join(", "));
        for part in history_ids.chunks(LENGTH) {
            let list: Vec<Value<'_>> = (0..LENGTH).map(|index| part.get(index).copied().into()).collect();
            orders.extend(self.outlines(&sql, &list)?);
        }
        Ok(orders)
    }

    /// Oldest first.
    pub fn ages_after(&mut self, history_id: i64, most: usize) -> Result<Vec<Aged>> {
        let rows = self.connection.query(
            "SELECT history_id, created, ended, CAST(octet_length(body) AS BIGINT) FROM orders
             WHERE history_id > ?1 ORDER BY history_id LIMIT ?2",
            values![history_id, most],
        )?;
        let ended = |row: &super::connection::Row| row.int_or_null(2).map(|_| row.time(2));
        Ok(rows
            .iter()
            .map(|row| Aged {
                history_id: row.int(0),
                created: row.time(1),
                ended: ended(row),
                bytes: row.count(3),
            })
            .collect())
    }

    pub fn contents(&mut self, order: &Order) -> Result<Contents> {
        let mut contents = self.small_contents(order)?;
        self.complete(&mut contents, order).map(|()| contents)
    }

    /// Bodies that lie apart are left empty.
    pub fn small_contents(&mut self, order: &Order) -> Result<Contents> {
        if order.progress.content_bytes == 0 {
            return Ok(Contents::default());
        }
        let sql = "SELECT body, payload, request, response FROM contents WHERE history_id = ?1";
        let Some(row) = self.first(sql, values![order.history_id])? else { return Ok(Contents::default()) };
        let mut contents: Contents = row.decode(0)?;
        for (column, body) in (1..).zip(contents.bodies_mut()) {
            body.into_iter().for_each(|body| *body = row.blob(column));
        }
        Ok(contents)
    }

    /// Reads the bodies that lie apart, where they have not been read.
    pub fn complete(&mut self, contents: &mut Contents, order: &Order) -> Result<()> {
        if contents.unread(&order.progress.apart) == 0 {
            return Ok(());
        }
        for (body, apart) in contents.bodies_mut().into_iter().zip(order.progress.apart) {
            if let (Some(body), Some(apart)) = (body.filter(|body| body.is_empty()), apart) {
                *body = self.body(apart)?;
            }
        }
        Ok(())
    }

    /// Leaves out the bodies that lie apart. `is_new` if the order has not been stored before.
    pub fn put_contents(&mut self, order: &Order, contents: &Contents, is_new: bool) -> Result<()> {
        let (body, bodies) = (encode(contents)?, contents.bodies());
        let small = |index: usize| bodies[index].filter(|_| order.progress.apart[index].is_none());
        let row = values![order.history_id, &body, small(0), small(1), small(2)];
        if is_new {
            return self.connection.insert("contents", row);
        }
        self.connection.execute(
            "INSERT INTO contents VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (history_id) DO UPDATE SET
             body = excluded.body, payload = excluded.payload, request = excluded.request, response = excluded.response",
            row,
        )
    }
}
