//! The shared store. Writes are held back and sent together, so that a transaction costs few round trips.

mod address;
mod values;

use std::future::poll_fn;
use std::mem;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::future::try_join_all;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio_postgres::error::SqlState;
use tokio_postgres::{AsyncMessage, Client, Statement};

pub use self::address::Address;
use self::values::{hold, read_row};
use super::connection::{Cell, Connection, Row, Value, insert_statement, values};
use super::{Error, Head, Result, Role};

/// A database that says nothing for this long counts as unreachable.
const PATIENCE: Duration = Duration::from_secs(20);

/// Plans are made once for each statement, often while the tables are still empty, so they must not be
/// chosen by the tables' sizes. A commit waits for the disk whatever the server's default is.
const SETTINGS: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET jit = off; SET plan_cache_mode = force_generic_plan; SET lock_timeout = '1s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';";

/// A plan for any value would look for the few failed orders among a million others by walking them all.
const READER_SETTINGS: &str = "SET plan_cache_mode = force_custom_plan";

const TAKE_TURN: &str = "
    WITH locked AS MATERIALIZED (SELECT revision, last_id FROM head FOR UPDATE)
    SELECT revision, last_id, CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT) FROM locked";

/// A node that is frozen in mid-transaction would hold all others up for ever.
const END_FROZEN_WRITER: &str = "
    SELECT CAST(CAST(pg_terminate_backend(pid) AS INT) AS BIGINT) FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database() AND relation = CAST('head' AS regclass) AND mode = 'RowShareLock'
      AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '2 seconds'";

/// Waits of `lock_timeout` each.
const TRIES_FOR_TURN: usize = 15;

const CHANNEL: &str = "jobgate";

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Postgres(match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(refusal), _) => format!("{} ({})", refusal.message(), refusal.code().code()),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}

pub struct Postgres {
    /// Its own, and run only during a call: the calls block, as SQLite's do.
    runtime: Option<Runtime>,
    session: Session,
    notices: mpsc::UnboundedReceiver<String>,
    is_broken: bool,
}

struct Session {
    client: Client,
    prepared: HashMap<String, Statement>,
    /// New rows, by table and then by column.
    inserts: HashMap<&'static str, Vec<Vec<Cell>>>,
    held_back: Vec<(&'static str, Vec<Cell>)>,
}

impl Postgres {
    pub(super) fn connect(address: &Address, role: Role) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::Other(error.to_string()))?;
        let (client, mut connection) = runtime.block_on(within_patience(address.connect(role)))?;
        let (notify, notices) = mpsc::unbounded_channel();
        runtime.spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(notice) = message {
                    notify.send(notice.payload().to_owned()).ok();
                }
            }
        });
        let session = Session {
            client,
            prepared: HashMap::default(),
            inserts: HashMap::default(),
            held_back: Vec::new(),
        };
        let mut postgres = Self { runtime: Some(runtime), session, notices, is_broken: false };
        postgres.script(SETTINGS)?;
        if role == Role::Reader {
            postgres.script(READER_SETTINGS)?;
        }
        Ok(postgres)
    }

    fn run<T>(&mut self, work: impl AsyncFnOnce(&mut Session) -> Result<T>) -> Result<T> {
        self.run_unhurried(async |session| within_patience(work(session)).await)
    }

    fn run_unhurried<T>(&mut self, work: impl AsyncFnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let runtime = self.runtime.as_ref().expect("it is taken only when the connection is dropped");
        let result = runtime.block_on(work(&mut self.session));
        // A fresh connection is simpler than finding out what state this one is in.
        self.is_broken |= result.is_err();
        result
    }

    fn script(&mut self, script: &str) -> Result<()> {
        self.run(async |session| Ok(session.client.batch_execute(script).await?))
    }
}

async fn within_patience<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Error::Postgres(format!("no answer within {} s", PATIENCE.as_secs()));
    tokio::time::timeout(PATIENCE, work).await.map_err(silent)?
}

type Answer<T> = std::result::Result<T, tokio_postgres::Error>;

