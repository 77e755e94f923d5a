//! One Java process, and the messages that pass to and from it.
//!
//! A message is a count and then that many fields, each a length and its bytes. Numbers are 32 bits, big-endian.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::document::xml::{Error, ErrorKind};

const SOURCE: &str = include_str!("Worker.java");
const DEBIAN_JAR: &str = "/usr/share/java/Saxon-HE.jar";
const START_TIME: Duration = Duration::from_secs(60);
const JAVA_OPTIONS: [&str; 6] = [
    "-Xms16m",
    "-Xmx1g",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Djavax.xml.accessExternalDTD=",
];
/// The exit code that `ExitOnOutOfMemoryError` gives.
const OUT_OF_MEMORY: i32 = 3;

pub struct Process {
    child: Child,
    /// Its standard input, used in both directions, because Java itself may write to standard output. The
    /// process ends when this closes, so it cannot outlive us.
    socket: BufReader<UnixStream>,
}

/// Fields are taken from the front; past the last, they are empty.
pub struct Message(VecDeque<Vec<u8>>);

impl Message {
    pub fn bytes(&mut self) -> Vec<u8> {
        self.0.pop_front().unwrap_or_default()
    }

    pub fn text(&mut self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Process {
    pub fn start() -> Result<Self, Error> {
        let class_path = std::env::var_os("JOBGATE_SAXON").unwrap_or_else(|| DEBIAN_JAR.into());
        let started = if std::env::split_paths(&class_path).all(|jar| jar.exists()) {
            Self::launch(class_path)
        } else {
            Err(io::Error::other("Saxon's jar was not found"))
        };
        started.map_err(|error| {
            let cause = format!(
                "XSLT 2.0, XSLT 3.0 and XQuery need Saxon-HE and a JDK ({error}). Install them with `apt-get \
                 install libsaxonhe-java default-jdk-headless`, or set JOBGATE_SAXON and JAVA_HOME"
            );
            Error::new(ErrorKind::Unsupported, cause)
        })
    }

    fn launch(class_path: OsString) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let (source, complaints) = (folder.path().join("Worker.java"), folder.path().join("stderr"));
        std::fs::write(&source, SOURCE)?;
        let (ours, theirs) = UnixStream::pair()?;
        let child = java()
            .arg("-cp")
            .arg(class_path)
            .arg(source)
            .stdin(OwnedFd::from(theirs))
            .stderr(std::fs::File::create(&complaints)?)
            .spawn()
            .map_err(|error| io::Error::other(format!("`java` cannot be started: {error}")))?;
        let mut process = Self { child, socket: BufReader::new(ours) };
        match process.receive(Instant::now() + START_TIME) {
            Ok(_ready) => Ok(process),
            Err(error) => {
                tracing::warn!("Saxon did not start: {}", std::fs::read_to_string(complaints)?.trim());
                Err(io::Error::other(format!("the process did not start: {error}")))
            }
        }
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// After an error the process is of no more use.
    pub fn exchange(&mut self, fields: &[&str], deadline: Instant) -> Result<Message, Error> {
        self.send(fields, deadline).and_then(|()| self.receive(deadline)).map_err(|error| {
            if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) {
                Error::exceeded("time")
            } else if self.end() == Some(OUT_OF_MEMORY) {
                Error::exceeded("memory")
            } else {
                Error::new(ErrorKind::Failed, "the Saxon process ended during the call")
            }
        })
    }

    fn send(&mut self, fields: &[&str], deadline: Instant) -> io::Result<()> {
        let number = |number: usize| u32::try_from(number).map(u32::to_be_bytes).map_err(io::Error::other);
        let mut message = number(fields.len())?.to_vec();
        for field in fields {
            message.extend(number(field.len())?);
            message.extend(field.as_bytes());
        }
        self.socket.get_ref().set_write_timeout(Some(time_left(deadline)?))?;
        self.socket.get_mut().write_all(&message)
    }

    fn receive(&mut self, deadline: Instant) -> io::Result<Message> {
        self.socket.get_ref().set_read_timeout(Some(time_left(deadline)?))?;
        let count = self.read_number()?;
        (0..count).map(|_| self.read_field()).collect::<io::Result<_>>().map(Message)
    }

    fn read_field(&mut self) -> io::Result<Vec<u8>> {
        let mut field = vec![0; self.read_number()? as usize];
        self.socket.read_exact(&mut field)?;
        Ok(field)
    }

    fn read_number(&mut self) -> io::Result<u32> {
        let mut number = [0; 4];
        self.socket.read_exact(&mut number)?;
        Ok(u32::from_be_bytes(number))
    }

    /// The exit code, if it had ended by itself.
    fn end(&mut self) -> Option<i32> {
        _ = self.child.kill();
        self.child.wait().ok()?.code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

fn java() -> Command {
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let mut java = Command::new(home.map_or(PathBuf::from("java"), |home| Path::new(&home).join("bin/java")));
    let harmless = ["PATH", "TZ"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    // In a group of its own, Ctrl-C does not end it before the calls under way have finished.
    java.args(JAVA_OPTIONS).env_clear().envs(harmless).stdout(Stdio::null()).process_group(0);
    java
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(left) }
}
