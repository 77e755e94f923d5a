//! Declarations. Only structures whose layout is the same in every release are spelled out.

use std::ffi::{CStr, CString, c_char, c_int, c_long, c_ulong, c_ushort, c_void};

use crate::document::xml::writer::legal;

pub type Text = *const c_char;
/// A structure that only the libraries look into.
pub type Handle = *mut c_void;

pub const ELEMENT: c_int = 1;
pub const ATTRIBUTE: c_int = 2;
pub const TEXT: c_int = 3;
pub const CDATA: c_int = 4;
pub const INSTRUCTION: c_int = 7;
pub const COMMENT: c_int = 8;
pub const DOCUMENT: c_int = 9;
pub const HTML_DOCUMENT: c_int = 13;
pub const NAMESPACE: c_int = 18;

/// `xmlNode`. An `xmlDoc` has the same fields up to `doc`, and an `xmlAttr`, which is smaller, up to `ns`.
#[repr(C)]
pub struct RawNode {
    _private: Handle,
    pub kind: c_int,
    pub name: Text,
    pub children: *mut RawNode,
    pub last: *mut RawNode,
    pub parent: *mut RawNode,
    pub next: *mut RawNode,
    pub previous: *mut RawNode,
    pub doc: *mut RawNode,
    pub ns: *mut RawNamespace,
    pub content: Text,
    pub attributes: *mut RawNode,
    pub declared: *mut RawNamespace,
    pub psvi: Handle,
    pub line: c_ushort,
    _extra: c_ushort,
}

#[repr(C)]
pub struct RawNamespace {
    pub next: *mut RawNamespace,
    pub kind: c_int,
    pub uri: Text,
    pub prefix: Text,
    _private: Handle,
    _context: Handle,
}

#[repr(C)]
pub struct RawError {
    pub domain: c_int,
    pub code: c_int,
    pub message: Text,
    pub level: c_int,
    pub file: Text,
    pub line: c_int,
}

#[repr(C)]
pub struct RawValue {
    pub kind: c_int,
    pub nodes: *const RawNodeSet,
    pub boolean: c_int,
    pub number: f64,
}

#[repr(C)]
pub struct RawNodeSet {
    pub length: c_int,
    _capacity: c_int,
    pub items: *const *mut RawNode,
}

