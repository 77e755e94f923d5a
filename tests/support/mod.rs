//! Runs the real binary, and talks to it as a user would.

mod answer;
mod cli;
mod client;
mod database;
mod history;
mod mock;
mod server;
mod setup;

use std::time::{Duration, Instant};

pub use answer::{Answer, xpath};
pub use cli::{Output, cli, cli_in, jobgate, run};
pub use client::{envelope, http_client, send};
pub use database::Database;
pub use history::History;
pub use mock::{Mock, MockReply, Recorded};
pub use server::Server;
pub use setup::{Folder, Setup};

/// Long enough for a loaded machine. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Asks until there is a value, as in `eventually("the file", async || read(path).ok()).await`.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = Duration::from_millis(2);
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}

/// [`eventually`] for a condition.
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, async || holds().await.then_some(())).await;
}
