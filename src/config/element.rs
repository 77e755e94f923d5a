//! An element that remembers which of its parts were asked for, and reports the rest when it is dropped.
//!
//! A reader therefore needs no schema: what it asks for is what the element may hold.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::path::Path;

use super::context::Context;
use super::problem::{Code, Problem, Severity, alternatives, nearest};
use super::reading::Reading;
use crate::document::xml::Node;
use crate::model::path::ObjectPath;

/// Editors keep their own data in this element, anywhere.
const EDITOR_DATA: &str = "extensions";
const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";
/// Bounds the work and the report for a document full of mistakes.
const MAX_STRANGERS: usize = 20;

#[derive(Debug, Default)]
pub(super) struct Asked {
    attributes: Vec<&'static str>,
    children: Vec<&'static str>,
    all_attributes: bool,
    all_children: bool,
    content: bool,
}

pub struct Element<'a> {
    node: Node<'a>,
    pub(super) reading: Reading<'a>,
    asked: RefCell<Asked>,
    /// An error after the last question means that the reader may have given up before asking them all.
    errors_at_last_question: Cell<usize>,
}

impl<'a> Element<'a> {
    pub(super) fn new(node: Node<'a>, reading: Reading<'a>) -> Self {
        Self::resume(node, reading, Asked::default())
    }

    /// Goes on with an element that an earlier pass has read in part.
    pub(super) fn resume(node: Node<'a>, reading: Reading<'a>, asked: Asked) -> Self {
        let errors_at_last_question = Cell::new(reading.findings.errors.get());
        Self { node, reading, asked: RefCell::new(asked), errors_at_last_question }
    }

    /// Leaves the rest to a later pass.
    pub(super) fn suspend(self) -> Asked {
        let asked = self.asked.take();
        self.opaque();
        asked
    }

    /// Says that the reader has asked for all it knows, whatever errors it met.
    pub fn finish(&self) {
        self.errors_at_last_question.set(self.reading.findings.errors.get());
    }

