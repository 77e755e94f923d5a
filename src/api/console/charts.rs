//! The chart of how many orders have ended.

use askama::Template;
use askama::filters::HtmlSafe;
use jiff::Timestamp;

use super::text::count;
use super::view::View;
use crate::api::rejection::Rejection;

/// In percent of the chart's height: one failure among a million must still show.
const LEAST_HEIGHT: f64 = 2.0;
const TICKS: usize = 4;

#[derive(Clone, Copy)]
pub struct Range {
    pub name: &'static str,
    bar_name: &'static str,
    bar_seconds: i64,
    bars: usize,
}

const RANGES: [Range; 3] = [
    Range { name: "1h", bar_name: "minute", bar_seconds: 60, bars: 60 },
    Range { name: "24h", bar_name: "half hour", bar_seconds: 1800, bars: 48 },
    Range { name: "7d", bar_name: "three hours", bar_seconds: 10_800, bars: 56 },
];

#[derive(Template)]
#[template(path = "throughput.html")]
pub struct Throughput {
    pub range: Range,
    ranges: [Range; 3],
    pub succeeded: usize,
    pub failed: usize,
    /// The top of the scale.
    ceiling: String,
    bars: Vec<Bar>,
    ticks: Vec<String>,
}

/// Heights are in percent.
struct Bar {
    description: String,
    succeeded: f64,
    failed: f64,
}

impl Throughput {
    pub async fn read(view: &View<'_>) -> Result<Self, Rejection> {
        let range = RANGES.into_iter().find(|range| range.name == view.text("range")).unwrap_or(RANGES[0]);
        let first = view.now.as_second() / range.bar_seconds + 1 - range.bars as i64;
        let start_of =
            |bar: usize| Timestamp::from_second((first + bar as i64) * range.bar_seconds).unwrap_or(view.now);
        let mut sums = vec![(0, 0); range.bars];
        for minute in view.engine.activity(start_of(0)).await? {
            let bar = usize::try_from(minute.minute.as_second() / range.bar_seconds - first);
            if let Some((succeeded, failed)) = bar.ok().and_then(|bar| sums.get_mut(bar)) {
                *succeeded += minute.succeeded as usize;
                *failed += minute.failed as usize;
            }
        }
        let ceiling = round_up(sums.iter().map(|(succeeded, failed)| succeeded + failed).max().unwrap_or(0));
        let height = |orders: usize| match orders {
            0 => 0.0,
            _ => (orders as f64 * 100.0 / ceiling as f64).max(LEAST_HEIGHT),
        };
        let label = |bar| {
            let format = if range.bar_seconds > 3600 { "%a %H:%M" } else { "%H:%M" };
            view.local(start_of(bar)).strftime(format).to_string()
        };
        let bars = sums.iter().enumerate().map(|(bar, &(succeeded, failed))| Bar {
            description: format!("{}: {} succeeded, {} failed", label(bar), count(succeeded), count(failed)),
            succeeded: height(succeeded),
            failed: height(failed),
        });
        Ok(Self {
            range,
            ranges: RANGES,
            succeeded: sums.iter().map(|sum| sum.0).sum(),
            failed: sums.iter().map(|sum| sum.1).sum(),
            ceiling: count(ceiling),
            bars: bars.collect(),
            ticks: (0..TICKS).map(|tick| label(tick * range.bars / TICKS)).collect(),
        })
    }
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(most: usize) -> usize {
    let power = 10_usize.pow(most.max(1).ilog10());
    [1, 2, 5].into_iter().map(|digit| digit * power).find(|round| *round >= most).unwrap_or(10 * power)
}

impl HtmlSafe for Throughput {}
