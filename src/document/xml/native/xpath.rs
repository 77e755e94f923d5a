//! XPath 1.0.

use std::ffi::{CString, c_int};
use std::fmt;
use std::ptr::null_mut;
use std::sync::Arc;

use super::budget::{Budget, within_budget};
use super::ffi::{self, Owned, RawNode, RawValue, borrow, c_string};
use super::session::{self, Session};
use super::{Document, Node, memory};
use crate::document::xml::{Error, ErrorKind, Limits};

/// Keeps the recursion of compiling and evaluating well within a thread's stack.
const MAX_LENGTH: usize = 4096;

/// Cheap to clone. Any number of threads may use one at the same time.
#[derive(Clone)]
pub struct XPath(Arc<Compiled>);

struct Compiled {
    source: String,
    namespaces: Vec<(CString, CString)>,
    steps: Owned,
}

// SAFETY: evaluating keeps its state in a context of its own. libxslt shares expressions in the same way.
unsafe impl Send for Compiled {}
// SAFETY: as above.
unsafe impl Sync for Compiled {}

#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    /// In document order.
    Nodes(Vec<Node<'a>>),
    String(String),
    Number(f64),
    Boolean(bool),
}

impl Value<'_> {
    /// As XPath's `string()`, but a number never gets an exponent.
    pub fn into_string(self) -> String {
        match self {
            Self::Nodes(nodes) => nodes.first().map(|node| node.text().into_owned()).unwrap_or_default(),
            Self::String(text) => text,
            Self::Number(f64::INFINITY) => "Infinity".to_owned(),
            Self::Number(f64::NEG_INFINITY) => "-Infinity".to_owned(),
            // Adding zero turns -0 into 0.
            Self::Number(number) => (number + 0.0).to_string(),
            Self::Boolean(truth) => truth.to_string(),
        }
    }
}

impl XPath {
    /// `namespaces` are pairs of prefix and URI. The empty prefix is ignored, as XPath 1.0 has no default.
    pub fn compile(source: &str, namespaces: &[(&str, &str)]) -> Result<Self, Error> {
        if source.len() > MAX_LENGTH {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("an XPath may be at most {MAX_LENGTH} bytes long"),
            ));
        }
        let bad =
            |error: Error| Error::new(ErrorKind::Syntax, format!("bad XPath `{source}`: {}", error.cause));
        let prefixed = namespaces.iter().filter(|(prefix, _)| !prefix.is_empty());
        let namespaces: Vec<_> = prefixed.map(|(prefix, uri)| (c_string(prefix), c_string(uri))).collect();
        let context = new_context(None, &namespaces);
        // SAFETY: the context is alive, and the compiled expression is ours.
        let (steps, session) = Session::run(None, || unsafe {
            Owned::new(
                ffi::xmlXPathCtxtCompile(context.raw, c_string(source).as_ptr()),
                ffi::xmlXPathFreeCompExpr,
            )
        });
        let steps = steps.ok_or_else(|| bad(session.failure(ErrorKind::Syntax)))?;
        let xpath = Self(Arc::new(Compiled { source: source.to_owned(), namespaces, steps }));
        // libxml2 finds an unknown function or a wrong argument only when it gets there.
        xpath.evaluate(Document::parse_str("<trial/>", &Limits::default())?.root()).map_err(bad)?;
        Ok(xpath)
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    pub fn evaluate<'a>(&self, from: Node<'a>) -> Result<Value<'a>, Error> {
        // A relative path from a small part of a large document is likely to stay within that part.
        let size = from.size_hint();
        within_budget(size, from.document.size, |budget| self.attempt(from, budget))
    }

    /// Fails if the expression gives a string, number or boolean.
    pub fn nodes<'a>(&self, from: Node<'a>) -> Result<Vec<Node<'a>>, Error> {
        match self.evaluate(from)? {
            Value::Nodes(nodes) => Ok(nodes),
            _ => Err(Error::new(ErrorKind::Failed, format!("`{}` gives a value, not nodes", self.source()))),
        }
    }

    pub fn string(&self, from: Node) -> Result<String, Error> {
        self.evaluate(from).map(Value::into_string)
    }

    pub fn boolean(&self, from: Node) -> Result<bool, Error> {
        Ok(match self.evaluate(from)? {
            Value::Nodes(nodes) => !nodes.is_empty(),
            Value::String(text) => !text.is_empty(),
            Value::Number(number) => number != 0.0 && !number.is_nan(),
            Value::Boolean(truth) => truth,
        })
    }

    fn attempt<'a>(&self, from: Node<'a>, budget: Budget) -> Result<Value<'a>, Error> {
        let context = new_context(Some(from), &self.0.namespaces);
        // SAFETY: the context and the tree outlive the evaluation, which only reads; its result is ours.
        let (result, session) = Session::run(None, || unsafe {
            budget.enforce(context.raw, || {
                Owned::new(ffi::xmlXPathCompiledEval(self.0.steps.raw, context.raw), ffi::xmlXPathFreeObject)
            })
        });
        match result? {
            // SAFETY: it was evaluated on that document.
            Some(result) if session.error.is_none() => Ok(unsafe { read_value(&result, from.document) }),
            _ => Err(session.failure(ErrorKind::Failed)),
        }
    }
}

fn new_context(at: Option<Node>, namespaces: &[(CString, CString)]) -> Owned {
    session::prepare();
    let (document, node) = at.map_or((null_mut(), null_mut()), |node| (node.document.raw, node.raw));
    // SAFETY: the context is ours, and copies the strings.
    unsafe {
        let context = Owned::new(ffi::shim_new_xpath(document, node), ffi::xmlXPathFreeContext);
        let context = context.expect("memory for an XPath context");
        for (prefix, uri) in namespaces {
            ffi::xmlXPathRegisterNs(context.raw, prefix.as_ptr(), uri.as_ptr());
        }
        context
    }
}

/// # Safety
/// `result` is an `xmlXPathObject` whose nodes are those of `document`.
unsafe fn read_value<'a>(result: &Owned, document: &'a Document) -> Value<'a> {
    const NODES: c_int = 1;
    const BOOLEAN: c_int = 2;
    const NUMBER: c_int = 3;

    // SAFETY: promised by the caller.
    unsafe {
        let value = &*result.raw.cast::<RawValue>();
        let nodes: &[*mut RawNode] = match value.nodes.as_ref() {
            Some(set) if set.length > 0 => std::slice::from_raw_parts(set.items, set.length as usize),
            _ => &[],
        };
        match value.kind {
            // Namespace nodes die with the result, so they are given as a string.
            NODES if nodes.iter().all(|&node| (*node).kind != ffi::NAMESPACE) => {
                Value::Nodes(nodes.iter().filter_map(|&node| Node::new(node, document)).collect())
            }
            BOOLEAN => Value::Boolean(value.boolean != 0),
            NUMBER => Value::Number(value.number),
            _ => {
                let text = Owned::new(ffi::xmlXPathCastToString(result.raw), memory::free);
                Value::String(text.map(|text| borrow(text.raw.cast()).to_owned()).unwrap_or_default())
            }
        }
    }
}

impl fmt::Debug for XPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("XPath").field(&self.source()).finish()
    }
}
