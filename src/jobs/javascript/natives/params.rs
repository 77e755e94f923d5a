//! The sets of parameters that live outside the script, which reads them one value at a time.

use super::order::parse_xml;
use super::values::{Arguments, Datum, Reply};
use super::{Caller, no_order, service, unknown};
use crate::config::variables;
use crate::document::xml::{Node, Writer};
use crate::jobs::javascript::scene::Scene;
use crate::jobs::javascript::script_error;
use crate::model::outcome::Outcome;
use crate::model::params::{Param, Params};
use crate::model::task::Failure;

/// What keeping a parameter costs beyond its text.
const OVERHEAD_BYTES: usize = 128;

pub fn call(caller: &Caller, member: &str, mut arguments: Arguments) -> Reply {
    let scene = &mut *caller.stage.scene();
    // The name of a set, or a text to work on.
    let subject = arguments.text();
    match member {
        "get" => {
            let name = arguments.text();
            with_layers(caller, scene, &subject, |layers| {
                layers.iter().rev().find_map(|params| params.get(&name)).into()
            })
        }
        "list" => with_layers(caller, scene, &subject, |layers| {
            let all: Params = layers.iter().flat_map(|params| params.iter()).cloned().collect();
            all.iter().map(|param| Datum::from_iter([&*param.name, &*param.value])).collect()
        }),
        "set" => set(caller, scene, &subject, arguments.text(), arguments.text()).map(Datum::from),
        "clear" => {
            scene.apply(Outcome { clear_params: true, ..Outcome::default() });
            Ok(Datum::Null)
        }
        "substitute" => {
            let params: Params = arguments.pairs().collect();
            Ok((*variables::replace(&subject, |name| params.get(name).unwrap_or_default().to_owned())).into())
        }
        "from_xml" => {
            let document = parse_xml(scene, &subject)?;
            let listed =
                document.root().children().filter(|child| matches!(child.name(), "param" | "variable"));
            listed.map(pair).collect::<Result<Datum, _>>()
        }
        "to_xml" => Ok(to_xml(&arguments.pairs().collect()).into()),
        _ => unknown(member),
    }
}

/// The layers of a set, the weakest first.
fn with_layers(caller: &Caller, scene: &Scene, set: &str, read: impl FnOnce(&[&Params]) -> Datum) -> Reply {
    Ok(match (set, &scene.order) {
        ("order", _) => {
            let order = scene.chain_order().ok_or_else(no_order)?;
            match scene.definitions.node_at(&order.place) {
                Some(node) => read(&[&node.params, &order.params]),
                None => read(&[&order.params]),
            }
        }
        // Those of `start_job` belong to the task.
        ("task", Some(task)) if task.chain().is_none() => read(&[&scene.job.params, &task.params]),
        ("task", _) => read(&[&scene.job.params, &scene.task_params]),
        ("global", _) => read(&[&scene.definitions.params, &caller.stage.services.variables.lock()]),
        _ => read(&[&service::of_order(scene)?.params]),
    })
}

fn set(caller: &Caller, scene: &mut Scene, set: &str, name: String, value: String) -> Result<(), Failure> {
    let param = new_param(scene, name, value)?;
    let limits = scene.limits().clone();
    match set {
        "task" if scene.order.is_none() || scene.chain_order().is_some() => {
            insert_within(&mut scene.task_params, param, limits.params, limits.body_bytes)
        }
        "order" | "task" => {
            let replaced = scene.outcome.params.find(&param.name).map_or(0, size);
            scene.keep(size(&param), replaced)?;
            scene.order.as_mut().ok_or_else(no_order)?.params.insert(param.clone());
            scene.outcome.params.insert(param);
            Ok(())
        }
        "global" => insert_within(
            &mut caller.stage.services.variables.lock(),
            param,
            limits.params,
            limits.body_bytes,
        ),
        _ => Err(script_error("The parameters of a web service cannot be changed")),
    }
}

/// A value that holds a secret is one.
pub fn new_param(scene: &Scene, name: String, value: String) -> Result<Param, Failure> {
    if name.is_empty() {
        return Err(script_error("A parameter needs a name"));
    }
    Ok(Param { secret: scene.log.secrets().occur_in(value.as_bytes()), name, value })
}

pub fn size(param: &Param) -> usize {
    param.name.len() + param.value.len() + OVERHEAD_BYTES
}

/// For a set that outlives the step.
fn insert_within(params: &mut Params, param: Param, most: usize, most_bytes: usize) -> Result<(), Failure> {
    let replaced = params.find(&param.name).map(size);
    let bytes = params.iter().map(size).sum::<usize>() + size(&param) - replaced.unwrap_or(0);
    if bytes > most_bytes || replaced.is_none() && params.len() >= most {
        let text = format_args!("A set of parameters holds at most {most} values and {most_bytes} bytes");
        return Err(Failure::new("JOBGATE-LIMIT", text));
    }
    params.insert(param);
    Ok(())
}

fn pair(element: Node<'_>) -> Reply {
    let attribute = |name| {
        let missing = || script_error(format_args!("A <{}> has no attribute `{name}`", element.name()));
        element.attribute_str(name).ok_or_else(missing)
    };
    Ok(Datum::from_iter([attribute("name")?, attribute("value")?]))
}

fn to_xml(params: &Params) -> String {
    let mut out = Writer::new();
    out.open("sos.spooler.variable_set").shown("count", params.len());
    for param in params.iter() {
        out.open("variable").attribute("name", &param.name).attribute("value", &param.value).close();
    }
    out.finish()
}
