//! Carries out the commonest instructions without XPath's machinery: those that select a child or an attribute
//! by a plain name.
//!
//! It settles only that nothing has the name, or what the plain text of `xsl:value-of` is. All else is left to
//! libxslt, and a test checks that both ways give the same result.

use std::ffi::c_int;
use std::iter::successors;

use super::ffi::{self, Handle, RawNode, Text, borrow};
use super::is_name;

/// The budget does not count these steps.
const MOST_SIBLINGS: usize = 64;

/// # Safety
/// `style` is a stylesheet that nothing uses yet.
pub unsafe fn install(style: Handle) {
    // SAFETY: promised by the caller, and both functions are static.
    unsafe { ffi::shim_take_over(style, is_plain, run) }
}

unsafe extern "C" fn is_plain(xpath: Text) -> c_int {
    // SAFETY: the shim passes a C string.
    let xpath = unsafe { borrow(xpath) };
    is_name(xpath.strip_prefix('@').unwrap_or(xpath)).into()
}

enum Found {
    Nothing,
    Text(Text),
    Unknown,
}

unsafe extern "C" fn run(transform: Handle, node: *mut RawNode, element: Handle, instruction: Handle) {
    // SAFETY: libxslt passes what it would have passed to its own function.
    unsafe {
        match find(node, ffi::shim_xpath_of(instruction)) {
            Found::Nothing => {}
            Found::Text(text) if ffi::shim_write_value(transform, instruction, text) != 0 => {}
            _ => ffi::shim_run_as_usual(transform, node, element, instruction),
        }
    }
}

/// Fields are read one at a time, since an attribute or a namespace is smaller than a `RawNode`.
///
/// # Safety
/// `context` is null or a node, and `xpath` is plain.
unsafe fn find(context: *mut RawNode, xpath: Text) -> Found {
    // SAFETY: every element, attribute and text has the fields that are read of it.
    unsafe {
        if context.is_null() || (*context).kind != ffi::ELEMENT {
            return Found::Unknown;
        }
        let (first, kind, name) = match *xpath as u8 {
            b'@' => ((*context).attributes, ffi::ATTRIBUTE, xpath.add(1)),
            _ => ((*context).children, ffi::ELEMENT, xpath),
        };
        let known = |node: *mut RawNode| (!node.is_null()).then_some(node);
        let mut siblings = successors(known(first), |&node| known((*node).next));
        let has_name = |&node: &*mut RawNode| {
            (*node).kind == kind && *(*node).name == *name && libc::strcmp((*node).name, name) == 0
        };
        let Some(node) = siblings.by_ref().take(MOST_SIBLINGS).find(has_name) else {
            return siblings.next().map_or(Found::Nothing, |_| Found::Unknown);
        };
        match known((*node).children) {
            Some(text) if (*node).ns.is_null() && (*text).kind == ffi::TEXT && (*text).next.is_null() => {
                Found::Text((*text).content)
            }
            _ => Found::Unknown,
        }
    }
}
