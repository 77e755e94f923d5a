//! SQLite's log is written through a buffer of ours, so what reaches its file must be all that a restart needs.

use std::fs;

use jobgate::model::order::Order;
use jobgate::store::{Error, Location, Store};
use tempfile::TempDir;

use crate::fixture::{Fixture, order};

/// The store as a crash would leave it: with its log, and without the index of that log.
fn after_crash(store: &Fixture, history_ids: std::ops::Range<i64>) -> Vec<Order> {
    let (Location::Sqlite(file), copy) = (&store.location, TempDir::new().unwrap()) else { unreachable!() };
    for name in ["jobgate.db", "jobgate.db-wal"] {
        fs::copy(file.with_file_name(name), copy.path().join(name)).unwrap();
    }
    let (recovered, _writer) = Store::open(Location::new(copy.path(), None).unwrap()).unwrap();
    recovered.read(|tx| tx.orders_among(history_ids)).unwrap()
}

#[test]
fn commits_of_any_size_are_recovered_from_the_log() {
    let (mut store, mut expected) = (Fixture::embedded(), Vec::new());
    let titled = |history_id, title: &str| Order { title: title.repeat(3000), ..order(history_id, "x", "c") };
    // The largest outgrows SQLite's cache, which then writes pages early, and again when they change.
    for count in [1, 40, 2000, 1] {
        let ids = expected.len() as i64..expected.len() as i64 + count;
        let undone = store.writer.write(|tx, _| {
            ids.clone().try_for_each(|id| tx.insert_order(&titled(id, "u")))?;
            Err::<(), _>(Error::Other("rolled back".into()))
        });
        assert!(undone.is_err());
        store.write(|tx| {
            ids.clone().try_for_each(|id| tx.insert_order(&titled(id, "a")))?;
            ids.clone().try_for_each(|id| tx.update_order(&titled(id, "b")))
        });

        expected.extend(ids.clone().map(|id| titled(id, "b")));
        assert!(after_crash(&store, 0..ids.end + 1) == expected, "after a commit of {count} orders");
    }
}
