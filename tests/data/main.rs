//! Templates, conditions, queries, and the jobs that work on an order's data.

#[path = "../support/mod.rs"]
pub mod support;

mod chain;
mod conditions;
mod conversion;
mod extract;
mod jq;
mod languages;
mod mistakes;
mod runaways;
mod secrets;
mod set;
mod templates;
mod transform;

use proptest::test_runner::{Config, RngSeed};

use self::support::{Output, jobgate, run};

fn seeded() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn query(language: &str, expression: &str, input: impl AsRef<[u8]>) -> Output {
    run(jobgate().args(["query", &format!("--{language}"), expression]), input)
}

/// What `jobgate query` prints, without the last line break.
#[track_caller]
fn result(language: &str, expression: &str, input: impl AsRef<[u8]>) -> String {
    let output = query(language, expression, input);
    assert_eq!(output.code, 0, "{expression}: {}", output.stderr);
    output.stdout.trim_end_matches('\n').to_owned()
}

#[track_caller]
fn expect_refusal(language: &str, expression: &str, input: impl AsRef<[u8]>, cause: &str) {
    let output = query(language, expression, input);
    assert!(output.code == 1 && output.stderr.contains(cause), "{expression}: {output:?}");
}
