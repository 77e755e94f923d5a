//! `<script>`, whose `language` decides what kind of job it is.

use super::element::Element;
use super::javascript;
use super::problem::Code;
use super::process::program;
use super::service::jobs::{request_class, response_class};
use crate::model::action::Action;
use crate::model::params::Params;
use crate::model::process::{Invocation, Script};

/// Reads the job that stands in for a Java class, from the `<script>`, its owner and the job's parameters.
type StandIn = super::action::Reader;

/// By their names below `sos.scheduler.`.
const STOCK_CLASSES: &[(&str, StandIn)] = &[
    ("process.JobSchedulerProcessWebServiceRequestJob", request_class),
    ("process.JobSchedulerProcessWebServiceResponseJob", response_class),
    ("process.ProcessWebServiceRequestOrderMonitor", request_class),
    ("process.ProcessWebServiceResponseOrderMonitor", response_class),
    ("webservice.JobSchedulerWebServiceShellJob", shell_command),
    ("webservice.JobSchedulerWebServiceShellJobRequest", request_class),
    ("webservice.JobSchedulerWebServiceShellJobResponse", response_class),
];

/// `owner` is the `<job>` or `<monitor>` around it.
pub fn read(element: &Element<'_>, owner: &Element<'_>, params: &Params) -> Option<Action> {
    // Editors write these into scripts of every language.
    element.ignore(&[
        "java_class",
        "java_class_path",
        "com_class",
        "filename",
        "dotnet_class",
        "dll",
        "encoding",
    ]);
    let language = element.text("language").map(|language| language.trim().to_ascii_lowercase());
    match language.as_deref() {
        Some("shell") => shell(element, owner),
        Some("java") => java(element, owner, params),
        None if element.has("java_class") => java(element, owner, params),
        None => {
            let cause = "JobScheduler takes a <script> with no `language` for Perl or VBScript";
            unsupported(element, owner, format!("{cause}; add language=\"shell\""))
        }
        Some(other) if let Some(dialect) = javascript::dialect(other) => javascript::read(element, dialect),
        Some(other) => {
            let remedy = "use language=\"shell\", and name the interpreter in a `#!` line";
            unsupported(element, owner, format!("scripts in `{other}` are not supported; {remedy}"))
        }
    }
}

fn shell(element: &Element<'_>, owner: &Element<'_>) -> Option<Action> {
    let script = Script::new(&element.text_with_includes());
    Some(program(Invocation::Script(script), owner))
}

fn java(element: &Element<'_>, owner: &Element<'_>, params: &Params) -> Option<Action> {
    let class = element.required("java_class")?.trim();
    let stock_name = class.strip_prefix("sos.scheduler.");
    match STOCK_CLASSES.iter().find(|(name, _)| Some(*name) == stock_name) {
        Some((_, read)) => read(element, owner, params),
        None => {
            let remedy = "run it from a shell script or as a <worker>, or use a built-in job";
            unsupported(element, owner, format!("the Java class `{class}` is not supported; {remedy}"))
        }
    }
}

/// The command is the job's own: an order cannot choose it.
fn shell_command(element: &Element<'_>, owner: &Element<'_>, params: &Params) -> Option<Action> {
    let command = params.get("shell_command").map(str::trim).filter(|command| !command.is_empty());
    if command.is_none() {
        element.error(Code::Syntax, "this class needs the job parameter `shell_command`; add it");
    }
    Some(program(Invocation::Command(command?.to_owned()), owner))
}

fn unsupported(element: &Element<'_>, owner: &Element<'_>, text: String) -> Option<Action> {
    element.opaque();
    owner.ignore(&["stderr_log_level", "ignore_signals"]);
    element.error(Code::Unsupported, text);
    None
}
