//! Puts the objects of all parts together, and checks what they say about each other.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::commands::Instruction;
use super::context::Context;
use super::job::{self, UnlinkedJob, monitors};
use super::objects::{Entry, Object, Part};
use super::problem::{Code, Problem, Problems, nearest};
use super::reading::{Key, Kind, Reference};
use super::resources;
use crate::model::chain::Chain;
use crate::model::command::NewOrder;
use crate::model::definitions::{Definitions, ProcessClass, Source};
use crate::model::job::{Job, Monitor};
use crate::model::path::ObjectPath;
use crate::model::settings::Settings;

/// Looking for a similar name costs a pass over all objects, so only the first few problems get one.
const MAX_SUGGESTIONS: usize = 50;

/// The result of one reading of all files.
#[derive(Debug)]
pub struct Configuration {
    pub definitions: Arc<Definitions>,
    pub context: Arc<Context>,
    pub startup: Vec<Instruction>,
    pub problems: Problems,
    /// Every object that a file defines, even one that cannot run.
    pub objects: BTreeMap<Key, Standing>,
}

impl Configuration {
    /// Whether that object is in force.
    pub fn has(&self, key: &Key) -> bool {
        match key.kind {
            Kind::Job => self.definitions.jobs.contains_key(&key.path),
            Kind::ProcessClass => self.definitions.process_classes.contains_key(&key.path),
            _ => self.objects.get(key).is_some_and(|standing| standing.is_loaded),
        }
    }
}

#[derive(Debug)]
pub struct Standing {
    pub file: PathBuf,
    /// It is among the definitions, though perhaps in an earlier version.
    pub is_loaded: bool,
    /// The objects that it names.
    pub needs: Vec<Key>,
}

pub(super) fn assemble<'p>(
    parts: impl Iterator<Item = &'p Part>,
    other_problems: &[Problem],
    settings: &Settings,
    context: &Arc<Context>,
) -> Configuration {
    let mut assembly =
        Assembly { entries: BTreeMap::new(), references: Vec::new(), problems: other_problems.to_vec() };
    parts.for_each(|part| assembly.add(part));

    let mut definitions = predefined(settings, context);
    let mut objects = BTreeMap::new();
    for (key, entry) in assembly.entries.clone() {
        let is_loaded = assembly.install(key, entry, &mut definitions).is_some();
        let needs = entry.references.iter().map(|reference| reference.to.clone()).collect();
        objects.insert(key.clone(), Standing { file: entry.file.clone(), is_loaded, needs });
    }

    let mut configuration = Configuration {
        definitions: Arc::new(definitions),
        context: context.clone(),
        startup: Vec::new(),
        problems: Problems::default(),
        objects,
    };
    assembly.check_references(&configuration);
    configuration.problems = assembly.problems.into_iter().collect();
    configuration
}

fn predefined(settings: &Settings, context: &Context) -> Definitions {
    let default_class =
        ProcessClass { source: Source::default(), max_processes: resources::DEFAULT_MAX_PROCESSES };
    Definitions {
        settings: settings.clone(),
        params: context.params.clone(),
        jobs: job::predefined().map(|job| (job.path.clone(), Arc::new(job))).collect(),
        process_classes: HashMap::from_iter([(ObjectPath::root(), default_class)]),
        ..Definitions::default()
    }
}

struct Assembly<'p> {
    entries: BTreeMap<&'p Key, &'p Entry>,
    references: Vec<&'p Reference>,
    problems: Vec<Problem>,
}

impl<'p> Assembly<'p> {
    fn add(&mut self, part: &'p Part) {
        self.problems.extend_from_slice(&part.problems);
        self.references.extend(&part.references);
        for (key, entry) in &part.objects.entries {
            self.references.extend(&entry.references);
            let first = *self.entries.entry(key).or_insert(entry);
            if !std::ptr::eq(first, entry) {
                self.refuse(entry, Code::Conflict, first.is_in_the_way_of(key));
            }
        }
    }

