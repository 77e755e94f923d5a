//! `<exchange>`: hands a file to another program through a folder, and collects its result from another.
//!
//! Each stage is committed before the next begins, and each can be repeated. The file is written under a hidden
//! name in one stage and renamed in the next, so after a crash its absence proves that it was handed over. The
//! result is removed only once it has been committed as the payload.

mod files;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::files::Stamp;
use crate::document::leave_reactor;
use crate::jobs::payload::payload_of;
use crate::jobs::sighting::changed_at;
use crate::jobs::step::Step;
use crate::model::advance::later;
use crate::model::flow::{Exchange, Folder};
use crate::model::outcome::{Outcome, Verdict};
use crate::model::task::Failure;
use crate::model::template::{Landing, Template};

/// File systems stamp files by a clock that lags a little.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// The memo. The paths are settled once, so that a reload does not strand a file.
#[derive(Serialize, Deserialize)]
struct Progress {
    draft: PathBuf,
    request: PathBuf,
    result: PathBuf,
    /// Of the file that is handed over.
    sent: Stamp,
    deadline: Timestamp,
    stage: Stage,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Stage {
    Drafted,
    Sent,
    /// The result has looked like this since then.
    Seen(Stamp, Timestamp),
    Taken(Stamp),
}

struct Run<'a> {
    exchange: &'a Exchange,
    step: &'a Step<'a>,
    now: Timestamp,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    File(#[from] io::Error),
    #[error("{0}")]
    Step(Failure),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Step(failure)
    }
}

pub fn run(exchange: &Exchange, step: &Step<'_>) -> Result<Outcome, Failure> {
    let run = Run { exchange, step, now: Timestamp::now() };
    let progress = step.memo().and_then(|memo| serde_json::from_str(memo).ok());
    let outcome = leave_reactor(|| progress.map_or_else(|| run.draft(), |progress| run.go_on(progress)));
    outcome.map_err(|error| match error {
        Error::File(error) => failed(format_args!("a file or folder cannot be used: {}", error.kind())),
        Error::Step(failure) => failure,
    })
}

