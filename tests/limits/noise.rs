//! Random input for our own parsers. `PROPTEST_CASES=100000` tries more of it, here and in the other suites.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::tz::TimeZone;
use jobgate::config::run_time::times::parse_start;
use jobgate::model::template::{Landing, Template, Value as Filling};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{Server, xpath};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

/// Fewer than usual, since each is an order.
fn samples<S: Strategy>(strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::new(seeded());
    (0..seeded().cases / 4).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

async fn gateway() -> Server {
    Server::start(
        r#"<jobs>
             <job name="return" order="yes" stop_on_error="no">
               <script language="shell">cp "$SCHEDULER_PAYLOAD" "$SCHEDULER_RETURN_VALUES"</script>
             </job>
             <job name="keep" order="yes"><set/></job>
             <job name="ticket" order="yes"><run_ticket><service name="keep" job="keep"/></run_ticket></job>
           </jobs>
           <job_chains>
             <job_chain name="return"><job_chain_node state="a" job="return"/></job_chain>
             <job_chain name="ticket"><job_chain_node state="a" job="ticket"/></job_chain>
           </job_chains>"#,
    )
    .await
}

/// The ended order.
async fn run(server: &Server, chain: &str, media_type: &str, payload: &[u8]) -> Value {
    let payload = BASE64_STANDARD.encode(payload);
    let order = json!({"job_chain": chain, "payload": payload, "payload_type": media_type, "payload_encoding": "base64"});
    server
        .post_as("/api/orders?wait=30", "application/json", order.to_string())
        .await
        .expect_status(200)
        .json()
}

#[track_caller]
fn expect_success_or(code: &str, order: &Value) {
    assert!(order["status"] == "succeeded" || order["error"].to_string().contains(code), "{order}");
}

#[tokio::test]
async fn return_values_are_read_however_their_lines_are_laid_out() {
    let server = gateway().await;
    let values = btree_map("[a-zé][a-z_.-]{0,5}", r#"([!-~é]([ -~é\t]{0,8}[!-~é])?)?"#, 1..5);
    for (values, mark, space, end) in samples((values, "\u{feff}?", "[ \t]{0,2}", "(\n|\r\n|\r){1,2}")) {
        let line = |(name, value)| format!("{space}{name}{space}={space}{value}{space}{end}");
        let text = mark + &values.iter().map(line).collect::<String>();
        let order = run(&server, "return", "text/csv", text.as_bytes()).await;
        assert_eq!(order["params"], json!(values), "{text:?}");
    }
}

#[tokio::test]
async fn any_bytes_are_return_values_or_fail_their_step() {
    let server = gateway().await;
    for bytes in samples(vec(proptest::sample::select(&b"aaa===\n\r \0\xff\xef\xbb\xbf"[..]), 1..12)) {
        expect_success_or("SCHEDULER-449", &run(&server, "return", "application/octet-stream", &bytes).await);
    }
}

/// Its requests and workflows have attributes that may or may not make sense.
fn ticket() -> impl Strategy<Value = String> {
    let path = r"(\.|\.\.|/|\*|//p|//request|request/p|request/p/\*|//@name|//text\(\)|//workflow|1|\[|)";
    let source = prop_oneof![4 => Just(String::new()), 1 => (path, "from|from-item").prop_map(|(path, name)| format!("{name}='{path}'"))];
    let parameter = (source, "xml|xml|string|int", "1|<i/>|<i>1</i><i>2</i>|<request name='keep'/>|");
    let parameter =
        parameter.prop_map(|(source, kind, value)| format!("<p type='{kind}' {source}>{value}</p>"));
    let request = (vec(parameter, 0..2), "|||status='done'").prop_map(|(parameters, status)| {
        format!("<request name='keep' {status}>{}</request>", parameters.concat())
    });
    let part = request.prop_recursive(2, 6, 2, move |inner| {
        (vec(inner, 0..3), path, "|do-sequential|do-concurrent").prop_map(|(parts, list, mode)| {
            format!("<workflow for-each-item='{list}' for-each='{mode}'>{}</workflow>", parts.concat())
        })
    });
    vec(part, 0..3).prop_map(|parts| format!("<workflow>{}</workflow>", parts.concat()))
}

#[tokio::test]
async fn any_ticket_is_finished_or_refused_with_a_cause() {
    let (server, mut finished) = (gateway().await, 0);
    for ticket in samples(ticket()) {
        let order = run(&server, "ticket", "application/xml", ticket.as_bytes()).await;
        assert!(!order.to_string().contains("JOBGATE-INTERNAL"), "{ticket}: {order}");
        expect_success_or("JOBGATE-", &order);
        if order["status"] == "succeeded" {
            let left = xpath(order["payload"].as_str().unwrap(), "count(/*/request[not(@status = 'done')])");
            assert_eq!(left, "0", "{ticket}");
            finished += 1;
        }
    }
    assert!(finished > 0 && !server.stderr().contains("panicked"), "{}", server.stderr());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_a_time_or_gets_a_remedy(
        text in r"(now|never|[0-9]{1,20}|9999-12-31|0000-01-01|23:59:60|24:00|[-+:.TZ é]){0,6}",
        hours in -25..=25_i8,
    ) {
        let zone = TimeZone::fixed(jiff::tz::offset(hours));
        let read = parse_start(&text, &zone).map_err(|remedy| remedy.to_string());
        prop_assert_ne!(read, Err(String::new()));
    }

    #[test]
    fn any_template_fills_or_gets_a_remedy(text in r#"(\$\{v\}|http://|<!\[CDATA\[|<!--|[${}"'<>\\/?#:@é ]){0,12}"#) {
        for landing in [Landing::Text, Landing::Url, Landing::Json, Landing::Xml, Landing::Header] {
            let filled = Template::parse(&text).map(|template| template.fill(landing, |_| Some(Filling::of_order("${x}"))));
            match filled {
                Ok(Ok(filled)) => prop_assert!(text.contains('$') || filled.text == text),
                Ok(Err(_)) | Err(_) => prop_assert!(text.contains("${"), "{landing:?}"),
            }
        }
    }
}
