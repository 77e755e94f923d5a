use jobgate::document::json::{self, Json};
use jobgate::document::xml::{Document, Limits};
use proptest::prelude::*;
use serde_json::Value;

use crate::chain::{Fed, SAVE_PAYLOAD};
use crate::support::MockReply;
use crate::{expect_refusal, result};

fn to_xml(text: &str) -> String {
    Json::parse(text, 200).unwrap().to_xml(1 << 20).unwrap()
}

fn to_json(xml: &str) -> String {
    json::from_xml(Document::parse_str(xml, &Limits::default()).unwrap().root()).unwrap()
}

#[test]
fn a_member_is_an_element_and_an_array_repeats_it() {
    assert_eq!(to_xml(r#"{"a":["x","y"],"b":{"c":"<"}}"#), "<json><a>x</a><a>y</a><b><c>&lt;</c></b></json>");
    assert_eq!(result("xpath", "count(//Ticket)", r#"{"Ticket":[]}"#), "0");
}

#[test]
fn odd_keys_types_and_digits_survive_the_way_back() {
    for text in [
        r#"{"2nd":1,"a b":2,"":3,"x:y":4,"a_b":5,"xmlns":6}"#,
        r#"{"items":[{"n":1}],"none":[],"rows":[[],[1],[[null]]],"o":{}}"#,
        r#"[9007199254740993,123456789012345678901234567890,1.10,-0.0,"1",true,"\u0000\r\n "]"#,
        r#""text""#,
    ] {
        assert_eq!(to_json(&to_xml(text)), text);
    }
}

#[test]
fn text_of_other_xml_stays_a_string() {
    let xml = r#"<o:order xmlns:o="urn:o" id="7"> <n>01</n><n type="number">2</n><note/> </o:order>"#;
    assert_eq!(
        to_json(xml),
        r##"{"order":{"@id":"7","n":["01",{"@type":"number","#text":"2"}],"note":""}}"##
    );
}

#[test]
fn json_is_read_as_people_save_it() {
    let text = "\u{feff}\r\n{\"city\": \"Köln\"}\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes(), &little, &big] {
        assert_eq!(result("jsonpath", "$.city", bytes), "Köln");
        assert_eq!(json::parse(bytes, 200).unwrap()["city"], "Köln");
    }
}

#[test]
fn json_past_a_limit_or_broken_is_refused_with_the_cause() {
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    assert_eq!(result("xpath", "count(//a)", nested(200)), "200");
    assert_eq!(result("jsonpath", "$", nested(200)), nested(200));
    expect_refusal("jq", ".", nested(201), "more than 200 levels");
    expect_refusal("jq", ".", "[".repeat(1 << 20), "more than 200 levels");
    expect_refusal("jq", ".", "1".repeat(1 << 20), "digits");
    expect_refusal("jq", ".", "{\n\"a\": 1,\n}", "line 3");
    expect_refusal("jq", ".", " \n", "empty");
}

#[test]
fn a_long_key_cannot_multiply_without_bound() {
    let text = format!(r#"{{"{}":[{}0]}}"#, "k".repeat(10_000), "0,".repeat(10_000));
    assert!(matches!(Json::parse(&text, 200).unwrap().to_xml(1 << 20), Err(json::Error::Size(_))));
}

#[tokio::test]
async fn a_chain_converts_its_payload_there_and_back() {
    let text = r#"{"id":9007199254740993,"items":[{"n":1.50}]}"#;
    let actions = [
        r#"<convert to="xml"/>"#,
        r#"<extract name="n" xpath="/json/items/n"/>"#,
        r#"<convert to="json"/>"#,
        SAVE_PAYLOAD,
    ];
    let fed = Fed::start(MockReply::json(text), &actions).await;
    fed.run(&[]).await.succeeded().expect_params(&[("n", "1.50")]);
    assert_eq!(fed.server.read("payload"), text);
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = r#"(json|item|empty|#text|[ab1:@ <&"\\\x00\t\r\né\u{ffff}]|(?s:.)){0,3}"#;
    let number = r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?(e[+-][0-9]{1,3})?";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        number.prop_map(|digits| Value::Number(digits.parse().unwrap())),
        text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 4, move |inner| {
        let object = prop::collection::vec((text, inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), object]
    })
}

/// Elements with the marks of JSON, put in the right places or the wrong ones.
fn any_xml() -> impl Strategy<Value = String> {
    let marks =
        r#"( json:type='(object|array|null|boolean|number|escaped|odd)')?( json:key='[a@"\\]{0,3}')?"#;
    let attributes =
        proptest::string::string_regex(&format!("{marks}( json:array='true')?( id='1')?")).unwrap();
    let attributes = attributes.boxed();
    let content = r"|true|-0|1e9| |\\u0000|é|<json:empty/>".prop_recursive(4, 20, 3, move |content| {
        let element = ("[ab]", attributes.clone(), content)
            .prop_map(|(name, attributes, content)| format!("<{name}{attributes}>{content}</{name}>"));
        prop::collection::vec(element, 1..3).prop_map(|elements| elements.concat())
    });
    content.prop_map(|content| format!("<json xmlns:json='urn:jobgate:json'>{content}</json>"))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_json_comes_back_from_xml_unchanged(value in any_json()) {
        prop_assert_eq!(to_json(&to_xml(&value.to_string())), value.to_string());
    }

    #[test]
    fn any_xml_is_refused_or_becomes_json_that_stays_the_same(xml in any_xml()) {
        if let Ok(json) = json::from_xml(Document::parse_str(&xml, &Limits::default()).unwrap().root()) {
            prop_assert_eq!(to_json(&to_xml(&json)), json);
        }
    }

    #[test]
    fn text_is_json_exactly_if_another_parser_says_so(
        text in r#"(\[|\]|\{"a":|\}|,|"|"-0 "|\\|\\u00e9|\\ud800|-?0|1|[.]5|e-|true|null|#| |é){0,8}"#,
    ) {
        let ours = json::parse(text.as_bytes(), 200).ok();
        prop_assert_eq!(ours, serde_json::from_str::<Value>(&text).ok());
    }
}
