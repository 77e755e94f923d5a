//! `--wait` and `--follow`.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use super::answers::{Log, LogPart, Order, Received};
use super::client::{Failure, Which};
use super::{Error, Session, view};
use crate::cli::Exit;
use crate::config::parse_duration;
use crate::model::order::Status;

const FAILED: u8 = 3;
pub const CANCELLED: u8 = 4;
const TIMED_OUT: u8 = 5;

const PAUSE: Duration = Duration::from_millis(200);
/// Of one request; short enough for a proxy in between.
const WAIT_SECONDS: u64 = 25;
/// How long the gateway may be away, as for a restart.
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Wait until the order has ended; the exit code tells how
    #[arg(long, short, group = "watching")]
    wait: bool,
    /// As --wait, and print the log as it grows
    #[arg(long, short, group = "watching")]
    follow: bool,
    /// Stop waiting after a time such as `90s`; the order goes on
    #[arg(long, value_name = "TIME", requires = "watching", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

fn exit_code(status: Status) -> ExitCode {
    ExitCode::from(match status {
        Status::Succeeded => 0,
        Status::Failed => FAILED,
        Status::Cancelled => CANCELLED,
        Status::Queued | Status::Running | Status::Suspended => TIMED_OUT,
    })
}

impl Session {
    /// Prints the order in `brief`, or else waits for its end and prints it whole.
    pub(super) async fn conclude(
        &self,
        order: Received<Order>,
        args: &Args,
        brief: fn(&Order) -> String,
    ) -> Exit {
        if !args.wait && !args.follow {
            self.print_order(&order, brief)?;
            return Ok(ExitCode::SUCCESS);
        }
        let order = self.watch(order, args).await?;
        self.print_order(&order, view::whole)?;
        Ok(exit_code(order.value.status))
    }

    pub(super) async fn log(&self, which: Which, args: &Args) -> Exit {
        let mut order = self.client.send(self.client.about(&which, Method::GET, &[])).await?;
        let is_watching = args.wait || args.follow;
        if is_watching {
            order = self.watch(order, args).await?;
        }
        if !args.follow {
            self.print_log(&Which::of(&order.value), false).await?;
        }
        Ok(if is_watching { exit_code(order.value.status) } else { ExitCode::SUCCESS })
    }

    fn print_order(&self, order: &Received<Order>, view: fn(&Order) -> String) -> std::io::Result<()> {
        match self.terminal.json {
            true => self.terminal.print_json(&order.json),
            false => self.terminal.print(&view(&order.value)),
        }
    }

    /// Returns the order when it has ended or the time is up.
    async fn watch(&self, order: Received<Order>, args: &Args) -> Result<Received<Order>, Error> {
        let (which, id) = (Which::of(&order.value), order.value.id.clone());
        let ending = async {
            if args.follow {
                self.print_log(&which, true).await?;
            }
            if order.value.status.has_ended() { Ok(order) } else { self.until_ended(&which).await }
        };
        let ended = match tokio::time::timeout(args.timeout.unwrap_or(Duration::MAX), ending).await {
            Ok(ended) => ended,
            Err(_) => self.client.send(self.client.about(&which, Method::GET, &[])).await.map_err(Into::into),
        };
        // After `add`, this is the only place that tells the id.
        ended.map_err(|error| match error.is::<Failure>() {
            true => format!("lost sight of order `{id}`: {error}").into(),
            false => error,
        })
    }

    async fn until_ended(&self, which: &Which) -> Result<Received<Order>, Error> {
        let request = || self.client.about(which, Method::GET, &[]).query(&[("wait", WAIT_SECONDS)]);
        loop {
            let order: Received<Order> = self.patiently(request).await?;
            if order.value.status.has_ended() {
                return Ok(order);
            }
            sleep(PAUSE).await;
        }
    }

    async fn print_log(&self, which: &Which, follow: bool) -> Result<(), Error> {
        let mut cursor = None;
        loop {
            let request = || self.client.about(which, Method::GET, &["log"]).query(&[("cursor", &cursor)]);
            let log: Log = self.patiently(request).await?.value;
            for part in &log.parts {
                match self.terminal.json {
                    true => self.terminal.print_json(part.get())?,
                    false => {
                        self.terminal.print(&view::log(&serde_json::from_str::<LogPart>(part.get())?))?
                    }
                }
            }
            if log.complete || (!follow && !log.more) {
                return Ok(());
            }
            if !log.more {
                sleep(PAUSE).await;
            }
            cursor = Some(log.next);
        }
    }

    /// For a request that only reads.
    async fn patiently<T: DeserializeOwned>(
        &self,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<Received<T>, Failure> {
        let mut away_since = None;
        loop {
            match self.client.send(request()).await {
                Err(failure)
                    if failure.may_pass()
                        && away_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_OUTAGE =>
                {
                    sleep(PAUSE).await;
                }
                result => return result,
            }
        }
    }
}
