//! Splits: their counters, their items, and their children's results.

use std::collections::VecDeque;

use super::batches::{ORDER_COLUMNS, OrderRow};
use super::connection::{encode, values};
use super::orders::{name_prefix, status_code};
use super::{Result, Tx};
use crate::model::contents::Contents;
use crate::model::family::Family;
use crate::model::order::{Order, Status};
use crate::model::outcome::{ChildResult, Item};

/// Few enough that reading a row for one child is cheap, and enough that writing 100,000 items is.
const ITEMS_IN_A_ROW: usize = 64;
const BYTES_IN_A_ROW: usize = 64 << 10;
const NO_STATUS: i64 = -1;

impl Tx<'_> {
    /// `due` is its place in the line of families that have something to do.
    pub fn put_family(&mut self, family: &Family, due: Option<i64>) -> Result<()> {
        self.connection.execute(
            "INSERT INTO families VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET due = excluded.due, body = excluded.body",
            values![family.id(), family.parent.history_id, due, &encode(family)?],
        )
    }

    pub fn family(&mut self, id: i64) -> Result<Option<Family>> {
        self.one("SELECT body FROM families WHERE id = ?1", values![id])
    }

    /// Longest waiting first.
    pub fn due_families(&mut self) -> Result<Vec<i64>> {
        let rows =
            self.connection.query("SELECT id FROM families WHERE due IS NOT NULL ORDER BY due", &[])?;
        Ok(rows.iter().map(|row| row.int(0)).collect())
    }

    pub(super) fn delete_families_of(&mut self, parent: i64) -> Result<()> {
        let items = "DELETE FROM items WHERE family IN (SELECT id FROM families WHERE parent = ?1)";
        self.connection.execute(items, values![parent])?;
        self.connection.execute("DELETE FROM families WHERE parent = ?1", values![parent])
    }

    pub fn families_of(&mut self, parent: i64) -> Result<Vec<Family>> {
        self.all("SELECT body FROM families WHERE parent = ?1", values![parent])
    }

    /// `first` is the index of the first of them among all of the family's.
    pub fn insert_items(&mut self, family: i64, first: usize, items: &[Item]) -> Result<()> {
        let (mut row, mut payloads) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            payloads.extend_from_slice(item.payload.as_ref().map_or(&[], |payload| &payload.bytes));
            row.push((item, payloads.len()));
            if row.len() == ITEMS_IN_A_ROW || payloads.len() >= BYTES_IN_A_ROW || index + 1 == items.len() {
                self.connection
                    .insert("items", values![family, first + index + 1, &encode(&row)?, &payloads[..]])?;
                row.clear();
                payloads.clear();
            }
        }
        Ok(())
    }

    /// Some items, from the one at that index on.
    pub fn items_from(&mut self, family: i64, index: u32) -> Result<VecDeque<Item>> {
        let sql = "SELECT body, end_index, payloads FROM items WHERE family = ?1 AND end_index > ?2 ORDER BY end_index LIMIT 1";
        let Some(row) = self.first(sql, values![family, i64::from(index)])? else {
            return Ok(VecDeque::new());
        };
        let (mut start, payloads) = (0, row.blob(2));
        let mut items = VecDeque::new();
        for (mut item, end) in row.decode::<Vec<(Item, usize)>>(0)? {
            item.payload.iter_mut().for_each(|payload| payload.bytes = payloads.slice(start..end));
            items.push_back(item);
            start = end;
        }
        Ok(items.split_off(items.len() - (row.count(1) - index as usize)))
    }

    /// Those that share a row with the item at that index, or follow it, are kept.
    pub fn delete_items(&mut self, family: i64, before: u32) -> Result<()> {
        let sql = "DELETE FROM items WHERE family = ?1 AND end_index <= ?2";
        self.connection.execute(sql, values![family, i64::from(before)])
    }

    /// A request or item of a job ticket has an order's id, though it runs in no chain.
    pub(super) fn latest_child_task(&mut self, id: &str) -> Result<Option<Order>> {
        let prefix = name_prefix(id);
        self.one_order(
            "SELECT body FROM orders WHERE name > ?1 AND name < ?2 AND parent + 0 IS NOT NULL
             ORDER BY history_id + 0 DESC LIMIT 1",
            values![&format!("{prefix}job:"), &format!("{prefix}job;")],
        )
    }

    /// In item order, from after that history id. Those of the parent's other splits may be among them.
    pub fn children_after(&mut self, family: &Family, history_id: i64, most: usize) -> Result<Vec<Order>> {
        let rest = "WHERE parent = ?1 AND history_id > ?2 ORDER BY history_id LIMIT ?3";
        Ok(self.batch(rest, values![family.parent.history_id, history_id.max(family.id()), most])?.orders)
    }

    /// In item order.
    pub fn child_results(&mut self, family: &Family) -> Result<Vec<ChildResult>> {
        let mut results = Vec::with_capacity(family.made as usize);
        let mut after = family.id();
        let with_payload = if family.passes_payloads() { status_code(Status::Succeeded) } else { NO_STATUS };
        let sql = format!(
            "SELECT {ORDER_COLUMNS}, contents.body, contents.payload FROM orders
             LEFT JOIN contents ON contents.history_id = orders.history_id AND orders.status = ?3
             WHERE parent = ?1 AND orders.history_id > ?2 ORDER BY orders.history_id LIMIT ?4"
        );
        while results.len() < family.made as usize {
            let rows = self.connection.query(
                &sql,
                values![
                    family.parent.history_id,
                    after,
                    with_payload,
                    (family.made as usize - results.len()).min(500)
                ],
            )?;
            if rows.is_empty() {
                break;
            }
            for row in rows.into_iter().map(OrderRow) {
                let (child, OrderRow(row)) = (self.order_in(&row)?, row);
                after = child.history_id;
                if family.has_child(&child) {
                    let mut contents =
                        if row.text(3).is_empty() { Contents::default() } else { row.decode(3)? };
                    contents = Contents::with_payload(contents.payload);
                    contents.payload.iter_mut().for_each(|payload| payload.bytes = row.blob(4));
                    self.complete(&mut contents, &child)?;
                    results.push(family.result_of(child, contents.payload));
                }
            }
        }
        results.extend(family.own_failure());
        Ok(results)
    }
}
