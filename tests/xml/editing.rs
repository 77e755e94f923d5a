use crate::fixtures::parse;

#[test]
fn a_document_is_wrapped_without_a_second_reading() {
    let mut document = parse("<!--note--><e xmlns='urn:e'/>");
    document.wrap("content", &[]);
    document.wrap("service_request", &[("url", "/a?b&c")]);
    document.prepend("web_service", &[("name", "\"x\"")]);
    let expected = r#"<service_request url="/a?b&amp;c"><web_service name="&quot;x&quot;"/><content><e xmlns="urn:e"/></content></service_request>"#;
    assert_eq!(document.root().to_xml(), expected);
}

#[test]
fn text_and_attributes_that_are_set_stay_text() {
    let mut document = parse("<a v='old'><b/>old</a>");
    let root = document.root().id();
    document.set_text(root, "<&amp;\0");
    document.set_attribute(root, "v", "&lt;");
    assert_eq!(document.to_xml(), "<a v=\"&amp;lt;\">&lt;&amp;amp;\u{fffd}</a>");
}

#[test]
fn an_appended_element_keeps_its_namespace() {
    let mut document = parse("<a xmlns='urn:a'/>");
    let root = document.root().id();
    let plain = document.append_xml(root, "<b/>").unwrap();
    document.append(plain, parse("<x xmlns:p='urn:p'><p:c/></x>").root().child("c").unwrap());
    assert_eq!(document.to_xml(), r#"<a xmlns="urn:a"><b xmlns=""><p:c xmlns:p="urn:p"/></b></a>"#);
    assert!(document.append_xml(root, "<b>").is_err());
}

#[test]
fn an_id_outlives_the_removal_of_its_element() {
    let mut document = parse("<a xmlns='urn:a'><b><c>kept</c></b></a>");
    let ids: Vec<_> = document.root().descendants().map(|node| node.id()).collect();
    document.remove(ids[0]);
    document.remove(ids[0]);
    document.remove(document.root().id());
    assert_eq!(document.to_xml(), r#"<a xmlns="urn:a"/>"#);
    assert_eq!(document.node(ids[1]).text(), "kept");
}

#[test]
#[should_panic(expected = "another document")]
fn an_id_is_of_no_use_in_another_document() {
    let id = parse("<a/>").root().id();
    parse("<a/>").set_text(id, "x");
}
