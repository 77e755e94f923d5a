//! JobScheduler's environment for a job's process.

use std::io;
use std::path::Path;

use foldhash::HashSet;

use crate::config::variables::replace;
use crate::jobs::process::{Environment, Processes, is_protected};
use crate::jobs::step::{Instance, Step};
use crate::model::definitions::Definitions;
use crate::model::job::{Job, LogLevel};
use crate::model::params::{Param, Params};
use crate::model::process::{DEFAULT_PREFIX, Detour, FILE_PREFIX, Invocation, Program, shell_name};

pub const ORDER_DIR: &str = "SCHEDULER_ORDER_DIR";

/// A parameter that the job reads from a file.
pub struct ParamFile {
    pub variable: String,
    pub value: String,
    /// Where the shell is to read it into, since it is too large for the environment.
    pub shell_variable: Option<String>,
}

/// What is the same for all steps of a job.
pub fn of_job(
    processes: &Processes,
    job: &Job,
    definitions: &Definitions,
    instance: &Instance,
) -> io::Result<Environment> {
    let (mut environment, settings) = (processes.environment(), &definitions.settings);
    for name in ["SCHEDULER_HOME", "SCHEDULER_DATA"] {
        if environment.get(name).is_none() {
            environment.set(name, installation(&settings.config_file))?;
        }
    }
    environment.set("SCHEDULER_ID", &settings.id)?;
    environment.set("SCHEDULER_HOST", &instance.host)?;
    environment.set("SCHEDULER_TCP_PORT", instance.port.to_string())?;
    for name in ["SCHEDULER_UDP_PORT", "SCHEDULER_SUPERVISOR_HOST", "SCHEDULER_SUPERVISOR_PORT"] {
        environment.set(name, "")?;
    }
    environment.set("SCHEDULER_CONFIGURATION_DIRECTORY", &settings.hot_folder)?;
    environment.set("SCHEDULER_JOB_CONFIGURATION_DIRECTORY", folder_of(&job.source.file))?;
    environment.set("SCHEDULER_JOB_NAME", job.path.name())?;
    add_configured(&mut environment, &job.environment)?;
    Ok(environment)
}

/// All but the parameters and the step's scratch files.
pub fn of_step(processes: &Processes, step: &Step<'_>) -> io::Result<Environment> {
    let mut environment = of_job(processes, step.job, step.definitions, step.instance)?;
    let order = step.order;
    for (name, value) in &order.origin.environment {
        if is_protected(name) {
            warn_of_protected(step, name);
        } else {
            environment.set(name, value)?;
        }
    }
    environment.set("SCHEDULER_TASK_ID", step.task_id.to_string())?;
    environment.set("SCHEDULER_TASK_TRIGGER_FILES", order.origin.files.join(";"))?;
    environment.set(ORDER_DIR, step.order_dir())?;
    if let Some(traceparent) = &order.origin.traceparent {
        environment.set("TRACEPARENT", traceparent)?;
    }
    if let Some(chain) = step.definitions.chain_of(&order.place.target) {
        environment.set("SCHEDULER_JOB_CHAIN", chain.path.name())?;
        environment.set("SCHEDULER_JOB_CHAIN_CONFIGURATION_DIRECTORY", folder_of(&chain.source.file))?;
        environment.set("SCHEDULER_ORDER_ID", &order.id)?;
        environment.set("SCHEDULER_ORDER_STATE", &order.place.state)?;
        environment.set("SCHEDULER_ORDER_HISTORY_ID", order.history_id.to_string())?;
    }
    Ok(environment)
}

/// An `<environment>`, whose values may use the variables before them, as in `$PATH:/opt/bin`.
pub(super) fn add_configured(
    environment: &mut Environment,
    variables: &[(String, String)],
) -> io::Result<()> {
    variables.iter().try_for_each(|(name, value)| {
        let value = replace(value, |name| environment.text(name));
        environment.set(name, &*value)
    })
}

