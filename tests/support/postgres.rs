//! A PostgreSQL server of the test's own, on loopback, which it can stop and start.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, Weak, mpsc};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};
use tempfile::TempDir;

pub struct Postgres {
    folder: TempDir,
    pub port: u16,
    process: Option<Child>,
}

/// PostgreSQL refuses to run as root.
fn owner() -> Option<User> {
    geteuid().is_root().then(|| User::from_name("nobody").unwrap().unwrap())
}

/// Debian keeps the server's programs off the PATH.
fn program(name: &str) -> Command {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest =
        versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
    let mut command = Command::new(newest.unwrap_or(name.into()));
    // It would look for client certificates in a home that it may not read.
    command.env("HOME", "/").current_dir("/").stdin(Stdio::null());
    if let Some(user) = owner() {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command
}

/// From a thread that lasts as long as the test run, since the server is killed when its parent thread ends.
fn spawn_for_the_run(mut command: Command) -> Child {
    type Request = (Command, mpsc::Sender<Child>);
    static SPAWNER: LazyLock<mpsc::Sender<Request>> = LazyLock::new(|| {
        let (sender, requests) = mpsc::channel::<Request>();
        std::thread::spawn(move || {
            requests.iter().for_each(|(mut command, reply)| reply.send(command.spawn().unwrap()).unwrap())
        });
        sender
    });
    // SAFETY: `prctl` is a plain system call, which may be made between fork and exec.
    unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGQUIT)?)) };
    let (reply, child) = mpsc::channel();
    SPAWNER.send((command, reply)).unwrap();
    child.recv().unwrap()
}

impl Postgres {
    pub fn start() -> Self {
        let mut server = Self::create_in(&std::env::temp_dir());
        server.run();
        server
    }

    /// One for all the tests that are running now and do it no harm.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Postgres>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap();
        let server = shared.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *shared = Arc::downgrade(&server);
        server
    }

    /// It is not running yet.
    pub fn create_in(parent: &Path) -> Self {
        let folder = TempDir::with_prefix_in("jobgate-postgres-", parent).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder, port, process: None };
        server.hand_over(server.folder.path());
        let mut initdb = program("initdb");
        initdb.args([
            "--no-sync",
            "--auth=trust",
            "--username=postgres",
            "--encoding=UTF8",
            "--locale=C",
            "--wal-segsize=1",
        ]);
        let output = initdb.arg(server.path("")).output().expect("PostgreSQL is installed; ./test does that");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        server.configure(&format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''"
        ));
        server.configure(
            "shared_buffers = 32MB\nmax_wal_size = 32MB\nmin_wal_size = 2MB\nmax_connections = 200",
        );
        server
    }

    fn hand_over(&self, path: &Path) {
        if let Some(user) = owner() {
            nix::unistd::chown(path, Some(user.uid), Some(user.gid)).unwrap();
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file into its data folder, as its own.
    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.path(name), content).unwrap();
        fs::set_permissions(self.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        self.hand_over(&self.path(name));
    }

    /// Takes effect at the next start.
    pub fn configure(&self, lines: &str) {
        let before = fs::read_to_string(self.path("postgresql.conf")).unwrap();
        self.write("postgresql.conf", &format!("{before}\n{lines}\n"));
    }

    /// Starts it unless it is running, and waits until it answers.
    pub fn run(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(60);
        let log = tempfile::NamedTempFile::new().unwrap();
        while self.try_sql("postgres", "SELECT 1").is_err() {
            assert!(
                Instant::now() < deadline,
                "PostgreSQL did not start:\n{}",
                fs::read_to_string(&log).unwrap()
            );
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                let mut command = program("postgres");
                command
                    .arg("-D")
                    .arg(self.path(""))
                    .stdout(Stdio::null())
                    .stderr(File::create(&log).unwrap());
                self.process = Some(spawn_for_the_run(command));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// With no checkpoint and no goodbye, as in a crash.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take()
            && process.try_wait().unwrap().is_none()
        {
            kill(Pid::from_raw(process.id() as i32), Signal::SIGQUIT).unwrap();
            process.wait().unwrap();
        }
    }

    pub fn url(&self, database: &str) -> String {
        format!("postgres://postgres@127.0.0.1:{}/{database}", self.port)
    }

    /// Returns its URL.
    pub fn create_database(&self) -> String {
        let name = format!("jobgate_{}", uuid::Uuid::new_v4().simple());
        self.sql(&format!("CREATE DATABASE {name}"));
        self.url(&name)
    }

    pub fn sql(&self, statement: &str) -> String {
        self.try_sql("postgres", statement).unwrap()
    }

    pub fn try_sql(&self, database: &str, statement: &str) -> Result<String, String> {
        let output = program("psql").args(["-XAtc", statement, &self.url(database)]).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
