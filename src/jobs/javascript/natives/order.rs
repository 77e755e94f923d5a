//! The order of the present step.

use super::values::{Argument, Arguments, Datum, Reply};
use super::{Caller, no_order, unknown};
use crate::config::run_time::times::parse_start;
use crate::document::xml::Document;
use crate::jobs::javascript::scene::Scene;
use crate::jobs::javascript::{script_error, shortened};
use crate::jobs::payload::payload_of;
use crate::model::chain::Node;
use crate::model::command::{Refusal, Start};
use crate::model::contents::Payload;
use crate::model::documents::OrderDocument;
use crate::model::order::Target;
use crate::model::outcome::{Jump, Outcome};
use crate::model::path::ObjectPath;
use crate::model::task::Failure;

pub fn call(caller: &Caller, member: &str, arguments: Arguments) -> Reply {
    let scene = &mut *caller.stage.scene();
    match member {
        "exists" => Ok(scene.chain_order().is_some().into()),
        _ if arguments.is_empty() => read(caller, scene, member),
        _ => {
            let change = change(caller, scene, member, arguments)?;
            scene.apply(change);
            Ok(Datum::Null)
        }
    }
}

fn read(caller: &Caller, scene: &Scene, member: &str) -> Reply {
    let order = scene.chain_order().ok_or_else(no_order)?;
    let payload = scene.contents.payload.as_ref();
    Ok(match member {
        "id" => order.id.as_str().into(),
        "title" => order.title.as_str().into(),
        "state" => match &scene.outcome.jump {
            Some(Jump::State(state)) => state.as_str().into(),
            _ => order.place.state.as_str().into(),
        },
        "state_text" => order.state_text.as_str().into(),
        "end_state" => order.end_state.as_deref().unwrap_or_default().into(),
        "priority" => i64::from(order.priority).into(),
        "suspended" => (order.suspended || scene.outcome.suspend).into(),
        "setback_count" => i64::from(order.progress.setbacks).into(),
        "history_id" => order.history_id.into(),
        "last_error" => order.progress.error.as_ref().map(Failure::to_string).unwrap_or_default().into(),
        "job_chain" => order.chain().map(ObjectPath::as_str).into(),
        "job_chain_node" => node(&order.place.state, scene.definitions.node_at(&order.place)),
        "xml_payload" => payload.filter(|payload| payload.is_xml()).map_or_else(|| "".into(), content),
        "payload" => payload.filter(|payload| !payload.is_xml()).map(content).into(),
        "xml" => {
            let step = scene.step(&caller.stage.services.instance).map(|step| (step.task_id, step.started));
            OrderDocument { order, definitions: &scene.definitions, step }.to_xml(payload).into()
        }
        _ => return unknown(member),
    })
}

fn node(state: &str, node: Option<&Node>) -> Datum {
    let parts = node.map(|node| {
        [
            Some(state),
            node.next_state.as_deref(),
            node.error_state.as_deref(),
            node.job().map(ObjectPath::as_str),
        ]
    });
    parts.map(Datum::from_iter).into()
}

fn content(payload: &Payload) -> Datum {
    str::from_utf8(&payload.bytes).map_or_else(|_| Datum::Bytes(payload.bytes.clone()), Datum::from)
}

fn change(
    caller: &Caller,
    scene: &mut Scene,
    member: &str,
    mut value: Arguments,
) -> Result<Outcome, Failure> {
    let target = &scene.chain_order().ok_or_else(no_order)?.place.target;
    let holds_xml = scene.contents.payload.as_ref().map(Payload::is_xml);
    let mut change = Outcome::default();
    match member {
        "title" => change.title = Some(value.text()),
        "state_text" => change.state_text = Some(shortened(&value.text()).into()),
        "priority" => change.priority = Some(value.number(member)?),
        "state" => change.jump = Some(Jump::State(known_state(scene, target, value.text())?)),
        "end_state" => {
            change.end_state =
                Some(value.filled().map(|state| known_state(scene, target, state)).transpose()?);
        }
        "at" => change.start = start(caller, &value.text())?,
        "suspended" => scene.outcome.suspend = value.flag(),
        "setback" if matches!(scene.outcome.jump, Some(Jump::State(_))) => {
            return Err(Failure::new(
                "SCHEDULER-188",
                "An order whose state has been set cannot be set back",
            ));
        }
        "setback" => change.jump = Some(Jump::Setback),
        "remove" => change.jump = Some(Jump::Remove),
        // Each of the two clears only the kind of payload that it shows.
        "xml_payload" => {
            let payload = xml_payload(scene, value.filled())?;
            change.payload = (payload.is_some() || holds_xml == Some(true)).then_some(payload);
        }
        "payload" => {
            let payload = any_payload(scene, value.any());
            change.payload = (payload.is_some() || holds_xml == Some(false)).then_some(payload);
        }
        "id" => return Err(script_error("The id of an order that is in a job chain cannot be changed")),
        _ => _ = unknown(member)?,
    }
    Ok(change)
}

pub fn known_state(scene: &Scene, target: &Target, state: String) -> Result<String, Failure> {
    match scene.definitions.chain_of(target) {
        Some(chain) if chain.nodes.contains_key(&state) => Ok(state),
        _ => Err(Failure::new("SCHEDULER-149", Refusal::UnknownState(target.path().clone(), state))),
    }
}

pub fn start(caller: &Caller, at: &str) -> Result<Start, Failure> {
    parse_start(at, &caller.script.time_zone)
        .map_err(|remedy| script_error(format_args!("`{at:.40}` is no time for `at`; {remedy}")))
}

pub fn xml_payload(scene: &Scene, text: Option<String>) -> Result<Option<Payload>, Failure> {
    let payload = |text: String| Ok(Payload::xml(parse_xml(scene, &text)?.root().to_xml()));
    text.map(payload).transpose()
}

pub fn any_payload(scene: &Scene, value: Argument) -> Option<Payload> {
    match value {
        Argument::Null => None,
        Argument::Text(text) => payload_of(text.into_bytes(), scene.limits()),
        Argument::Bytes(bytes) => payload_of(bytes, scene.limits()),
    }
}

pub fn parse_xml(scene: &Scene, text: &str) -> Result<Document, Failure> {
    Document::parse_str(text, &scene.limits().xml())
        .map_err(|error| script_error(format_args!("The text is not XML: {error}")))
}
