//! Between the clock on the wall and instants, also on the days when that clock is changed.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Stored by its name. Only the machine's own zone can lack one.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone(pub TimeZone);

impl Zone {
    /// When the clock first shows this time or a later one: a time that is skipped comes when the clock
    /// jumps, and one that is repeated comes once.
    pub fn instant(&self, time: DateTime) -> Timestamp {
        let ambiguous = self.0.to_ambiguous_timestamp(time);
        let is_skipped = matches!(ambiguous.offset(), AmbiguousOffset::Gap { .. });
        match ambiguous.earlier() {
            Ok(before) if is_skipped => {
                self.0.following(before).next().map_or(before, |jump| jump.timestamp())
            }
            Ok(instant) => instant,
            Err(_) if time.year() < 0 => Timestamp::MIN,
            Err(_) => Timestamp::MAX,
        }
    }

    /// `seconds` are counted on the clock from midnight.
    pub(super) fn instant_on(&self, date: Date, seconds: u32) -> Timestamp {
        let midnight = date.to_datetime(Time::midnight());
        self.instant(midnight.saturating_add(SignedDuration::from_secs(seconds.into())))
    }

    pub(super) fn date(&self, time: Timestamp) -> Date {
        self.0.to_datetime(time).date()
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.iana_name().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Option::<String>::deserialize(deserializer)? {
            Some(name) => TimeZone::get(&name).map(Self).map_err(D::Error::custom),
            None => Ok(Self(TimeZone::system())),
        }
    }
}
