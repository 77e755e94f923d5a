//! The documents that a call passes through, kept for `debug="yes"`.

use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use dashmap::DashMap;
use memchr::memmem;
use parking_lot::Mutex;
use tokio::fs;
use tokio::io::AsyncWriteExt;

use super::exchange::Exchange;
use crate::model::secrets::Secrets;

/// The calls of each service since the start, by its name.
static CALLS: LazyLock<DashMap<String, u64>> = LazyLock::new(DashMap::new);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// What the request stylesheet gets.
    Request,
    /// What it makes of that.
    Command,
    /// What the response stylesheet gets.
    Answer,
    Response,
}

impl Stage {
    fn file_name(self) -> &'static str {
        match self {
            Self::Request => "service_request.xml",
            Self::Command => "command.xml",
            Self::Answer => "answer.xml",
            Self::Response => "service_response.xml",
        }
    }
}

pub(super) struct Stages {
    kept: Option<Mutex<Vec<(Stage, String)>>>,
    has_secret_input: AtomicBool,
}

impl Stages {
    pub fn new(are_kept: bool) -> Self {
        Self { kept: are_kept.then(Mutex::default), has_secret_input: AtomicBool::new(false) }
    }

    /// Leaves out the request and its command, which can spell a secret in more ways than masking could find.
    pub fn withhold_input(&self) {
        self.has_secret_input.store(true, Ordering::Relaxed);
    }

    fn shows_input(&self) -> bool {
        !self.has_secret_input.load(Ordering::Relaxed)
    }

    pub fn are_kept(&self) -> bool {
        self.kept.is_some()
    }

    pub fn record(&self, stage: Stage, document: impl FnOnce() -> String) {
        if let Some(stages) = &self.kept {
            stages.lock().push((stage, document()));
        }
    }

    pub fn documents(&self) -> Vec<(Stage, String)> {
        let mut documents = self.kept.as_ref().map(|stages| stages.lock().clone()).unwrap_or_default();
        documents.retain(|(stage, _)| self.shows_input() || matches!(stage, Stage::Answer | Stage::Response));
        documents
    }

    /// Leaves them in the log folder under JobScheduler's names. A failure here does not fail the call.
    pub async fn save(&self, exchange: &Exchange<'_>) {
        let stages = self.documents();
        let name = &exchange.service.name;
        let number = *CALLS.entry(name.clone()).and_modify(|calls| *calls += 1).or_insert(1);
        let folder = exchange.gateway.engine.instance().data_folder.join("logs");
        let documents = stages.iter().map(|(stage, document)| (stage.file_name(), document.as_bytes()));
        // A request that was refused early still has its credentials.
        let raw = Some(&exchange.call.body[..])
            .filter(|body| self.shows_input() && memmem::find(body, b"UsernameToken").is_none());
        let mut files = Vec::from_iter(raw.map(|body| ("raw_request.txt", body)));
        files.extend(documents);
        let secrets: Secrets = exchange.service.params.secrets().collect();
        for (suffix, content) in files {
            let file = format!("web_service.{name}.{number}.{suffix}");
            if let Err(error) = Box::pin(write_private(&folder, &file, &secrets.masked(content))).await {
                tracing::warn!(%error, file, "a call's stage cannot be saved");
            }
        }
    }
}

/// Only for its owner, since it holds the caller's data as it came.
async fn write_private(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder).await?;
    let mut options = fs::OpenOptions::new();
    let mut file =
        options.write(true).create(true).truncate(true).mode(0o600).open(folder.join(name)).await?;
    file.write_all(content).await?;
    file.flush().await
}
