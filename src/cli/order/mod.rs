//! `jobgate order`: a client of a running gateway's `/api/`.

mod add;
mod answers;
mod client;
mod list;
mod terminal;
mod view;
mod watch;

use std::io;
use std::process::ExitCode;

use reqwest::Method;

use self::client::{Client, Which};
use self::terminal::Terminal;
use super::{Error, Exit};

const EXIT_CODES: &str = "Exit codes: 0 done, 1 refused or no gateway, 2 wrong usage; \
    with --wait or --follow also 3 the order failed, 4 it was cancelled, 5 --timeout has passed.";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print the gateway's JSON, one document on each line
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    connection: client::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add an order to a job chain, and print its id
    Add(Box<add::Args>),
    /// Show an order with its steps, parameters and payload
    Show(OneOrder),
    /// List orders, newest first
    List(Box<list::Args>),
    /// Print the log of an order's steps
    Log(OneOrder),
    /// End an order and its children, and kill their steps
    Cancel(OneOrder),
    /// Run a failed or cancelled order again from the step where that happened
    Retry(OneOrder),
    /// Hold an order before its next step
    Suspend(OneOrder),
    /// Let a suspended order go on
    Resume(OneOrder),
}

#[derive(clap::Args)]
struct OneOrder {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    watch: watch::Args,
}

/// What every subcommand works with.
struct Session {
    client: Client,
    terminal: Terminal,
}

pub fn run(args: Args) -> Exit {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(async {
        let session =
            Session { client: Client::new(args.connection)?, terminal: Terminal { json: args.json } };
        session.run(args.command).await
    });
    // Any other error may quote the gateway, and so a caller.
    exit.map_err(
        |error| if error.is::<io::Error>() { error } else { terminal::line(&error.to_string()).into() },
    )
}

impl Session {
    async fn run(&self, command: Command) -> Exit {
        match command {
            Command::Add(args) => self.add(*args).await,
            Command::List(args) => self.list(*args).await,
            Command::Show(one) => self.show(one).await,
            Command::Log(one) => self.log(one.which, &one.watch).await,
            Command::Cancel(one) => self.act("cancel", one).await,
            Command::Retry(one) => self.act("retry", one).await,
            Command::Suspend(one) => self.act("suspend", one).await,
            Command::Resume(one) => self.act("resume", one).await,
        }
    }

    async fn show(&self, one: OneOrder) -> Exit {
        let order = self.client.send(self.client.about(&one.which, Method::GET, &[])).await?;
        self.conclude(order, &one.watch, view::whole).await
    }

    async fn act(&self, action: &str, one: OneOrder) -> Exit {
        let order = self.client.send(self.client.about(&one.which, Method::POST, &[action])).await?;
        let exit = self.conclude(order, &one.watch, view::status).await?;
        let is_as_asked = action == "cancel" && exit == ExitCode::from(watch::CANCELLED);
        Ok(if is_as_asked { ExitCode::SUCCESS } else { exit })
    }
}
