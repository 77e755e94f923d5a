//! `<download>`: streams a response into a file that appears whole or not at all.

use std::io;
use std::path::Path;

use http::header::ACCEPT_ENCODING;
use reqwest::Response;
use tempfile::TempPath;
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::error::Error;
use super::exchange::{Connections, within};
use super::prepare::{Message, fill};
use super::response::{Chunks, retry_after};
use super::retry::{self, Attempt};
use crate::document::leave_reactor;
use crate::jobs::durable::NewFolders;
use crate::jobs::step::Step;
use crate::model::http::{Download, Rules};
use crate::model::outcome::Outcome;
use crate::model::task::Failure;
use crate::model::template::Landing;

const LARGEST_BY_DEFAULT: usize = 4 << 30;
const WRITE_SIZE: usize = 256 << 10;

pub async fn run(
    download: &Download,
    connections: &Connections,
    step: &Step<'_>,
) -> Result<Outcome, Failure> {
    let mut attempt = Attempt::begin(download.retry.as_ref(), step)?;
    let result = try_once(download, connections, step, &mut attempt).await;
    Ok(attempt.end(result, step))
}

async fn try_once(
    download: &Download,
    connections: &Connections,
    step: &Step<'_>,
    attempt: &mut Attempt,
) -> Result<(), Error> {
    let path = step.order_dir().join(fill(step, &download.to, Landing::Path)?.text);
    let rules = &download.request.rules;
    let mut message = Message::prepare(&download.request, step, attempt.round)?;
    // Some servers label a `.gz` file as compressed for transport when they may, and it would be unpacked.
    message.default_header(ACCEPT_ENCODING, "identity")?;
    let mut response = within(rules.timeout, connections.send(message, step.log)).await?;

    attempt.asked_wait = retry_after(response.headers());
    let params = &mut attempt.outcome.params;
    params.set(super::STATUS, response.status().as_str());
    if !rules.accept.contain(response.status()) {
        return Err(Error::Status(response.status()));
    }
    if let Some(retry) = &download.retry {
        retry::check(retry, params, step)?;
    }
    let size = save(&mut response, &path, rules, step).await?;
    step.log.info(format_args!("Wrote {size} bytes to {}", path.display()));
    params.set("download.path", path.to_string_lossy());
    params.set("download.size", size.to_string());
    Ok(())
}

async fn save(response: &mut Response, path: &Path, rules: &Rules, step: &Step<'_>) -> Result<usize, Error> {
    let unwritable = |error: io::Error| {
        step.log.info(format_args!("Cannot write {}", path.display()));
        Error::Step(Failure::new(
            "JOBGATE-FILE",
            format_args!("the download cannot be written: {}", error.kind()),
        ))
    };
    let mut chunks = Chunks::new(response, rules.max_size.unwrap_or(LARGEST_BY_DEFAULT))?;
    let folder = path.parent().unwrap_or(path);
    let folders = leave_reactor(|| NewFolders::make(folder)).map_err(unwritable)?;
    // A repeat after a crash has the same name, and so replaces what was left.
    let partial = folder.join(format!(".{}.part", step.order.step_key()));
    let mut file = BufWriter::with_capacity(WRITE_SIZE, File::create(&partial).await.map_err(unwritable)?);
    let partial = TempPath::try_from_path(partial).map_err(unwritable)?;

    while let Some(chunk) = within(rules.timeout, chunks.next()).await? {
        file.write_all(&chunk).await.map_err(unwritable)?;
    }
    publish(file, partial, path, folders).await.map_err(unwritable)?;
    Ok(chunks.count)
}

async fn publish(
    mut file: BufWriter<File>,
    partial: TempPath,
    path: &Path,
    folders: NewFolders<'_>,
) -> io::Result<()> {
    file.flush().await?;
    file.get_ref().sync_all().await?;
    partial.persist(path)?;
    leave_reactor(|| folders.sync())
}
