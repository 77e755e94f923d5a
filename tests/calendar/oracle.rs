//! Compares random calendars with a slow reading of the rules, which lays out every day and watches the clock
//! tick. All times are multiples of half an hour, as the zones' offsets are.

use std::collections::BTreeSet;
use std::iter::successors;
use std::num::NonZeroU32;

use jiff::civil::{Date, Time, Weekday, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use jobgate::model::run_time::{Calendar, Day, Holidays, Period, Plan, RunTime, Starts, WhenHoliday, Zone};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const TICK: u32 = 1800;
/// How far ahead the two are compared.
const HORIZON: SignedDuration = SignedDuration::from_hours(24 * 10);

/// Each with a day on which its clocks change: by an hour, by half an hour, at midnight, or by a whole day.
const CHANGES: [(&str, Date); 7] = [
    ("Europe/Berlin", date(2024, 3, 31)),
    ("Europe/Berlin", date(2024, 10, 27)),
    ("Australia/Lord_Howe", date(2024, 10, 6)),
    ("America/Santiago", date(2024, 9, 8)),
    ("America/Santiago", date(2024, 4, 7)),
    ("Pacific/Apia", date(2011, 12, 30)),
    ("UTC", date(2024, 2, 29)),
];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn period() -> impl Strategy<Value = Period> {
    let interval = || (1..12_u32).prop_map(|ticks| NonZeroU32::new(ticks * TICK).unwrap());
    let starts = prop_oneof![
        Just(Starts::Never),
        Just(Starts::Single),
        interval().prop_map(Starts::Repeat),
        interval().prop_map(Starts::AbsoluteRepeat),
    ];
    use WhenHoliday::*;
    let when_holiday = select(vec![Suppress, Ignore, PreviousNonHoliday, NextNonHoliday]);
    (prop_oneof![0..8_u32, 0..48_u32], 1..48_u32, starts, when_holiday).prop_map(
        |(begin, length, starts, when_holiday)| Period {
            begin: begin * TICK,
            end: (begin + length).min(48) * TICK,
            starts,
            when_holiday,
        },
    )
}

fn plan() -> impl Strategy<Value = Plan> {
    let day = prop_oneof![
        Just(Day::Every),
        (0..7_i8).prop_map(Day::Weekday),
        (1..=31_i8).prop_map(Day::Monthday),
        (0..5_i8).prop_map(Day::Ultimo),
        (0..7_i8, select(vec![1, 2, 5, -1, -4]))
            .prop_map(|(weekday, which)| Day::NthWeekday { weekday, which }),
    ];
    vec((day, vec(period(), 1..3)), 0..4).prop_map(|rules| Plan(rules.into_iter().collect()))
}

/// A run time, and a moment near its zone's change.
fn case() -> impl Strategy<Value = (RunTime, Timestamp)> {
    select(CHANGES.to_vec()).prop_flat_map(|(zone, change)| {
        let near = move || (-4..5_i32).prop_map(move |days| change + days.days());
        let holidays = (btree_set(near(), 0..4), btree_set(0..7_i8, 0..3));
        let parts = (
            plan(),
            btree_map(1..=12_i8, plan(), 0..3),
            btree_map(near(), vec(period(), 1..2), 0..2),
            holidays,
        );
        (parts, -150..100_i64).prop_map(move |((plan, months, dates, (holidays, weekdays)), ticks)| {
            let holidays = Holidays { dates: holidays, weekdays };
            let calendar = Calendar { plan, months, dates, holidays, ..Calendar::default() };
            let midnight = TimeZone::UTC.to_timestamp(change.into()).unwrap();
            let run_time =
                RunTime { zone: Zone(TimeZone::get(zone).unwrap()), calendar, ..RunTime::default() };
            (run_time, midnight + seconds(TICK) * ticks as i32)
        })
    })
}

fn seconds(count: u32) -> SignedDuration {
    SignedDuration::from_secs(count.into())
}

fn meets(date: Date, day: Day) -> bool {
    let named = |weekday| Weekday::from_sunday_zero_offset(weekday).unwrap();
    match day {
        Day::Every => true,
        Day::Weekday(weekday) => date.weekday() == named(weekday),
        Day::Monthday(number) => date.day() == number,
        Day::Ultimo(before) => date + before.days() == date.last_of_month(),
        Day::NthWeekday { weekday, which } => {
            date.nth_weekday_of_month(which, named(weekday)).ok() == Some(date)
        }
    }
}

/// Each period near `now`, on the day on which it takes place.
fn laid_out(calendar: &Calendar, now: Timestamp) -> Vec<(Date, Period)> {
    let Holidays { dates, weekdays } = &calendar.holidays;
    let is_holiday =
        |date: &Date| dates.contains(date) || weekdays.contains(&date.weekday().to_sunday_zero_offset());
    let mut all = Vec::new();
    for date in (TimeZone::UTC.to_datetime(now).date() - 14.days()).series(1.day()).take(40) {
        let plan = calendar.months.get(&date.month()).unwrap_or(&calendar.plan);
        let rules = plan.0.iter().filter(|(day, _)| meets(date, **day)).map(|(_, periods)| periods);
        for period in rules.chain(calendar.dates.get(&date)).flatten() {
            let working_day = |step: i32| date.series(step.days()).find(|date| !is_holiday(date));
            let day = match period.when_holiday {
                WhenHoliday::Suppress => Some(date).filter(|date| !is_holiday(date)),
                WhenHoliday::Ignore => Some(date),
                WhenHoliday::PreviousNonHoliday => working_day(-1),
                WhenHoliday::NextNonHoliday => working_day(1),
            };
            all.extend(day.map(|day| (day, *period)));
        }
    }
    all
}

fn ticks(from: Timestamp, step: u32) -> impl Iterator<Item = Timestamp> {
    successors(Some(from), move |time| Some(*time + seconds(step)))
}

/// The first tick at which the clock has reached that time.
fn reached(zone: &TimeZone, date: Date, time: u32) -> Timestamp {
    let wanted = date.to_datetime(Time::midnight()) + seconds(time);
    let early = TimeZone::UTC.to_timestamp(wanted).unwrap() - SignedDuration::from_hours(15);
    ticks(early, TICK).find(|tick| zone.to_datetime(*tick) >= wanted).unwrap()
}

fn all_starts(run_time: &RunTime, now: Timestamp, last_end: Option<Timestamp>) -> BTreeSet<Timestamp> {
    let mut starts = BTreeSet::new();
    for (date, period) in laid_out(&run_time.calendar, now) {
        let at = |time| reached(&run_time.zone.0, date, time);
        let (begin, end) = (at(period.begin), at(period.end));
        let within = |from, step| ticks(from, step).take_while(move |tick| *tick < end);
        match period.starts {
            Starts::Never => {}
            Starts::Single => starts.extend([begin]),
            Starts::Repeat(pause) => {
                let rested = last_end.filter(|last| *last >= begin).map(|last| last + seconds(pause.get()));
                starts.extend(within(rested.unwrap_or(begin), TICK));
            }
            Starts::AbsoluteRepeat(step) if step.get() <= 3600 => starts.extend(within(begin, step.get())),
            Starts::AbsoluteRepeat(step) => {
                starts.extend(
                    (period.begin..period.end).filter(|time| (time - period.begin) % step == 0).map(at),
                );
            }
        }
    }
    starts
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn the_next_start_is_the_first_of_all_starts((run_time, now) in case(), ended in proptest::option::of(0..6_u32)) {
        let last_end = ended.map(|ticks| now - seconds(ticks * TICK));
        let is_near = |start: &Timestamp| *start < now + HORIZON;
        let mut starts = all_starts(&run_time, now, last_end).into_iter();
        let expected = starts.find(|start| *start >= now && Some(*start) > last_end);
        prop_assert_eq!(run_time.next_start(now, last_end).filter(is_near), expected.filter(is_near));
    }

    #[test]
    fn work_may_run_from_the_first_tick_inside_a_window((run_time, now) in case()) {
        prop_assume!(!run_time.calendar.is_blank());
        let at = |date, time| reached(&run_time.zone.0, date, time);
        let periods = laid_out(&run_time.calendar, now).into_iter();
        let windows: Vec<_> = periods.map(|(date, period)| at(date, period.begin)..at(date, period.end)).collect();
        let is_near = |time: &Timestamp| *time < now + HORIZON;
        let expected = ticks(now, TICK).take_while(is_near).find(|tick| windows.iter().any(|window| window.contains(tick)));
        prop_assert_eq!(run_time.next_open(now).filter(is_near), expected);
    }

    #[test]
    fn a_stored_run_time_reads_back_the_same((run_time, _) in case()) {
        let stored = serde_json::to_string(&run_time).unwrap();
        prop_assert_eq!(serde_json::from_str::<RunTime>(&stored).unwrap(), run_time);
    }
}
