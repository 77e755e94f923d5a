//! `jobgate serve`: puts the parts together, and takes them down in order.

mod logging;
mod stopping;

use std::env;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Duration;

use super::{Error, Exit};
use crate::api::commands;
use crate::api::gateway::Gateway;
use crate::config::{Live, parse_duration};
use crate::engine::{Engine, Options};
use crate::server::{STACK_BYTES, Sockets};

const DATABASE_VARIABLE: &str = "JOBGATE_DATABASE";
/// How many tasks a busy thread runs before it looks for new ones. Requests then come in runs, and so do answers,
/// which finds their code in the processor's caches and fills commits better.
const TASKS_IN_A_ROW: u32 = 127;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The configuration file
    #[arg(long, value_name = "FILE", default_value = "scheduler.xml")]
    config: PathBuf,
    /// The port; 0 takes a free one [default: the configuration's, else 4444]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The folder for the embedded store and for orders' files [default: `data` beside the configuration]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A postgres:// URL to use instead of the embedded store
    #[arg(long, value_name = "URL", env = DATABASE_VARIABLE, hide_env_values = true)]
    database: Option<String>,
    /// How long running steps may take after SIGTERM, such as 90s [default: as long as they need]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    drain_timeout: Option<Duration>,
    #[command(flatten)]
    log: logging::Args,
}

pub fn run(args: Args) -> Exit {
    // Made now, since the program's path is lost once an upgrade replaces the file.
    let mut again = Command::new(env::current_exe()?);
    again
        .args(env::args_os().skip(1))
        .envs(env::var_os(DATABASE_VARIABLE).map(|url| (DATABASE_VARIABLE, url)));
    // Scripts inherit our environment, and the URL may hold a password.
    // SAFETY: no other thread exists yet.
    unsafe { env::remove_var(DATABASE_VARIABLE) };
    logging::start(&args.log);

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .event_interval(TASKS_IN_A_ROW)
        .global_queue_interval(TASKS_IN_A_ROW)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let ended = runtime.block_on(serve(&args));
    runtime.shutdown_timeout(Duration::from_secs(1));
    let Ended::Restart { port } = ended? else { return Ok(ExitCode::SUCCESS) };
    if args.port == Some(0) {
        again.args(["--port", &port.to_string()]);
    }
    Err(format!("cannot restart: {}", again.exec()).into())
}

enum Ended {
    Stop,
    Restart { port: u16 },
}

async fn serve(args: &Args) -> Result<Ended, Error> {
    let data_folder = args.data.clone().unwrap_or_else(|| args.config.with_file_name("data"));
    let config = load(args, &data_folder)?;
    let definitions = config.current().definitions.clone();
    let settings = &definitions.settings;
    let sockets = Sockets::bind(&settings.listeners.endpoints(&settings.access, args.port))?;
    let (port, urls) = (sockets.main_port(), sockets.urls());

    let host = nix::unistd::gethostname()?.to_string_lossy().into_owned();
    let database = args.database.clone().filter(|url| !url.is_empty());
    let engine = Engine::open(Options { data_folder, database, host, port }, definitions).await?;
    let gateway = Gateway::new(engine, config);
    stopping::obey_signals(gateway.clone(), args.drain_timeout)?;
    if let Err(error) = begin(&gateway).await {
        gateway.engine.close().await;
        return Err(error);
    }
    let _watcher = gateway.config.watch()?;
    tokio::spawn(gateway.clone().follow_configuration());

    let listening = sockets.accept(gateway.clone());
    tracing::info!(version = env!("CARGO_PKG_VERSION"), store = gateway.engine.store_name(), "started");
    let lines: String = urls.iter().map(|url| format!("listening on {url}\n")).collect();
    // A closed stdout is no reason not to serve.
    std::io::stdout().write_all(lines.as_bytes()).ok();

    let shutdown = stopping::stop_on_request(&gateway, &listening).await;
    Ok(if shutdown.restart { Ended::Restart { port } } else { Ended::Stop })
}

fn load(args: &Args, data_folder: &Path) -> Result<Arc<Live>, &'static str> {
    let loaded = Live::load(&args.config, data_folder);
    let problems = loaded.as_ref().map_or_else(Clone::clone, |config| config.current().problems.clone());
    for problem in problems.iter() {
        match problem.is_error() {
            true => tracing::error!("{problem}"),
            false => tracing::warn!("{problem}"),
        }
    }
    loaded.or(Err("the gateway cannot start with this configuration; correct the errors above"))
}

async fn begin(gateway: &Gateway) -> Result<(), Error> {
    let startup = gateway.config.current().startup.clone();
    commands::run_at_startup(gateway, startup)
        .await
        .map_err(|error| format!("a start-up command failed: {error}"))?;
    Ok(gateway.engine.begin(Arc::new(gateway.clone())).await?)
}
