//! Programs that a script starts. They run under the watchdog, and their output goes to the log.

use std::cell::Cell;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::values::{Arguments, Datum, Reply};
use super::{Caller, unknown};
use crate::jobs::javascript::clock::{Clock, LOOK_AGAIN};
use crate::jobs::javascript::script_error;
use crate::jobs::javascript::stage::Stage;
use crate::jobs::order_folder;
use crate::jobs::process::{Launch, Remote, c_string, exit_code};
use crate::jobs::shell::variables;
use crate::model::task::Failure;

/// Of one task, so that a runaway script leaves room for the other jobs' processes.
const MOST_AT_ONCE: usize = 64;

pub struct Subprocess {
    pid: u32,
    remote: Remote,
    exit: Receiver<ExitStatus>,
    status: Cell<Option<ExitStatus>>,
}

/// Takes the number of words in the command, those words, and the variables.
pub fn call(caller: &Caller, _start: &str, mut arguments: Arguments) -> Reply {
    let stage = caller.stage.clone();
    let words: Vec<String> = (0..arguments.number::<u16>("command")?).map(|_| arguments.text()).collect();
    let mut running = caller.stage.subprocesses.borrow_mut();
    running.retain(|subprocess| subprocess.poll(Duration::ZERO).is_none());
    if running.len() >= MOST_AT_ONCE {
        let text = format_args!("A task can run at most {MOST_AT_ONCE} subprocesses at once");
        return Err(Failure::new("JOBGATE-LIMIT", text));
    }
    let started = stage.clock().waiting(|| Subprocess::start(&stage, words, arguments));
    let not_started =
        |error| Failure::new("JOBGATE-PROCESS", format_args!("The subprocess did not start: {error}"));
    let subprocess = Rc::new(started.map_err(not_started)?);
    running.push(subprocess.clone());
    stage.scene().has_started_program = true;
    Ok(Datum::Handle(Box::new(move |member, arguments| subprocess.call(&stage.clock(), member, arguments))))
}

impl Subprocess {
    fn start(stage: &Stage, words: Vec<String>, own_variables: Arguments) -> io::Result<Self> {
        let (scene, services) = (stage.scene(), &stage.services);
        let mut environment = match scene.step(&services.instance) {
            Some(step) => {
                std::fs::create_dir_all(step.order_dir())?;
                variables::of_step(&services.processes, &step)
            }
            None => {
                variables::of_job(&services.processes, &scene.job, &scene.definitions, &services.instance)
            }
        }?;
        own_variables.pairs().try_for_each(|(name, value)| environment.set(&name, value))?;
        let arguments = words.into_iter().map(c_string).collect::<io::Result<Vec<_>>>()?;
        let launch = Launch { arguments: &arguments, environment: &environment, working_directory: None };
        let remote = Remote::default();
        let (child, mut output) = services.processes.spawn(&launch, None, remote.clone())?;

        let (pid, (notice, exit)) = (child.pid(), mpsc::channel());
        let (processes, log, transcript) =
            (services.processes.clone(), scene.log.clone(), scene.transcript.clone());
        services.processes.on_thread(move || {
            let status = child.wait(&mut output, |stream, bytes| {
                log.append(bytes);
                transcript.add(stream, bytes);
            });
            processes.discard(output);
            status.map(|status| notice.send(status).ok())
        });
        Ok(Self { pid, remote, exit, status: Cell::new(None) })
    }

    /// What programs have left in the order's folder must be on disk before the step commits.
    pub fn sync_order_dir(stage: &Stage) {
        let mut scene = stage.scene();
        let step = scene.step(&stage.services.instance).filter(|_| scene.has_started_program);
        if let Some(Err(error)) = step.map(|step| order_folder::settle(&step.order_dir())) {
            scene.break_off(script_error(format_args!("The order's folder cannot be synced: {error}")));
        }
    }

    /// A task ends when its subprocesses have. If it is cut off, so are they.
    pub fn end_all(stage: &Stage, is_cut_off: bool) -> Result<(), Failure> {
        let (all, clock) = (stage.subprocesses.take(), stage.start_clock());
        let waited =
            all.iter().filter(|_| !is_cut_off).try_for_each(|one| one.wait(&clock, Duration::MAX).map(drop));
        for subprocess in all.iter().filter(|subprocess| subprocess.poll(Duration::ZERO).is_none()) {
            subprocess.remote.signal(Signal::SIGKILL);
            subprocess.exit.recv().ok();
        }
        waited
    }

    fn call(&self, clock: &Clock, member: &str, mut arguments: Arguments) -> Reply {
        let status =
            || self.poll(Duration::ZERO).ok_or_else(|| script_error("The subprocess is still running"));
        Ok(match member {
            "pid" => i64::from(self.pid).into(),
            "terminated" => status().is_ok().into(),
            "exit_code" => i64::from(exit_code(status()?)).into(),
            "termination_signal" => i64::from(status()?.signal().unwrap_or(0)).into(),
            "kill" => {
                let signal = Signal::try_from(arguments.number::<i32>("signal")?).map_err(script_error)?;
                self.remote.signal(signal);
                Datum::Null
            }
            "wait" => {
                let seconds = arguments.number::<f64>("seconds")?.max(0.0);
                self.wait(clock, Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))?.into()
            }
            _ => return unknown(member),
        })
    }

    /// False if it is still running after that long.
    fn wait(&self, clock: &Clock, patience: Duration) -> Result<bool, Failure> {
        let began = Instant::now();
        while clock.waiting(|| self.poll(LOOK_AGAIN.min(patience))).is_none() {
            clock.check()?;
            if began.elapsed() >= patience {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn poll(&self, patience: Duration) -> Option<ExitStatus> {
        if self.status.get().is_none() {
            self.status.set(match self.exit.recv_timeout(patience) {
                Ok(status) => Some(status),
                // A program that cannot be waited for is killed.
                Err(RecvTimeoutError::Disconnected) => Some(ExitStatus::from_raw(libc::SIGKILL)),
                Err(RecvTimeoutError::Timeout) => None,
            });
        }
        self.status.get()
    }
}
