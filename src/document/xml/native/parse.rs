//! From text to a tree.

use std::ffi::c_int;
use std::path::PathBuf;
use std::ptr::null;

use super::ffi::{self, Handle, Owned, c_string};
use super::session::Session;
use super::{Access, Document, builder};
use crate::document::offload::{LARGE, offload};
use crate::document::xml::decode::{decode, without_declaration};
use crate::document::xml::guard::Checked;
use crate::document::xml::{Error, ErrorKind, Limits, guard};

const REPLACE_ENTITIES: c_int = 1 << 1;
const LOAD_DTD: c_int = 1 << 2;
const NO_NETWORK: c_int = 1 << 11;
const NO_DICTIONARY: c_int = 1 << 12;
const CDATA_AS_TEXT: c_int = 1 << 14;
const NO_BUILT_IN_LIMITS: c_int = 1 << 19;
const IGNORE_ENCODING: c_int = 1 << 21;
const BIG_LINES: c_int = 1 << 22;

const COMMON: c_int = REPLACE_ENTITIES | NO_NETWORK | CDATA_AS_TEXT | IGNORE_ENCODING | BIG_LINES;

impl Document {
    /// `charset` is that of the media type, if the bytes came with one.
    pub fn parse(bytes: &[u8], charset: Option<&str>, limits: &Limits) -> Result<Self, Error> {
        offload(bytes.len(), || Self::parse_str(&decode(bytes, charset)?, limits))
    }

    /// The text is decoded already, so a declared encoding is ignored.
    pub fn parse_str(text: &str, limits: &Limits) -> Result<Self, Error> {
        Self::parse_sealing(text, limits, None)
    }

    /// For text that is known to be well-formed, and whose elements named `sealed` will only be copied. What
    /// such an element holds may stay one unescaped text node, since a tree is up to 25 times its text.
    pub fn parse_sealing(text: &str, limits: &Limits, sealed: Option<&str>) -> Result<Self, Error> {
        offload(text.len(), || {
            let text = without_declaration(text);
            let check = || guard::check(&text, limits);
            // The builder counts neither nodes nor names.
            let checked = limits.need_counting(text.len()).then(check).transpose()?;
            let is_malformed = matches!(checked, Some(Checked::Malformed(..)));
            let built = if is_malformed { None } else { builder::build(&text, limits, sealed) };
            let document = match built {
                Some(document) => document,
                None => match checked.map_or_else(check, Ok)? {
                    Checked::Sound => parse_checked(&text, ffi::shim_new_parser)?,
                    Checked::Malformed(start, error) => {
                        return Err(parse_checked(start, ffi::shim_new_parser).err().unwrap_or(error));
                    }
                },
            };
            if text.len() >= LARGE / 16 {
                // SAFETY: the tree is ours. Numbered elements let XPath sort its results without walking it.
                unsafe { ffi::xmlXPathOrderDocElems(document.raw) };
            }
            Ok(document)
        })
    }
}

/// Whether the text can stand in another document as it is: one element, with no declaration.
pub fn is_well_formed(text: &str) -> bool {
    let check_without_tree = || {
        matches!(guard::check(text, &Limits::WIDEST), Ok(Checked::Sound))
            && parse_checked(text, ffi::shim_new_checker).is_ok()
    };
    without_declaration(text) == text
        && match text.len() {
            ..LARGE => Document::parse_str(text, &Limits::WIDEST).is_ok(),
            length => offload(length, check_without_tree),
        }
}

fn parse_checked(text: &str, new_parser: unsafe extern "C" fn() -> Handle) -> Result<Document, Error> {
    if text.trim_ascii_start().is_empty() {
        return Err(Error::new(ErrorKind::Syntax, "the document is empty"));
    }
    let length =
        text.len().try_into().map_err(|_| Error::new(ErrorKind::Limit, "the document exceeds 2 GiB"))?;
    // Without a dictionary, the tree shares nothing with the parser.
    let options = COMMON | NO_DICTIONARY | NO_BUILT_IN_LIMITS;
    // SAFETY: the parser is this call's alone, the text is copied, and the tree is ours.
    let (parsed, session) = Session::run(None, || unsafe {
        let parser = Owned::new(new_parser(), ffi::xmlFreeParserCtxt)?;
        let raw = ffi::xmlCtxtReadMemory(parser.raw, text.as_ptr().cast(), length, null(), null(), options);
        Document::adopt(raw, text.len())
    });
    match parsed {
        Some(document) if session.error.is_none() => Ok(document),
        _ => Err(session.failure(ErrorKind::Syntax)),
    }
}

/// Reads one of the operator's stylesheets or WSDLs, which may declare entities, and lists the files read.
/// `access` keeps the text, so that what is compiled later is what was looked at now.
pub fn load(url: &str, access: &mut Access, files: &mut Vec<PathBuf>) -> Result<Document, Error> {
    let (text, file) = access.read(url)?;
    access.add_text(url, text.to_string());
    // SAFETY: the URL is a C string, and the tree is ours.
    let (parsed, mut session) = Session::run(Some(access), || unsafe {
        Document::adopt(ffi::xmlReadFile(c_string(url).as_ptr(), null(), COMMON | LOAD_DTD), text.len())
    });
    files.extend(file);
    session.list_files(files);
    match parsed {
        Some(document) if session.error.is_none() && session.unread.is_none() => Ok(document),
        _ => Err(session.failure(ErrorKind::Syntax)),
    }
}
