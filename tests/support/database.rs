//! A throwaway database on the PostgreSQL server that `JOBGATE_TEST_DATABASE` names.

use tokio_postgres::NoTls;
use url::Url;

pub struct Database {
    server: Url,
    name: String,
}

impl Database {
    /// `None` if the tests run on SQLite.
    pub fn create() -> Option<Self> {
        let server = std::env::var("JOBGATE_TEST_DATABASE").ok().filter(|url| !url.is_empty())?;
        let server = server.parse().expect("JOBGATE_TEST_DATABASE is a postgres:// URL");
        let database = Self { server, name: format!("jobgate_{}", uuid::Uuid::new_v4().simple()) };
        database.administer(&format!("CREATE DATABASE {}", database.name)).expect("a database is created");
        Some(database)
    }

    pub fn url(&self) -> String {
        let mut url = self.server.clone();
        url.set_path(&self.name);
        url.into()
    }

    /// On a thread of its own, since `drop` cannot await and runtimes cannot nest.
    fn administer(&self, statement: &str) -> Result<(), tokio_postgres::Error> {
        let execute = async {
            let (client, connection) = tokio_postgres::connect(self.server.as_str(), NoTls).await?;
            tokio::spawn(connection);
            client.batch_execute(statement).await
        };
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::scope(|scope| scope.spawn(|| runtime().block_on(execute)).join().unwrap())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Err(error) = self.administer(&format!("DROP DATABASE {} WITH (FORCE)", self.name)) {
            eprintln!("database {} is left behind: {error}", self.name);
        }
    }
}