/// Each parameter goes under its name, and under one with underscores if that differs. Where two come to
/// the same variable, the configuration's beats the order's, and then the one that is spelt that way wins.
fn exports<'a>(params: &'a Params, program: &Program, step: &Step<'_>) -> io::Result<Vec<Export<'a>>> {
    let prefix = program.prefix(&step.definitions.params);
    let keeps_case = matches!(program.invocation, Invocation::Command(_));
    let mut exports = Vec::new();
    for param in params.iter() {
        let detour = program.detour(step.job, prefix, param).map_err(io::Error::other)?;
        let (from_order, plain) = (is_from_order(step, &param.name), shell_name(prefix, &param.name));
        let mut export =
            |variable, is_alias| exports.push(Export { from_order, is_alias, variable, param, detour });
        let exact = format!("{prefix}{}", param.name.to_uppercase());
        if keeps_case {
            export(param.name.clone(), false);
        }
        let is_alias = exact != plain;
        if is_alias {
            export(exact, false);
        }
        export(plain, is_alias);
    }
    exports.retain(|export| !export.variable.is_empty() && !export.variable.contains('='));
    exports.sort_by_key(|export| (export.from_order, export.is_alias));
    let mut taken = HashSet::default();
    exports.retain(|export| taken.insert(export.variable.clone()));
    Ok(exports)
}

/// Also returns the parameters that are to be written to files.
pub(super) fn add_params(
    environment: &mut Environment,
    program: &Program,
    step: &Step<'_>,
) -> io::Result<Vec<ParamFile>> {
    let (params, prefix) = (step.params(), program.prefix(&step.definitions.params));
    let (reads_files, mut files) = (program.mentions(step.job, FILE_PREFIX), Vec::new());
    for export @ Export { from_order, variable, param, detour, .. } in &exports(&params, program, step)? {
        if *from_order && !may_set(environment, prefix, variable) {
            warn_of_protected(step, variable);
            continue;
        }
        if detour.is_none() {
            environment.set(variable, &param.value)?;
        }
        if (reads_files || detour.is_some()) && *variable == shell_name(prefix, &param.name) {
            files.extend(ParamFile::if_wanted(export, program, step.job));
        }
    }
    Ok(files)
}

impl ParamFile {
    fn if_wanted(export: &Export<'_>, program: &Program, job: &Job) -> Option<Self> {
        let variable = shell_name(FILE_PREFIX, &export.param.name);
        let shell_variable = (export.detour == Some(Detour::ShellVariable)).then(|| export.variable.clone());
        let is_wanted = export.detour.is_some() || program.mentions(job, &variable);
        is_wanted.then(|| Self { variable, shell_variable, value: export.param.value.clone() })
    }
}

struct Export<'a> {
    from_order: bool,
    is_alias: bool,
    variable: String,
    param: &'a Param,
    detour: Option<Detour>,
}

/// Whether the value that the step sees under this name is the order's.
pub(super) fn is_from_order(step: &Step<'_>, name: &str) -> bool {
    let params = &step.order.params;
    params.find(name).or_else(|| params.find(&format!("{}/{name}", step.order.place.state))).is_some()
}

fn may_set(environment: &Environment, prefix: &str, variable: &str) -> bool {
    let is_harmless = prefix.starts_with("SCHEDULER_") || !is_protected(variable);
    prefix == DEFAULT_PREFIX || is_harmless && environment.get(variable).is_none()
}

fn warn_of_protected(step: &Step<'_>, variable: &str) {
    step.log.write(
        LogLevel::Warn,
        format_args!("An order cannot set the variable {variable:?}; its value is left out"),
    );
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// JobScheduler keeps `scheduler.xml` in `config`, below the folder that these variables name.
fn installation(config_file: &Path) -> &Path {
    let folder = folder_of(config_file);
    if folder.ends_with("config") { folder_of(folder) } else { folder }
}