impl Session {
    async fn prepare(&mut self, sql: &str) -> Answer<Statement> {
        if let Some(statement) = self.prepared.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(&sql.replace('?', "$")).await?;
        self.prepared.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    /// One statement for any number of rows.
    async fn prepare_insert(&mut self, table: &str, columns: usize) -> Answer<Statement> {
        let one_row = self.prepare(&insert_statement(table, columns)).await?;
        let arrays: Vec<String> =
            (1..).zip(one_row.params()).map(|(number, kind)| format!("?{number}::{kind}[]")).collect();
        self.prepare(&format!("INSERT INTO {table} SELECT * FROM unnest({})", arrays.join(", "))).await
    }

    /// Sends all that was held back and then `sql`, without waiting in between.
    async fn send(&mut self, sql: &str, values: Vec<Cell>) -> Answer<Vec<tokio_postgres::Row>> {
        let (mut inserts, mut statements) = (Vec::new(), Vec::new());
        for (table, columns) in mem::take(&mut self.inserts) {
            inserts.push((self.prepare_insert(table, columns.len()).await?, columns));
        }
        for (sql, values) in mem::take(&mut self.held_back) {
            statements.push((self.prepare(sql).await?, values));
        }
        let last = self.prepare(sql).await?;
        let client = &self.client;
        let inserts = inserts.iter().map(|(statement, columns)| client.execute_raw(statement, columns));
        let statements = statements.iter().map(|(statement, values)| client.execute_raw(statement, values));
        let values: Vec<_> = values.iter().map(|value| value as _).collect();
        // A request is sent when it is first polled, and these are first polled in order.
        let (.., rows) = futures_util::try_join!(
            try_join_all(inserts),
            try_join_all(statements),
            client.query(&last, &values)
        )?;
        Ok(rows)
    }

    async fn take_turn(&mut self) -> Result<Head> {
        for _ in 0..TRIES_FOR_TURN {
            self.held_back.push(("BEGIN", Vec::new()));
            match self.send(TAKE_TURN, Vec::new()).await {
                Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                    self.client.batch_execute("ROLLBACK").await?;
                    self.send(END_FROZEN_WRITER, Vec::new()).await?;
                }
                rows => {
                    let row = rows?
                        .first()
                        .map(read_row)
                        .ok_or(Error::Other("the table `head` is empty".to_owned()))??;
                    return Ok(Head { revision: row.int(0), last_id: row.int(1), now: row.time(2) });
                }
            }
        }
        Err(Error::Postgres("another session keeps the table `head` locked".to_owned()))
    }
}

impl Connection for Postgres {
    fn begin_write(&mut self) -> Result<Head> {
        self.run(Session::take_turn)
    }

    fn begin_read(&mut self) -> Result<()> {
        self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[])
    }

    fn commit(&mut self) -> Result<()> {
        // If a statement before it failed, that error is returned, and the COMMIT rolls back.
        self.query("COMMIT", &[]).map(drop)
    }

    fn roll_back(&mut self) {
        self.session.inserts.clear();
        self.session.held_back.clear();
        if !self.is_broken {
            self.script("ROLLBACK").ok();
        }
    }

    fn is_broken(&self) -> bool {
        self.is_broken || self.session.client.is_closed()
    }

    fn execute(&mut self, sql: &'static str, values: &[Value<'_>]) -> Result<()> {
        self.session.held_back.push((sql, values.iter().map(hold).collect()));
        Ok(())
    }

    fn insert(&mut self, table: &'static str, row: &[Value<'_>]) -> Result<()> {
        let columns = self.session.inserts.entry(table).or_insert_with(|| vec![Vec::new(); row.len()]);
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(hold(value)));
        Ok(())
    }

    fn query(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let values = values.iter().map(hold).collect();
        self.run(async |session| session.send(sql, values).await?.iter().map(read_row).collect())
    }

    fn begin_migration(&mut self) -> Result<i64> {
        self.script(
            "BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('jobgate schema'))",
        )?;
        let has_head = "SELECT CAST(1 AS BIGINT) FROM pg_tables WHERE tablename = 'head' AND schemaname = current_schema()";
        if self.query(has_head, &[])?.is_empty() {
            return Ok(0);
        }
        Ok(self.query("SELECT format FROM head", &[])?.first().map_or(0, |row| row.int(0)))
    }

    fn define(&mut self, script: &str) -> Result<()> {
        // Text is compared by its bytes, as in SQLite.
        let script = script.replace("-- postgres: ", "").replace(" TEXT", " TEXT COLLATE \"C\"");
        // An index over a long history takes its time.
        self.run_unhurried(async |session| Ok(session.client.batch_execute(&script).await?))
    }

    fn announce(&mut self, node: i64) -> Result<()> {
        self.execute("SELECT pg_notify(?1, ?2)", values![CHANNEL, &node.to_string()])
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // The usual drop blocks, which is not allowed on the threads of another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Calls `heard` at least once a second, with `None` if nothing was announced, until it returns false.
pub fn listen(address: &Address, mut heard: impl FnMut(Option<i64>) -> bool) {
    const PAUSE: Duration = Duration::from_secs(1);
    while heard(None) {
        let connected = Postgres::connect(address, Role::Reader);
        let mut listening = connected
            .and_then(|mut postgres| postgres.script(&format!("LISTEN {CHANNEL}")).map(|()| postgres));
        let Ok(Postgres { runtime: Some(runtime), notices, .. }) = &mut listening else {
            std::thread::sleep(PAUSE);
            continue;
        };
        loop {
            let node = match runtime.block_on(async { tokio::time::timeout(PAUSE, notices.recv()).await }) {
                Ok(Some(node)) => node.parse().ok(),
                Ok(None) => break,
                Err(_silence) => None,
            };
            if !heard(node) {
                return;
            }
        }
    }
}
