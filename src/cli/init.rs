//! `jobgate init`: writes a starter configuration.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Exit;

const FILES: [(&str, &str); 4] = [
    ("scheduler.xml", include_str!("../../samples/starter/scheduler.xml")),
    ("live/hello.job.xml", include_str!("../../samples/starter/live/hello.job.xml")),
    ("live/hello.job_chain.xml", include_str!("../../samples/starter/live/hello.job_chain.xml")),
    ("add_order.xml", include_str!("../../samples/add_order.xml")),
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to; it is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: &Args) -> Exit {
    let files = FILES.map(|(name, text)| (args.folder.join(name), text));
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(
            format!("{} exists, so nothing was written; choose another folder", path.display()).into()
        );
    }
    for (path, text) in &files {
        create(path, text).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    let folder = args.folder.to_string_lossy();
    let folder = shell_words::quote(&folder);
    write!(
        io::stdout(),
        "Wrote {names} to {folder}.

Start the gateway:
  cd {folder} && jobgate serve

Then call it from that folder, in another terminal:
  curl -d name=Ada http://localhost:4444/greet
  curl --data-binary @add_order.xml http://localhost:4444/hello
  jobgate order add hello name=Ada --follow
  jobgate order list

The console is at http://localhost:4444/console/
",
        names = FILES.map(|(name, _)| name).join(", "),
    )?;
    Ok(ExitCode::SUCCESS)
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}
