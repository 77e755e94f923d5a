//! The blocking part of a step: its files, its process and what that leaves.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use bytes::Bytes;
use tempfile::TempPath;

use super::Shell;
use super::arguments::CommandLine;
use super::results::{self, FirstLine};
use super::scripts::{self, Scripts};
use super::variables::{ORDER_DIR, ParamFile};
use crate::jobs::log::StepLog;
use crate::jobs::order_folder;
use crate::jobs::process::{
    Child, Environment, Launch, Output, Processes, Remote, RunFolder, Stream, Transcript, c_string,
    has_members,
};
use crate::jobs::step::Step;
use crate::model::outcome::Outcome;
use crate::model::process::{Invocation, Program};
use crate::model::settings::Limits;
use crate::model::task::Failure;

pub struct Execution {
    command_line: CommandLine,
    environment: Environment,
    script: Option<Arc<str>>,
    param_files: Vec<ParamFile>,
    payload: Bytes,
    order_dir: PathBuf,
    /// Such a job may well leave a daemon in it, so it is given no folder that another order gets later.
    names_order_dir: bool,
    log_file: Option<PathBuf>,
    log: StepLog,
    limits: Limits,
    remote: Remote,
}

pub struct Finished {
    pub status: ExitStatus,
    pub state_text: Option<String>,
    pub stderr_line: Option<String>,
    /// Its parameters and payload, or why what it left cannot be used.
    pub returned: Result<Outcome, Failure>,
}

/// They are removed when this is dropped.
struct Files {
    return_values: TempPath,
    return_payload: TempPath,
    _inputs: Vec<TempPath>,
    script: Option<Arc<TempPath>>,
}

impl Files {
    fn returned(mut self, limits: &Limits) -> Result<Outcome, Failure> {
        let params = results::return_values(&self.return_values, limits)?;
        let payload = results::return_payload(&self.return_payload, limits)?;
        self.return_payload.disable_cleanup(payload.is_none());
        Ok(Outcome { params, payload, ..Outcome::default() })
    }
}

impl Execution {
    pub fn new(
        environment: Environment,
        param_files: Vec<ParamFile>,
        program: &Program,
        step: &Step<'_>,
    ) -> io::Result<Self> {
        let (script, process) = match &program.invocation {
            Invocation::Script(script) => (Some(script.text.clone()), None),
            Invocation::Process(process) => (None, Some(process)),
            Invocation::Command(_) => (None, None),
        };
        Ok(Self {
            command_line: CommandLine::new(&program.invocation, &environment, step)?,
            environment,
            param_files,
            payload: step.contents.payload.as_ref().map(|payload| payload.bytes.clone()).unwrap_or_default(),
            order_dir: step.order_dir(),
            names_order_dir: program.mentions(step.job, ORDER_DIR),
            script,
            log_file: process.and_then(|process| process.log_file.clone()),
            log: step.log.clone(),
            limits: step.definitions.settings.limits.clone(),
            remote: Remote::default(),
        })
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    pub fn run(mut self, shell: &Shell, transcript: Option<Transcript>) -> io::Result<Finished> {
        let Shell { processes, scripts, spares } = shell;
        let files = self.write_files(processes.folder(), scripts)?;
        let spare = if self.names_order_dir {
            fs::create_dir_all(&self.order_dir).map(|()| None)
        } else {
            spares.lend(&self.order_dir, processes.folder())
        }?;

        let (child, mut output) = self.start(processes, &files)?;
        let pid = child.pid();
        self.log.set_pid(pid);
        let (mut stdout, mut stderr) = (FirstLine::default(), FirstLine::default());
        let status = child.wait(&mut output, |stream, bytes| {
            self.log.append(bytes);
            transcript.iter().for_each(|transcript| transcript.add(stream, bytes));
            if stream == Stream::Stdout { stdout.add(bytes) } else { stderr.add(bytes) }
        })?;
        let left_processes = spare.is_some() && (has_members(pid) || output.is_held().unwrap_or(true));
        processes.discard(output);
        self.copy_log_file();

        let settled = match spare {
            Some(spare) if left_processes => spare.give_away(&self.order_dir),
            Some(spare) => spares.take_back(spare, &self.order_dir),
            None => order_folder::settle(&self.order_dir),
        };
        let settled = settled.map_err(|error| results::unusable("order's folder", error));
        let secrets = self.log.secrets();
        Ok(Finished {
            status,
            state_text: stdout.shown(&secrets),
            stderr_line: stderr.shown(&secrets),
            returned: settled.and_then(|()| files.returned(&self.limits)),
        })
    }

    fn start(&self, processes: &Processes, files: &Files) -> io::Result<(Child, Output)> {
        let mut arguments = self.command_line.fill(&self.environment)?;
        if let Some(script) = &files.script {
            arguments.push(c_string(script.as_os_str().as_bytes())?);
        }
        let launch =
            Launch { arguments: &arguments, environment: &self.environment, working_directory: None };
        processes.spawn(&launch, None, self.remote()).map_err(|error| {
            // Without its folder, since a caller may read this.
            let program = Path::new(OsStr::from_bytes(arguments[0].as_bytes())).file_name();
            io::Error::other(format!("`{}`: {error}", program.unwrap_or_default().display()))
        })
    }

    fn write_files(&mut self, folder: &RunFolder, scripts: &Scripts) -> io::Result<Files> {
        let environment = &mut self.environment;
        let mut give = |variable: &str, file: TempPath| environment.set(variable, &file).map(|()| file);
        let return_values = give("SCHEDULER_RETURN_VALUES", folder.scratch_file(b"")?)?;
        let return_payload =
            give("SCHEDULER_RETURN_PAYLOAD", TempPath::try_from_path(folder.scratch_path())?)?;
        let mut inputs = vec![give("SCHEDULER_PAYLOAD", folder.scratch_file(&self.payload)?)?];
        for ParamFile { variable, value, .. } in &self.param_files {
            inputs.push(give(variable, folder.scratch_file(value.as_bytes())?)?);
        }
        let script = self.script_file(folder, scripts)?;

        Ok(Files { return_values, return_payload, _inputs: inputs, script })
    }

    fn script_file(&self, folder: &RunFolder, scripts: &Scripts) -> io::Result<Option<Arc<TempPath>>> {
        let Some(text) = &self.script else { return Ok(None) };
        // The dot keeps final line feeds. All is on the script's first line, so its line numbers stay.
        let assign = |ParamFile { variable: file, shell_variable, .. }: &ParamFile| {
            let name = shell_variable.as_ref()?;
            Some(format!("{name}=$(cat \"${file}\" && echo .) || exit; {name}=${{{name}%.}}; "))
        };
        match self.param_files.iter().filter_map(assign).collect::<String>().as_str() {
            "" => scripts.file(text, folder).map(Some),
            assignments => scripts::write(&format!("{assignments}{text}"), folder).map(Some),
        }
    }

    fn copy_log_file(&self) {
        let Some(Ok(mut file)) = self.log_file.as_ref().filter(|path| path.is_file()).map(fs::File::open)
        else {
            return;
        };
        let mut chunk = vec![0; 64 << 10];
        while let Ok(length @ 1..) = file.read(&mut chunk) {
            self.log.append(&chunk[..length]);
        }
    }
}
