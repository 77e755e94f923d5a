//! An empty store, and things to put in it.

use std::sync::Arc;

use jiff::Timestamp;
use jobgate::model::order::{Order, Origin, Phase, Place, Progress, Target};
use jobgate::model::path::ObjectPath;
use jobgate::store::{Location, Result, Store, Tx, Writer};
use tempfile::TempDir;

use crate::postgres_server::Postgres;

pub struct Fixture {
    pub location: Location,
    pub store: Store,
    pub writer: Writer,
    folder: TempDir,
    database: Option<(Arc<Postgres>, String)>,
}

impl Fixture {
    pub fn embedded() -> Self {
        Self::open(None)
    }

    pub fn postgres() -> Self {
        let server = Postgres::shared();
        let url = server.create_database();
        Self::open(Some((server, url)))
    }

    fn open(database: Option<(Arc<Postgres>, String)>) -> Self {
        let folder = TempDir::new().unwrap();
        let location = Location::new(folder.path(), database.as_ref().map(|(_, url)| url.as_str())).unwrap();
        let (store, writer) = Store::open(location.clone()).unwrap();
        Self { location, store, writer, folder, database }
    }

    pub fn write<T>(&mut self, write: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> T {
        self.writer.write(|tx, _| write(tx)).unwrap()
    }

    pub fn read<T>(&self, read: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> T {
        self.store.read(read).unwrap()
    }

    pub fn insert(&mut self, orders: &[Order]) {
        let last_id = orders.iter().map(|order| order.history_id).max().unwrap();
        self.write(|tx| {
            orders.iter().try_for_each(|order| tx.insert_order(order)).and_then(|()| tx.set_head(1, last_id))
        });
    }

    /// Behind the store's back.
    pub fn sql(&self, statement: &str) {
        match &self.database {
            Some((server, url)) => drop(server.try_sql(url.rsplit('/').next().unwrap(), statement).unwrap()),
            None => rusqlite::Connection::open(self.folder.path().join("jobgate.db"))
                .unwrap()
                .execute_batch(statement)
                .unwrap(),
        }
    }
}

pub fn chain(path: &str) -> Target {
    Target::Chain(ObjectPath::new(path))
}

pub fn time(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + seconds).unwrap()
}

pub fn order(history_id: i64, id: &str, in_chain: &str) -> Order {
    Order {
        history_id,
        id: id.to_owned(),
        place: Place { target: chain(in_chain), state: "first".to_owned() },
        outer: None,
        phase: Phase::Ready,
        suspended: false,
        created: time(history_id),
        initial_state: "first".to_owned(),
        end_state: None,
        title: String::new(),
        state_text: String::new(),
        priority: 0,
        params: Default::default(),
        run_time: None,
        origin: Origin::default(),
        progress: Progress::default(),
    }
}

pub fn history_ids(orders: &[Order]) -> Vec<i64> {
    orders.iter().map(|order| order.history_id).collect()
}
