use std::fs::File;

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Mock, MockReply, cli, run, until};

#[tokio::test]
async fn add_prints_the_id_alone_and_show_prints_the_order() {
    let server = plain().await;
    let args = ["add", "echo", "text=a=b", "--title", "Invoice 7", "--payload", "-", "--secret", "pin=PIN"];
    let added = run(order_command(&server, &args).env("PIN", "s3cret"), "\u{feff}<a>ü</a>\r\n");

    let shown = order(&server, &["show", added.stdout.trim_end(), "--wait"]);

    assert_eq!(shown.code, 0, "{added:?} {shown:?}");
    let words = shown.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in
        ["Title Invoice 7 Status succeeded", "text a=b pin ***", "work echo", "application/xml <a>ü</a>"]
    {
        assert!(words.contains(part), "`{part}` is not in: {}", shown.stdout);
    }
}

#[tokio::test]
async fn the_exit_code_tells_how_it_went() {
    let server = plain().await;
    for (args, code) in [
        ("add quick --wait", 0),
        ("add nope", 1),
        ("show nope", 1),
        ("add quick text", 2),
        ("add quick --timeout 1", 2),
        ("cancel ..", 2),
        ("list --chain=", 2),
        ("add quick --key=", 2),
        ("add flaky --id f --wait", 3),
        ("show f", 0),
        ("retry f --follow", 3),
        ("add gated --id g --wait --timeout 0.1", 5),
        ("cancel g --wait", 0),
        ("show g --wait", 4),
        ("log g --follow", 4),
        ("cancel g", 1),
    ] {
        let output = order(&server, &args.split(' ').collect::<Vec<_>>());
        assert_eq!(output.code, code, "{args}: {output:?}");
    }
}

#[tokio::test]
async fn a_long_text_does_not_flood_the_terminal() {
    let server = plain().await;
    let long = "ü".repeat(100_000);
    let body =
        json!({"job_chain": "quick", "id": "l", "title": long, "params": {"a": long}, "payload": long});
    run_to_end(&server, body).await;
    for (args, cuts) in [(&["list"][..], 1), (&["show", "l"], 3)] {
        let printed = order(&server, args).stdout;
        assert!(printed.len() < 20_000 && printed.matches("cut short").count() == cuts, "{args:?}");
    }
}

#[tokio::test]
async fn a_key_of_any_text_makes_add_safe_to_repeat() {
    let server = plain().await;
    let [first, again] = [(); 2].map(|()| order(&server, &["add", "quick", "--key", "Köln 7"]));
    assert_eq!((first.code, &first.stdout), (0, &again.stdout), "{first:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_was_cut_off_is_not_said_to_have_failed() {
    let mock = Mock::replying([MockReply::hang_up()]);
    let output = cli(&["order", "add", "quick", "--url", &mock.base_url]);
    assert!(output.code == 1 && output.stderr.contains("may have been carried out"), "{output:?}");
}

#[tokio::test]
async fn list_goes_through_pages_and_says_when_there_is_more() {
    let server = plain().await;
    for count in [1000, 3] {
        let orders = vec![json!({"workflowPath": "quick", "scheduledFor": "never"}); count];
        post(&server, "/joc/api/orders/add", json!({"orders": orders})).await.expect_status(200);
    }
    let all = order(&server, &["list", "--chain", "quick", "--limit", "5000", "--json"]);
    let ids = all.stdout.lines().map(|line| line.parse::<Value>().unwrap()["id"].to_string());
    assert_eq!((ids.collect::<std::collections::HashSet<_>>().len(), all.stderr.as_str()), (1003, ""));

    let some = order(&server, &["list", "--limit", "2"]);
    assert!(some.stdout.starts_with("ID ") && some.stdout.lines().count() == 3, "{some:?}");
    assert!(some.stderr.contains("--limit"));
}

#[tokio::test]
async fn follow_prints_a_line_while_its_step_still_runs() {
    let server = plain().await;
    let mut command = order_command(&server, &["add", "gated", "--follow", "--timeout", "30"]);
    let mut client = command.stdout(File::create(server.path("out")).unwrap()).spawn().unwrap();
    until("the first line", async || server.read("out").contains("before\n")).await;
    server.write("go", "");

    assert!(client.wait().unwrap().success());
    assert!(server.read("out").contains("before\nafter"), "{}", server.read("out"));
}

#[tokio::test]
async fn no_text_of_a_caller_steers_the_terminal() {
    let server = plain().await;
    let text = "a\u{1b}[2J\u{9b}\u{7f}\u{8}\r\u{202e}z";
    let params = json!({"text": text, text: "name"});
    let body = json!({"job_chain": "echo", "id": "t", "title": format!("{text}\nrow"), "params": params,
        "payload": text, "payload_type": "text/plain"});
    run_to_end(&server, body).await;

    for args in [&["show", "t"][..], &["list"], &["log", "t"], &["show", text], &["log", "t", "--json"]] {
        let output = order(&server, args);
        let printed = output.stdout + &output.stderr;
        assert!(printed.contains(r"a\u001b[2J\u009b"), "{printed:?}");
        assert!(printed.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')), "{printed:?}");
    }
    assert_eq!(order(&server, &["list"]).stdout.lines().count(), 2);
    let json = order(&server, &["show", "t", "--json"]).stdout;
    assert!(json.is_ascii());
    assert_eq!(json.parse::<Value>().unwrap(), read(&server, "/api/orders/t").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wait_outlasts_a_gateway_that_is_away_for_a_moment() {
    let with = |status| {
        MockReply::json(json!({"id": "x", "history_id": 1, "status": status, "state": "s", "params": {},
            "created": "2031-03-04T09:15:00Z"}))
    };
    let mock =
        Mock::replying([with("running"), MockReply::hang_up(), MockReply::status(503), with("failed")]);
    let output = cli(&["order", "show", "x", "--wait", "--url", &mock.url("/behind/a/proxy/")]);
    assert_eq!(output.code, 3, "{output:?}");
    assert_eq!(mock.requests()[3].target, "/behind/a/proxy/api/orders/x?history_id=1&wait=25");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_with_no_gateway_is_named_without_its_password() {
    for reply in [MockReply::hang_up(), MockReply::xml("<html/>"), MockReply::status(404)] {
        let mock = Mock::replying([reply]);
        let output = cli(&["order", "list", "--url", &mock.base_url.replace("//", "//ada:s3cret@")]);
        assert!(output.code == 1 && output.stderr.contains(&mock.base_url), "{output:?}");
        assert!(!output.stderr.contains("s3cret"));
    }
}
