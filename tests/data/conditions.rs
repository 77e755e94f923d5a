use std::borrow::Cow;

use jobgate::model::condition::Comparison::{self, *};
use jobgate::model::condition::{Condition, Conditions};
use jobgate::model::template::Template;
use proptest::prelude::*;

fn holds(actual: &str, is: Comparison, value: &str) -> bool {
    let condition = Condition { param: "p".into(), is, value: Template::parse(value).unwrap() };
    Conditions { list: vec![condition], any: false }.hold(|name| match name {
        "p" => Some(Cow::Borrowed(actual)),
        "limit" => Some("10".into()),
        _ => None,
    })
}

#[test]
fn numbers_are_compared_exactly() {
    assert!(holds("9007199254740993", Greater, "9007199254740992"));
    assert!(holds("0.10000000000000000001", Greater, ".1"));
    assert!(holds("9", Less, "10") && holds("-10", Less, "-9"));
    assert!(holds("1e3", GreaterOrEqual, "1000.0") && holds("-0", LessOrEqual, "0"));
}

#[test]
fn a_number_is_neither_above_nor_below_text() {
    for actual in ["", "null", "NaN", "inf", "n/a"] {
        for is in [Greater, GreaterOrEqual, Less, LessOrEqual] {
            assert!(!holds(actual, is, "5"), "{actual} {is:?}");
        }
    }
    assert!(holds("2026-02-01", Greater, "2026-01-31") && !holds("", Less, "2026-01-31"));
}

#[test]
fn a_list_is_read_as_people_type_it() {
    for list in ["[100, 200, 300]", "100,200", "100; 200", "100 200", r#"["100", "200"]"#, "('200')", "200"] {
        assert!(holds("200", OneOf, list) && !holds("20", OneOf, list) && !holds("", OneOf, list), "{list}");
    }
    assert!(holds("in progress", OneOf, "in progress, done") && !holds("in", OneOf, "in progress"));
    assert!(holds("a, b", OneOf, r#""a, b", c"#));
}

#[test]
fn a_value_can_name_a_parameter() {
    assert!(holds("11", Greater, "${limit}"));
    assert!(!holds("", Equals, "${unknown}"));
}

#[test]
fn text_is_compared_as_written() {
    assert!(holds("007", NotEquals, "7") && holds("7.1", Like, "*.?") && holds("7", Unlike, "*.*"));
    assert!(holds("abc", StartsWith, "ab") && holds("abc", EndsWith, "bc") && holds("abc", NotContains, "B"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn order_agrees_with_integer_arithmetic(left: i64, right in -2000_i64..2000, shift in 0_u32..18) {
        let scaled = i128::from(right) * 10_i128.pow(shift);
        prop_assert_eq!(holds(&left.to_string(), Less, &format!("{right}.0e{shift}")), i128::from(left) < scaled);
    }
}
