use crate::support::{jobgate, run};
use crate::{expect_refusal, result};

const JSON: &str =
    r#"{"id": 9007199254740993, "books": [{"title": "Köln", "price": 8.50}, {"title": "B", "price": 12}]}"#;
const XML: &str =
    r#"<shop><book id="1"><title>A &amp; B</title></book><book id="2"><title>C</title></book></shop>"#;

#[test]
fn every_digit_survives_each_language() {
    for (language, expression) in [
        ("jq", ".id"),
        ("jsonpath", "$.id"),
        ("xpath", "/json/id"),
        ("xquery", "string(/json/id)"),
        ("javascript", "payload.id"),
    ] {
        assert_eq!(result(language, expression, JSON), "9007199254740993", "{language}");
    }
}

#[test]
fn jsonpath_gives_each_match_on_a_line() {
    assert_eq!(result("jsonpath", "$.books[?(@.price < 10)]", JSON), r#"{"title":"Köln","price":8.50}"#);
    assert_eq!(result("jsonpath", "$..title", JSON), "Köln\nB");
    assert_eq!(result("jsonpath", "$.books[1,0].title", JSON), "B\nKöln");
    assert_eq!(result("jsonpath", "$.none", JSON), "");
    expect_refusal("jsonpath", "books", JSON, "begins with `$`");
}

#[test]
fn xpath_gives_the_text_of_a_leaf_and_the_xml_of_a_branch() {
    assert_eq!(result("xpath", "//title", XML), "A & B\nC");
    assert_eq!(result("xpath", "//book[2]", XML), r#"<book id="2"><title>C</title></book>"#);
    assert_eq!(result("xpath", "sum(//@id)", XML), "3");
}

#[test]
fn prefixes_can_be_given_on_the_command_line() {
    let mut command = jobgate();
    command.args(["query", "--xpath", "/s:a", "--namespace", "s=urn:s"]);
    assert_eq!(run(&mut command, r#"<a xmlns="urn:s">x</a>"#).stdout, "x\n");
}

#[test]
fn each_language_reads_the_other_format_too() {
    assert_eq!(result("jq", r#".shop.book[1]["@id"]"#, XML), r#""2""#);
    assert_eq!(
        result("xquery", "for $b in //books where $b/price > 10 return <t>{$b/title/text()}</t>", JSON),
        "<t>B</t>"
    );
}

#[test]
fn javascript_gets_the_payload_parsed_and_as_text() {
    assert_eq!(result("javascript", "payload.books.map(book => book.title)", JSON), r#"["Köln","B"]"#);
    assert_eq!(result("javascript", "const parts = response.split('='); parts[1]", "token=abc"), "abc");
    expect_refusal("javascript", "payload.x.y", JSON, "TypeError");
    expect_refusal("javascript", "1 +", JSON, "--javascript: SyntaxError");
}

#[test]
fn groovy_gets_the_payload_parsed() {
    let script = "println 'noise'; [payload.id, payload.books*.title.join('+')]";
    assert_eq!(result("groovy", script, JSON), r#"[9007199254740993,"Köln+B"]"#);
}
