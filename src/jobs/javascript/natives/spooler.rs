//! The gateway, its jobs and its chains.

use std::path::Path;

use uuid::Uuid;

use super::values::{Arguments, Datum, Reply};
use super::{Caller, order, params, unknown};
use crate::jobs::javascript::scene::Scene;
use crate::jobs::javascript::script_error;
use crate::model::command::{Command, MAX_ID_CHARS, NewOrder, Refusal};
use crate::model::order::Target;
use crate::model::path::ObjectPath;
use crate::model::secrets::Secrets;
use crate::model::task::Failure;

/// What keeping an order costs beyond its text.
const ORDER_BYTES: usize = 4096;

pub fn call(caller: &Caller, member: &str, mut arguments: Arguments) -> Reply {
    let instance = &caller.stage.services.instance;
    let scene = &mut *caller.stage.scene();
    Ok(match member {
        "id" => scene.definitions.settings.id.as_str().into(),
        "hostname" => instance.host.as_str().into(),
        "tcp_port" => i64::from(instance.port).into(),
        "directory" => folder(&std::env::current_dir().map_err(script_error)?),
        "execute_xml" => caller.stage.ask_host(|host| host.execute_xml(arguments.text())).into(),
        "job" => {
            let path =
                arguments.filled().map_or_else(|| scene.job.path.clone(), |path| resolve(scene, &path));
            let own = Some(&scene.job).filter(|job| job.path == path);
            let job = own.or(scene.definitions.jobs.get(&path));
            let job = job.ok_or_else(|| missing(Refusal::UnknownJob(path.clone())))?;
            let texts = [job.path.as_str(), job.path.relative(), job.path.folder().as_str(), &job.title]
                .map(Datum::from);
            texts.into_iter().chain([job.for_orders.into(), own.is_some().into()]).collect()
        }
        "job_chain" => {
            let path = resolve(scene, &arguments.text());
            let chain = scene
                .definitions
                .chains
                .get(&path)
                .ok_or_else(|| missing(Refusal::UnknownChain(path.clone())))?;
            Datum::from_iter([chain.path.as_str(), chain.path.name(), &chain.title])
        }
        "start_job" => {
            let mut task = NewOrder::new(Target::Job(ObjectPath::new(&arguments.text())));
            task.force = true;
            add(caller, scene, task, arguments)?.into()
        }
        "add_order" => {
            let order = new_order(caller, scene, &mut arguments)?;
            let id = order.id.clone();
            add(caller, scene, order, arguments)?;
            id.into()
        }
        _ => return unknown(member),
    })
}

fn folder(path: &Path) -> Datum {
    path.join("").to_string_lossy().into_owned().into()
}

/// A relative path starts at the root, as in a command, or else in the job's folder.
fn resolve(scene: &Scene, path: &str) -> ObjectPath {
    let from_root = ObjectPath::new(path);
    let exists =
        scene.definitions.jobs.contains_key(&from_root) || scene.definitions.chains.contains_key(&from_root);
    if exists && !path.starts_with('.') { from_root } else { scene.job.path.folder().join(path) }
}

fn missing(refusal: Refusal) -> Failure {
    Failure::new("SCHEDULER-161", refusal)
}

/// Takes the fields in the order in which the prelude lists them.
fn new_order(caller: &Caller, scene: &Scene, fields: &mut Arguments) -> Result<NewOrder, Failure> {
    let mut new = NewOrder::new(Target::Chain(ObjectPath::new(&fields.text())));
    new.replace = fields.flag();
    let id = fields.filled().unwrap_or_else(|| Uuid::now_v7().to_string());
    if id.chars().count() > MAX_ID_CHARS || id.contains(char::is_control) {
        return Err(script_error(Refusal::BadId));
    }
    new.id = Some(id);
    new.title = fields.text();
    let mut state = || fields.filled().map(|state| order::known_state(scene, &new.target, state)).transpose();
    (new.state, new.end_state) = (state()?, state()?);
    new.priority = fields.number("priority")?;
    new.suspended = fields.flag();
    new.start = fields.filled().map(|at| order::start(caller, &at)).transpose()?.unwrap_or_default();
    new.contents.payload =
        order::xml_payload(scene, fields.filled())?.or(order::any_payload(scene, fields.any()));
    Ok(new)
}

/// In an order's step it is committed with that step, and so happens once. A standalone task may run for
/// days, so there it is committed at once.
fn add(caller: &Caller, scene: &mut Scene, mut new: NewOrder, pairs: Arguments) -> Result<(), Failure> {
    new.params =
        pairs.pairs().map(|(name, value)| params::new_param(scene, name, value)).collect::<Result<_, _>>()?;
    new.origin.from_service = scene.order.as_ref().is_some_and(|order| order.origin.from_service);
    guard_secrets(&mut new, &scene.log.secrets());
    let bytes = new.params.iter().map(params::size).sum::<usize>() + new.contents.size() + new.title.len();
    if bytes > scene.limits().body_bytes || new.params.len() > scene.limits().params {
        return Err(Failure::new(
            "JOBGATE-LIMIT",
            "The new order is past the limit on bytes or on parameters",
        ));
    }
    let command = Command::AddOrder(Box::new(new));
    if scene.chain_order().is_none() {
        return caller.stage.ask_host(|host| host.execute(command)).map_err(script_error);
    }
    scene.keep(bytes + ORDER_BYTES, 0)?;
    scene.outcome.commands.push(command);
    Ok(())
}

/// The new order knows nothing of this step's secrets, which the script may have put into its title or payload.
fn guard_secrets(new: &mut NewOrder, secrets: &Secrets) {
    secrets.mask(&mut new.title);
    let Some(payload) = &new.contents.payload else { return };
    let is_held = |secret: &&str| Secrets::is_in(secret, &payload.bytes);
    new.origin.loose_secrets = secrets.values().filter(is_held).map(str::to_owned).collect();
}
