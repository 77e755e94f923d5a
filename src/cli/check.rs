//! `jobgate check`: every problem of a configuration, and what would run.

use std::collections::BTreeMap;
use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::config::{self, Configuration, Key, Kind, Problem};

/// Where an installation's folder has its main file.
const MAIN_FILES: [&str; 2] = ["scheduler.xml", "config/scheduler.xml"];

#[derive(clap::Args)]
pub struct Args {
    /// A scheduler.xml, a folder that has one, or a hot folder
    #[arg(default_value = "scheduler.xml")]
    path: PathBuf,
}

pub fn run(Args { path }: Args) -> super::Exit {
    let main_file = MAIN_FILES.iter().map(|name| path.join(name)).find(|file| file.is_file());
    let (configuration, can_start) = config::inspect(&main_file.unwrap_or(path));

    let mut out = io::BufWriter::new(io::stdout().lock());
    write_problems(&mut out, &configuration)?;
    if can_start {
        write_objects(&mut out, &configuration)?;
    } else {
        writeln!(
            out,
            "Nothing runs: the gateway does not start with an error in its settings or start-up commands."
        )?;
    }
    let errors = configuration.problems.iter().filter(|problem| problem.is_error()).count();
    let warnings = configuration.problems.iter().count() - errors;
    writeln!(out, "{}", verdict(errors, warnings))?;
    out.flush()?;
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_problems(out: &mut impl Write, configuration: &Configuration) -> io::Result<()> {
    let here = env::current_dir().unwrap_or_default();
    let shorten = |file: &Path| file.strip_prefix(&here).unwrap_or(file).to_owned();
    for problem in configuration.problems.iter() {
        writeln!(out, "{}", Problem { file: problem.file.as_deref().map(shorten), ..problem.clone() })?;
    }
    if configuration.problems.iter().next().is_some() {
        writeln!(out)?;
    }
    Ok(())
}

fn write_objects(out: &mut impl Write, configuration: &Configuration) -> io::Result<()> {
    let mut running: BTreeMap<Kind, usize> = BTreeMap::new();
    for (key, standing) in &configuration.objects {
        if !standing.is_loaded {
            writeln!(out, "Does not run: {key}")?;
        } else if let Some(obstacle) = obstacle(configuration, key) {
            writeln!(out, "Held up: {key}, which needs {obstacle}")?;
        } else {
            *running.entry(key.kind).or_default() += 1;
        }
    }
    let counts: Vec<_> = running.iter().map(|(kind, count)| counted(*count, &kind.to_string())).collect();
    writeln!(out, "Runs: {}", if counts.is_empty() { "nothing".into() } else { counts.join(", ") })
}

/// An object that this one needs, if only by way of others, and that is missing or does not run.
fn obstacle<'c>(configuration: &'c Configuration, start: &'c Key) -> Option<&'c Key> {
    let mut reached = indexmap::IndexSet::from([start]);
    let mut next = 0;
    while let Some(&key) = reached.get_index(next) {
        if !configuration.has(key) {
            return Some(key);
        }
        reached.extend(configuration.objects.get(key).into_iter().flat_map(|standing| &standing.needs));
        next += 1;
    }
    None
}

fn verdict(errors: usize, warnings: usize) -> String {
    match (errors, warnings) {
        (0, 0) => "No problems.".into(),
        (0, _) => format!("{}.", counted(warnings, "warning")),
        (_, 0) => format!("{}.", counted(errors, "error")),
        _ => format!("{} and {}.", counted(errors, "error"), counted(warnings, "warning")),
    }
}

fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
