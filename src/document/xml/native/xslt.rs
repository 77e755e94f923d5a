//! XSLT 1.0 with EXSLT, on libxslt.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::slice;
use std::sync::Arc;

use super::budget::{self, Budget, on_deep_stack, within_budget};
use super::ffi::{self, Handle, Owned, borrow, c_string};
use super::session::Session;
use super::{Access, Document, Node, is_name, memory, shortcut};
use crate::document::offload;
use crate::document::xml::guard::MAX_DEPTH;
use crate::document::xml::{Error, ErrorKind, Output, Serialized};

#[derive(Debug)]
pub struct Xslt {
    style: Owned,
    access: Access,
    strips_space: bool,
}

// SAFETY: libxslt keeps the state of a transform in its context, and only reads the compiled stylesheet.
unsafe impl Send for Xslt {}
// SAFETY: as above.
unsafe impl Sync for Xslt {}

impl Xslt {
    pub fn compile(url: &str, access: Access) -> Result<Self, Error> {
        on_deep_stack(|| {
            // SAFETY: the URL is a C string, and the stylesheet is ours.
            let (style, session) = Session::run(Some(&access), || unsafe {
                Owned::new(ffi::xsltParseStylesheetFile(c_string(url).as_ptr()), ffi::xsltFreeStylesheet)
                    .filter(|style| ffi::shim_stylesheet_errors(style.raw) == 0)
            });
            match style {
                Some(style) if session.error.is_none() => {
                    // SAFETY: it is a stylesheet, and a new one.
                    unsafe { shortcut::install(style.raw) };
                    // SAFETY: as above.
                    let strips_space = unsafe { ffi::shim_strips_space(style.raw) } != 0;
                    Ok(Self { style, access, strips_space })
                }
                _ => Err(session.failure(ErrorKind::Syntax)),
            }
        })
    }

    pub fn transform(
        self: &Arc<Self>,
        input: &mut Document,
        params: &[(&str, &str)],
    ) -> Result<Output, Error> {
        let size = input.size + params.iter().map(|(_, value)| value.len()).sum::<usize>();
        // `xsl:strip-space` deletes text from the tree that it is given.
        let mut copy = self.strips_space.then(|| input.clone());
        let input = copy.as_mut().unwrap_or(input);
        within_budget(size, size, |budget| self.attempt(input, params, budget))
    }

    fn attempt(
        self: &Arc<Self>,
        input: &mut Document,
        params: &[(&str, &str)],
        budget: Budget,
    ) -> Result<Output, Error> {
        let (result, mut session) = Session::run(Some(&self.access), || self.apply(input, params, budget));
        // XSLT lets `document()` give nothing for a file that does not exist.
        let missing = session.unread.take_if(|unread| unread.kind == ErrorKind::Missing);
        let document = match result? {
            // libxslt goes on after some errors, such as those within EXSLT's functions.
            Some(document) if session.unread.is_none() && session.error.is_none() => document,
            _ if is_too_deep(&session.printed) => {
                let Error { file, line, .. } = session.failure(ErrorKind::Limit);
                return Err(Error { file, line, ..Error::exceeded("recursion") });
            }
            _ => return Err(session.failure(ErrorKind::Failed)),
        };
        if document.top().walk().any(|(_, depth)| depth > MAX_DEPTH) {
            let cause = format!("the result is nested more than {MAX_DEPTH} levels deep");
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let printed = session.printed.lines().map(str::to_owned);
        let messages = printed.chain(missing.map(|missing| missing.cause)).collect();
        Ok(Output::from_tree(ResultTree { document, xslt: self.clone() }, messages))
    }

    /// Gives no document if the stylesheet failed; the session then knows why.
    fn apply(
        &self,
        input: &mut Document,
        params: &[(&str, &str)],
        budget: Budget,
    ) -> Result<Option<Document>, Error> {
        /// About what a tree takes for each byte of its text.
        const TREE_BYTES: usize = 8;

        let style = self.style.raw;
        // SAFETY: the context is ours and ends before the input does. The result is ours too: it holds a counted
        // reference to the names that it shares with the stylesheet.
        unsafe {
            let Some(context) = Context::begin(style, input) else { return Ok(None) };
            for (name, value) in params.iter().filter(|(name, _)| is_name(name)) {
                ffi::xsltQuoteOneUserParam(context.raw, c_string(name).as_ptr(), c_string(value).as_ptr());
            }
            let xpath = ffi::shim_limit_transform(context.raw, budget.operations, budget.depth);
            let result = budget.enforce(xpath, || {
                let raw = ffi::xsltApplyStylesheetUser(
                    style,
                    input.raw,
                    null_mut(),
                    null(),
                    null_mut(),
                    context.raw,
                );
                Document::adopt(raw, budget::held() / TREE_BYTES)
            })?;
            if ffi::shim_transform_is_spent(context.raw) != 0 {
                return Err(Error::exceeded("work"));
            }
            Ok(result.filter(|_| ffi::shim_transform_failed(context.raw) == 0))
        }
    }
}

thread_local! {
    /// What the last transform on this thread left for the next; see `recycle.c`.
    static SPARES: Cell<Option<Owned>> = const { Cell::new(None) };
}

/// The state of one transform.
struct Context {
    raw: Handle,
    spares: Option<Owned>,
}

impl Context {
    /// # Safety
    /// `style` is a stylesheet. It and `input` outlive the context.
    unsafe fn begin(style: Handle, input: &mut Document) -> Option<Self> {
        // SAFETY: promised by the caller; the spares are this thread's alone.
        unsafe {
            let spares =
                SPARES.take().or_else(|| Owned::new(ffi::recycle_new_spares(), ffi::recycle_free_spares))?;
            let raw = ffi::recycle_begin(spares.raw, style, input.raw);
            (!raw.is_null()).then(|| Self { raw, spares: Some(spares) })
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(spares) = self.spares.take() {
            // SAFETY: the context began with these spares.
            unsafe { ffi::recycle_end(spares.raw, self.raw) };
            SPARES.set(Some(spares));
        }
    }
}

/// libxslt and EXSLT tell of their limits on depth only in words.
fn is_too_deep(printed: &str) -> bool {
    printed.contains("potential infinite template recursion") || printed.contains("detected a recursion")
}

/// A result, which may hold any number of elements, with the stylesheet that says how to write it.
#[derive(Debug)]
pub struct ResultTree {
    document: Document,
    xslt: Arc<Xslt>,
}

impl ResultTree {
    pub fn root(&self) -> Option<Node<'_>> {
        self.document.top().children().next()
    }

