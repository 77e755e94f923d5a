use jobgate::document::xml::{ErrorKind, XQuery};

use crate::fixtures::{Home, apply, on_root, parse, value_of, xsl};

#[test]
fn a_version_2_stylesheet_groups_and_takes_typed_parameters() {
    let groups = "<xsl:for-each-group select='//i' group-by='.'><g n='{count(current-group()) * $p}'>é</g>\
        </xsl:for-each-group>";
    let body = format!(
        "<xsl:output encoding='ISO-8859-1'/><xsl:param name='p' as='Q{{http://www.w3.org/2001/XMLSchema}}integer'/>{}",
        on_root(&format!("<xsl:message>seen</xsl:message><r>{groups}</r>"))
    );
    let stylesheet = Home::new().compile("2.0", &body).unwrap();
    let output = stylesheet.transform(&mut parse("<a><i>x</i><i>y</i><i>x</i></a>"), &[("p", "10")]).unwrap();
    assert!(!stylesheet.is_in_process());
    assert_eq!(output.root().unwrap().to_xml(), r#"<r><g n="20">é</g><g n="10">é</g></r>"#);
    assert_eq!(output.serialize().unwrap().content_type(), "text/xml; charset=ISO-8859-1");
    assert_eq!(output.messages(), ["seen"]);
}

#[test]
fn one_imported_version_2_module_moves_the_whole_stylesheet() {
    let home = Home::new();
    home.write("part.xsl", xsl("2.0", &value_of("upper-case(a)")));
    let stylesheet = home.compile("1.0", "<xsl:import href='part.xsl'/>").unwrap();
    assert_eq!(apply(&stylesheet, "<a>köln</a>").unwrap(), "KÖLN");
}

#[test]
fn mistakes_are_reported_with_their_place() {
    let home = Home::new();
    let cases = [
        (value_of("nope()"), ErrorKind::Syntax, "nope"),
        (value_of("error((), name(*))"), ErrorKind::Failed, "a"),
        (on_root("<xsl:message terminate='yes'>no good</xsl:message>"), ErrorKind::Failed, "no good"),
    ];
    for (body, kind, cause) in cases {
        let error = home.run("3.0", &body).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
        assert_eq!((error.kind, error.line, error.file), (kind, Some(2), Some(home.path("main.xsl"))));
    }
}

#[test]
fn a_query_gives_each_item_in_its_own_form() {
    let home = Home::new();
    home.write("note.txt", "hello");
    let text = "declare variable $v external; //p:i, //@n, $v, map{'k': 1}, unparsed-text('note.txt')";
    let query = XQuery::compile(text, &[("p", "urn:p")], &home.sandbox()).unwrap();
    let items = query.run(&parse("<a><i xmlns='urn:p' n='1'/></a>"), &[("v", "' or 1")]).unwrap();
    let items: Vec<_> = items.iter().map(|item| (item.text.as_str(), item.is_element)).collect();
    let values = ["1", "' or 1", r#"{"k":1}"#, "hello"].map(|text| (text, false));
    assert_eq!(items[0], (r#"<i xmlns="urn:p" n="1"/>"#, true));
    assert_eq!(items[1..], values);
    assert_eq!(XQuery::compile("for $x in", &[], &home.sandbox()).unwrap_err().kind, ErrorKind::Syntax);
}

#[test]
fn a_process_that_runs_out_of_memory_is_replaced() {
    let home = Home::new();
    let stylesheet = home.compile("3.0", &value_of("name(*)")).unwrap();
    let doubling = "<xsl:function name='my:f'><xsl:param name='s'/>\
        <xsl:sequence select='if ($s) then my:f(concat($s, $s)) else 0'/></xsl:function>";
    let error = home.run("3.0", &format!("{doubling}{}", value_of("my:f(name(*))"))).unwrap_err();
    assert!(error.kind == ErrorKind::Limit && error.cause.contains("memory"), "{error}");
    assert_eq!(apply(&stylesheet, "<again/>").unwrap(), "again");
}
