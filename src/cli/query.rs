//! `jobgate query`: tries an expression as a step would.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::input::{pair, read};
use super::{Error, Exit};
use crate::document::Sandbox;
use crate::document::query::{self, Input, Language, Query};
use crate::model::http::RESPONSE_REPORT;
use crate::model::path::ObjectPath;
use crate::model::settings::Limits;
use crate::store::{Location, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    expression: Expression,
    /// A JSON or XML file, or `-` for stdin
    #[arg(conflicts_with = "job", default_value = "-")]
    file: PathBuf,
    /// A prefix for XPath and XQuery
    #[arg(long, value_name = "PREFIX=URI", value_parser = pair)]
    namespace: Vec<(String, String)>,
    /// Read the last response that this job kept
    #[arg(long)]
    job: Option<String>,
    /// With --job: one part of a multipart response
    #[arg(long, value_name = "NAME", requires = "job")]
    part: Option<String>,
    /// With --job: the gateway's data folder
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
    /// With --job: the gateway's PostgreSQL database
    #[arg(long, value_name = "URL", env = "JOBGATE_DATABASE", hide_env_values = true)]
    database: Option<String>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Expression {
    /// A jq program; `|| -r` after it prints strings without quotes
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    jq: Option<String>,
    /// A JSONPath (RFC 9535)
    #[arg(long, value_name = "EXPR")]
    jsonpath: Option<String>,
    /// An XPath 1.0 expression
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    xpath: Option<String>,
    /// An XQuery
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    xquery: Option<String>,
    /// JavaScript over `payload` and `response`
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    javascript: Option<String>,
    /// Groovy over `payload` and `response`
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    groovy: Option<String>,
}

pub fn run(args: &Args) -> Exit {
    let query = compile(args)?;
    if let Some(redirect) = &query.instructions().redirect {
        eprintln!("note: a step would write this to {}", redirect.file);
    }
    let bounds = Limits::default().bounds();
    let input = match &args.job {
        Some(job) => last_response(job, args)?,
        None => read_file(&args.file, bounds.bytes)?,
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let matches = runtime.block_on(query.matches(&input, bounds))?;
    // The process is about to end, and freeing a document takes as long as reading it.
    std::mem::forget(input);

    let mut stdout = io::BufWriter::new(io::stdout().lock());
    for found in matches {
        writeln!(stdout, "{}", query.quoted(found).into_text())?;
    }
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// The hidden command that runs one expression for a gateway.
pub fn evaluate() -> Exit {
    query::serve_parent()?;
    Ok(ExitCode::SUCCESS)
}

fn compile(args: &Args) -> Result<Query, Error> {
    let Expression { jq, jsonpath, xpath, xquery, javascript, groovy } = &args.expression;
    let options = [
        (Language::Jq, jq),
        (Language::JsonPath, jsonpath),
        (Language::XPath, xpath),
        (Language::XQuery, xquery),
        (Language::JavaScript, javascript),
        (Language::Groovy, groovy),
    ];
    let given = options.into_iter().find_map(|(language, text)| Some((language, text.as_ref()?)));
    let (language, text) = given.ok_or("give an expression")?;
    let namespaces: Vec<_> = args.namespace.iter().map(|(prefix, uri)| (&**prefix, &**uri)).collect();
    let query = Query::compile_in(language, text, &namespaces, &Sandbox::default());
    Ok(query.map_err(|error| format!("--{}: {error}", language.name()))?)
}

fn read_file(file: &Path, limit: usize) -> Result<Input, Error> {
    let bytes = read(file, limit as u64 + 1)?;
    if bytes.len() > limit {
        return Err(format!("the input is larger than a payload's limit of {limit} bytes").into());
    }
    Ok(Input::new(bytes, ""))
}

fn last_response(job: &str, args: &Args) -> Result<Input, Error> {
    let name =
        args.part.as_ref().map_or(RESPONSE_REPORT.to_owned(), |part| format!("{RESPONSE_REPORT}.{part}"));
    let store = Store::open_for_reading(Location::new(&args.data, args.database.as_deref())?)?;
    let response = store.read(|tx| tx.last_report(&ObjectPath::new(job), &name))?;
    let none =
        || format!("no recent step of `{job}` has the report `{name}`; set report=\"yes\" on its <http>");
    Ok(response.ok_or_else(none)?.to_input())
}
