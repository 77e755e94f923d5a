use jobgate::document::xml::{Document, Limits};
use jobgate::model::task::Failure;
use jobgate::model::template::{Filled, Landing, SyntaxError, Template, Value};
use proptest::prelude::*;
use url::Url;

/// `v` comes from the order, and `shop` from the configuration.
fn fill(text: &str, landing: Landing, value: &str) -> Result<Filled, Failure> {
    Template::parse(text).unwrap().fill(landing, |name| match name {
        "v" => Some(Value::of_order(value)),
        "shop" => Some(Value::configured("https://shop.example/api")),
        "key" => Some(Value { secret: true, ..Value::configured("a&b") }),
        _ => None,
    })
}

fn awkward_text() -> impl Strategy<Value = String> {
    r#"(\]\]>|\$\{v\}|\.\.|%2e|[\]>"'<&/\\?#@:=% \t\r\na-cé.]|\PC){0,8}"#
}

#[test]
fn a_value_is_spelt_for_its_place() {
    for (text, landing, value, expected) in [
        ("$${v} costs $5: ${ v }", Landing::Text, "${shop}", "${v} costs $5: ${shop}"),
        ("${shop}/${v}?q=${v}", Landing::Url, "a/b c", "https://shop.example/api/a%2Fb%20c?q=a%2Fb%20c"),
        ("Bearer ${v}", Landing::Header, "a\r\nX: y", "Bearer a  X: y"),
        ("a=${v}", Landing::Form, "1&b=2", "a=1%26b%3D2"),
        (r#"{"n": ${v}}"#, Landing::Json, "[1, 2]", r#"{"n": [1, 2]}"#),
        (r#"{"n": ${v}}"#, Landing::Json, r#"1, "x": 2"#, r#"{"n": "1, \"x\": 2"}"#),
        ("<a>${key}</a>", Landing::Xml, "", "<a>a&amp;b</a>"),
        ("/out/${v}.pdf", Landing::Path, "../é x", "/out/..%2Fé x.pdf"),
    ] {
        assert_eq!(fill(text, landing, value).unwrap().text, expected);
    }
}

#[test]
fn a_value_that_has_no_safe_spelling_is_refused() {
    for (text, landing, value) in [
        ("${shop}/${v}/x", Landing::Url, ".."),
        ("/out/${v}${v}/x", Landing::Path, "."),
        ("${v}/etc/x", Landing::Path, ""),
        ("<a>${v}</a>", Landing::Xml, "\u{1}"),
        ("${unknown}", Landing::Text, ""),
    ] {
        assert_eq!(fill(text, landing, value).err().unwrap().code, "JOBGATE-TEMPLATE", "{text}");
    }
}

#[test]
fn a_url_tells_whether_the_order_chose_its_host() {
    for (text, chosen) in
        [("${v}", true), ("https://${v}/x", true), ("https://a.example${v}", true), ("${shop}/${v}", false)]
    {
        assert_eq!(fill(text, Landing::Url, "x").unwrap().host_from_order, chosen, "{text}");
    }
}

#[test]
fn a_result_names_its_secrets_as_they_are_spelt_there() {
    assert_eq!(fill("<a>${key}</a>", Landing::Xml, "").unwrap().secrets, ["a&amp;b"]);
    assert!(!fill("${v}", Landing::Text, "x").unwrap().is_secret());
}

#[test]
fn a_broken_placeholder_is_found_at_load() {
    assert_eq!(Template::parse(r#"{"a": "${v", "b": 1}"#), Err(SyntaxError::Unclosed));
    assert_eq!(Template::parse("${}"), Err(SyntaxError::Nameless));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_template_prints_as_text_that_means_the_same(text in r"(\$\{v\}|[${}vé ]){0,10}") {
        if let Ok(template) = Template::parse(&text) {
            prop_assert_eq!(Template::parse(&template.to_string()), Ok(template));
        }
    }

    #[test]
    fn any_value_stays_one_json_string(value in awkward_text()) {
        let filled = fill(r#"{"a\"": "<${v}>"}"#, Landing::Json, &value).unwrap();
        let parsed: serde_json::Value = serde_json::from_str(&filled.text).unwrap();
        prop_assert_eq!(parsed, serde_json::json!({"a\"": format!("<{value}>")}));
    }

    #[test]
    fn any_value_stays_xml_text(value in awkward_text()) {
        let filled = fill("<r a='${v}'><t>${v}</t><c><![CDATA[]${v}${v}>]]></c></r>", Landing::Xml, &value).unwrap();
        let document = Document::parse_str(&filled.text, &Limits::default()).unwrap();
        let root = document.root();
        prop_assert_eq!(&*root.attribute("a").unwrap(), &value);
        prop_assert_eq!(&*root.child("t").unwrap().text(), &value);
        prop_assert_eq!(&*root.child("c").unwrap().text(), format!("]{value}{value}>"));
    }

    #[test]
    fn any_value_stays_one_field_header_or_file_name(value in awkward_text()) {
        let form = fill("a=${v}&b=1", Landing::Form, &value).unwrap().text;
        let fields: Vec<_> = form_urlencoded::parse(form.as_bytes()).map(|(_, value)| value.into_owned()).collect();
        prop_assert_eq!(fields, [&*value, "1"]);
        let header = fill("Bearer ${v}", Landing::Header, &value).unwrap().text;
        prop_assert!(http::HeaderValue::from_bytes(header.as_bytes()).is_ok());
        match fill("/out/${v}/end", Landing::Path, &value) {
            Ok(path) => prop_assert_eq!(std::path::Path::new(&path.text).iter().filter(|part| *part != "..").count(), 4),
            Err(_) => prop_assert!(["", ".", ".."].contains(&&*value)),
        }
    }

    #[test]
    fn any_value_stays_one_part_of_a_url(value in awkward_text()) {
        let Ok(filled) = fill("${shop}/${v}/end?q=${v}", Landing::Url, &value) else {
            prop_assert!(value == "." || value == "..");
            return Ok(());
        };
        let url = Url::parse(&filled.text).unwrap();
        prop_assert_eq!(url.path_segments().unwrap().count(), 3);
        prop_assert_eq!(url.query_pairs().into_owned().collect::<Vec<_>>(), [("q".to_owned(), value)]);
    }
}
