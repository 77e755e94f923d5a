use std::process::Command;

use jobgate::document::query::{Language, Query};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::chain::Fed;
use crate::support::{MockReply, Setup, eventually, run, until};
use crate::{expect_refusal, query};

#[test]
fn endless_recursion_and_growth_end_with_their_cause() {
    expect_refusal("jq", "def f: 1 + f; f", "1", "recursed too deeply");
    expect_refusal("jq", r#""[" * 1000000 | fromjson"#, "1", "recursed too deeply");
    expect_refusal("jq", r#""x" * 1000000000000"#, "1", "more memory");
    expect_refusal("jq", r#"last("x" * 1000000 | recurse(. + .))"#, "1", "more memory");
    expect_refusal("jq", r#""x" * 100000 | repeat(.)"#, "1", "larger than");
    expect_refusal("javascript", "(function f() { f() })()", "1", "stack");
    expect_refusal("javascript", "let a = []; for (;;) a.push(new ArrayBuffer(1e8))", "1", "memory");
}

#[test]
fn an_expression_nested_without_end_does_not_abort_the_compiler() {
    expect_refusal("jsonpath", &format!("${}{}", "[?@".repeat(50), "]".repeat(50)), "1", "nested");
    for (language, expression) in
        [("jq", "[".repeat(16_000)), ("jq", "-".repeat(16_000)), ("jq", ".|".repeat(9_000))]
    {
        assert_eq!(query(language, &expression, "1").code, 1);
    }
}

#[test]
fn nesting_does_not_multiply_the_work_of_compiling() {
    let assignments = format!("{}.a{}", "(".repeat(200), " = 1)".repeat(200));
    assert!(Query::compile(Language::Jq, &assignments).is_ok());
    let filters = |levels: usize, steps: usize| {
        format!("${}{}{}", "[?@".repeat(levels), ".a".repeat(steps), "]".repeat(levels))
    };
    assert!(Query::compile(Language::JsonPath, &filters(3, 7_000)).is_ok());
    assert!(Query::compile(Language::JsonPath, &filters(8, 1)).is_ok());
    expect_refusal("jsonpath", &filters(11, 7_000), "1", "nested too deeply");
}

#[tokio::test]
async fn a_runaway_fails_its_step_and_leaves_no_process() {
    let extract = r#"<extract name="n" jq="last(range(1e12))"/>"#;
    let with_timeout =
        |config: String| Setup::new(&config.replace(r#"name="j1""#, r#"name="j1" timeout="1""#));
    let fed = Fed::start_with(MockReply::json("1"), &[extract], with_timeout).await;
    fed.run(&[]).await.failed_with(" 1 s");

    until("the expression's process to end", async || evaluators(&fed).is_empty()).await;
    fed.server.get("/health").await.expect_status(200);
}

#[tokio::test]
async fn an_evaluator_is_used_again_keeps_no_globals_and_is_replaced_when_it_dies() {
    let extracts = r#"<extract name="sum" jq="add"/>
        <extract name="runs" javascript="globalThis.runs = (globalThis.runs ?? 0) + 1"/>"#;
    let fed = Fed::start(MockReply::json("[1, 2]"), &[extracts]).await;
    let run = async || {
        fed.run(&[]).await.succeeded().expect_params(&[("sum", "3"), ("runs", "1")]);
        evaluators(&fed)
    };
    let warm = eventually("one process to serve two orders", async || {
        let (first, second) = (run().await, run().await);
        first.first().copied().filter(|_| first == second)
    });
    kill(warm.await, Signal::SIGKILL).unwrap();
    until("its end", async || evaluators(&fed).is_empty()).await;
    run().await;
}

fn evaluators(fed: &Fed) -> Vec<Pid> {
    let found = run(Command::new("pgrep").args(["-P", &fed.server.pid().to_string(), "-f", "evaluate"]), "");
    found.stdout.lines().map(|pid| Pid::from_raw(pid.parse().unwrap())).collect()
}
