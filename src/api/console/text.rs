//! Numbers, lengths of time and addresses as people read them.

use jiff::Timestamp;

/// Of a value that stands in one cell or heading.
const LONGEST_BRIEF: usize = 400;

/// A page's relative address. Empty values are left out.
pub fn address(page: &str, query: &[(&str, &str)]) -> String {
    let pairs = query.iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { page.to_owned() } else { format!("{page}?{query}") }
}

pub fn brief(text: &str) -> String {
    cut(text, LONGEST_BRIEF)
}

pub fn cut(text: &str, most_characters: usize) -> String {
    match text.char_indices().nth(most_characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// Such as `1 error` or `2 errors`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn size(bytes: usize) -> String {
    match bytes {
        ..1000 => counted(bytes, "byte"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub fn elapsed(from: Timestamp, to: Timestamp) -> String {
    let milliseconds = to.duration_since(from).as_millis().max(0);
    let (seconds, minutes) = (milliseconds / 1000, milliseconds / 60_000);
    match seconds {
        _ if milliseconds == 0 => "<1 ms".to_owned(),
        0 => format!("{milliseconds} ms"),
        ..10 => format!("{seconds}.{} s", milliseconds % 1000 / 100),
        10..60 => format!("{seconds} s"),
        60..3600 => in_two_units((minutes, "min"), (seconds % 60, "s")),
        3600..86_400 => in_two_units((minutes / 60, "h"), (minutes % 60, "min")),
        _ => in_two_units((seconds / 86_400, "d"), (minutes / 60 % 24, "h")),
    }
}

fn in_two_units((whole, unit): (i128, &str), (rest, smaller): (i128, &str)) -> String {
    if rest == 0 { format!("{whole} {unit}") } else { format!("{whole} {unit} {rest} {smaller}") }
}
