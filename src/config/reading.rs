//! The reading of one document, and what it turns up besides definitions.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::context::Context;
use super::element::Element;
use super::problem::Problem;
use super::stamp::Stamp;
use crate::document::xml::Node;
use crate::model::action::Action;
use crate::model::definitions::Source;
use crate::model::job::Job;
use crate::model::path::ObjectPath;

pub(super) static ROOT: LazyLock<ObjectPath> = LazyLock::new(ObjectPath::root);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Service,
    Chain,
    Job,
    Order,
    Monitor,
    Lock,
    ProcessClass,
    Schedule,
    Notification,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Service => "web service",
            Self::Chain => "job chain",
            Self::Job => "job",
            Self::Order => "order",
            Self::Monitor => "monitor",
            Self::Lock => "lock",
            Self::ProcessClass => "process class",
            Self::Schedule => "schedule",
            Self::Notification => "notification",
        })
    }
}

/// An object's identity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    /// For an order, its chain; for a web service or a notification, the root.
    pub path: ObjectPath,
    /// An order's id, a web service's `url_path` or a notification's number. Letter case matters.
    pub id: String,
}

impl Key {
    pub fn new(kind: Kind, path: ObjectPath) -> Self {
        Self { kind, path, id: String::new() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, path, id } = self;
        match kind {
            Kind::Service | Kind::Notification => write!(formatter, "{kind} `{id}`"),
            Kind::Order => write!(formatter, "{kind} `{path},{id}`"),
            Kind::ProcessClass if *path == *ROOT => write!(formatter, "the default {kind}"),
            _ => write!(formatter, "{kind} `{path}`"),
        }
    }
}

/// A place that names another object.
#[derive(Clone, Debug)]
pub(super) struct Reference {
    pub to: Key,
    pub file: PathBuf,
    pub line: u32,
}

#[derive(Debug, Default)]
pub(super) struct Findings {
    pub problems: RefCell<Vec<Problem>>,
    pub errors: Cell<usize>,
    /// Each file that was read or looked for.
    pub inputs: RefCell<Vec<Stamp>>,
    /// The object being read. The fields below are taken when it is complete.
    pub object: RefCell<Option<Key>>,
    pub references: RefCell<Vec<Reference>>,
    pub hidden_jobs: RefCell<Vec<Job>>,
    pub secrets: RefCell<Vec<String>>,
}

impl Findings {
    pub fn report(&self, problem: Problem) {
        self.errors.update(|errors| errors + usize::from(problem.is_error()));
        self.problems.borrow_mut().push(problem);
    }

    pub fn watch(&self, path: &Path) {
        self.inputs.borrow_mut().push(Stamp::take(path));
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub context: &'a Context,
    pub findings: &'a Findings,
    /// `None` for a caller's command, which reaches neither files nor the environment.
    pub file: Option<&'a Path>,
    /// Where relative references start.
    pub folder: &'a ObjectPath,
    /// How many includes lead here.
    pub depth: u8,
}

impl<'a> Reading<'a> {
    pub fn of_file(
        file: &'a Path,
        folder: &'a ObjectPath,
        context: &'a Context,
        findings: &'a Findings,
    ) -> Self {
        Self { context, findings, file: Some(file), folder, depth: 0 }
    }
}

/// Reads XML that a caller sent. Its text is taken as it is, and can name no file.
pub fn read_from_caller<T>(
    node: Node<'_>,
    context: &Context,
    read: impl FnOnce(&Element<'_>) -> Option<T>,
) -> Result<T, Vec<Problem>> {
    let findings = Findings::default();
    let reading = Reading { context, findings: &findings, file: None, folder: &ROOT, depth: 0 };
    let value = read(&Element::new(node, reading));
    match value {
        Some(value) if findings.errors.get() == 0 => Ok(value),
        _ => Err(findings.problems.into_inner().into_iter().filter(Problem::is_error).collect()),
    }
}

impl Element<'_> {
    /// Defines an invisible job that belongs to the object being read. Its path depends only on that object
    /// and on how many came before it there, so queued work finds it again after an edit.
    pub fn hidden_job(&self, action: Action) -> ObjectPath {
        let findings = self.reading.findings;
        let owner = match &*findings.object.borrow() {
            Some(Key { kind, path, id }) => format!("{path}#{kind:?}{id}"),
            None => String::new(),
        };
        let mut jobs = findings.hidden_jobs.borrow_mut();
        let prefix = format!("{owner}.{}.", self.name());
        let number = 1 + jobs.iter().filter(|job| job.path.as_str().starts_with(&prefix)).count();
        let path = ObjectPath::new(&format!("{prefix}{number}"));
        let source = Source {
            file: self.reading.file.unwrap_or(Path::new("")).into(),
            line: self.line(),
            ..Source::default()
        };
        jobs.push(Job { visible: false, for_orders: true, source, ..Job::new(path.clone(), action) });
        path
    }
}
