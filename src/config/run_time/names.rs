//! Lists of days and months, by number or by name.

use std::ops::RangeInclusive;

use crate::model::words;

/// English and German. A name may be cut short, down to two letters.
const WEEKDAYS: [&[&str]; 7] = [
    &["sunday", "sonntag"],
    &["monday", "montag"],
    &["tuesday", "dienstag"],
    &["wednesday", "mittwoch"],
    &["thursday", "donnerstag"],
    &["friday", "freitag"],
    &["saturday", "samstag", "sonnabend"],
];

/// A name may be cut short, down to three letters.
const MONTHS: [&[&str]; 12] = [
    &["january", "januar"],
    &["february", "februar"],
    &["march", "märz", "maerz"],
    &["april"],
    &["may", "mai"],
    &["june", "juni"],
    &["july", "juli"],
    &["august"],
    &["september"],
    &["october", "oktober"],
    &["november"],
    &["december", "dezember"],
];

/// From 0 for Sunday.
pub(super) fn weekdays(text: &str) -> Result<Vec<i8>, &'static str> {
    let weekday =
        |word: &str| number(word, &(0..=7)).map(|day| day % 7).or_else(|| named(word, &WEEKDAYS, 2));
    list(text, weekday).ok_or("use names such as `monday`, or numbers from 1 for Monday to 7 for Sunday")
}

/// From 1 for January.
pub(super) fn months(text: &str) -> Result<Vec<i8>, &'static str> {
    let month = |word: &str| number(word, &(1..=12)).or_else(|| Some(named(word, &MONTHS, 3)? + 1));
    list(text, month).ok_or("use names such as `january`, or numbers from 1 to 12")
}

pub(super) fn numbers(text: &str, range: RangeInclusive<i8>) -> Result<Vec<i8>, String> {
    list(text, |word| number(word, &range))
        .ok_or_else(|| format!("use numbers from {} to {}", range.start(), range.end()))
}

fn list(text: &str, read: impl Fn(&str) -> Option<i8>) -> Option<Vec<i8>> {
    let mut values: Vec<i8> = words(text).map(read).collect::<Option<_>>()?;
    values.sort_unstable();
    values.dedup();
    Some(values).filter(|values| !values.is_empty())
}

fn number(word: &str, range: &RangeInclusive<i8>) -> Option<i8> {
    word.parse().ok().filter(|number| range.contains(number))
}

fn named(word: &str, names: &[&[&str]], shortest: usize) -> Option<i8> {
    let word = Some(word.to_lowercase()).filter(|word| word.len() >= shortest)?;
    let position = names.iter().position(|names| names.iter().any(|name| name.starts_with(&word)));
    position?.try_into().ok()
}
