//! The named objects of one part of the configuration, each of which runs or fails by itself.

use std::path::PathBuf;
use std::slice;
use std::sync::Arc;

use indexmap::IndexMap;

use super::element::Element;
use super::job::UnlinkedJob;
use super::problem::{Code, Problem};
use super::reading::{Findings, Key, Kind, Reference};
use super::run_time::Schedule;
use super::stamp::Stamp;
use super::{chain, job, resources, run_time};
use crate::model::chain::Chain;
use crate::model::command::NewOrder;
use crate::model::definitions::{Lock, ProcessClass};
use crate::model::job::{Job, Monitor};
use crate::model::notify::Notify;
use crate::model::path::ObjectPath;
use crate::model::service::Service;

#[derive(Clone, Debug)]
pub enum Object {
    Service(Arc<Service>),
    Chain(Arc<Chain>),
    Job(UnlinkedJob),
    Order(Arc<NewOrder>),
    Monitor(Arc<Monitor>),
    Lock(Lock),
    ProcessClass(ProcessClass),
    Schedule(Schedule),
    Notification(Notify),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub file: PathBuf,
    pub line: u32,
    /// What is in force: `None` if it has had errors ever since it appeared.
    pub object: Option<Object>,
    pub hidden_jobs: Vec<Arc<Job>>,
    pub references: Vec<Reference>,
}

impl Entry {
    pub fn broken(file: PathBuf, line: u32) -> Self {
        Self { file, line, object: None, hidden_jobs: Vec::new(), references: Vec::new() }
    }

    pub fn is_in_the_way_of(&self, key: &Key) -> String {
        let file = self.file.file_name().unwrap_or_default().display();
        format!("{key} is already defined in {file}:{}; rename or remove one", self.line)
    }
}

#[derive(Debug, Default)]
pub struct Objects {
    pub entries: IndexMap<Key, Entry>,
    /// Of the errors so far, those that belong to one of the entries.
    errors: usize,
}

impl Objects {
    /// Reads one object. Unless it is a service, it replaces one of the same name from a base.
    pub fn define<'a>(
        &mut self,
        key: Key,
        element: Element<'a>,
        read: impl FnOnce(Element<'a>) -> Option<Object>,
    ) {
        let findings = element.reading.findings;
        let mut entry =
            Entry::broken(element.reading.file.map(Into::into).unwrap_or_default(), element.line());
        let errors_before = findings.errors.get();
        if let Some(other) = self.entries.get(&key)
            && (other.file == entry.file || key.kind == Kind::Service)
        {
            element.error(Code::Conflict, other.is_in_the_way_of(&key));
        }

        findings.object.replace(Some(key.clone()));
        let object = read(element);
        findings.object.take();
        findings.secrets.take();

        let errors = findings.errors.get() - errors_before;
        self.errors += errors;
        entry.object = object.filter(|_| errors == 0);
        entry.references = findings.references.take();
        entry.hidden_jobs = findings.hidden_jobs.take().into_iter().map(Arc::new).collect();
        self.entries.insert(key, entry);
    }

    /// Reads an object that is complete in one element, and not an order or a service.
    pub fn define_named(&mut self, kind: Kind, path: ObjectPath, element: Element<'_>) {
        self.define(Key::new(kind, path.clone()), element, |element| read_named(kind, path, &element));
    }

    /// Lets the last good version of each broken object stay in force. After an error that belongs to no
    /// object, those that have disappeared stay too: one of them may be what the error hides.
    fn fall_back_on(&mut self, previous: &Self, errors: usize) {
        let keep_absent = errors > self.errors;
        for (key, old) in previous.entries.iter().filter(|(_, old)| old.object.is_some()) {
            if self.entries.get(key).map_or(keep_absent, |new| new.object.is_none()) {
                self.entries.insert(key.clone(), old.clone());
            }
        }
    }
}

/// What is read, and read again, as a whole: one file of the hot folder, or `scheduler.xml` with its bases.
#[derive(Debug, Default)]
pub struct Part {
    pub objects: Objects,
    pub problems: Vec<Problem>,
    pub inputs: Vec<Stamp>,
    /// Those made outside any object, as by start-up commands.
    pub references: Vec<Reference>,
    expired: bool,
}

impl Part {
    pub fn read<T>(previous: Option<&Self>, read: impl FnOnce(&Findings, &mut Objects) -> T) -> (T, Self) {
        let (findings, mut objects) = (Findings::default(), Objects::default());
        let value = read(&findings, &mut objects);
        if let Some(previous) = previous {
            objects.fall_back_on(&previous.objects, findings.errors.get());
        }
        let (problems, inputs) = (findings.problems.into_inner(), findings.inputs.into_inner());
        (
            value,
            Self { objects, problems, inputs, references: findings.references.into_inner(), expired: false },
        )
    }

    pub fn is_current(&self) -> bool {
        !self.expired && self.inputs.iter().all(Stamp::is_current)
    }

    /// Has it read again even if its files stay as they are.
    pub fn expire(&mut self) {
        self.expired = true;
    }
}

pub fn read_named(kind: Kind, path: ObjectPath, element: &Element<'_>) -> Option<Object> {
    element.ignore(&["name"]);
    Some(match kind {
        Kind::Job => Object::Job(job::read(slice::from_ref(element), path)?),
        Kind::Chain => Object::Chain(Arc::new(chain::read(element, path))),
        Kind::Monitor => Object::Monitor(Arc::new(job::monitors::read_shared(element, path.name())?)),
        Kind::Lock => Object::Lock(resources::read_lock(element)),
        Kind::ProcessClass => Object::ProcessClass(resources::read_process_class(element)),
        Kind::Schedule => Object::Schedule(run_time::read_schedule(element)?),
        Kind::Service | Kind::Order | Kind::Notification => return None,
    })
}