    pub fn name(&self) -> &'a str {
        self.node.name()
    }

    pub fn line(&self) -> u32 {
        self.node.line()
    }

    pub fn node(&self) -> Node<'a> {
        self.node
    }

    pub fn context(&self) -> &'a Context {
        self.reading.context
    }

    /// The folder of objects that this one is in.
    pub fn folder(&self) -> &'a ObjectPath {
        self.reading.folder
    }

    pub fn is_from_caller(&self) -> bool {
        self.reading.file.is_none()
    }

    /// The attribute as written, even if it is empty.
    pub fn raw(&self, name: &'static str) -> Option<&'a str> {
        self.ignore(&[name]);
        // The attributes of a plug-in's element may carry its prefix.
        let prefixed = || match self.node.attribute_in(self.node.namespace()?, name)? {
            Cow::Borrowed(value) => Some(value),
            Cow::Owned(_) => None,
        };
        self.node.attribute_str(name).or_else(prefixed)
    }

    /// Accepts these attributes without reading them.
    pub fn ignore(&self, names: &[&'static str]) {
        self.finish();
        let attributes = &mut self.asked.borrow_mut().attributes;
        if attributes.is_empty() {
            attributes.reserve(16);
        }
        attributes.extend(names);
    }

    /// Accepts these children without reading them.
    pub fn ignore_children(&self, names: &[&'static str]) {
        self.finish();
        self.asked.borrow_mut().children.extend(names);
    }

    /// Accepts whatever the element holds.
    pub fn opaque(&self) {
        let mut asked = self.asked.borrow_mut();
        (asked.all_attributes, asked.all_children, asked.content) = (true, true, true);
    }

    /// The text directly inside.
    pub fn content(&self) -> Cow<'a, str> {
        self.asked.borrow_mut().content = true;
        self.node.own_text()
    }

    pub fn has_child(&self, name: &'static str) -> bool {
        self.child_nodes().any(|node| node.name() == name)
    }

    pub fn children(&self, name: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.ignore_children(&[name]);
        self.children_where(move |child| child == name)
    }

    /// The children with any of these names, in the file's order.
    pub fn children_among<'n>(
        &self,
        names: &'n [&'static str],
    ) -> impl Iterator<Item = Element<'a>> + use<'a, 'n> {
        self.ignore_children(names);
        self.children_where(move |child| names.contains(&child))
    }

    /// All children. The caller reports those it does not know with [`Element::unknown`].
    pub fn elements(&self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.asked.borrow_mut().all_children = true;
        self.children_where(|child| child != EDITOR_DATA)
    }

    /// The child that may stand here once.
    pub fn child(&self, name: &'static str) -> Option<Element<'a>> {
        let mut children = self.children(name);
        let first = children.next()?;
        if let Some(second) = children.next() {
            second.opaque();
            second.error(Code::Conflict, format!("<{}> takes one <{name}>; merge the two", self.name()));
        }
        Some(first)
    }

    pub fn required_child(&self, name: &'static str) -> Option<Element<'a>> {
        let child = self.child(name);
        if child.is_none() {
            self.error(Code::Syntax, format!("<{}> has no <{name}>; add one", self.name()));
        }
        child
    }

    pub fn error(&self, code: Code, text: impl Into<String>) {
        self.report(self.line(), Severity::Error, code, text.into());
    }

    pub fn warning(&self, code: Code, text: impl Into<String>) {
        self.report(self.line(), Severity::Warning, code, text.into());
    }

    /// Reports that this element has no place here.
    pub fn unknown(&self, known: &[&str]) {
        self.opaque();
        self.error(
            Code::UnknownName,
            format!("<{}> is not known here; {}", self.name(), remedy(self.name(), known)),
        );
    }

    /// The result of `read`, unless it reported an error.
    pub fn checked<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        let errors = &self.reading.findings.errors;
        let before = errors.get();
        let value = read();
        (errors.get() == before).then_some(value)
    }

    fn report(&self, line: u32, severity: Severity, code: Code, text: String) {
        let file = self.reading.file.map(Path::to_owned);
        self.reading.findings.report(Problem { file, line, severity, code, text });
    }

    fn child_nodes(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.node.children().filter(|node| node.namespace() != Some(XINCLUDE))
    }

    fn children_where<F: Fn(&str) -> bool>(
        &self,
        wanted: F,
    ) -> impl Iterator<Item = Element<'a>> + use<'a, F> {
        let reading = self.reading;
        self.child_nodes()
            .filter(move |node| wanted(node.name()))
            .map(move |node| Element::new(node, reading))
    }

    fn report_attributes(&self, known: &[&str], is_stranger: impl Fn(&str, &[&str]) -> bool) {
        let names = self.node.attributes().filter(|attribute| attribute.namespace().is_none());
        let names = names.map(|attribute| attribute.name());
        for name in names.filter(|name| is_stranger(name, known)).take(MAX_STRANGERS) {
            let text = format!("<{}> has no attribute `{name}`; {}", self.name(), remedy(name, known));
            self.error(Code::UnknownName, text);
        }
    }

    fn report_children(&self, known: &[&str], is_stranger: impl Fn(&str, &[&str]) -> bool) {
        let children = self.child_nodes().filter(|node| node.name() != EDITOR_DATA);
        for node in children.filter(|node| is_stranger(node.name(), known)).take(MAX_STRANGERS) {
            let name = node.name();
            let text = format!("<{}> cannot hold <{name}>; {}", self.name(), remedy(name, known));
            self.report(node.line(), Severity::Error, Code::UnknownName, text);
        }
    }

    fn report_content(&self) {
        if let Some(node) = self.node.children().find(|node| node.namespace() == Some(XINCLUDE)) {
            let text = "XInclude is not processed; use <base file> or <include>";
            self.report(node.line(), Severity::Error, Code::UnknownName, text.into());
        }
        if !self.is_from_caller() && !self.node.own_text().trim().is_empty() {
            self.warning(Code::Syntax, format!("the text inside <{}> has no effect; remove it", self.name()));
        }
    }
}

impl Drop for Element<'_> {
    fn drop(&mut self) {
        let asked = self.asked.take();
        let complete = self.errors_at_last_question.get() == self.reading.findings.errors.get();
        let is_stranger = |name: &str, known: &[&str]| {
            !known.contains(&name) && (complete || nearest(name, known.iter().copied()).is_some())
        };
        if !asked.all_attributes {
            self.report_attributes(&asked.attributes, is_stranger);
        }
        if !asked.all_children {
            self.report_children(&asked.children, is_stranger);
        }
        if complete && !asked.content {
            self.report_content();
        }
    }
}

fn remedy(name: &str, known: &[&str]) -> String {
    if let Some(nearest) = nearest(name, known.iter().copied()) {
        return format!("use `{nearest}`, or remove it");
    }
    let mut known = known.to_vec();
    known.sort_unstable();
    known.dedup();
    match known.len() {
        1..=10 => format!("remove it, or use {}", alternatives(known)),
        _ => "remove it".into(),
    }
}
