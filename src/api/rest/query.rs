//! The query parameters that several addresses share.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use super::{Page, Request};
use crate::api::rejection::Rejection;
use crate::api::search::DEFAULT_LIMIT;
use crate::model::history::MAX_LISTED;
use crate::model::path::ObjectPath;

const LONGEST_WAIT_SECONDS: u64 = 300;

impl Request<'_> {
    /// A misspelt parameter that was ignored could make an action hit another run than the one meant.
    pub(super) fn takes(self, known: &[&str]) -> Result<(), Rejection> {
        let mut names = self.call.queries().map(|(name, _)| name);
        let Some(name) = names.find(|name| !known.iter().any(|known| known.eq_ignore_ascii_case(name)))
        else {
            return Ok(());
        };
        let taken = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(Rejection::bad_request(format!("unknown query parameter `{name}`; this address takes {taken}")))
    }

    pub(super) fn number<T>(self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>, Rejection>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.call.query(name) else { return Ok(None) };
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        let (least, most) = (range.start(), range.end());
        let wrong = || format!("`{name}={text}`: use a whole number from {least} to {most}");
        number.map(Some).ok_or_else(|| Rejection::bad_request(wrong()))
    }

    pub(super) fn path(self, name: &str) -> Option<ObjectPath> {
        self.call.query(name).filter(|path| !path.is_empty()).map(|path| ObjectPath::new(&path))
    }

    pub(super) fn wait(self) -> Result<Option<Duration>, Rejection> {
        Ok(self.number("wait", 0..=LONGEST_WAIT_SECONDS)?.map(Duration::from_secs))
    }

    pub(super) fn limit(self) -> Result<usize, Rejection> {
        Ok(self.number("limit", 1..=MAX_LISTED)?.unwrap_or(DEFAULT_LIMIT))
    }

    /// Pages through a list that is in memory. Its cursor is a position.
    pub(super) fn page<T, U>(self, all: Vec<T>, show: impl FnMut(T) -> U) -> Result<Page<U>, Rejection> {
        self.takes(&["limit", "cursor"])?;
        let (first, limit) = (self.number("cursor", 0..=u32::MAX)?.unwrap_or(0) as usize, self.limit()?);
        let next = (first + limit < all.len()).then_some((first + limit) as i64);
        Ok(Page { items: all.into_iter().skip(first).take(limit).map(show).collect(), next })
    }
}