unsafe extern "C" {
    /// The names of all text nodes and comments, which are told by their address.
    pub static xmlStringText: c_char;
    pub static xmlStringTextNoenc: c_char;
    pub static xmlStringComment: c_char;

    pub fn xmlMemSetup(
        free: unsafe extern "C" fn(Handle),
        malloc: unsafe extern "C" fn(usize) -> Handle,
        realloc: unsafe extern "C" fn(Handle, usize) -> Handle,
        strdup: unsafe extern "C" fn(Text) -> Handle,
    ) -> c_int;
    pub fn xmlInitParser();
    pub fn xmlSetStructuredErrorFunc(data: Handle, sink: unsafe extern "C" fn(Handle, *const RawError));
    pub fn xmlSetExternalEntityLoader(loader: unsafe extern "C" fn(Text, Text, Handle) -> Handle);

    pub fn xmlFreeParserCtxt(parser: Handle);
    pub fn xmlCtxtReadMemory(
        parser: Handle,
        text: Text,
        length: c_int,
        url: Text,
        encoding: Text,
        options: c_int,
    ) -> *mut RawNode;
    pub fn xmlReadFile(url: Text, encoding: Text, options: c_int) -> *mut RawNode;

    pub fn xmlNewDoc(version: Text) -> *mut RawNode;
    pub fn xmlCopyDoc(doc: *mut RawNode, deep: c_int) -> *mut RawNode;
    pub fn xmlDocDumpMemoryEnc(doc: *mut RawNode, bytes: *mut Handle, length: *mut c_int, encoding: Text);
    pub fn xmlFreeDoc(doc: *mut RawNode);
    pub fn xmlNewDocText(doc: *mut RawNode, content: Text) -> *mut RawNode;
    pub fn xmlDocCopyNode(node: *mut RawNode, doc: *mut RawNode, deep: c_int) -> *mut RawNode;
    pub fn xmlNewNs(element: *mut RawNode, uri: Text, prefix: Text) -> *mut RawNamespace;
    pub fn xmlSetProp(element: *mut RawNode, name: Text, value: Text) -> *mut RawNode;
    pub fn xmlAddChild(parent: *mut RawNode, child: *mut RawNode) -> *mut RawNode;
    pub fn xmlAddPrevSibling(next: *mut RawNode, node: *mut RawNode) -> *mut RawNode;
    pub fn xmlUnlinkNode(node: *mut RawNode);
    pub fn xmlFreeNode(node: *mut RawNode);
    pub fn xmlGetLineNo(node: *mut RawNode) -> c_long;
    pub fn xmlValidateNCName(name: Text, allow_space: c_int) -> c_int;

    pub fn xmlXPathOrderDocElems(doc: *mut RawNode) -> c_long;
    pub fn xmlXPathRegisterNs(context: Handle, prefix: Text, uri: Text) -> c_int;
    pub fn xmlXPathFreeContext(context: Handle);
    pub fn xmlXPathCtxtCompile(context: Handle, source: Text) -> Handle;
    pub fn xmlXPathFreeCompExpr(compiled: Handle);
    pub fn xmlXPathCompiledEval(compiled: Handle, context: Handle) -> Handle;
    pub fn xmlXPathCastToString(value: Handle) -> Handle;
    pub fn xmlXPathFreeObject(value: Handle);

    pub fn xmlSchemaNewParserCtxt(url: Text) -> Handle;
    pub fn xmlSchemaFreeParserCtxt(parser: Handle);
    pub fn xmlSchemaParse(parser: Handle) -> Handle;
    pub fn xmlSchemaFree(schema: Handle);
    pub fn xmlSchemaInitTypes();
    pub fn xmlSchemaNewValidCtxt(schema: Handle) -> Handle;
    pub fn xmlSchemaFreeValidCtxt(validator: Handle);
    pub fn xmlSchemaValidateDoc(validator: Handle, doc: *mut RawNode) -> c_int;

    pub fn xsltInit();
    pub fn exsltRegisterAll();
    pub fn xsltParseStylesheetFile(url: Text) -> Handle;
    pub fn xsltFreeStylesheet(style: Handle);
    pub fn xsltQuoteOneUserParam(transform: Handle, name: Text, value: Text) -> c_int;
    pub fn xsltApplyStylesheetUser(
        style: Handle,
        doc: *mut RawNode,
        params: Handle,
        output: Text,
        profile: Handle,
        transform: Handle,
    ) -> *mut RawNode;
    pub fn xsltSaveResultToString(
        bytes: *mut Handle,
        length: *mut c_int,
        doc: *mut RawNode,
        style: Handle,
    ) -> c_int;

    pub fn recycle_new_spares() -> Handle;
    pub fn recycle_free_spares(spares: Handle);
    pub fn recycle_begin(spares: Handle, style: Handle, doc: *mut RawNode) -> Handle;
    pub fn recycle_end(spares: Handle, transform: Handle);

    pub fn shim_init_process(sink: unsafe extern "C" fn(Text));
    pub fn shim_init_thread(sink: unsafe extern "C" fn(Text));
    pub fn shim_new_parser() -> Handle;
    pub fn shim_new_checker() -> Handle;
    pub fn shim_new_input(parser: Handle, url: Text, text: Text, length: c_int) -> Handle;
    pub fn shim_new_xpath(doc: *mut RawNode, node: *mut RawNode) -> Handle;
    pub fn shim_limit_xpath(context: Handle, operations: c_ulong);
    pub fn shim_xpath_is_spent(context: Handle) -> c_int;
    pub fn shim_limit_transform(transform: Handle, operations: c_ulong, depth: c_int) -> Handle;
    pub fn shim_transform_is_spent(transform: Handle) -> c_int;
    pub fn shim_transform_failed(transform: Handle) -> c_int;
    pub fn shim_stylesheet_errors(style: Handle) -> c_int;
    pub fn shim_strips_space(style: Handle) -> c_int;
    pub fn shim_output(style: Handle, output: *mut [Text; 3]);
    pub fn shim_xpath_of(instruction: Handle) -> Text;
    pub fn shim_take_over(
        style: Handle,
        is_wanted: unsafe extern "C" fn(Text) -> c_int,
        run: unsafe extern "C" fn(Handle, *mut RawNode, Handle, Handle),
    );
    pub fn shim_run_as_usual(transform: Handle, node: *mut RawNode, element: Handle, instruction: Handle);
    pub fn shim_write_value(transform: Handle, instruction: Handle, text: Text) -> c_int;
}

/// A structure of the libraries, with the function that frees it.
#[derive(Debug)]
pub struct Owned {
    pub raw: Handle,
    free: unsafe extern "C" fn(Handle),
}

impl Owned {
    /// # Safety
    /// `raw` is null, or is ours to free with `free`.
    pub unsafe fn new(raw: Handle, free: unsafe extern "C" fn(Handle)) -> Option<Self> {
        (!raw.is_null()).then(|| Self { raw, free })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { (self.free)(self.raw) }
    }
}

/// Null gives the empty string. EXSLT can make bytes that are not UTF-8; the text ends before those.
///
/// # Safety
/// `text` is null, or ends in a NUL and stays unchanged for `'a`.
#[inline]
pub unsafe fn borrow<'a>(text: Text) -> &'a str {
    if text.is_null() {
        return "";
    }
    // SAFETY: promised by the caller.
    let bytes = unsafe { CStr::from_ptr(text) }.to_bytes();
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8, and is told apart much faster.
        return unsafe { str::from_utf8_unchecked(bytes) };
    }
    // SAFETY: that much is UTF-8. This check takes many bytes a step, where the standard library's takes one.
    unsafe { str::from_utf8_unchecked(&bytes[..encoding_rs::Encoding::utf8_valid_up_to(bytes)]) }
}

pub fn c_string(text: &str) -> CString {
    CString::new(legal(text).as_bytes()).expect("a NUL is not legal in XML")
}
