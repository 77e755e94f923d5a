//! The lists of orders that a query string asks for, in the console or as JSON.

use foldhash::HashSet;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::call::Call;
use super::gateway::Gateway;
use super::rejection::Rejection;
use crate::config::parse_duration;
use crate::config::run_time::times::parse_start;
use crate::model::command::Start;
use crate::model::history::{MAX_LISTED, OrderFilter};
use crate::model::order::{Kind, Order, Status, Target};
use crate::model::path::ObjectPath;

pub const DEFAULT_LIMIT: usize = 50;
pub const ONE_TARGET: &str = "name one `job_chain` or one `job`";
const STATUSES: &str = "use queued, running, suspended, succeeded, failed, cancelled, live or ended";
const TIMES: &str = "use a time such as `2031-03-04 09:15`, or an age such as `2h`";

/// An empty value is no condition, as forms send those. Any other that cannot be met is refused: to pass it
/// over would list too much, and a script may go on to cancel all that.
pub fn order_filter(gateway: &Gateway, call: &Call) -> Result<OrderFilter, Rejection> {
    let zone = gateway.config.current().context.time_zone.clone();
    let mut filter = OrderFilter { limit: DEFAULT_LIMIT, ..OrderFilter::default() };
    let mut given = HashSet::default();
    for (name, value) in call.queries().filter(|(_, value)| !value.trim().is_empty()) {
        let refuse = |remedy| Rejection::bad_request(format!("`{name}={value}`: {remedy}"));
        let name = name.to_ascii_lowercase();
        narrow(&mut filter, &name, value.trim(), &zone).map_err(refuse)?;
        if !given.insert(name) {
            return Err(refuse("a search takes each condition only once"));
        }
    }
    Ok(filter)
}

fn narrow(filter: &mut OrderFilter, name: &str, value: &str, zone: &TimeZone) -> Result<(), &'static str> {
    let number = || value.parse::<i64>().map_err(|_| "use a whole number");
    match (name, value.to_ascii_lowercase().as_str()) {
        ("id", _) => filter.id = Some(value.to_owned()),
        ("title", _) => filter.title = Some(value.to_owned()),
        ("job_chain" | "job", _) if filter.target.is_some() => return Err(ONE_TARGET),
        ("job_chain", _) => filter.target = Some(Target::Chain(ObjectPath::new(value))),
        ("job", _) => filter.target = Some(Target::Job(ObjectPath::new(value))),
        ("state", _) => filter.state = Some(value.to_owned()),
        ("status", "live") => filter.ended = Some(false),
        ("status", "ended") => filter.ended = Some(true),
        ("status", word) => filter.status = Some(Status::parse(word).ok_or(STATUSES)?),
        ("kind", "order") => filter.kind = Some(Kind::Order),
        ("kind", "task") => filter.kind = Some(Kind::Task),
        ("kind", "delivery") => filter.kind = Some(Kind::Delivery),
        ("kind", _) => return Err("use order, task or delivery"),
        ("param", _) => {
            let (name, value) =
                value.split_once('=').map_or((value, None), |(name, rest)| (name, Some(rest)));
            filter.param = Some((name.trim().to_owned(), value.map(|value| value.trim().to_owned())));
        }
        ("from", _) => filter.created_from = Some(time(value, zone)?),
        ("before", _) => filter.created_before = Some(time(value, zone)?),
        ("parent", _) => filter.parent = Some(number()?),
        ("cursor", _) => filter.cursor = Some(number()?),
        ("sort", direction @ ("newest" | "oldest")) => filter.oldest_first = direction == "oldest",
        ("sort", _) => return Err("use newest or oldest"),
        ("limit", _) => {
            let limit = value.parse().ok().filter(|limit| (1..=MAX_LISTED).contains(limit));
            filter.limit = limit.ok_or("use a number from 1 to 1000")?;
        }
        _ => {
            return Err("search by id, title, job_chain, job, state, status, kind, param, from, before or \
                        parent, with sort, limit and cursor");
        }
    }
    Ok(())
}

fn time(text: &str, zone: &TimeZone) -> Result<Timestamp, &'static str> {
    if let Ok(Start::At(time)) = parse_start(text, zone) {
        return Ok(time);
    }
    // Without a unit, `09:15` and `2031` would pass for ages.
    let age = parse_duration(text).ok().filter(|_| text.ends_with(char::is_alphabetic));
    age.and_then(|age| Timestamp::now().checked_sub(age).ok()).ok_or(TIMES)
}

/// One page of the orders that wait for a time, from the call's `cursor` on, and the cursor of the next.
pub async fn coming_starts(
    gateway: &Gateway,
    call: &Call,
    target: Option<Target>,
    limit: usize,
) -> Result<(Vec<Order>, Option<String>), Rejection> {
    let after = call.query("cursor").map(|text| start_cursor(&text).ok_or_else(bad_cursor)).transpose()?;
    let page = gateway.engine.coming_starts(target, after, limit).await?;
    let last = page.orders.last().and_then(Order::wake_at).zip(page.next);
    Ok((page.orders, last.map(|(time, history_id)| format!("{}-{history_id}", time.as_microsecond()))))
}

/// It holds the time too, since the order may have started when the next page is asked for.
fn start_cursor(text: &str) -> Option<(Timestamp, i64)> {
    let (time, history_id) = text.rsplit_once('-')?;
    Some((Timestamp::from_microsecond(time.parse().ok()?).ok()?, history_id.parse().ok()?))
}

pub fn bad_cursor() -> Rejection {
    Rejection::bad_request("`cursor` must be the `next` of an earlier answer")
}
