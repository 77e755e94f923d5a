//! Attributes as typed values. Each getter reports a bad value itself, and then returns `None`.

use std::fmt::Display;
use std::num::{IntErrorKind, ParseIntError};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use regex::Regex;

use super::element::Element;
use super::problem::{Code, alternatives};
use super::reading::{Key, Kind, Reference};
use crate::model::params::MASK;
use crate::model::path::ObjectPath;

/// Far enough for any wait, and near enough that adding it to a time cannot overflow.
const LONGEST_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;
const LONGEST_QUOTE: usize = 80;

impl<'a> Element<'a> {
    /// The attribute, unless it is absent or blank: editors write every attribute, set or not.
    pub fn text(&self, name: &'static str) -> Option<&'a str> {
        self.raw(name).filter(|value| !value.trim().is_empty())
    }

    pub fn has(&self, name: &'static str) -> bool {
        self.text(name).is_some()
    }

    pub fn required(&self, name: &'static str) -> Option<&'a str> {
        self.need(name, Self::text)
    }

    /// Reads an attribute that must be there with any getter.
    pub fn need<T>(
        &self,
        name: &'static str,
        get: impl FnOnce(&Self, &'static str) -> Option<T>,
    ) -> Option<T> {
        if !self.has(name) {
            self.error(Code::Syntax, format!("<{}> needs the attribute `{name}`; add it", self.name()));
            return None;
        }
        get(self, name)
    }

    pub fn need_parsed<T, E: Display>(
        &self,
        name: &'static str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Option<T> {
        self.need(name, |element, name| element.parsed(name, parse))
    }

    pub fn need_choice<T: Clone>(&self, name: &'static str, choices: &[(&str, T)]) -> Option<T> {
        self.need(name, |element, name| element.choice(name, choices))
    }

    pub fn need_reference(&self, name: &'static str, kind: Kind) -> Option<ObjectPath> {
        self.need(name, |element, name| element.reference(name, kind))
    }

    pub fn parsed<T, E: Display>(
        &self,
        name: &'static str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Option<T> {
        parse(self.text(name)?.trim()).map_err(|error| self.bad_value(name, error)).ok()
    }

    pub fn boolean(&self, name: &'static str) -> Option<bool> {
        self.parsed(name, |text| match text.to_ascii_lowercase().as_str() {
            "yes" | "true" | "1" => Ok(true),
            "no" | "false" | "0" => Ok(false),
            _ => Err("use `yes` or `no`"),
        })
    }

    pub fn integer<T: FromStr<Err = ParseIntError>>(&self, name: &'static str) -> Option<T> {
        self.parsed(name, |text| {
            text.parse().map_err(|error: ParseIntError| match error.kind() {
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => "use a number nearer to 0",
                _ if text.parse::<i128>().is_ok() => "use a larger number",
                _ => "use a whole number",
            })
        })
    }

    pub fn integer_in<T>(&self, name: &'static str, range: RangeInclusive<T>) -> Option<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        self.parsed(name, |text| {
            let number = text.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| format!("use a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub fn duration(&self, name: &'static str) -> Option<Duration> {
        self.parsed(name, parse_duration)
    }

    pub fn duration_above_zero(&self, name: &'static str) -> Option<Duration> {
        self.parsed(name, |text| match parse_duration(text)? {
            Duration::ZERO => Err("use a time above zero"),
            duration => Ok(duration),
        })
    }

    pub fn time_zone(&self, name: &'static str) -> Option<TimeZone> {
        self.parsed(name, |name| {
            let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
            zone.ok_or("use a name from the time zone database, such as `Europe/Berlin`")
        })
    }

    pub fn size(&self, name: &'static str) -> Option<usize> {
        self.parsed(name, |text| parse_size(text).ok_or("use a number of bytes, or a size such as `32MiB`"))
    }

    pub fn choice<T: Clone>(&self, name: &'static str, choices: &[(&str, T)]) -> Option<T> {
        self.parsed(name, |text| {
            let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
            chosen
                .map(|(_, value)| value.clone())
                .ok_or_else(|| format!("use {}", alternatives(choices.iter().map(|(word, _)| *word))))
        })
    }

    pub fn regex(&self, name: &'static str) -> Option<Regex> {
        let pattern = self.text(name)?;
        let compiled = Regex::new(pattern).map_err(|error| {
            if let Some(ending) = pattern.strip_prefix('*') {
                let meant = regex::escape(ending).replace(r"\*", ".*");
                return self.bad_value(name, format!("write it as a regular expression: `{meant}$`"));
            }
            // The lines before the last draw the pattern again.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.bad_value(name, format!("{cause}; correct the regular expression"));
        });
        compiled.ok()
    }

    pub fn object(&self, name: &'static str) -> Option<ObjectPath> {
        let path = self.text(name)?;
        Some(if self.is_from_caller() { ObjectPath::new(path) } else { self.folder().join(path) })
    }

    /// The path of an object that ought to exist.
    pub fn reference(&self, name: &'static str, kind: Kind) -> Option<ObjectPath> {
        self.object(name).inspect(|path| self.refer_to(kind, path))
    }

    /// Has it reported if that object turns out not to exist, or not to run.
    pub fn refer_to(&self, kind: Kind, path: &ObjectPath) {
        if let Some(file) = self.reading.file {
            let reference =
                Reference { to: Key::new(kind, path.clone()), file: file.into(), line: self.line() };
            self.reading.findings.references.borrow_mut().push(reference);
        }
    }

    pub fn bad_value(&self, name: &str, remedy: impl Display) {
        let value = self.node().attribute(name).unwrap_or_default();
        let shown = match value.char_indices().nth(LONGEST_QUOTE) {
            _ if self.is_concealed(&value) => MASK.to_owned(),
            Some((end, _)) => format!("{}…", &value[..end]),
            None => value.into_owned(),
        };
        let shown = shown.replace(char::is_control, " ");
        self.error(Code::BadValue, format!("<{}> cannot take {name}=\"{shown}\"; {remedy}", self.name()));
    }

    /// Warns of an attribute that changes nothing about the work.
    pub fn no_effect(&self, name: &'static str, why: &str) {
        if self.has(name) {
            self.warning(Code::Unsupported, format!("`{name}` on <{}> has no effect: {why}", self.name()));
        }
    }

    /// Refuses an attribute that would change the work in a way that we cannot.
    pub fn unsupported(&self, name: &'static str, remedy: &str) {
        if self.has(name) {
            self.error(
                Code::Unsupported,
                format!("`{name}` on <{}> is not supported; {remedy}", self.name()),
            );
        }
    }
}

/// Seconds, `HH:MM`, `HH:MM:SS`, or a number with a unit.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim();
    let seconds = if text.contains(':') { clock_seconds(text) } else { unit_seconds(text) };
    match seconds {
        Some(seconds @ 0.0..=LONGEST_SECONDS) => Ok(Duration::from_secs_f64(seconds)),
        Some(LONGEST_SECONDS..) => Err("use at most 100 years"),
        _ => Err("use seconds, HH:MM, HH:MM:SS, or a number with `ms`, `s`, `m`, `h` or `d`"),
    }
}

fn clock_seconds(text: &str) -> Option<f64> {
    let parts: Vec<u32> = text.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let (hours, minutes, seconds) = match parts[..] {
        [hours, minutes @ ..60] => (hours, minutes, 0),
        [hours, minutes @ ..60, seconds @ ..60] => (hours, minutes, seconds),
        _ => return None,
    };
    Some(f64::from(hours) * 3600.0 + f64::from(minutes * 60 + seconds))
}

fn unit_seconds(text: &str) -> Option<f64> {
    let days = || Some(text.strip_suffix('d')?.trim().parse::<f64>().ok()? * 86_400.0);
    let other_units = || Some(text.parse::<SignedDuration>().ok()?.as_secs_f64());
    text.parse().ok().or_else(days).or_else(other_units)
}

fn parse_size(text: &str) -> Option<usize> {
    let digits = text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    let factor = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        _ => return None,
    };
    number.parse::<usize>().ok()?.checked_mul(factor)
}
