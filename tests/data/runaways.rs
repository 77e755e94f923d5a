use crate::chain::Fed;
use crate::support::{MockReply, Setup, until};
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

#[tokio::test]
async fn a_runaway_fails_its_step_and_leaves_no_process() {
    let extract = r#"<extract name="n" jq="last(range(1e12))"/>"#;
    let with_timeout =
        |config: String| Setup::new(&config.replace(r#"name="j1""#, r#"name="j1" timeout="1""#));
    let fed = Fed::start_with(MockReply::json("1"), &[extract], with_timeout).await;
    fed.run(&[]).await.failed_with(" 1 s");

    let mut children = std::process::Command::new("pgrep");
    children.args(["-P", &fed.server.pid().to_string(), "-f", "evaluate"]);
    until("the expression's process to end", async || children.output().unwrap().stdout.is_empty()).await;
    fed.server.get("/health").await.expect_status(200);
}
