//! A `<script>` in JavaScript.

mod habits;

use std::path::Path;
use std::sync::Arc;

use super::element::Element;
use super::problem::{Code, Problem};
use crate::document::javascript::{Runtime, Thrown};
use crate::document::xml::Kind;
use crate::model::action::Action;
use crate::model::javascript::{Dialect, JavaScript, Listing, line_breaks};

/// `language` is in lower case.
pub fn dialect(language: &str) -> Option<Dialect> {
    match language.split_once(':') {
        None if language == "javascript" => Some(Dialect::SpiderMonkey),
        Some(("java", "javascript" | "rhino" | "ecmascript")) => Some(Dialect::Beans),
        Some(("javax.script", "javascript" | "rhino" | "ecmascript" | "nashorn" | "js")) => {
            Some(Dialect::Methods)
        }
        _ => None,
    }
}

pub fn read(element: &Element<'_>, dialect: Dialect) -> Option<Action> {
    let context = element.context();
    let mut listing = element.checked(|| listing(element))?;
    let compiler = Runtime::new(context.limits.script_memory)
        .map_err(|error| element.error(Code::BadValue, format!("{error}; raise `script_memory` in <limits>")))
        .ok()?;
    if dialect == Dialect::SpiderMonkey {
        listing.text = habits::translate(&compiler, listing.text);
    }
    element.checked(|| check(element, &compiler, &listing))?;
    Some(Action::JavaScript(Arc::new(JavaScript {
        dialect,
        listing,
        folders: element.places(""),
        sandbox: context.sandbox.clone(),
        time_zone: context.time_zone.clone(),
    })))
}

fn listing(element: &Element<'_>) -> Listing {
    let own_file = element.reading.file.unwrap_or(Path::new(""));
    let (mut listing, mut line) = (Listing::default(), element.line());
    let mut includes = element.children("include");
    element.content();
    // Text that only a comment or the end of a CDATA section interrupts is one piece.
    let (mut text, mut text_line) = (String::new(), line);
    for node in element.node().nodes() {
        if node.kind() != Kind::Element {
            let breaks = line_breaks(&node.text());
            match node.kind() {
                Kind::Text => text.push_str(&node.text()),
                _ => text.extend((0..breaks).map(|_| '\n')),
            }
            line += breaks;
        } else if node.name() == "include" {
            listing.push(&std::mem::take(&mut text), own_file, text_line);
            if let Some(file) = includes.next().and_then(|include| include.included_file()) {
                listing.push(&element.read_included(&file).unwrap_or_default(), &file, 1);
            }
            line = line.max(node.line());
            text_line = line;
        }
    }
    listing.push(&text, own_file, text_line);
    listing
}

fn check(element: &Element<'_>, compiler: &Runtime, listing: &Listing) {
    let report = |line: Option<u32>, code, text: String| match line.and_then(|line| listing.locate(line)) {
        Some((file, line)) if !element.is_from_caller() => {
            element.reading.findings.report(Problem::error(file, line, code, text));
        }
        _ => element.error(code, text),
    };
    if let Err(Thrown { text, line }) = compiler.compile(&listing.text) {
        let remedy = match text.contains("invalid assignment left-hand side") {
            true => "to set a parameter, write `set_var(name, value)`",
            false => "correct the script",
        };
        return report(line, Code::Syntax, format!("{text}; {remedy}"));
    }
    for (line, name) in habits::uses_of_java(compiler, &listing.text) {
        let remedy = "use JavaScript's own objects, `spooler_task.create_subprocess()` or a built-in job";
        report(
            Some(line),
            Code::Unsupported,
            format!("`{name}` needs Java, which scripts do not have; {remedy}"),
        );
    }
}
