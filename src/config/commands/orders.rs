//! The commands that make and change orders and tasks.

use super::{Instruction, owned, path, required_path};
use crate::config::element::Element;
use crate::config::params::{self, Values};
use crate::config::problem::Code;
use crate::config::reading::Kind;
use crate::config::run_time::{self, times};
use crate::model::action::FORWARDER;
use crate::model::command::{Command, NewOrder, OrderChange, OrderRef, ParamSource, Start};
use crate::model::contents::Payload;
use crate::model::order::{self, Target};
use crate::model::params::Params;
use crate::model::path::ObjectPath;
use crate::model::task::Cause;

/// A caller may leave the chain to a service that is bound to one; until then it is the root.
pub(super) fn add_order(element: &Element<'_>) -> Option<Instruction> {
    let chain = match element.is_from_caller() {
        true => path(element, "job_chain", Kind::Chain),
        false => required_path(element, "job_chain", Kind::Chain),
    };
    Some(add(read_new_order(element, Target::Chain(chain.unwrap_or_else(ObjectPath::root)))))
}

/// The root of `CHAIN,ID.order.xml`.
pub fn read_order_file(element: &Element<'_>, chain: ObjectPath, id: &str) -> Option<NewOrder> {
    element.ignore(&["job_chain"]);
    let order = element.checked(|| read_new_order(element, Target::Chain(chain)))?;
    Some(NewOrder { id: Some(id.to_owned()), ..order })
}

/// All of `<add_order>` but its chain.
fn read_new_order(element: &Element<'_>, target: Target) -> NewOrder {
    let mut order = NewOrder::new(target);
    order.id = owned(element, "id");
    order.replace = element.boolean("replace").unwrap_or(true);
    order.start = read_start(element);
    order.priority = element.integer("priority").unwrap_or(0);
    order.state = owned(element, "state");
    order.end_state = owned(element, "end_state");
    order.title = owned(element, "title").unwrap_or_default();
    order.suspended = element.boolean("suspended").unwrap_or(false);
    // Clients that share code with `<start_job>` send it.
    element.boolean("force");
    order.run_time = run_time::of_order(element);
    read_cargo(element, &mut order);
    if let Some(payload) = element.child("payload") {
        order.params.merge(&payload.params());
        payload.opaque();
    }
    let has_passed = matches!(order.start, Start::At(at) if at <= jiff::Timestamp::now());
    if order.run_time.is_some() && (has_passed || order.start == Start::NOW) {
        order.start = Start::Unset;
    }
    order
}

pub(super) fn start_job(element: &Element<'_>) -> Option<Instruction> {
    let job = required_path(element, "job", Kind::Job);
    let mut task = NewOrder::new(Target::Job(job.unwrap_or_else(ObjectPath::root)));
    task.title = owned(element, "name").unwrap_or_default();
    let waits_for_period = element.text("at").is_some_and(|at| at.trim().eq_ignore_ascii_case("period"));
    let at = if waits_for_period { Start::Unset } else { read_start(element) };
    task.start = element.duration("after").map_or(at, Start::After);
    task.force = element.boolean("force").unwrap_or(true) && !waits_for_period;
    task.origin.cause = if waits_for_period { Cause::Queue } else { Cause::QueueAt };
    task.origin.environment = params::environment(element);
    read_cargo(element, &mut task);
    Some(add(task))
}

/// What orders and tasks alike carry.
fn read_cargo(element: &Element<'_>, order: &mut NewOrder) {
    order.origin.web_service = owned(element, "web_service");
    order.contents.payload = read_xml_payload(element).flatten();
    let Some(params) = element.child("params") else { return };
    if !element.is_from_caller() && params.has_child("copy_params") {
        let children = params.children_among(&["param", "include", "copy_params"]);
        order.param_sources = children.filter_map(|child| param_source(&child)).collect();
    }
    order.params = params::read(&params, Values::Expanded);
}

fn param_source(element: &Element<'_>) -> Option<ParamSource> {
    match element.name() {
        "copy_params" => {
            element.need_choice("from", &[("task", ParamSource::Task), ("order", ParamSource::Order)])
        }
        _ => {
            let mut written = Params::default();
            params::read_child(element, Values::Expanded, &mut written);
            Some(ParamSource::Written(written))
        }
    }
}

/// An empty `<xml_payload>` stands for no payload.
fn read_xml_payload(parent: &Element<'_>) -> Option<Option<Payload>> {
    let element = parent.child("xml_payload")?;
    element.opaque();
    let mut roots = element.node().children();
    let root = roots.next();
    if roots.next().is_some() || !element.node().own_text().trim().is_empty() {
        element
            .error(Code::Syntax, "<xml_payload> takes one element and no text; put its content inside one");
    }
    Some(root.map(|root| Payload::xml(root.to_xml())))
}

fn read_start(element: &Element<'_>) -> Start {
    element.parsed("at", |text| times::parse_start(text, &element.context().time_zone)).unwrap_or_default()
}

pub(super) fn modify_order(element: &Element<'_>) -> Option<Instruction> {
    let order = read_reference(element);
    let change = OrderChange {
        reset: element.choice("action", &[("reset", ())]).is_some(),
        run_time: run_time::of_order(element),
        params: element.params_with(Values::AsWritten),
        payload: read_xml_payload(element),
        priority: element.integer("priority"),
        state: owned(element, "state"),
        end_state: element.raw("end_state").map(|_| owned(element, "end_state")),
        start: read_start(element),
        end_setback: element.boolean("setback") == Some(false),
        suspended: element.boolean("suspended"),
        title: element.raw("title").map(String::from),
    };
    if element.boolean("setback") == Some(true) {
        element.bad_value("setback", "only a job sets an order back; use `no` to end the wait");
    }
    Some(Instruction::Change(Command::ModifyOrder(order?, Box::new(change))))
}

/// A command that only names an order.
pub(super) fn about_order(element: &Element<'_>, command: fn(OrderRef) -> Command) -> Option<Instruction> {
    Some(Instruction::Change(command(read_reference(element)?)))
}

fn read_reference(element: &Element<'_>) -> Option<OrderRef> {
    let (chain, id) = (required_path(element, "job_chain", Kind::Chain), element.need("order", owned));
    Some(OrderRef::by_id(id?, Some(chain?)))
}

/// The forwarder posts its content to its `url`.
pub(super) fn service_request(element: &Element<'_>) -> Option<Instruction> {
    let url = element.need_parsed("url", url::Url::parse);
    if url.is_some_and(|url| !matches!(url.scheme(), "http" | "https")) {
        element.bad_value("url", "use an http or https address");
    }
    let content = element.required_child("content")?;
    content.opaque();
    if content.node().children().count() != 1 {
        content.error(Code::Syntax, "<content> takes one element; put what is to be sent inside one");
    }
    let mut delivery = NewOrder::new(Target::Job(ObjectPath::new(FORWARDER)));
    delivery.origin.kind = order::Kind::Delivery;
    delivery.contents.payload = Some(Payload::xml(element.node().to_xml()));
    Some(add(delivery))
}

fn add(order: NewOrder) -> Instruction {
    Instruction::Change(Command::AddOrder(Box::new(order)))
}
