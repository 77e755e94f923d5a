//! `<split>`, `<exchange>` and `<run_ticket>`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Code, Element, Kind};
use crate::model::action::Action;
use crate::model::flow::{Exchange, Folder, Mode, Splitter, TicketRunner};
use crate::model::template::Template;

const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(3600);
const EXCHANGE_INTERVAL: Duration = Duration::from_secs(1);
const STEADY_FOR: Duration = Duration::from_secs(2);

pub fn read_split(element: &Element<'_>) -> Option<Action> {
    let query = element.checked(|| element.query());
    if matches!(query, Some(None)) {
        element.error(Code::Syntax, "<split> has no expression; add `xpath`, `jsonpath`, `jq` or `xquery`");
    }
    let state = |name| element.text(name).map(|state| state.trim().to_owned());
    let (state, end_state) = (state("state"), state("end_state"));
    let chain = element.reference("job_chain", Kind::Chain);
    let (mode, title) = (read_mode(element), element.template("title"));
    let wait = element.boolean("wait").unwrap_or(true);
    let keep_payload = element.boolean("keep_payload").unwrap_or(false);
    let splitter = Splitter { query: query??, chain, state, end_state, mode, wait, keep_payload, title };
    Some(Action::Split(Arc::new(splitter)))
}

fn read_mode(element: &Element<'_>) -> Mode {
    let limit = element.integer_in("limit", 1..=u32::MAX);
    let modes = [("sequential", Mode::Sequential), ("concurrent", Mode::Concurrent { limit })];
    let mode = element.choice("mode", &modes).unwrap_or(Mode::Sequential);
    if mode == Mode::Sequential && limit.is_some_and(|limit| limit > 1) {
        let text = "a sequential split runs one child at a time; add mode=\"concurrent\", or remove `limit`";
        element.error(Code::Conflict, text);
    }
    mode
}

pub fn read_exchange(element: &Element<'_>) -> Option<Action> {
    let send_to = element.need("send_to", folder);
    let collect_from = element.need("collect_from", folder);
    let (name, result, file) =
        (element.template("name"), element.template("result"), element.template("file"));
    let timeout = element.duration_above_zero("timeout").unwrap_or(EXCHANGE_TIMEOUT);
    let interval = element.duration_above_zero("interval").unwrap_or(EXCHANGE_INTERVAL);
    let steady_for = element.duration("steady_for").unwrap_or(STEADY_FOR);
    let (send_to, collect_from) = (send_to?, collect_from?);
    let exchange = Exchange { send_to, collect_from, name, result, file, timeout, interval, steady_for };
    Some(Action::Exchange(Arc::new(exchange)))
}

fn folder(element: &Element<'_>, name: &'static str) -> Option<Folder> {
    let path = element.template(name)?;
    if let Some(literal) = path.as_literal().map(str::trim) {
        return Some(Folder {
            base: element.base_for_files(literal).join(literal),
            path: Template::default(),
        });
    }
    let before_placeholder = element.text(name)?.split("${").next()?;
    let fixed_part = before_placeholder.rfind('/').map_or("", |end| &before_placeholder[..=end]);
    Some(Folder { base: element.base_for_files(fixed_part), path })
}

pub fn read_ticket_runner(element: &Element<'_>) -> Option<Action> {
    if !element.has_child("service") {
        element
            .error(Code::Syntax, "<run_ticket> can run nothing; add a <service name job/> for each request");
    }
    let mut services = BTreeMap::new();
    for service in element.children("service") {
        let name = service.required("name").map(str::trim);
        let job = service.need_reference("job", Kind::Job);
        if let Some((name, job)) = name.zip(job)
            && services.insert(name.to_owned(), job).is_some()
        {
            service.error(Code::Conflict, format!("the service `{name}` is listed twice; remove one"));
        }
    }
    Some(Action::RunTicket(Arc::new(TicketRunner { services })))
}
