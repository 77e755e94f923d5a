//! Someone with a checkout and two terminals: one for a gateway, and one for commands.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use crate::support::{self, Folder, Output, Setup};

/// The real `run` builds the program first, and the tests have one already.
const RUN: &str = "#!/bin/sh\nexec jobgate serve \"$@\"\n";

pub struct Reader {
    // Comes first, so that it ends before its folder is removed.
    gateway: Option<Gateway>,
    checkout: Arc<Folder>,
    /// Within the checkout.
    directory: PathBuf,
}

struct Gateway {
    process: Child,
    url: String,
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Reader {
    /// Starts where the README leaves a reader, with `./run` going.
    pub fn new() -> Self {
        let checkout = Setup::shipped().file("run", RUN).folder;
        let mut reader = Self { gateway: None, checkout, directory: PathBuf::new() };
        reader.serve("./run");
        reader
    }

    pub fn enter(&mut self, folder: &str) {
        self.directory.push(folder);
    }

    /// Also spares the second that a running gateway may take to notice the file.
    pub fn save(&self, file: &str, text: &str) {
        self.checkout.write(self.directory.join(file).to_str().unwrap(), text);
        assert_eq!(self.run("curl --fail -d '<check_folders/>' http://localhost:4444/").code, 0);
    }

    /// Replaces the running gateway. The new one takes a free port, which then stands for 4444.
    pub fn serve(&mut self, command: &str) {
        self.gateway = None;
        let mut shell = self.shell(&format!("exec setpriv --pdeathsig KILL {command} --port 0"));
        let mut process = shell.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("listening on ").unwrap_or_default().to_owned();
        let gateway = self.gateway.insert(Gateway { process, url });
        assert!(!gateway.url.is_empty(), "`{command}` did not start a gateway");
    }

    /// Its `stdout` is what a terminal would show.
    pub fn run(&self, command: &str) -> Output {
        let url = &self.gateway.as_ref().unwrap().url;
        let script = format!(
            "exec 2>&1; set -o pipefail; curl() {{ command curl --no-progress-meter \"$@\"; }}\n{}",
            command.replace("http://localhost:4444", url)
        );
        support::run(self.shell(&script).env("JOBGATE_URL", url), "")
    }

    /// It has none of the developer's proxies or settings.
    fn shell(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_jobgate")).parent().unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-c", script]).current_dir(self.checkout.path("").join(&self.directory));
        shell.env_clear().env("JOBGATE_LOG_LEVEL", "error");
        shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
        shell
    }
}