    /// `None` if the object cannot run.
    fn install(&mut self, key: &Key, entry: &Entry, definitions: &mut Definitions) -> Option<()> {
        let path = key.path.clone();
        // A faulty definition must not leave the predefined object to run in its place.
        match key.kind {
            Kind::Job => drop(definitions.jobs.remove(&path)),
            Kind::ProcessClass => drop(definitions.process_classes.remove(&path)),
            _ => {}
        }
        match entry.object.clone()? {
            Object::Job(job) => drop(definitions.jobs.insert(path, self.link(job)?)),
            Object::Chain(chain) => {
                self.check_nesting(entry, &chain)?;
                definitions.chains.insert(path, chain);
            }
            Object::Service(service) => {
                if !service.name.is_empty() && definitions.service_named(&service.name).is_some() {
                    let text = format!("another web service is named `{}`; rename one", service.name);
                    self.refuse(entry, Code::Conflict, text);
                    return None;
                }
                definitions.services.insert(service.url_path.clone(), service);
            }
            Object::Order(order) => {
                self.check_states(entry, &order, &key.path)?;
                definitions.permanent_orders.push(order);
            }
            Object::Lock(lock) => drop(definitions.locks.insert(path, lock)),
            Object::ProcessClass(class) => drop(definitions.process_classes.insert(path, class)),
            Object::Notification(notify) => definitions.notify.push(notify),
            Object::Monitor(_) | Object::Schedule(_) => {}
        }
        definitions.jobs.extend(entry.hidden_jobs.iter().map(|job| (job.path.clone(), job.clone())));
        Some(())
    }

    /// The job with the monitors that it names, if they all run.
    fn link(&self, UnlinkedJob { mut job, monitor_uses }: UnlinkedJob) -> Option<Arc<Job>> {
        for used in monitor_uses {
            let Object::Monitor(monitor) = self.object(Kind::Monitor, &used.monitor)? else { return None };
            let ordering = used.ordering.unwrap_or(monitor.ordering);
            monitors::add(Arc::make_mut(&mut job), Monitor { ordering, ..Monitor::clone(monitor) });
        }
        Some(job)
    }

    fn check_nesting(&mut self, entry: &Entry, outer: &Chain) -> Option<()> {
        let nests_too = |path: &&ObjectPath| match self.object(Kind::Chain, path) {
            Some(Object::Chain(inner)) => inner.nested().next().is_some(),
            _ => false,
        };
        let Some(path) = outer.nested().find(nests_too) else { return Some(()) };
        let cause = format!("chains nest one level deep, and `{path}` nests chains itself");
        self.refuse(entry, Code::Conflict, format!("{cause}; name its inner chains here instead"));
        None
    }

    fn check_states(&mut self, entry: &Entry, order: &NewOrder, path: &ObjectPath) -> Option<()> {
        let Some(Object::Chain(chain)) = self.object(Kind::Chain, path) else { return Some(()) };
        let mut states = order.state.iter().chain(&order.end_state);
        let Some(state) = states.find(|state| !chain.nodes.contains_key(*state)) else { return Some(()) };
        self.refuse(
            entry,
            Code::Missing,
            format!("job chain `{path}` has no state `{state}`; name one that it has"),
        );
        None
    }

    /// A missing object stops nothing from loading: work that needs it waits.
    fn check_references(&mut self, configuration: &Configuration) {
        let objects = &configuration.objects;
        let unmet = self.references.iter().filter(|reference| !configuration.has(&reference.to));
        for (count, Reference { to, file, line }) in unmet.enumerate() {
            self.problems.push(if objects.contains_key(to) {
                let text = format!("{to} cannot run, so work that needs it waits; correct its errors");
                Problem::warning(file, *line, Code::Missing, text)
            } else {
                let similar = (count < MAX_SUGGESTIONS).then(|| similar(to, objects)).flatten();
                let remedy = similar.map_or("define it".into(), |path| format!("use `{path}`, or define it"));
                Problem::error(file, *line, Code::Missing, format!("there is no {to}; {remedy}"))
            });
        }
    }

    fn object(&self, kind: Kind, path: &ObjectPath) -> Option<&'p Object> {
        self.entries.get(&Key::new(kind, path.clone()))?.object.as_ref()
    }

    fn refuse(&mut self, entry: &Entry, code: Code, text: String) {
        self.problems.push(Problem::error(&entry.file, entry.line, code, text));
    }
}

/// An object of that kind with nearly that path, or else with that name, or that file name, in any folder.
fn similar<'o>(wanted: &Key, objects: &'o BTreeMap<Key, Standing>) -> Option<&'o str> {
    let paths = || objects.keys().filter(|key| key.kind == wanted.kind).map(|key| &key.path);
    let name = wanted.path.name();
    let name =
        name.strip_suffix(".xml").and_then(|stem| stem.rsplit_once('.')).map_or(name, |(name, _)| name);
    let namesake = || paths().find(|path| path.name() == name).map(ObjectPath::as_str);
    nearest(wanted.path.as_str(), paths().map(ObjectPath::as_str)).or_else(namesake)
}
