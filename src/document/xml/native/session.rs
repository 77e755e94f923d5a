//! Sets the libraries up, and during one call takes their reports and serves their requests for files.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::{LazyLock, Once};

use regex::Regex;

use super::ffi::{self, Handle, RawError, Text, borrow};
use super::{Access, memory};
use crate::document::xml::{Error, ErrorKind};

const MAX_PRINTED: usize = 64 * 1024;

/// What happened during one call.
#[derive(Default)]
pub struct Session {
    access: Option<Access>,
    /// The first error of libxml2.
    pub error: Option<Error>,
    /// The first file that could not be read; a refusal takes the place of a missing one.
    pub unread: Option<Error>,
    /// What libxslt printed: its errors, and `xsl:message`.
    pub printed: String,
    pub files: Vec<PathBuf>,
}

thread_local! {
    static IS_READY: Cell<bool> = const { Cell::new(false) };
    static SESSION: RefCell<Session> = RefCell::default();
}

/// Must precede any call that may be the first into the libraries.
pub fn prepare() {
    static PROCESS: Once = Once::new();
    if IS_READY.replace(true) {
        return;
    }
    // SAFETY: the allocator is set before anything is allocated, and all callbacks are static.
    unsafe {
        PROCESS.call_once(|| {
            ffi::xmlMemSetup(memory::free, memory::malloc, memory::realloc, memory::strdup);
            ffi::xmlInitParser();
            ffi::xmlSchemaInitTypes();
            ffi::xmlSetExternalEntityLoader(on_load);
            ffi::xsltInit();
            ffi::exsltRegisterAll();
            ffi::shim_init_process(on_print);
        });
        ffi::shim_init_thread(on_print);
        ffi::xmlSetStructuredErrorFunc(null_mut(), on_error);
    }
}

impl Session {
    pub fn run<T>(access: Option<&Access>, call: impl FnOnce() -> T) -> (T, Self) {
        prepare();
        SESSION.set(Self { access: access.cloned(), ..Self::default() });
        (call(), SESSION.take())
    }

    /// Why the call failed.
    pub fn failure(self, kind: ErrorKind) -> Error {
        let printed = printed_error(kind, &self.printed);
        let error = match (self.unread, self.error, printed) {
            (Some(unread), ..) => return unread,
            (None, Some(error), _) if error.line.is_some() => error,
            (None, Some(error), Some(printed)) => {
                Error { cause: format!("{}; {}", error.cause, printed.cause), ..printed }
            }
            (None, error, printed) => {
                error.or(printed).unwrap_or_else(|| Error::new(kind, "no cause was given"))
            }
        };
        Error { kind, ..error }
    }

    /// Adds the files that were read to `files`, each once.
    pub fn list_files(&mut self, files: &mut Vec<PathBuf>) {
        for file in self.files.drain(..) {
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
}

/// libxslt prints a line that gives the place, and then the cause. With no such line, `xsl:message` has
/// ended the run, and is the last thing printed.
fn printed_error(kind: ErrorKind, printed: &str) -> Option<Error> {
    static REPORT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?m)^(?:runtime |compilation )?error(?:: file (\S+))?(?: line (\d+))?(?::? element .*)?\n(.+)";
        Regex::new(pattern).expect("a valid pattern")
    });
    let Some(report) = REPORT.captures(printed) else {
        return printed
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map(|last| Error::reported(kind, last, "", 0));
    };
    let part = |number| report.get(number).map_or("", |part| part.as_str());
    Some(Error::reported(kind, part(3), part(1), part(2).parse().unwrap_or(0)))
}

unsafe extern "C" fn on_print(text: Text) {
    // SAFETY: the shim passes a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    SESSION.with_borrow_mut(|session| {
        // The end is kept, since that is where an error stands.
        if session.printed.len() > MAX_PRINTED {
            session.printed.drain(..session.printed.ceil_char_boundary(MAX_PRINTED / 2));
        }
        session.printed.push_str(&text);
    });
}

unsafe extern "C" fn on_error(_: Handle, error: *const RawError) {
    const LEVEL_ERROR: c_int = 2;
    const XPATH_TOO_DEEP: c_int = 1226;
    // Neither breaks well-formedness, and other parsers accept both.
    const ODD_NAMESPACE_URI: c_int = 99;
    const DTD_VALIDITY: [c_int; 2] = [4, 23];

    // SAFETY: libxml2 passes an error whose strings last for this call.
    let (error, message, url) = unsafe { (&*error, borrow((*error).message), borrow((*error).file)) };
    if error.level < LEVEL_ERROR || error.code == ODD_NAMESPACE_URI || DTD_VALIDITY.contains(&error.domain) {
        return;
    }
    let line = error.line.try_into().unwrap_or(0);
    let message = match message {
        _ if message.contains("EntityRef:") => "a bare `&`; write `&amp;`, or put the text in CDATA",
        _ if message.contains("StartTag:") => {
            "a `<` with no valid name after it; as text, write `&lt;` or use CDATA"
        }
        // Some releases have no words for this one.
        _ if error.code == XPATH_TOO_DEEP => "the recursion is too deep",
        _ => message,
    };
    let message = &message[..message.floor_char_boundary(1000)];
    SESSION.with_borrow_mut(|session| {
        session.error.get_or_insert_with(|| Error::reported(ErrorKind::Syntax, message, url, line));
    });
}

/// Every import, include, entity and `document()` comes through here.
unsafe extern "C" fn on_load(url: Text, _public_id: Text, parser: Handle) -> Handle {
    // SAFETY: libxml2 passes null or a C string.
    let address = unsafe { borrow(url) };
    let text = SESSION.with_borrow_mut(|session| match session.access.as_ref()?.read_xml(address) {
        Ok((text, file)) => {
            session.files.extend(file);
            Some(text)
        }
        Err(error) => {
            if session.unread.as_ref().is_none_or(|first| first.kind == ErrorKind::Missing) {
                session.unread = Some(error);
            }
            None
        }
    });
    let Some(text) = text else { return null_mut() };
    let Ok(length) = text.len().try_into() else { return null_mut() };
    // SAFETY: the parser is the caller's, and the text is copied.
    unsafe { ffi::shim_new_input(parser, url, text.as_ptr().cast(), length) }
}
