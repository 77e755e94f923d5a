//! Durations and `$NAME`.

use std::time::Duration;

use jobgate::config::{parse_duration, variables};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn bracketed(text: &str) -> String {
    variables::replace(text, |name| format!("[{name}]")).into_owned()
}

#[test]
fn durations_are_read_as_jobscheduler_does_or_with_a_unit() {
    let cases = [("90", 90_000), ("00:05", 300_000), ("1:00:01", 3_601_000), ("0.5", 500), ("250ms", 250)];
    for (text, millis) in
        cases.into_iter().chain([("2m", 120_000), ("1d", 86_400_000), (" 24:00 ", 86_400_000)])
    {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
    }
    for text in ["", "-1", "1:60", "1:2:3:4", "NaN", "inf", "1e30", "soon", "-5s"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn variables_follow_jobschedulers_rules() {
    let cases = [
        ("$a_1-b", "[a_1]-b"),
        ("${any text}x", "[any text]x"),
        (r"\$a ${}a", "$a $a"),
        ("$1 $_a 5$", "$1 $_a 5$"),
        ("$a ${open $b", "[a] ${open $b"),
        (r"C:\dir\file", r"C:\dir\file"),
    ];
    for (text, expected) in cases {
        assert_eq!(bracketed(text), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_spelling_of_a_duration_agrees(seconds in 0..10_000_000_u64) {
        let clock = format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        for text in [seconds.to_string(), format!("{seconds}s"), clock] {
            prop_assert_eq!(parse_duration(&text), Ok(Duration::from_secs(seconds)));
        }
    }

    #[test]
    fn any_text_is_a_bounded_duration_or_an_error(text in "[0-9:.eEdhms+-]{0,24}") {
        prop_assert!(parse_duration(&text).unwrap_or_default() <= Duration::from_hours(24 * 36_500));
    }

    #[test]
    fn escaped_text_comes_back_and_a_value_is_not_expanded_again(text in "[$a{}ü ]{0,20}") {
        prop_assert_eq!(bracketed(&text.replace('$', r"\$")), text.clone());
        prop_assert_eq!(variables::replace("$a", |_| text.clone()), text.clone());
    }
}
