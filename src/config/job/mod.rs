//! `<job>`.

mod failures;
pub mod monitors;
mod surroundings;

use std::sync::Arc;

use self::monitors::MonitorUse;
use super::action::{READERS, REPEATABLE};
use super::element::Element;
use super::params::{self, Values};
use super::problem::Code;
use super::reading::Kind;
use super::{commands, http, run_time};
use crate::model::action::{Action, CALLBACK, FORWARDER, NOTIFIER};
use crate::model::job::{DirectoryTrigger, Job, LockUse};
use crate::model::params::Params;
use crate::model::path::ObjectPath;

/// The kinds of job that JobScheduler has, which keep its defaults.
const SCRIPTS: &[&str] = &["script", "process"];

/// A job without the monitors that it names, which may be in files that change by themselves.
#[derive(Clone, Debug)]
pub struct UnlinkedJob {
    pub job: Arc<Job>,
    pub monitor_uses: Vec<MonitorUse>,
}

/// The jobs that exist without being defined. A `<job>` of the same name amends them.
pub fn predefined() -> impl Iterator<Item = Job> {
    let jobs = [(FORWARDER, Action::Forward), (CALLBACK, Action::Callback), (NOTIFIER, Action::Notify)];
    jobs.into_iter().map(|(path, action)| Job {
        visible: false,
        for_orders: true,
        ..Job::new(ObjectPath::new(path), action)
    })
}

/// Reads a job from its `<job>` elements, of which each amends those before it.
pub fn read(layers: &[Element<'_>], path: ObjectPath) -> Option<UnlinkedJob> {
    let action_names: Vec<&str> = READERS.iter().map(|(name, _)| *name).collect();
    let mut actions: Vec<_> =
        layers.iter().filter_map(|layer| Some((action_element(layer, &action_names)?, layer))).collect();
    let chosen = actions.pop();
    actions.iter().for_each(|(replaced, _)| replaced.opaque());

    let kind = chosen.as_ref().map(|(element, _)| element.name());
    let is_script = kind.is_some_and(|kind| SCRIPTS.contains(&kind));
    let values = if is_script { Values::Expanded } else { Values::AsWritten };
    let mut params = Params::default();
    layers.iter().for_each(|layer| params.merge(&layer.params_with(values)));

    let predefined = predefined().find(|job| job.path == path);
    let action = match chosen {
        Some((element, layer)) => read_action(&element, layer, &params),
        None => predefined.as_ref().map(|job| job.action.clone()).or_else(|| no_action(layers)),
    };
    if let (Some(Action::Http(call)), Some(layer)) = (&action, layers.last()) {
        http::mark_secret_arguments(layer, &call.request, &mut params);
    }

    // With no action the rest is still read, so that its problems are reported in the same run.
    let mut job = predefined.unwrap_or_else(|| Job::new(path, Action::Forward));
    job.params = params;
    job.tasks = (is_script || kind == Some("worker")).then_some(1);
    job.stop_on_error = (!is_script).then_some(false);
    let mut monitor_uses = Vec::new();
    for layer in layers {
        read_attributes(layer, &mut job);
        surroundings::read_task_life(layer, &mut job, matches!(action, None | Some(Action::JavaScript(_))));
        read_children(layer, &mut job);
        monitor_uses.extend(monitors::read_uses(layer));
        layer.finish();
    }
    job.source = layers.last()?.source();
    job.action = action?;
    Some(UnlinkedJob { job: Arc::new(job), monitor_uses })
}

fn action_element<'a>(job: &Element<'a>, names: &[&'static str]) -> Option<Element<'a>> {
    let mut elements = job.children_among(names);
    let first = elements.next()?;
    for other in elements {
        other.opaque();
        if other.name() != first.name() || !REPEATABLE.contains(&other.name()) {
            let cause = format!("a job does one thing, and this one already has <{}>", first.name());
            other.error(Code::Conflict, format!("{cause}; move <{}> to a job of its own", other.name()));
        }
    }
    Some(first)
}

fn read_action(element: &Element<'_>, owner: &Element<'_>, params: &Params) -> Option<Action> {
    let (_, read) = READERS.iter().find(|(name, _)| *name == element.name())?;
    read(element, owner, params)
}

fn no_action(layers: &[Element<'_>]) -> Option<Action> {
    let text = "the job does nothing; add a <script>, or a built-in job such as <set> or <http>";
    layers.last()?.error(Code::Syntax, text);
    None
}

fn read_attributes(element: &Element<'_>, job: &mut Job) {
    if let Some(title) = element.text("title") {
        job.title = title.to_owned();
    }
    job.for_orders = element.boolean("order").unwrap_or(job.for_orders);
    job.enabled = element.boolean("enabled").unwrap_or(job.enabled);
    job.visible = visible(element).unwrap_or(job.visible);
    job.tasks = element.integer("tasks").or(job.tasks);
    job.timeout = element.duration("timeout").or(job.timeout).filter(|timeout| !timeout.is_zero());
    job.stop_on_error = element.boolean("stop_on_error").or(job.stop_on_error);
    job.priority = element.parsed("priority", priority).unwrap_or(job.priority);
    job.process_class = element.reference("process_class", Kind::ProcessClass).or(job.process_class.take());
    let suspends = element.choice("on_interrupt", &[("repeat", false), ("suspend", true)]);
    job.suspend_on_interrupt = suspends.unwrap_or(job.suspend_on_interrupt);
    surroundings::report_what_is_left_out(element);
}

fn read_children(element: &Element<'_>, job: &mut Job) {
    job.description = surroundings::description(element).unwrap_or_else(|| job.description.clone());
    job.log_level = surroundings::log_level(element).unwrap_or(job.log_level);
    job.environment.extend(params::environment(element));
    for lock in element.children("lock.use").filter_map(|element| lock_use(&element)) {
        job.locks.retain(|held| held.lock != lock.lock);
        job.locks.push(lock);
    }
    monitors::read_own(element, job);
    failures::read(element, job);
    job.notify.extend(super::notify::read_all(element));
    job.directory_triggers
        .extend(element.children("start_when_directory_changed").filter_map(|element| trigger(&element)));
    job.run_time = run_time::of_job(element).or(job.run_time.take());
    // The first block that matches is the one that runs, so those of an amendment go in front.
    job.exit_commands.splice(..0, commands::read_exit_commands(element));
}

fn lock_use(element: &Element<'_>) -> Option<LockUse> {
    let exclusive = element.boolean("exclusive").unwrap_or(true);
    let lock = element.need_reference("lock", Kind::Lock)?;
    Some(LockUse { lock, exclusive })
}

fn trigger(element: &Element<'_>) -> Option<DirectoryTrigger> {
    let regex = element.regex("regex");
    let directory = element.need("directory", Element::folder_path)?;
    Some(DirectoryTrigger { directory: element.locate(&directory), regex })
}

/// `visible` of a job or a chain.
pub fn visible(element: &Element<'_>) -> Option<bool> {
    if element.text("visible") == Some("never") { Some(false) } else { element.boolean("visible") }
}

fn priority(text: &str) -> Result<i32, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "idle" => Ok(-2),
        "below_normal" => Ok(-1),
        "normal" => Ok(0),
        "above_normal" => Ok(1),
        "high" => Ok(2),
        number => number
            .parse()
            .map_err(|_| "use a whole number, `idle`, `below_normal`, `normal`, `above_normal` or `high`"),
    }
}
