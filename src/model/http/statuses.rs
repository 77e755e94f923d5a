//! `accept`: the statuses that count as success.

use std::ops::RangeInclusive;
use std::str::FromStr;

use http::StatusCode;

use crate::model::words;

#[derive(Clone, Debug)]
pub struct Statuses(Vec<RangeInclusive<u16>>);

impl Statuses {
    pub fn only(statuses: &[u16]) -> Self {
        Self(statuses.iter().map(|status| *status..=*status).collect())
    }

    pub fn contain(&self, status: StatusCode) -> bool {
        self.0.iter().any(|range| range.contains(&status.as_u16()))
    }
}

impl Default for Statuses {
    fn default() -> Self {
        Self(vec![200..=299])
    }
}

impl FromStr for Statuses {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ranges: Option<Vec<_>> = words(text).map(range).collect();
        let ranges = ranges.filter(|ranges| !ranges.is_empty());
        ranges.map(Self).ok_or("list statuses such as `200`, `2xx` or `200-204`")
    }
}

fn range(word: &str) -> Option<RangeInclusive<u16>> {
    let word = word.to_ascii_lowercase();
    let (low, high) = word.split_once('-').unwrap_or((&word, &word));
    let (low, high) = (low.replace("xx", "00").parse().ok()?, high.replace("xx", "99").parse().ok()?);
    (100 <= low && low <= high && high <= 599).then_some(low..=high)
}
