//! The attributes that sum up a `<log>`.

use crate::document::xml::Writer;
use crate::model::documents::Attributes;
use crate::model::job::LogLevel;

const LONGEST_LINE: usize = 1000;

pub fn level_name(level: LogLevel) -> &'static str {
    ["debug", "info", "warn", "error"][level as usize]
}

pub fn write_levels(out: &mut Writer, log: &str) {
    let (mut last, mut highest) = ([""; 4], None);
    for (level, text) in log.lines().filter(|line| !line.trim().is_empty()).map(entry) {
        last[level as usize] = &text[..text.floor_char_boundary(LONGEST_LINE)];
        highest = highest.max(Some(level));
    }
    let [_, info, warning, error] = last;
    out.optional("highest_level", highest.map(level_name));
    out.filled("last_error", error).filled("last_warning", warning).filled("last_info", info);
}

/// A line with no time and level is a program's output.
fn entry(line: &str) -> (LogLevel, &str) {
    let stamped = line.split_once("Z [").filter(|(time, _)| time.parse::<jiff::civil::DateTime>().is_ok());
    match stamped.and_then(|(_, rest)| rest.split_once("] ")) {
        Some(("debug", text)) => (LogLevel::Debug, text),
        Some(("info", text)) => (LogLevel::Info, text),
        Some(("WARN", text)) => (LogLevel::Warn, text),
        Some(("ERROR", text)) => (LogLevel::Error, text),
        _ => (LogLevel::Info, line),
    }
}
