//! What a test gateway starts from.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::{Database, Output, Server, cli_in, eventually};

/// A temporary folder. Its parent is private too, since relative paths are also looked up there.
pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Self {
        let folder = Self(TempDir::with_prefix("jobgate-test-").unwrap());
        fs::create_dir(folder.path("")).unwrap();
        folder
    }
}

impl Folder {
    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join("home").join(relative)
    }

    /// Out of the gateway's sight.
    pub(super) fn outside(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes its folders, and appears whole. A file that starts with `#!` is executable.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let (path, draft) = (self.path(relative), self.outside(&uuid::Uuid::new_v4().to_string()));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
        }
        fs::rename(draft, path).unwrap();
    }

    /// Writes `scheduler.xml`. Text with no `<spooler` is put inside `<spooler><config>`, and `@HOME@` stands
    /// for this folder.
    pub fn configure(&self, config: &str) {
        let config = config.replace("@HOME@", self.path("").to_str().unwrap().trim_end_matches('/'));
        match config.contains("<spooler") {
            true => self.write("scheduler.xml", config),
            false => self.write("scheduler.xml", format!("<spooler><config>{config}</config></spooler>")),
        }
    }

    /// Empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// Returns the file's text, once it has some.
    pub async fn wait_for_file(&self, relative: &str) -> String {
        eventually(relative, async || Some(self.read(relative)).filter(|text| !text.is_empty())).await
    }

    /// Runs `jobgate` in this folder.
    pub fn cli(&self, args: &[&str]) -> Output {
        cli_in(&self.path(""), args)
    }
}

/// A clone shares the folder and the database.
#[derive(Clone)]
pub struct Setup {
    pub folder: Arc<Folder>,
    pub(super) env: Vec<(String, String)>,
    pub(super) args: Vec<String>,
    pub(super) database: Option<Arc<Database>>,
}

impl Setup {
    /// See [`Folder::configure`].
    pub fn new(config: &str) -> Self {
        let (folder, database) = (Arc::<Folder>::default(), Database::create().map(Arc::new));
        folder.configure(config);
        Self { folder, env: Vec::new(), args: Vec::new(), database }
    }

    /// The configuration that a fresh clone serves.
    pub fn shipped() -> Self {
        ["scheduler.xml", "samples", "stylesheets"]
            .iter()
            .fold(Self::new(""), |setup, name| setup.copy(name, name))
    }

    pub fn file(self, relative: &str, content: impl AsRef<[u8]>) -> Self {
        self.folder.write(relative, content);
        self
    }

    /// Copies a file or folder of the repository, less any `data` folder that a run by hand has left.
    pub fn copy(self, from: &str, to: &str) -> Self {
        copy_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join(from), &self.folder.path(to));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// More arguments for `jobgate serve --port 0`; a repeated option replaces the earlier one.
    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(ToString::to_string));
        self
    }

    /// For a test of what only the embedded store does.
    pub fn on_sqlite(self) -> Self {
        Self { database: None, ..self }
    }

    pub async fn start(self) -> Server {
        self.try_start().await.unwrap_or_else(|stderr| panic!("the gateway did not start:\n{stderr}"))
    }

    /// If the gateway ends instead of listening, the error is its stderr.
    pub async fn try_start(self) -> Result<Server, String> {
        Server::launch(self).await
    }
}

fn copy_tree(from: &Path, to: &Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(from, to).unwrap();
        return;
    }
    let entries = fs::read_dir(from).unwrap_or_else(|error| panic!("{}: {error}", from.display()));
    for name in entries.map(|entry| entry.unwrap().file_name()).filter(|name| name != "data") {
        copy_tree(&from.join(&name), &to.join(&name));
    }
}