    pub fn into_document(self) -> Option<Document> {
        let top = self.document.top();
        let is_document = top.children().count() == 1 && top.own_text().trim_ascii().is_empty();
        is_document.then_some(self.document)
    }

    /// The method, media type and encoding of `xsl:output`, each empty if it is not stated.
    pub fn format(&self) -> [&str; 3] {
        let mut output = [null(); 3];
        // SAFETY: the strings are the stylesheet's, which `self` keeps alive.
        unsafe {
            ffi::shim_output(self.xslt.style.raw, &mut output);
            if (*self.document.raw).kind == ffi::HTML_DOCUMENT {
                output[0] = c"html".as_ptr();
            }
            output.map(|text| borrow(text))
        }
    }

    pub fn serialize(&self) -> Result<Serialized, Error> {
        let [method, media_type, charset] = self.format();
        // libxslt changes the tree while it writes it.
        let copy = self.document.clone();
        // SAFETY: the copy is ours, and the stylesheet is alive.
        let bytes = written(copy.size, |bytes, length| unsafe {
            (*copy.raw).kind = (*self.document.raw).kind;
            ffi::xsltSaveResultToString(bytes, length, copy.raw, self.xslt.style.raw);
        })?;
        Ok(Serialized::new(bytes, method, media_type, charset))
    }
}

impl Document {
    /// With a declaration, and with references for the characters that the encoding lacks.
    pub(in crate::document::xml) fn into_encoded(self, charset: &str) -> Result<Vec<u8>, Error> {
        // SAFETY: the tree is ours.
        written(self.size, |bytes, length| unsafe {
            ffi::xmlDocDumpMemoryEnc(self.raw, bytes, length, c_string(charset).as_ptr());
        })
    }
}

/// Takes the bytes that `write` allocates.
fn written(size: usize, write: impl FnOnce(&mut Handle, &mut c_int)) -> Result<Vec<u8>, Error> {
    let (mut bytes, mut length) = (null_mut(), 0);
    let ((), session) = offload(size, || Session::run(None, || write(&mut bytes, &mut length)));
    // SAFETY: they are ours, and that long.
    let bytes = unsafe {
        Owned::new(bytes, memory::free)
            .map(|bytes| slice::from_raw_parts(bytes.raw.cast(), length as usize).to_vec())
    };
    match session.error {
        None => Ok(bytes.unwrap_or_default()),
        Some(_) => Err(session.failure(ErrorKind::Failed)),
    }
}
