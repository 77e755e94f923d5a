//! The three dialects, and the habits of the vendor's samples.

use crate::support::Server;
use crate::*;

async fn run_in(language: &str, text: &str) -> Answer {
    Server::start(&chain_of("", &script_in(language, text))).await.run_order("c", &[("city", "Graz")]).await
}

#[tokio::test]
async fn each_dialect_has_its_spelling() {
    let properties = "var o = spooler_task.order; o.title = o.state + o.params.value('CITY');";
    let beans = "var o = spooler_task.getOrder(); o.setTitle(o.getState() + o.getParams().value('city'));";
    let methods = "var o = spooler_task.order(); o.set_title(o.state() + o.params().value('city'));";
    for (language, body) in [
        ("JavaScript", properties),
        ("java:javascript", properties),
        ("java:JavaScript", beans),
        ("javax.script:javascript", methods),
        ("javax.script:Rhino", methods),
        ("javax.script:ecmascript", methods),
    ] {
        let history = run_in(language, &format!("function spooler_process() {{ {body} }}")).await;
        assert_eq!(history.order("title"), "stepGraz", "{language}: {}", history.log());
    }
}

#[tokio::test]
async fn properties_may_be_called_and_calls_assigned_to() {
    let history = run(r#"
        spooler_task.order().params().value("k" + String(1)) = order.state();
        params.var( ')' ) = params.names();
        params.value("k1") += "!";
        spooler_log.info(params.value("k1") == "step!");"#)
    .await;
    assert_said(&history, "true");
    assert_eq!(history.param(")"), "city;k1");
}

#[tokio::test]
async fn strings_comments_and_own_objects_are_left_as_they_are() {
    let history = run(r#"
        // java.lang.System and p.value("k") = 1 in a comment
        var own = { n: 7, id: function () { return this.n; } };
        spooler_log.info("x.id() p.value('k') = java.io.File");
        spooler_log.info(/.id()/.source + ` .name() ${order.state()} ` + own.id());
        for (var name in own) spooler_log.info(name);"#)
    .await;
    assert_said(&history, "x.id() p.value('k') = java.io.File .id() .name() step 7 n id");
}

#[tokio::test]
async fn habits_are_told_apart_across_statements_of_the_top_level() {
    let text = r#"
        var own = { id: function () { return "own"; } }, said = [];
        function state() { return spooler_task.order().state(); }
        /*
        function old() { return order.id(); }
        */
        var quoted = `
        order.id()`;
        if (!quoted) said.push(own.id());
        else said.push(spooler_job.name().length > 0);
        for (var left = own.id().length
             ; left > 2; left--) said.push(left);
        function spooler_process() { spooler_log.info([state(), quoted.trim(), said].join(" ")); return true; }"#;
    assert_said(&run_in("javascript", text).await, "step order.id() true,3");
}

#[tokio::test]
async fn only_spidermonkey_converts_other_results() {
    let returning = |value| format!("function spooler_process() {{ return {value}; }}");
    assert_eq!(run_in("javascript", &returning("'yes'")).await.order("state"), "done");
    assert_failed(&run_in("javascript", &returning("null")).await, "returned false");
    assert_failed(&run_in("java:javascript", &returning("1")).await, "must return true or false");
}

#[tokio::test]
async fn a_setting_that_does_not_exist_is_an_error() {
    assert_failed(&run("spooler_task.repeat = 5;").await, "`repeat` is not supported");
    assert_failed(&run("order.history_id = 5;").await, "can only be read");
}

#[tokio::test]
async fn functions_may_be_modern() {
    let text =
        "const spooler_process = async () => { spooler_log.info(await Promise.resolve(1)); return false; }";
    let history = run_in("java:javascript", text).await;
    assert_said(&history, "1");
    assert_failed(&history, "returned false");
}
