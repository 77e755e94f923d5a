use jobgate::document::xml::{ErrorKind, XPath};

use crate::fixtures::parse;

fn compile(source: &str) -> XPath {
    XPath::compile(source, &[("p", "urn:p")]).unwrap()
}

#[test]
fn expressions_give_strings_numbers_and_booleans() {
    let document = parse("<a xmlns:q='urn:p'><q:i n='1'>x</q:i><q:i n='2'>y</q:i></a>");
    let cases = [
        ("p:i[last()]", "y"),
        ("//@n", "1"),
        ("sum(//@n) * 10000000000", "30000000000"),
        ("1 div 0", "Infinity"),
        ("count(p:i) = 2", "true"),
        ("namespace::q", "urn:p"),
        ("nothing", ""),
    ];
    for (source, expected) in cases {
        assert_eq!(compile(source).string(document.root()).unwrap(), expected, "{source}");
    }
    assert!(!compile("nothing").boolean(document.root()).unwrap());
    assert!(compile("1").nodes(document.root()).is_err());
}

#[test]
fn a_path_starts_at_any_node() {
    let document = parse("<a><i n='1'/><i n='2'/></a>");
    let items = compile("/a/i").nodes(document.top()).unwrap();
    let values: Vec<_> = items.iter().map(|&item| compile("@n").string(item).unwrap()).collect();
    assert_eq!(values, ["1", "2"]);
}

#[test]
fn mistakes_are_found_when_compiling() {
    for source in ["a[", "", "q:a", "$v", "nope()", "count(1)", &"(".repeat(4000)] {
        assert_eq!(XPath::compile(source, &[]).unwrap_err().kind, ErrorKind::Syntax, "{source}");
    }
}

#[test]
fn the_longest_expression_fits_the_stack() {
    assert_eq!(compile(&["1"; 2048].join("+")).string(parse("<a/>").root()).unwrap(), "2048");
}

#[test]
fn heavy_work_finishes_and_runaway_work_is_stopped() {
    let document = parse(&format!("<a>{}</a>", "<i/>".repeat(500)));
    assert_eq!(compile("count(//i[count(//i) = 500])").string(document.root()).unwrap(), "500");
    let runaway = compile("//i[count(//i[count(//i[count(//i)])])]");
    assert_eq!(runaway.string(document.root()).unwrap_err().kind, ErrorKind::Limit);
}
