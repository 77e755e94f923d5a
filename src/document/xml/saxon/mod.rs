//! XSLT 2.0 and 3.0 and XQuery, on Saxon-HE in child processes that stay warm.
//!
//! A process serves one call at a time, so one that runs away can be killed without harming another. It opens
//! no file itself, but asks for each, and gets what the sandbox allows.

mod pool;
mod process;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use self::process::{Message, Process};
use super::native::Access;
use super::writer::legal;
use super::{Document, Error, ErrorKind, Item, Output, Serialized, is_name};
use crate::document::leave_reactor;

#[derive(Debug, Clone, Copy)]
pub enum Language {
    Xslt,
    XQuery,
}

/// A stylesheet or query. Each process compiles it when it first meets it.
#[derive(Debug)]
pub struct Program {
    /// How each request starts: language, id, URL and namespaces.
    heading: Vec<String>,
    access: Access,
}

impl Program {
    pub fn compile(
        language: Language,
        url: &str,
        namespaces: &[(&str, &str)],
        access: Access,
    ) -> Result<Self, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut heading =
            vec![format!("{language:?}"), id.to_string(), url.to_owned(), namespaces.len().to_string()];
        heading.extend(namespaces.iter().flat_map(|&(prefix, uri)| [prefix.to_owned(), uri.to_owned()]));
        let program = Self { heading, access };
        program.call(None, &[])?;
        Ok(program)
    }

    pub fn transform(&self, input: &Document, params: &[(&str, &str)]) -> Result<Output, Error> {
        let mut answer = self.call(Some(input), params)?;
        let (method, media_type, charset) = (answer.text(), answer.text(), answer.text());
        let serialized = Serialized::new(answer.bytes(), &method, &media_type, &charset);
        let messages = answer.text().lines().map(str::to_owned).collect();
        Ok(Output::from_bytes(serialized, method == "text", messages))
    }

    pub fn query(&self, input: &Document, variables: &[(&str, &str)]) -> Result<Vec<Item>, Error> {
        let mut answer = self.call(Some(input), variables)?;
        let mut items = Vec::new();
        while !answer.is_empty() {
            items.push(Item { is_element: answer.text() == "element", text: answer.text() });
        }
        Ok(items)
    }

    /// With no input, it only compiles.
    fn call(&self, input: Option<&Document>, params: &[(&str, &str)]) -> Result<Message, Error> {
        leave_reactor(|| {
            let xml = input.map(Document::to_xml).unwrap_or_default();
            let params = params.iter().filter(|(name, _)| is_name(name));
            let params: Vec<_> = params.flat_map(|&(name, value)| [name.into(), legal(value)]).collect();
            let mut request: Vec<&str> = self.heading.iter().map(String::as_str).collect();
            request.push(&xml);
            request.extend(params.iter().map(AsRef::<str>::as_ref));
            let kind = if input.is_some() { ErrorKind::Failed } else { ErrorKind::Syntax };
            let time = Duration::from_secs(30 + (xml.len() >> 20) as u64);
            pool::with_process(|process| self.converse(process, &request, kind, Instant::now() + time))?
        })
    }

    /// The outer error is the process's, and the inner one the program's.
    fn converse(
        &self,
        process: &mut Process,
        request: &[&str],
        kind: ErrorKind,
        deadline: Instant,
    ) -> Result<Result<Message, Error>, Error> {
        let (mut unread, mut refusal) = (None, None);
        let mut answer = process.exchange(request, deadline)?;
        loop {
            match answer.text().as_str() {
                "read" => match self.access.read(&answer.text()) {
                    Ok((text, _)) => answer = process.exchange(&["text", &text], deadline)?,
                    Err(error) => {
                        answer = process.exchange(&["error", &error.cause], deadline)?;
                        if error.kind != ErrorKind::Missing {
                            refusal = Some(error.clone());
                        }
                        unread = Some(error);
                    }
                },
                // Saxon goes on without a document that it did not get.
                "done" => return Ok(refusal.map_or(Ok(answer), Err)),
                _ => {
                    let (cause, url, line) = (answer.text(), answer.text(), answer.text());
                    let error = Error::reported(kind, &cause, &url, line.parse().unwrap_or(0));
                    // Saxon's own words for a file that it did not get hide the reason.
                    return Ok(Err(match unread {
                        Some(unread)
                            if cause.contains(&unread.cause) || unread.kind == ErrorKind::Refused =>
                        {
                            Error { kind: unread.kind, cause: unread.cause, ..error }
                        }
                        _ => error,
                    }));
                }
            }
        }
    }
}
