//! Plain documents are built without libxml2's parser. Both ways must accept the same, and give the same tree.

use fastrand::Rng;
use jobgate::document::xml::{Document, Limits, Node, Sink, Stylesheet, TreeWriter, Writer};

use crate::fixtures::{on_root, xsl};

/// An instruction is unusual, so with one after the root it is libxml2 that reads the document.
fn by_libxml2(text: &str) -> Option<Document> {
    Document::parse_str(&format!("{text}<?libxml2?>"), &Limits::default()).ok()
}

fn describe(node: Node) -> String {
    let attributes: String = node.attributes().map(describe).collect();
    let within: String = node.nodes().map(describe).collect();
    let line = node.children().next().map(Node::line);
    let declared: Vec<_> = node.declared_namespaces().collect();
    let name = (node.kind(), node.namespace(), node.prefix(), node.name());
    format!("({name:?} {declared:?} {line:?} {:?} [{attributes}] {within})", node.text())
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn element(rng: &mut Rng, depth: usize) -> String {
    const ATTRIBUTES: [&str; 12] = [
        " x='1'",
        "\n y=\"a\tb\r\nc\"",
        " p:x='&lt;&#10;&quot;'",
        " z=''",
        " é = '>'",
        " xmlns='urn:d'",
        " xmlns=''",
        " xmlns:p='urn:other'",
        " xmlns:q='urn:p'",
        " q:w='2'",
        " xml:lang='de'",
        " xy='\u{f8ff}'",
    ];
    const TEXTS: [&str; 10] = [
        "t",
        " \n ",
        "\r\n",
        "&amp;",
        "&#x1F600;",
        "&#13;",
        "<![CDATA[<&\r]]>",
        "<!-- c\n -->",
        "]] >",
        "Köln\u{85}",
    ];
    let name = pick(rng, &["a", "b-1", "p:a", "_c.d", "ü"]);
    let attributes: String = (0..rng.usize(..3)).map(|_| pick(rng, &ATTRIBUTES)).collect();
    let attributes = if depth == 0 { format!(" xmlns:p='urn:p'{attributes}") } else { attributes };
    if depth == 3 || rng.u8(..5) == 0 {
        return format!("<{name}{attributes}{}/>", pick(rng, &["", " ", "\n"]));
    }
    let part =
        |rng: &mut Rng| if rng.bool() { element(rng, depth + 1) } else { pick(rng, &TEXTS).to_owned() };
    let within: String = (0..rng.usize(..4)).map(|_| part(rng)).collect();
    format!("<{name}{attributes}>{within}</{name}{}>", pick(rng, &["", " "]))
}

fn damage(rng: &mut Rng, text: &mut String) {
    const STRAYS: [&str; 24] = [
        "<",
        ">",
        "&",
        "\"",
        "'",
        ":",
        "=",
        "/",
        " ",
        "-",
        "1",
        "]]>",
        "&#0;",
        "&#xFFFE;",
        "&#xD800;",
        "&#+65;",
        "&#X41;",
        "&nbsp;",
        "\u{1}",
        "\u{ffff}",
        "\u{c}",
        "<a/>",
        "<![CDATA[]]>",
        "<!--->",
    ];
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    let end = if rng.bool() { at } else { text.ceil_char_boundary(at + 1) };
    let stray = if rng.u8(..4) == 0 { "" } else { pick(rng, &STRAYS) };
    text.replace_range(at..end, stray);
}

#[test]
fn both_ways_of_reading_agree() {
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut text =
            [pick(&mut rng, &["", "\n", "<!--c-->"]), &element(&mut rng, 0), pick(&mut rng, &["", "\n"])]
                .concat();
        (0..rng.usize(..3)).for_each(|_| damage(&mut rng, &mut text));
        let built = Document::parse_str(&text, &Limits::default()).ok();
        accepted += usize::from(built.is_some());
        let tree = |document: Document| (document.root().line(), describe(document.root()));
        assert_eq!(built.map(tree), by_libxml2(&text).map(tree), "{text:?}");
    }
    assert!(accepted > 4000, "only {accepted} documents were well-formed");
}

#[test]
fn lines_are_counted_past_65535() {
    let text = format!("<a>{}<b>t</b><c/></a>", "\n".repeat(70_000));
    let lines = |document: Document| document.root().children().map(Node::line).collect::<Vec<_>>();
    assert_eq!(
        lines(Document::parse_str(&text, &Limits::default()).unwrap()),
        lines(by_libxml2(&text).unwrap())
    );
}

#[test]
fn libxml2_can_change_and_free_a_tree_that_it_did_not_make() {
    let mut document =
        Document::parse_str("<a x='1'> <b>old</b>left<c/>right</a>", &Limits::default()).unwrap();
    let [a, b, c] =
        [document.root(), document.root().child("b").unwrap(), document.root().child("c").unwrap()]
            .map(Node::id);
    document.set_attribute(a, "x", "a longer value");
    document.set_text(b, "new");
    document.remove(c);
    document.append_xml(b, "<d/>").unwrap();
    document.wrap("w", &[("k", "v")]);

    let copy = format!("<xsl:strip-space elements='*'/>{}", on_root("<xsl:copy-of select='.'/>"));
    let output = Stylesheet::embedded(&xsl("1.0", &copy)).unwrap().transform(&mut document, &[]).unwrap();
    assert_eq!(
        output.root().unwrap().to_xml(),
        r#"<w k="v"><a x="a longer value"><b>new<d/></b>leftright</a></w>"#
    );
}

fn write_random(rng: &mut Rng, out: &mut impl Sink, depth: usize) {
    const RAW: &str = "<r xmlns='urn:r' k='&lt;'>t</r>";
    const VALUES: [&str; 7] = [
        "",
        "plain",
        "<&>\"'",
        " a\tb\r\nc ",
        "\0\u{1}\u{ffff}",
        "Köln 😀",
        "longer than one block, and then: &",
    ];
    out.open(pick(rng, &["a", "b.c"]));
    for name in ["x", "y", "z"].into_iter().take(rng.usize(..4)) {
        let value = pick(rng, &VALUES);
        _ = if rng.bool() { out.attribute(name, value) } else { out.shown(name, value) };
    }
    for _ in 0..rng.usize(..4 - depth) {
        write_random(rng, out, depth + 1);
    }
    _ = match rng.u8(..8) {
        0 => out.raw(RAW),
        1 | 2 => out.open("holder").raw(RAW).close(),
        _ => out.text(pick(rng, &VALUES)),
    };
    out.close();
}

#[test]
fn a_document_that_is_written_as_a_tree_equals_its_text() {
    let copy = Stylesheet::embedded(&xsl("1.0", &on_root("<xsl:copy-of select='.'/>"))).unwrap();
    for seed in 0..2000 {
        let (mut text, mut tree) = (Writer::new(), TreeWriter::default());
        write_random(&mut Rng::with_seed(seed), &mut text, 0);
        write_random(&mut Rng::with_seed(seed), &mut tree, 0);
        let expected = Document::parse_str(&text.finish(), &Limits::default()).unwrap().to_xml();

        let mut tree = tree.finish((seed % 2 == 0).then_some("holder")).unwrap();
        let copied = copy.transform(&mut tree, &[]).unwrap().root().unwrap().to_xml();
        assert_eq!(Document::parse_str(&copied, &Limits::default()).unwrap().to_xml(), expected, "{seed}");
    }
}
