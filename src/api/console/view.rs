//! What every page knows: who asks, for what, and when.

use std::str::FromStr;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};

use super::parts::{Cell, Link};
use super::text::{address, count};
use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::api::rejection::Rejection;
use crate::config::Configuration;
use crate::document::offload;
use crate::engine::Engine;
use crate::model::definitions::Definitions;
use crate::model::path::ObjectPath;

const PAGE_LENGTH: usize = 100;

pub struct View<'a> {
    pub gateway: &'a Gateway,
    pub engine: &'a Engine,
    pub call: &'a Call,
    pub config: Arc<Configuration>,
    pub definitions: Arc<Definitions>,
    pub now: Timestamp,
}

/// One page of a list of definitions.
pub struct Listing<T> {
    pub items: Vec<T>,
    pub summary: String,
    pub links: Vec<Link>,
}

impl<'a> View<'a> {
    pub fn new(gateway: &'a Gateway, call: &'a Call) -> Self {
        let (engine, config) = (&gateway.engine, gateway.config.current());
        Self { gateway, engine, call, config, definitions: engine.definitions(), now: Timestamp::now() }
    }

    /// From the query string; empty if it is not there.
    pub fn text(&self, name: &str) -> String {
        self.call.query(name).unwrap_or_default().into_owned()
    }

    pub fn path(&self, name: &str) -> ObjectPath {
        ObjectPath::new(&self.text(name))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<T, Rejection> {
        self.text(name)
            .parse()
            .map_err(|_| Rejection::bad_request(format!("`{name}` must be a whole number")))
    }

    /// From a posted form; each is empty if it is not there. Browsers send each line break as CRLF.
    pub fn fields<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        let mut values = [const { String::new() }; N];
        offload(self.call.body.len(), || {
            for (name, value) in form_urlencoded::parse(&self.call.body) {
                if let Some(position) = names.iter().position(|known| *known == name) {
                    values[position] = value.replace("\r\n", "\n");
                }
            }
        });
        values
    }

    /// The address of `page` with this request's query, in which one value is replaced or, if empty, dropped.
    pub fn varied(&self, page: &str, name: &str, value: &str) -> String {
        let query: Vec<_> = self.call.queries().collect();
        let kept = query.iter().map(|(name, value)| (&**name, &**value)).filter(|(known, _)| *known != name);
        address(page, &kept.chain([(name, value)]).collect::<Vec<_>>())
    }

    pub fn local(&self, time: Timestamp) -> ZonedDateTime {
        time.to_zoned_datetime(self.config.context.time_zone.clone())
    }

    /// With its date unless that is today's.
    pub fn time(&self, time: Timestamp) -> Cell {
        let local = self.local(time);
        let is_today = local.date() == self.local(self.now).date();
        Cell::Time {
            exact: format!("{:.3}", time.display_with_offset(local.offset())),
            text: local.strftime(if is_today { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" }).to_string(),
        }
    }

    /// Those whose names hold `q`, sorted by name, from `skip` on.
    pub fn listing<T>(&self, page: &str, all: impl Iterator<Item = T>, name: fn(&T) -> &str) -> Listing<T> {
        let wanted = self.text("q").trim().to_lowercase();
        let mut items: Vec<T> =
            all.filter(|item| wanted.is_empty() || name(item).to_lowercase().contains(&wanted)).collect();
        items.sort_unstable_by(|one, other| name(one).cmp(name(other)));
        let total = items.len();
        let start = self.number("skip").unwrap_or(0).min(total);
        let end = (start + PAGE_LENGTH).min(total);
        let link = |text, skip: usize| Link::new(text, self.varied(page, "skip", &skip.to_string()));
        let previous = (start > 0).then(|| link("Previous", start.saturating_sub(PAGE_LENGTH)));
        let next = (end < total).then(|| link("Next", end));
        let summary = match total > PAGE_LENGTH {
            true => format!("{} to {} of {}", count(start + 1), count(end), count(total)),
            false => count(total),
        };
        let links = previous.into_iter().chain(next).collect();
        Listing { items: items.drain(start..end).collect(), summary, links }
    }
}
