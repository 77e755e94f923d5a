//! Several gateways on one PostgreSQL database.

#[path = "../support/postgres.rs"]
pub mod postgres;
#[path = "../support/mod.rs"]
pub mod support;

mod connection;
mod leases;
mod sharing;

use std::sync::Arc;

use postgres::Postgres;
use support::{Server, Setup};

const STATUS: &str = "/spooler/answer/history/order/@status";

/// `job` runs in the chain `work`, which the service `/work` waits for.
fn work(job_attributes: &str, script: &str) -> String {
    format!(
        r#"<http_server><web_service name="work" url_path="/work" job_chain="work"/></http_server>
        <jobs><job name="job" order="yes" {job_attributes}><script language="shell"><![CDATA[
          cd @HOME@
          {script}
        ]]></script></job></jobs>
        <job_chains><job_chain name="work"><job_chain_node state="only" job="job"/></job_chain></job_chains>"#
    )
}

/// Nodes that share a configuration folder. A script tells them apart by `$NODE`.
struct Cluster {
    setup: Setup,
    _database: Arc<Postgres>,
}

impl Cluster {
    fn new(config: &str) -> Self {
        let database = Postgres::shared();
        let setup = Setup::new(config).on_sqlite().env("JOBGATE_DATABASE", &database.create_database());
        Self { setup, _database: database }
    }

    async fn node(&self, name: &str) -> Server {
        self.setup.clone().env("NODE", name).args(&["--data", &format!("data-{name}")]).start().await
    }

    /// A node with a configuration of its own.
    async fn node_with(&self, name: &str, config: &str) -> Server {
        let home = self.setup.folder.path("");
        let config = format!(
            "<spooler><config shared_folder='shared'>{}</config></spooler>",
            config.replace("@HOME@", home.to_str().unwrap())
        );
        let (data, file) = (format!("data-{name}"), format!("{name}.xml"));
        self.setup
            .clone()
            .file("shared/.keep", "")
            .file(&file, config)
            .env("NODE", name)
            .args(&["--data", &data, "--config", &file])
            .start()
            .await
    }
}
