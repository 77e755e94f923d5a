//! A running `jobgate serve`. Dropping it kills it, and shows its log if the test is failing.

use std::fs::{self, File};
use std::ops::Deref;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Folder, Setup, eventually, http_client, jobgate, until};

pub struct Server {
    /// Such as `http://127.0.0.1:40123`. A restart changes it.
    pub base_url: String,
    pub client: reqwest::Client,
    process: Child,
    stdout: PathBuf,
    stderr: PathBuf,
    setup: Setup,
}

impl Server {
    /// See [`Folder::configure`], and [`Setup`] for more.
    pub async fn start(config: &str) -> Self {
        Setup::new(config).start().await
    }

    pub async fn shipped() -> Self {
        Setup::shipped().start().await
    }

    pub(super) async fn launch(setup: Setup) -> Result<Self, String> {
        let output = setup.folder.outside(&uuid::Uuid::new_v4().to_string());
        let (stdout, stderr) = (output.with_extension("out"), output.with_extension("err"));
        let process = spawn(&setup, &stdout, &stderr);
        let client = http_client().build().unwrap();
        let mut server = Self { base_url: String::new(), client, process, stdout, stderr, setup };
        server.wait_until_listening().await?;
        Ok(server)
    }

    async fn wait_until_listening(&mut self) -> Result<(), String> {
        let first_line = eventually("the gateway to listen", async || match self.stdout().split_once('\n') {
            Some((line, _)) => Some(Ok(line.to_owned())),
            None => self.process.try_wait().unwrap().map(|_| Err(self.stderr())),
        });
        let line = first_line.await?;
        let url = line.strip_prefix("listening on ").expect("the first line names the address");
        self.base_url = url.replace("0.0.0.0", "127.0.0.1").replace("[::]", "127.0.0.1");
        Ok(())
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base_url)
    }

    /// `HOST:PORT`.
    pub fn address(&self) -> &str {
        self.base_url.split_once("://").unwrap().1
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// To start a second gateway on the same folder and database.
    pub fn setup(&self) -> Setup {
        self.setup.clone()
    }

    /// Of the latest start.
    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    /// Of all starts.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    pub async fn wait_for_log(&self, part: &str) {
        until(&format!("`{part}` in the log"), async || self.stderr().contains(part)).await;
    }

    pub fn signal(&mut self, signal: Signal) {
        assert!(self.process.try_wait().unwrap().is_none(), "the gateway has ended");
        kill(Pid::from_raw(self.pid() as i32), signal).unwrap();
    }

    pub async fn wait_for_exit(&mut self) -> ExitStatus {
        eventually("the gateway to end", async || self.process.try_wait().unwrap()).await
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Sends SIGTERM, and waits for the end.
    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.wait_for_exit().await
    }

    /// Starts it again on the same data, after `kill -9` if it is still running.
    pub async fn restart(&mut self) {
        self.kill();
        self.process = spawn(&self.setup, &self.stdout, &self.stderr);
        self.wait_until_listening().await.expect("the gateway starts again");
    }
}

fn spawn(setup: &Setup, stdout: &Path, stderr: &Path) -> Child {
    let mut command = jobgate();
    command.args(["serve", "--port", "0"]).args(&setup.args).current_dir(setup.folder.path(""));
    command.envs(setup.database.iter().map(|database| ("JOBGATE_DATABASE", database.url())));
    command.envs(setup.env.iter().cloned()).stdin(Stdio::null());
    command.stdout(File::create(stdout).unwrap());
    command.stderr(File::options().create(true).append(true).open(stderr).unwrap());
    // A test run that is killed drops nothing, and must still leave no gateway behind.
    // SAFETY: `prctl` is a plain system call, which may be made between fork and exec.
    #[cfg(target_os = "linux")]
    unsafe {
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?));
    }
    command.spawn().unwrap()
}

/// `server.write(…)`, `server.read(…)`, `server.path(…)` and so on reach its folder.
impl Deref for Server {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.setup.folder
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.stderr();
            eprintln!(
                "--- the gateway's log ---\n{}",
                &log[log.floor_char_boundary(log.len().saturating_sub(6000))..]
            );
        }
    }
}
