//! Finds the `<config>` elements that apply to this instance, those of bases first.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::context::Context;
use crate::config::element::{Asked, Element};
use crate::config::files::parse_file;
use crate::config::problem::Code;
use crate::config::reading::{Findings, ROOT, Reading};
use crate::document::xml::Document;

/// Chooses among the `spooler_id`s of a file, as it does in JobScheduler's start script.
const ID_VARIABLE: &str = "SCHEDULER_ID";

/// One `<config>`.
#[derive(Debug)]
pub struct Section {
    file: PathBuf,
    document: Arc<Document>,
    /// Among the root's children.
    index: usize,
    asked: Asked,
}

impl Section {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// The element, for a pass that leaves it to others to report unknown names.
    pub fn open<'a>(&'a self, context: &'a Context, findings: &'a Findings) -> Element<'a> {
        let element = self.resume(Asked::default(), context, findings);
        element.opaque();
        element
    }

    /// Reads a part of it, and remembers which.
    pub fn visit(&mut self, context: &Context, findings: &Findings, read: impl FnOnce(&Element<'_>)) {
        let asked = std::mem::take(&mut self.asked);
        let element = self.resume(asked, context, findings);
        read(&element);
        self.asked = element.suspend();
    }

    /// Reports what no visit has asked for.
    pub fn close(&mut self, context: &Context, findings: &Findings) {
        let asked = std::mem::take(&mut self.asked);
        drop(self.resume(asked, context, findings));
    }

    fn resume<'a>(&'a self, asked: Asked, context: &'a Context, findings: &'a Findings) -> Element<'a> {
        let node =
            self.document.root().children().nth(self.index).expect("the index came from this document");
        Element::resume(node, Reading::of_file(&self.file, &ROOT, context, findings), asked)
    }
}

/// Returns the sections, and the instance's id if it has one.
pub fn collect(file: &Path, context: &Context, findings: &Findings) -> (Vec<Section>, Option<String>) {
    let id = env::var(ID_VARIABLE).ok().filter(|id| !id.is_empty());
    let mut search =
        Search { context, findings, id, sections: Vec::new(), open: Vec::new(), done: Vec::new() };
    search.add_file(file);
    (search.sections, search.id)
}

struct Search<'a> {
    context: &'a Context,
    findings: &'a Findings,
    id: Option<String>,
    sections: Vec<Section>,
    /// The files that lead to the current one.
    open: Vec<PathBuf>,
    done: Vec<PathBuf>,
}

impl Search<'_> {
    fn add_file(&mut self, file: &Path) {
        let Some(document) = parse_file(file, self.findings).map(Arc::new) else { return };
        let root = Element::new(document.root(), Reading::of_file(file, &ROOT, self.context, self.findings));
        if root.name() != "spooler" {
            root.opaque();
            let cause = format!("the root element is <{}>", root.name());
            return root.error(Code::Syntax, format!("{cause}; put the configuration in <spooler><config>"));
        }
        root.ignore(&["time"]);
        root.ignore_children(&["config"]);

        self.open.push(identity(file));
        let sections_before = self.sections.len();
        for (index, _) in document.root().children().enumerate().filter(|(_, node)| node.name() == "config") {
            self.add_section(Section {
                file: file.into(),
                document: document.clone(),
                index,
                asked: Asked::default(),
            });
        }
        self.done.extend(self.open.pop());

        if self.open.is_empty() && self.sections.len() == sections_before {
            let remedy = format!("add one, or set {ID_VARIABLE} to the `spooler_id` of one");
            root.error(Code::Missing, format!("no <config> applies to this instance; {remedy}"));
        }
    }

    fn add_section(&mut self, mut section: Section) {
        let mut applies = false;
        section.visit(self.context, self.findings, |config| {
            self.id = self.id.take().or_else(|| config.text("spooler_id").map(str::to_owned));
            applies = applies_to(self.id.as_deref(), config);
            if applies {
                config.children("base").for_each(|base| self.add_base(&base));
            }
        });
        if applies {
            self.sections.push(section);
        }
    }

    fn add_base(&mut self, base: &Element<'_>) {
        let Some(file) = base.need("file", Element::expanded_file) else { return };
        let identity = identity(&file);
        if let Some(start) = self.open.iter().position(|open| *open == identity) {
            let files = self.open[start..].iter().chain([&identity]);
            let names: Vec<_> =
                files.map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
            let cause = format!("the bases form a loop: {}", names.join(" -> "));
            base.error(Code::Conflict, format!("{cause}; remove this <base>"));
        } else if !self.done.contains(&identity) {
            self.add_file(&file);
        }
    }
}

/// Whether an element with a `spooler_id` is meant for the instance with this id.
pub fn applies_to(id: Option<&str>, element: &Element<'_>) -> bool {
    let Some(other) = element.text("spooler_id").filter(|wanted| Some(*wanted) != id) else {
        return true;
    };
    element.opaque();
    let cause = format!("this <{}> is for the instance `{other}`, and is skipped", element.name());
    element.warning(Code::Conflict, format!("{cause}; to be that instance, set {ID_VARIABLE}={other}"));
    false
}

fn identity(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.into())
}
