//! What a program leaves: return values, a payload, and the first line of its output.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use crate::jobs::payload::payload_of;
use crate::model::contents::Payload;
use crate::model::params::Params;
use crate::model::secrets::Secrets;
use crate::model::settings::Limits;
use crate::model::task::Failure;

const SHOWN_BYTES: usize = 100;
/// More is kept than shown, since a secret that is cut in two could not be masked.
const KEPT_BYTES: usize = 64 << 10;

/// The start of a stream.
#[derive(Default)]
pub struct FirstLine(Vec<u8>);

impl FirstLine {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(&bytes[..bytes.len().min(KEPT_BYTES - self.0.len())]);
    }

    /// `None` if the stream was empty.
    pub fn shown(&self, secrets: &Secrets) -> Option<String> {
        let masked = secrets.masked(&self.0);
        let line = String::from_utf8_lossy(masked.split_inclusive(|byte| *byte == b'\n').next()?);
        Some(line[..line.floor_char_boundary(SHOWN_BYTES)].trim_end().to_owned())
    }
}

pub fn return_values(file: &Path, limits: &Limits) -> Result<Params, Failure> {
    let bad = |cause: String| Failure::new("SCHEDULER-449", format_args!("SCHEDULER_RETURN_VALUES: {cause}"));
    let bytes = read(file, "return values", limits)?.unwrap_or_default();
    let mut params = Params::default();
    for (number, line) in (1..).zip(lines(&bytes)) {
        let line = str::from_utf8(line).map_err(|_| bad(format!("line {number} is not UTF-8")))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        match line.split_once('=') {
            Some((name, value)) if !name.is_empty() => params.set(name.trim(), value.trim()),
            _ if line.is_empty() => {}
            _ => return Err(bad(format!("line {number} is not `name=value`"))),
        }
        if params.len() > limits.params {
            return Err(bad(format!("there are more than {} values", limits.params)));
        }
    }
    Ok(params)
}

/// They end with LF, CRLF or CR.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    lines.flat_map(|line| line.split(|byte| *byte == b'\r'))
}

/// `None` if the file was not written.
pub fn return_payload(file: &Path, limits: &Limits) -> Result<Option<Option<Payload>>, Failure> {
    Ok(read(file, "payload", limits)?.map(|bytes| payload_of(bytes, limits)))
}

fn read(file: &Path, what: &str, limits: &Limits) -> Result<Option<Vec<u8>>, Failure> {
    let metadata = match fs::metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        metadata => metadata.map_err(|error| unusable(what, error))?,
    };
    match metadata.len() {
        _ if !metadata.is_file() => Err(unusable(what, "it is not a regular file")),
        0 => Ok(Some(Vec::new())),
        size if size > limits.body_bytes as u64 => {
            let text = format_args!("The {what} would take {size} bytes; the limit is {}", limits.body_bytes);
            Err(Failure::new("JOBGATE-LIMIT", text))
        }
        _ => fs::read(file).map(Some).map_err(|error| unusable(what, error)),
    }
}

pub fn unusable(what: &str, cause: impl Display) -> Failure {
    Failure::new("JOBGATE-PROCESS", format_args!("The {what} that the job left cannot be kept: {cause}"))
}
