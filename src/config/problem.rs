//! What is wrong with a configuration, and where.

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    /// The file is not well-formed, or lacks a part that it must have.
    Syntax,
    UnknownName,
    BadValue,
    /// A file or object that is referred to does not exist.
    Missing,
    /// JobScheduler can do it and jobgate cannot.
    Unsupported,
    /// Two definitions or settings exclude each other.
    Conflict,
    /// It is off until `<allow>` turns it on.
    NotAllowed,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::UnknownName => "unknown-name",
            Self::BadValue => "bad-value",
            Self::Missing => "missing",
            Self::Unsupported => "unsupported",
            Self::Conflict => "conflict",
            Self::NotAllowed => "not-allowed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// `None` in a caller's command.
    pub file: Option<PathBuf>,
    pub line: u32,
    pub severity: Severity,
    pub code: Code,
    /// The cause, and then the remedy.
    pub text: String,
}

impl Problem {
    pub fn error(file: &Path, line: u32, code: Code, text: impl Into<String>) -> Self {
        Self { file: Some(file.to_owned()), line, severity: Severity::Error, code, text: text.into() }
    }

    pub fn warning(file: &Path, line: u32, code: Code, text: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(file, line, code, text) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, text, .. } = self;
        let Some(file) = &self.file else {
            return write!(formatter, "line {line}: {text}");
        };
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(formatter, "{}:{line}: {severity}[{}]: {text}", file.display(), self.code.as_str())
    }
}

/// Sorted by file and line, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter()
    }

    pub fn of_file<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Problem> {
        let first = self.0.partition_point(|problem| problem.file.as_deref() < Some(file));
        self.0[first..].iter().take_while(move |problem| problem.file.as_deref() == Some(file))
    }

    pub fn contains(&self, problem: &Problem) -> bool {
        self.0.binary_search(problem).is_ok()
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        let mut all = Vec::from_iter(problems);
        all.sort();
        all.dedup();
        Self(all)
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.iter().map(Problem::to_string).collect();
        formatter.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Problems {}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let name = name.to_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Names as a sentence lists them: `a`, `b` or `c`.
pub fn alternatives<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    let quoted: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match quoted.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}
