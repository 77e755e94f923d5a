//! `jobgate order list`.

use std::process::ExitCode;

use reqwest::Method;
use serde::Serialize;
use serde_json::value::RawValue;

use super::answers::{Order, Page};
use super::{Session, view};
use crate::cli::Exit;
use crate::cli::input::filled;
use crate::model::history::MAX_LISTED;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    search: Search,
    /// The most orders to list
    #[arg(long, value_name = "N", default_value = "50")]
    limit: std::num::NonZeroUsize,
}

/// Serialised, it is the query string.
#[derive(clap::Args, Serialize)]
struct Search {
    /// In this job chain
    #[arg(long = "chain", value_name = "CHAIN", value_parser = filled)]
    job_chain: Option<String>,
    /// queued, running, suspended, succeeded, failed, cancelled, live or ended
    #[arg(long, value_parser = filled)]
    status: Option<String>,
    /// At this node
    #[arg(long, value_parser = filled)]
    state: Option<String>,
    /// With this id
    #[arg(long, value_parser = filled)]
    id: Option<String>,
    /// With this in the title
    #[arg(long, value_name = "TEXT", value_parser = filled)]
    title: Option<String>,
    /// With this parameter
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = filled)]
    param: Option<String>,
    /// Added since a time such as `2031-03-04 09:15`, or an age such as `2h`
    #[arg(long, value_name = "TIME", value_parser = filled)]
    from: Option<String>,
    /// Added before that
    #[arg(long, value_name = "TIME", value_parser = filled)]
    before: Option<String>,
    /// order, task or delivery
    #[arg(long, value_parser = filled)]
    kind: Option<String>,
    /// The children of the order with this history id
    #[arg(long, value_name = "N")]
    parent: Option<i64>,
}

impl Session {
    pub(super) async fn list(&self, args: Args) -> Exit {
        let (mut rows, mut cursor, mut room) = (Vec::new(), None, args.limit.get());
        loop {
            let request = self.client.orders(Method::GET, &[]).query(&args.search);
            let request = request.query(&[("limit", room.min(MAX_LISTED))]).query(&[("cursor", cursor)]);
            let page: Page<Box<RawValue>> = self.client.send(request).await?.value;
            for order in &page.items {
                match self.terminal.json {
                    true => self.terminal.print_json(order.get())?,
                    false => rows.push(view::row(&serde_json::from_str::<Order>(order.get())?)),
                }
            }
            (cursor, room) = (page.next, room.saturating_sub(page.items.len()));
            if cursor.is_none() || room == 0 {
                break;
            }
        }
        if !self.terminal.json {
            self.terminal.print(&view::listing(rows))?;
        }
        if cursor.is_some() {
            eprintln!("more orders may match; raise --limit to see them");
        }
        Ok(ExitCode::SUCCESS)
    }
}
