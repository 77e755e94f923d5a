//! The spelling of numbers.

use jobgate::model::service::value::ValueType;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn numbers_lose_signs_zeros_and_exponents_but_no_digit() {
    let cases =
        [("+007", "7"), ("-0.0", "0.0"), (".5", "0.5"), ("5.", "5"), ("1.50", "1.50"), ("-12e-3", "-0.012")];
    for (given, expected) in cases {
        assert_eq!(ValueType::Decimal.canonical(given).as_deref(), Some(expected));
    }
    for given in ["", ".", "-", "1e", "1e999999999", "0x10", "NaN", "１", "1 2"] {
        assert_eq!(ValueType::Decimal.canonical(given), None, "{given}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_number_keeps_its_value_and_becomes_json(given in r"[+-]?[0-9]{1,12}(\.[0-9]{0,12})?([eE][+-]?[0-9]{1,2})?") {
        let canonical = ValueType::Decimal.canonical(&given).unwrap().into_owned();
        prop_assert_eq!(canonical.parse::<f64>(), given.parse::<f64>());
        prop_assert!(serde_json::from_str::<serde_json::Number>(&canonical).is_ok());
        let again = ValueType::Decimal.canonical(&canonical);
        prop_assert_eq!(again.as_deref(), Some(canonical.as_str()));
    }
}