impl Run<'_> {
    fn draft(&self) -> Result<Outcome, Error> {
        let Self { exchange, step, .. } = self;
        let name = exchange.name.as_ref().map_or_else(|| self.usual_name(), |name| self.fill(name))?;
        let request = self.folder(&exchange.send_to)?.join(&name);
        let result_name = exchange.result.as_ref().map_or(Ok(name), |result| self.fill(result))?;
        let result = self.folder(&exchange.collect_from)?.join(result_name);
        files::make_folder_for(&request)?;
        files::make_folder_for(&result)?;
        if files::is_same_place(&request, &result)? {
            return Err(failed("the file would be its own result; use two folders, or set `result`").into());
        }
        if files::metadata(&result)?
            .is_some_and(|old| later(changed_at(&old), CLOCK_SLACK) < step.order.created)
        {
            return Err(failed("a file with the result's name is older than the order; remove it").into());
        }

        let draft = request.with_file_name(format!(".{}.part", step.order.step_key()));
        let sent = match &exchange.file {
            Some(file) => files::write(&draft, std::fs::File::open(step.order_dir().join(self.fill(file)?))?),
            None => files::write(&draft, step.contents.payload.as_ref().map_or(&[][..], |sent| &sent.bytes)),
        }?;
        let deadline = later(self.now, exchange.timeout);
        Progress { draft, request, result, sent, deadline, stage: Stage::Drafted }
            .next(Stage::Drafted, Duration::ZERO)
    }

    fn go_on(&self, progress: Progress) -> Result<Outcome, Error> {
        match progress.stage {
            Stage::Drafted if files::publish(&progress.draft, &progress.request)? => self.look(progress),
            Stage::Drafted => {
                self.wait(progress, Stage::Drafted, "an earlier file with its name was not taken")
            }
            Stage::Sent | Stage::Seen(..) => self.look(progress),
            Stage::Taken(stamp) => {
                files::remove(&progress.result, stamp)?;
                let (request, result) = (progress.request.display(), progress.result.display());
                self.step.log.info(format_args!("Handed over {request}, and collected {result}"));
                Ok(Outcome::default())
            }
        }
    }

    fn look(&self, progress: Progress) -> Result<Outcome, Error> {
        let Some(metadata) = files::metadata(&progress.result)? else {
            return self.wait(progress, Stage::Sent, "no result came");
        };
        if !metadata.is_file() {
            return Err(failed("the result is not a regular file").into());
        }
        let stamp = Stamp::of(&metadata);
        let since = match progress.stage {
            Stage::Seen(seen, since) if seen == stamp => since,
            // One that is found after the deadline, as after a stop of the gateway, still gets one chance.
            Stage::Seen(_, since) if since >= progress.deadline => {
                return self.give_up(&progress, "the result was still being written");
            }
            _ => self.now,
        };
        let steady_at = later(since, self.exchange.steady_for);
        if self.now < steady_at {
            return progress
                .next(Stage::Seen(stamp, since), self.now.duration_until(steady_at).unsigned_abs());
        }
        self.take(progress, stamp, since)
    }

    fn take(&self, progress: Progress, stamp: Stamp, since: Timestamp) -> Result<Outcome, Error> {
        let limits = &self.step.definitions.settings.limits;
        if stamp.size > limits.body_bytes as u64 {
            let text = format!("The result has {} bytes; the limit is {}", stamp.size, limits.body_bytes);
            return Err(Failure::new("JOBGATE-LIMIT", text).into());
        }
        let Some(bytes) = files::read_finished(&progress.result, stamp)? else {
            return self.wait(progress, Stage::Seen(stamp, since), "the result was still being written");
        };
        let next = progress.next(Stage::Taken(stamp), Duration::ZERO)?;
        Ok(Outcome { payload: Some(payload_of(bytes, limits)), ..next })
    }

    fn wait(&self, progress: Progress, stage: Stage, hindrance: &str) -> Result<Outcome, Error> {
        if self.now >= progress.deadline {
            return self.give_up(&progress, hindrance);
        }
        let left = self.now.duration_until(progress.deadline).unsigned_abs();
        progress.next(stage, self.exchange.interval.min(left))
    }

    /// A file that nobody has taken is withdrawn, so that a retry does not have the work done twice.
    fn give_up(&self, progress: &Progress, hindrance: &str) -> Result<Outcome, Error> {
        files::remove(&progress.draft, progress.sent)?;
        files::remove(&progress.request, progress.sent)?;
        self.step.log.info(format_args!("Gave up waiting for {}", progress.result.display()));
        let seconds = self.exchange.timeout.as_secs_f64();
        Err(failed(format_args!("within its timeout of {seconds} s, {hindrance}")).into())
    }

    fn usual_name(&self) -> Result<String, Failure> {
        let extension = match &self.step.contents.payload {
            _ if self.exchange.file.is_some() => "",
            Some(payload) if payload.is_xml() => ".xml",
            Some(payload) if payload.is_json() => ".json",
            _ => "",
        };
        self.fill(&Template::parse(&format!("${{order.id}}{extension}")).map_err(failed)?)
    }

    fn folder(&self, folder: &Folder) -> Result<PathBuf, Failure> {
        Ok(folder.base.join(self.fill(&folder.path)?))
    }

    fn fill(&self, template: &Template) -> Result<String, Failure> {
        Ok(self.step.fill(template, Landing::Path)?.text)
    }
}

impl Progress {
    fn next(self, stage: Stage, after: Duration) -> Result<Outcome, Error> {
        let memo = serde_json::to_string(&Self { stage, ..self }).map_err(failed)?;
        Ok(Outcome { verdict: Verdict::Again { after, memo, leaves_entry: false }, ..Outcome::default() })
    }
}

fn failed(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-EXCHANGE", format_args!("The exchange failed: {cause}"))
}
