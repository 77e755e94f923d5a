use jobgate::document::xml::{Document, Error, ErrorKind, Limits, Writer, is_name, is_well_formed};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::parse;

fn read(bytes: impl AsRef<[u8]>, charset: Option<&str>) -> Result<Document, Error> {
    Document::parse(bytes.as_ref(), charset, &Limits::default())
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_way_of_saving_a_document_gives_the_same_text() {
    let cases: [(Vec<u8>, Option<&str>); 10] = [
        ("<a>Köln</a>".into(), None),
        ("\u{feff}<a>Köln</a>".into(), Some("ISO-8859-1")),
        ("\r\n\r\n <?xml version='1.0'?><a>Köln</a>".into(), None),
        ("<?xml version='1.0' encoding='utf-16'?><a>Köln</a>".into(), None),
        ("<?xml version='1.0' encoding='ISO-8859-1'?><a>Köln</a>".into(), Some("UTF-8")),
        (b"<?xml version='1.0' encoding='iso-8859-1'?><a>K\xf6ln</a>".into(), None),
        (b"<a>K\xf6ln</a>".into(), Some("windows-1252")),
        (utf16("\u{feff}<?xml version='1.0' encoding='UTF-16'?><a>Köln</a>", u16::to_le_bytes), None),
        (utf16("\u{feff}<a>Köln</a>", u16::to_be_bytes), None),
        (utf16("<a>Köln</a>", u16::to_le_bytes), Some("utf-16")),
    ];
    for (bytes, charset) in cases {
        assert_eq!(read(&bytes, charset).unwrap().root().text(), "Köln", "{bytes:?}");
    }
}

#[test]
fn bad_input_is_refused_with_its_line_and_cause() {
    let cases: [(&[u8], ErrorKind, Option<u32>, &str); 10] = [
        (b" \n", ErrorKind::Syntax, None, "empty"),
        (b"\n<?xml version='1.0'?>\n<a>\n<b></a>", ErrorKind::Syntax, Some(4), "mismatch"),
        (b"<a><b/>", ErrorKind::Syntax, Some(1), "Premature end"),
        (b"<a/>\n<b/>", ErrorKind::Syntax, Some(2), "Extra content"),
        (b"<a>\n<p:b/></a>", ErrorKind::Syntax, Some(2), "prefix p"),
        (b"<a>&nbsp;</a>", ErrorKind::Syntax, Some(1), "nbsp"),
        (b"<a/>\0<b/>", ErrorKind::Syntax, Some(1), "NUL"),
        (b"<a>\n\xf6</a>", ErrorKind::Syntax, Some(2), "not valid UTF-8"),
        (b"<?xml version='1.0' encoding='UTF-7'?><a/>", ErrorKind::Unsupported, None, "UTF-7"),
        (b"\n<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", ErrorKind::Refused, Some(2), "DOCTYPE"),
    ];
    for (bytes, kind, line, cause) in cases {
        let error = read(bytes, None).unwrap_err();
        assert!(error.kind == kind && error.line == line && error.cause.contains(cause), "{error:?}");
        assert_eq!(parse("<next xmlns='urn:n'/>").root().namespace(), Some("urn:n"));
    }
}

#[test]
fn each_limit_allows_its_value_and_refuses_one_more() {
    type Shape = fn(usize) -> String;
    let shapes: [(usize, Shape); 3] = [
        (200, |count| "<a>".repeat(count) + &"</a>".repeat(count)),
        (256, |count| format!("<a{}/>", (0..count).map(|n| format!(" a{n}=''")).collect::<String>())),
        (256, |count| {
            let inner: String = (1..count).map(|n| format!(" xmlns:p{n}='urn:p'")).collect();
            format!("<a xmlns='urn:a'><b{inner}/></a>")
        }),
    ];
    for (limit, shape) in shapes {
        read(shape(limit), None).unwrap();
        assert_eq!(read(shape(limit + 1), None).unwrap_err().kind, ErrorKind::Limit);
    }
}

#[test]
fn the_deepest_document_that_can_be_allowed_is_copied_and_written() {
    let xml = "<a>".repeat(1000) + "x" + &"</a>".repeat(1000);
    let limits = Limits { depth: usize::MAX, ..Limits::default() };
    assert_eq!(Document::parse_str(&xml, &limits).unwrap().clone().to_xml(), xml);
    assert_eq!(Document::parse_str(&format!("<b>{xml}</b>"), &limits).unwrap_err().kind, ErrorKind::Limit);
}

#[test]
fn one_text_may_be_larger_than_libxml2_allows_by_default() {
    let text = "x".repeat(11_000_000);
    assert_eq!(parse(&format!("<a>{text}</a>")).root().text().len(), text.len());
}

#[test]
fn the_cursor_shows_names_attributes_text_and_lines() {
    let document =
        parse("<p:a xmlns:p='urn:a&amp;b' id='1&amp;2' p:id=''>x<![CDATA[<]]>\n<b>y</b><!--c--></p:a>");
    let root = document.root();
    assert_eq!((root.prefix(), root.namespace(), root.name()), (Some("p"), Some("urn:a&b"), "a"));
    assert_eq!(root.attribute_str("id"), Some("1&2"));
    assert_eq!(root.attribute_in("urn:a&b", "id").as_deref(), Some(""));
    assert_eq!((&*root.text(), &*root.own_text()), ("x<\ny", "x<\n"));
    let child = root.child("b").unwrap();
    assert_eq!((child.line(), child.parent(), root.parent()), (2, Some(root), None));
}

#[test]
fn a_part_keeps_every_namespace_in_scope() {
    let document = parse("<a xmlns='urn:d' xmlns:t='urn:old'><b xmlns:t='urn:t'><c type='t:x'/></b></a>");
    let part = document.root().descendants().last().unwrap();
    let expected = r#"<c xmlns:t="urn:t" xmlns="urn:d" type="t:x"/>"#;
    assert_eq!(part.to_xml(), expected);
    assert_eq!(part.parent().unwrap().inner_xml(), expected);
    assert_eq!(part.to_document().root().namespaces().len(), 2);
}

#[test]
fn pretty_printing_leaves_mixed_content_alone() {
    let pretty = parse("<a> <b><c/></b><p>one <i>two</i></p></a>").to_pretty_xml();
    assert_eq!(pretty, "<a>\n  <b>\n    <c/>\n  </b>\n  <p>one <i>two</i></p>\n</a>\n");
}

#[test]
fn names_and_embeddable_text_are_recognised() {
    assert_eq!(
        ["größe", "a-1", "1a", "a:b", "", "a\0"].map(is_name),
        [true, true, false, false, false, false]
    );
    assert_eq!(["<a/>", "<a>", "<?xml version='1.0'?><a/>"].map(is_well_formed), [true, false, false]);
}

#[test]
fn large_text_is_as_well_formed_as_small() {
    let sound = ["<p:b xmlns:p='urn:p'>&lt;<![CDATA[<]]><?pi x?><!--c--></p:b>", "ä"];
    let broken = ["<p:b/>", "<b x='1' x='2'/>", "&nbsp;", "&#1;", "\u{1}", "]]>", "<b>", "<1/>", "</a><a>"];
    for filler in [String::new(), "<filler/>".repeat(10_000)] {
        let verdict = |inner: &str| is_well_formed(&format!("<a>{filler}{inner}</a>"));
        assert_eq!(sound.map(verdict), [true; 2]);
        assert_eq!(broken.map(verdict), [false; 9]);
        assert!(!is_well_formed(&format!("<a>{filler}")) && !is_well_formed(&format!("<a>{filler}</a>b")));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_written_value_is_read_back(characters in prop::collection::vec(any::<char>(), 0..40)) {
        let value = String::from_iter(characters);
        let is_illegal = |c: char| c < ' ' && !"\t\n\r".contains(c) || c == '\u{fffe}' || c == '\u{ffff}';
        let expected = value.replace(is_illegal, "\u{fffd}");
        let document = parse(&Writer::with_declaration().open("a").attribute("v", &value).text(&value).finish());
        prop_assert_eq!(document.root().attribute("v").unwrap(), expected.as_str());
        prop_assert_eq!(document.root().text(), expected);
    }

    #[test]
    fn what_is_accepted_can_be_written_and_read_again(
        pieces in prop::collection::vec("<b>|</b>|<b/>|<b x='&lt;'/>|<!--c-->|<\\?p q\\?>|]]|>|&#13;|&|é", 0..6)
    ) {
        if let Ok(document) = read(format!("<a>{}</a>", pieces.concat()), None) {
            prop_assert_eq!(parse(&document.to_xml()).to_xml(), document.to_xml());
        }
    }
}
