//! How long a job, or an order at it, waits after a failure.

use std::time::Duration;

use crate::config::Element;
use crate::model::job::{Job, Setbacks};

pub fn read(element: &Element<'_>, job: &mut Job) {
    for entry in element.children("delay_after_error") {
        if let Some((count, delay)) = delay_after_error(&entry) {
            insert_by_count(&mut job.delays_after_error, count, delay);
        }
    }
    for entry in element.children("delay_order_after_setback") {
        add_setback(&entry, &mut job.setbacks);
    }
}

fn delay_after_error(element: &Element<'_>) -> Option<(u32, Option<Duration>)> {
    let count = element.need("error_count", Element::integer);
    let stops = element.text("delay").is_some_and(|delay| delay.trim().eq_ignore_ascii_case("stop"));
    let delay = if stops { None } else { Some(element.need("delay", Element::duration)?) };
    Some((count?, delay))
}

fn add_setback(element: &Element<'_>, setbacks: &mut Setbacks) {
    let (delay, is_maximum) = (element.duration("delay"), element.boolean("is_maximum"));
    let Some(count) = element.need("setback_count", Element::integer) else {
        return;
    };
    if let Some(delay) = delay {
        insert_by_count(&mut setbacks.delays, count, delay);
    }
    if is_maximum == Some(true) {
        setbacks.maximum = count;
    }
}

fn insert_by_count<T>(entries: &mut Vec<(u32, T)>, count: u32, value: T) {
    match entries.binary_search_by_key(&count, |(count, _)| *count) {
        Ok(index) => entries[index].1 = value,
        Err(index) => entries.insert(index, (count, value)),
    }
}
