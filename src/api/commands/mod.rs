//! JobScheduler's XML commands: running them, and their answers.

mod answer;
mod error;
mod hot_folder;
mod log_page;
mod session;
mod show;
mod transport;

pub use self::answer::Answer;
pub use self::error::Error;
pub use self::session::Session;
pub use self::transport::{handle, handle_raw, rejected, rejected_raw};
use super::gateway::Gateway;
use crate::config::commands::Instruction;
use crate::model::access::Level;
use crate::model::order::Order;
use crate::model::task::Failure;

/// Runs a script's commands. The answer holds any error.
pub async fn execute_xml(gateway: &Gateway, commands: String) -> String {
    let session = Session { gateway, level: Level::All, actor: None };
    session.run_text(commands.as_bytes(), Some("UTF-8")).await.0
}

/// Runs the configuration's `<commands>`, up to the first that fails.
pub async fn run_at_startup(gateway: &Gateway, instructions: Vec<Instruction>) -> Result<(), Error> {
    let session = Session { gateway, level: Level::All, actor: None };
    session.run_all(instructions).await.1.map_or(Ok(()), Err)
}

/// The ended order or task in full detail, as a forward stylesheet gets it.
pub async fn ended_xml(gateway: &Gateway, history_id: i64) -> Result<(Order, String), Failure> {
    show::Viewer::new(gateway, answer::MAX_BYTES).ended(history_id).await.map_err(|error| error.to_failure())
}
