use std::process::Command;

use futures_util::FutureExt;
use jobgate::document::query::{Bounds, Input, Instructions, Language, Query, Redirect};
use proptest::prelude::*;

use crate::support::run;
use crate::{expect_refusal, result};

const ADDED: &str =
    r##"{"deliveryDate": "2026-03-09T08:15:00.120+00:00", "orderIds": ["#T1", "#T2", "#T3"]}"##;
pub const LISTED: &str = r##"{"orders": [
    {"orderId": "#P1", "workflowId": {"path": "/print/book"}, "state": {"_text": "SCHEDULED"}, "copies": 4},
    {"orderId": "#P2", "workflowId": {"path": "/print/cover"}, "state": {"_text": "RUNNING"}, "copies": 6},
    {"orderId": "#P3", "workflowId": {"path": "/ship"}, "state": {"_text": "FAILED"}, "copies": null}]}"##;

#[test]
fn the_queries_of_the_js7_manual_give_what_jq_gives() {
    for (input, expression, expected) in [
        (ADDED, ".deliveryDate", r#""2026-03-09T08:15:00.120+00:00""#),
        (ADDED, ".orderIds[0]", r##""#T1""##),
        (ADDED, ".orderIds[]", "\"#T1\"\n\"#T2\"\n\"#T3\""),
        (ADDED, ".orderIds", r##"["#T1","#T2","#T3"]"##),
        (ADDED, "[.orderIds]", r##"[["#T1","#T2","#T3"]]"##),
        (ADDED, ".orderIds | length", "3"),
        (
            LISTED,
            ".orders[] | .orderId, .workflowId.path",
            "\"#P1\"\n\"/print/book\"\n\"#P2\"\n\"/print/cover\"\n\"#P3\"\n\"/ship\"",
        ),
        (LISTED, r#".orders[] | select(.state._text == "RUNNING") | .orderId"#, r##""#P2""##),
        (LISTED, r#"[.orders[] | select(.state._text == "RUNNING") | .orderId] | length"#, "1"),
        (
            LISTED,
            r#"[.orders[] | select([.state._text] | inside(["SCHEDULED","RUNNING"])) | .orderId] | length"#,
            "2",
        ),
        (LISTED, ".orders[] | .orderId", "\"#P1\"\n\"#P2\"\n\"#P3\""),
        (LISTED, ".orders[] | .orderId || --raw-output", "#P1\n#P2\n#P3"),
        (LISTED, ".orders[0].orderId||-r", "#P1"),
    ] {
        assert_eq!(result("jq", expression, input), expected, "{expression}");
    }
}

#[test]
fn everyday_programs_agree_with_the_jq_command() {
    for expression in [
        r#"[.orders[].copies] | add / 2 | ., "\(.)", tostring, . / 2, sqrt"#,
        ".orders | .[(length + 1) / 2].orderId, (map(.copies // 0) | max, min, unique, sort_by(-.))",
        r#".orders[] | [.orderId, .copies, "a\"b\t", ""] | @csv, @tsv, join("-")"#,
        ".orders[0] | del(.orderId), del(.a.b), del(.state._text, .copies), (.x.y[1] = .copies), (.n.m += 1)",
        ".orders | del(.[0, -1]), del(.[] | select(.copies)), del(.[1:]), delpaths([[7]])",
        "reduce .orders[] as $o (null; .[$o.state._text].ids += [$o.orderId])",
        r#"[{name: "a", value: 1}, {key: "b", value: false}] | from_entries | with_entries(.value |= tostring)"#,
        r##"INDEX(.orders[]; .orderId) | keys[] | IN("#P1", "#P3")"##,
        r#".orders[] | .copies, .workflowId.path | ltrimstr("/") | rtrimstr("k")"#,
        r#".orders[0] | [leaf_paths], [..] | length, setpath([0]; 1)"#,
        r#".orders[].workflowId.path | test("^/p"), sub("/(?<a>.)"; "\(.a)"), split("/"), @base64, @uri"#,
        r#".orders | group_by(.copies > 4) | map(length), (try error("x") catch .), [limit(2; range(9))]"#,
        r#"1700000000 | todate | ., fromdate, (nan | tojson), [nan], (try (1 / (length * 0)) catch "refused")"#,
        r#".orders[0] | tostream"#,
        r#""Köln, Zürich" | test("KÖLN"; "i"), [scan("\\w+")], gsub("\\W+"; "_"), split(", *"; null)"#,
        r#""aö-12" | match("(?<n>\\d)(\\d)"), capture("(?<a>ö)(?<b>x)?"), [scan("(\\d)")], sub("-"; "")"#,
        "5.5 % 2, -7 % 2, (100 | log10), (2.7 | trunc), (null | reverse), (-9223372036854775808 | length > 0)",
        r#".orders | fromstream(tostream), (.[0] | to_entries[0], has("x"), (.a.b //= 2), getpath(["x", "y"]))"#,
        r#".orders[1] | walk(if type == "number" then . * 1.5 else . end), ("12" | tonumber), (7 % 3), pow(2; 3)"#,
    ] {
        let reference = run(Command::new("jq").args(["-c", expression]), LISTED);
        assert_eq!(reference.code, 0, "{expression}: {}", reference.stderr);
        assert_eq!(result("jq", expression, LISTED), reference.stdout.trim_end(), "{expression}");
    }
}

#[test]
fn zeros_keys_and_indices_agree_with_the_jq_command() {
    let input = r#"{"z": -0, "e": "x -0 ", "o": {"a": 1, "b": 2, "c": 3, "d": 4}, "l": [5, 6, 7], "i": 1.0}"#;
    for expression in [
        r#".z, .e, -0, -(1 - 1), 0 * -1, 0 / -1, .z + 0, .z == 0, "\(.z)", ("-0" | tonumber), (-0.4 | round, ceil)"#,
        r#".o | (.a |= empty), (.b |= select(. > 2)), (.["a"] |= empty), (.x |= empty), (getpath(["a"]) |= empty)"#,
        r#".o | (.[0], first, last, nth(1), has(0), getpath([0]), .[1:])? // "refused", [.[0]?], [.[1:]?]"#,
        r#".o | (try (.[0] = 1) catch "refused"), (try {(.a): 1} catch "refused"), (try has(0) catch "refused")"#,
        r#".o | try (. as [$a] | $a) catch "refused""#,
        ".missing[1:], .missing[:2], .missing[0], .l[1:], .l[:-1], .l[:-0], .l[0.5:1.5], .e[2:4], (.l[1:] = [0]).l",
        ".l[1.0], .l[.i], .l[-0], .l[-1], (.l[1.0] = 0).l, del(.l[1.0]).l, (.l | has(1.0), .[[6]]), path(.l[1:])",
    ] {
        let reference = run(Command::new("jq").args(["-c", expression]), input);
        assert_eq!(reference.code, 0, "{expression}: {}", reference.stderr);
        assert_eq!(result("jq", expression, input), reference.stdout.trim_end(), "{expression}");
    }
}

#[test]
fn an_expression_sees_only_its_document() {
    for expression in ["env.HOME", "$ENV.HOME", "input", "[inputs]"] {
        expect_refusal("jq", expression, "1", "sees only its document");
    }
    expect_refusal("jq", r#"import "scheduler" as $file; $file"#, "1", "expected");
}

#[test]
fn a_mistake_is_named() {
    expect_refusal("jq", ".a | lenght", "{}", "`lenght/0` is not defined");
    expect_refusal("jq", ".a[", "{}", "expected closing bracket");
    expect_refusal("jq", ".a || .b", "{}", "use `or`");
    expect_refusal("jq", ".a.b", r#"{"a": 1}"#, "cannot index 1");
}

#[test]
fn only_expressions_of_bounded_work_count_as_cheap() {
    let is_cheap = |expression| Query::compile(Language::Jq, expression).unwrap().is_cheap();
    for expression in
        [".a.b", r#"[.o[] | select(.s == "x" and .n > 1) | {id, n: .n}] | length"#, r#".a // "-""#]
    {
        assert!(is_cheap(expression), "{expression}");
    }
    for expression in [
        ".[] + .[]",
        "{a: .[], b: .[]}",
        r#""x" * .n"#,
        "range(.n)",
        "def length: length; length",
        "fromjson",
    ] {
        assert!(!is_cheap(expression), "{expression}");
    }
}

/// Made of what may run inside the gateway, where a panic would cost more than a step.
fn cheap_expression() -> impl Strategy<Value = String> {
    let number = "-?(0|1|1[.]5|9223372036854775807|9223372036854775808|1e999)";
    let functions = "length|keys|reverse|first|last|tojson|tostring|to_entries|ascii_upcase|not|empty";
    let leaf = format!(
        r#"[.]|[.][aes]|[.]\[\]|{number}|"é"|[.]\[{number}\]|[.]\[{number}:({number})?\]|{functions}"#
    );
    let forms =
        ["L | R", "L, R", "L + R", "L // R", "L < R", "[L]", "{(L): R}", "-L", "L?", "map(L)", "has(L)"];
    proptest::string::string_regex(&leaf).unwrap().prop_recursive(3, 8, 2, move |inner| {
        (prop::sample::select(forms.to_vec()), inner.clone(), inner).prop_map(|(form, left, right)| {
            let part = |character| match character {
                'L' => format!("({left})"),
                'R' => format!("({right})"),
                other => String::from(other),
            };
            form.chars().map(part).collect()
        })
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn instructions_begin_only_outside_strings_and_comments(
        noise in r##"(\|\||-r|>|[ "#\\(])*"##,
        raw: bool,
        redirect in proptest::option::of(("/[a-z]{1,4}( [a-z])?", any::<bool>())),
    ) {
        let mut text = format!("{} # {}\n", serde_json::Value::from(&*noise), noise.replace('\\', ""));
        text += if raw { "|| -r" } else { "" };
        let redirect = redirect.map(|(file, append)| Redirect { file, append });
        if let Some(Redirect { file, append }) = &redirect {
            text += &format!(" || {} {file}", if *append { ">>" } else { ">" });
        }
        let query = Query::compile(Language::Jq, &text).unwrap();
        prop_assert_eq!(query.instructions(), &Instructions { raw, redirect });
    }

    #[test]
    fn a_cheap_expression_gives_json_or_a_cause(
        expression in cheap_expression(),
        input in r#"\[1, "é", null\]|\{"a": \[-0, \{\}\], "e": 1e999, "s": "aé"\}|"aé"|-9223372036854775808"#,
    ) {
        let query = Query::compile(Language::Jq, &expression).unwrap();
        if !query.is_cheap() {
            return Ok(());
        }
        let input = Input::new(input, "application/json");
        let found = query.matches(&input, Bounds::new(200, 1 << 20)).now_or_never().expect("it runs in this process");
        for found in found.unwrap_or_default() {
            prop_assert!(serde_json::from_str::<serde_json::Value>(&found.to_json()).is_ok(), "{found:?}");
        }
    }

    #[test]
    fn any_text_compiles_or_is_refused_with_a_cause(text in r##"(\|\||-r|\\\(|[.a1é|>"#()\[\]{}:,$ ]){0,10}"##) {
        if let Err(error) = Query::compile(Language::Jq, &text) {
            prop_assert!(!error.to_string().contains("cannot be compiled"));
        }
    }
}
