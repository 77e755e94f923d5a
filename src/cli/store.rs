//! `jobgate backup` and `jobgate move-store`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::Exit;
use crate::engine::lock_data_folder;
use crate::store;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The file to write; it must not exist
    file: PathBuf,
    /// The gateway's data folder
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
}

#[derive(clap::Args)]
pub struct MoveArgs {
    /// The PostgreSQL database, which no gateway has used yet
    #[arg(long, value_name = "URL", env = "JOBGATE_DATABASE", hide_env_values = true)]
    database: String,
    /// The gateway's data folder
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
}

pub fn back_up(args: &BackupArgs) -> Exit {
    store::back_up(&args.data, &args.file)?;
    println!("wrote {}", args.file.display());
    Ok(ExitCode::SUCCESS)
}

pub fn move_to_postgres(args: &MoveArgs) -> Exit {
    let _lock = args.data.is_dir().then(|| lock_data_folder(&args.data)).transpose()?;
    let orders = store::move_to_postgres(&args.data, &args.database)?;
    println!("moved {orders} orders; start the gateway with --database from now on");
    Ok(ExitCode::SUCCESS)
}
