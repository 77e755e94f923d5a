use jobgate::document::xml::{ErrorKind, Stylesheet};

use crate::fixtures::{Home, apply, on_root, parse, value_of, xsl};

fn embedded(body: &str) -> Stylesheet {
    Stylesheet::embedded(&xsl("1.0", body)).unwrap()
}

/// Calls a template that calls itself with `next` while `test` holds, inside `<n>` if it `nests`.
fn recursion(first: &str, test: &str, next: &str, nests: bool) -> Stylesheet {
    let call = |value| {
        format!(
            "<xsl:call-template name='t'><xsl:with-param name='v' select=\"{value}\"/></xsl:call-template>"
        )
    };
    let again = if nests { format!("<n>{}</n>", call(next)) } else { format!("x{}", call(next)) };
    embedded(&format!(
        "<xsl:output method='text'/>{}<xsl:template name='t'><xsl:param name='v'/>\
         <xsl:if test='{test}'>{again}</xsl:if></xsl:template>",
        on_root(&call(first))
    ))
}

#[test]
fn parameters_are_strings_and_never_expressions() {
    let stylesheet = embedded(&format!("<xsl:param name='p' select='0'/>{}", value_of("$p")));
    for value in ["1 + 1", "it's \"both\"", "", "Köln"] {
        let output = stylesheet.transform(&mut parse("<a/>"), &[("odd:name", "x"), ("p", value)]).unwrap();
        assert_eq!(output.text().unwrap(), value);
    }
    assert_eq!(apply(&stylesheet, "<a/>").unwrap(), "0");
}

#[test]
fn exslt_and_keys_work_call_after_call() {
    let key = "<xsl:key name='k' match='i' use='@n'/>";
    let stylesheet =
        embedded(&format!("{key}{}", value_of("concat(key('k', 2), count(str:tokenize('a b c')))")));
    let mut input = parse("<a><i n='1'>x</i><i n='2'>y</i></a>");
    for _ in 0..3 {
        assert_eq!(stylesheet.transform(&mut input, &[]).unwrap().text().unwrap(), "y3");
    }
}

#[test]
fn bytes_declaration_and_charset_agree() {
    let stylesheet = embedded(&format!("<xsl:output encoding='ISO-8859-1'/>{}", on_root("<r><e>é€</e></r>")));
    let output = stylesheet.transform(&mut parse("<a/>"), &[]).unwrap();
    let declaration = b"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n".as_slice();
    let whole = output.serialize().unwrap();
    assert_eq!(whole.content_type(), "text/xml; charset=ISO-8859-1");
    assert_eq!(whole.bytes, [declaration, b"<r><e>\xe9&#8364;</e></r>\n"].concat());
    let part = output.serialize_element(output.root().unwrap().child("e").unwrap().id()).unwrap();
    assert_eq!(part.bytes, [declaration, b"<e>\xe9&#8364;</e>\n"].concat());
}

#[test]
fn html_output_is_labelled_and_written_as_html() {
    let output = embedded(&on_root("<html><br/></html>")).transform(&mut parse("<a/>"), &[]).unwrap();
    assert_eq!(output.serialize().unwrap().media_type, "text/html");
    assert_eq!(output.text().unwrap().trim(), "<html><br></html>");
}

#[test]
fn a_result_outlives_its_stylesheet_and_its_input() {
    let result =
        |body| embedded(&on_root(body)).transform(&mut parse("<a>x</a>"), &[]).unwrap().into_document();
    let mut document = result("<r><xsl:copy-of select='*'/></r>").unwrap();
    document.wrap("outer", &[]);
    assert_eq!(apply(&embedded(&value_of("outer/r/a")), &document.to_xml()).unwrap(), "x");
    assert!(result("<one/><two/>").is_err() && result("text").is_err());
}

#[test]
fn stripping_space_leaves_the_input_as_it_was() {
    let stylesheet = embedded(&format!("<xsl:strip-space elements='*'/>{}", value_of("count(//text())")));
    let mut input = parse("<a> <b/> </a>");
    assert_eq!(stylesheet.transform(&mut input, &[]).unwrap().text().unwrap(), "0");
    assert_eq!(input.to_xml(), "<a> <b/> </a>");
}

#[test]
fn messages_belong_to_their_call() {
    let stylesheet = embedded(&on_root(
        "<xsl:message>seen</xsl:message><xsl:if test='bad'><xsl:message terminate='yes'>no good</xsl:message></xsl:if>",
    ));
    assert_eq!(apply(&stylesheet, "<bad/>").unwrap_err().to_string(), "no good");
    assert_eq!(stylesheet.transform(&mut parse("<a/>"), &[]).unwrap().messages(), ["seen"]);
}

#[test]
fn a_mistake_is_reported_with_file_and_line_but_its_text_has_no_path() {
    let home = Home::new();
    let cases = [
        (on_root("<a>"), ErrorKind::Syntax, "mismatch"),
        (value_of("a["), ErrorKind::Syntax, "a["),
        (on_root("<xsl:nope/>"), ErrorKind::Syntax, "nope"),
        ("<xsl:import href='gone.xsl'/>".to_owned(), ErrorKind::Missing, "gone.xsl"),
        (value_of("$unknown"), ErrorKind::Failed, "unknown"),
        (on_root("<xsl:call-template name='absent'/>"), ErrorKind::Failed, "absent"),
    ];
    for (body, kind, cause) in cases {
        let error = home.run("1.0", &body).unwrap_err();
        assert_eq!((error.kind, error.line), (kind, Some(2)), "{error:?}");
        assert_eq!(error.file, Some(home.path("main.xsl")));
        assert!(error.cause.contains(cause) && !error.to_string().contains("config"), "{error}");
    }
}

#[test]
fn imports_are_listed_and_may_be_saved_in_any_form() {
    let home = Home::new();
    let text = format!(
        "\u{feff}\r\n<?xml version='1.0'?><!DOCTYPE x [<!ENTITY e 'é'>]>{}",
        xsl("1.0", &value_of("'&e;'"))
    );
    let part = home.write("lib/part.xsl", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let stylesheet = home.compile("1.0", "<xsl:import href='lib/part.xsl'/>").unwrap();
    assert_eq!(stylesheet.files(), [home.path("main.xsl"), part]);
    assert!(stylesheet.is_in_process());
    assert_eq!(apply(&stylesheet, "<a/>").unwrap(), "é");
    assert!(home.compile("1.0", "<xsl:include href='main.xsl'/>").is_err());
}

#[test]
fn deep_recursion_that_ends_succeeds() {
    assert_eq!(apply(&recursion("3000", "$v > 0", "$v - 1", false), "<a/>").unwrap().len(), 3000);
}

#[test]
fn a_runaway_stylesheet_fails_its_own_call() {
    let function = "<func:function name='my:f'><func:result select='my:f()'/></func:function>";
    let evaluating = "<xsl:variable name='e' select=\"'dyn:evaluate($e)'\"/>";
    let each = "<xsl:for-each select='//i'>".repeat(4) + &"</xsl:for-each>".repeat(4);
    let cases = [
        (recursion("1", "true()", "$v", false), "recursion"),
        (recursion("'x'", "true()", "concat($v, $v)", false), "memory"),
        (recursion("2000", "$v > 0", "$v - 1", true), "nested"),
        (embedded(&format!("{function}{}", value_of("my:f()"))), "recursion"),
        (embedded(&format!("{evaluating}{}", value_of("dyn:evaluate($e)"))), "recursion"),
        (embedded(&on_root(&each)), "work"),
    ];
    for (stylesheet, cause) in cases {
        let error = apply(&stylesheet, &format!("<a>{}</a>", "<i/>".repeat(500))).unwrap_err();
        // Under valgrind, the time runs out before the steps do.
        let is_late = cause == "work" && error.cause.contains("limit on time");
        assert!(error.cause.contains(cause) || is_late, "{cause}: {error:?}");
        assert_eq!(apply(&embedded(&value_of("1 + 1")), "<a/>").unwrap(), "2");
    }
}

#[test]
fn many_threads_share_one_stylesheet() {
    let stylesheet = embedded(&format!(
        "<xsl:param name='p'/><xsl:key name='k' match='i' use='@n'/>{}",
        on_root(
            "<xsl:message><xsl:value-of select='$p'/></xsl:message><r><xsl:copy-of select='key(\"k\", $p)'/></r>"
        )
    ));
    let call = |number: usize| {
        let mut input = parse(&format!("<a><i n='{number}'><e{number}/></i></a>"));
        stylesheet.transform(&mut input, &[("p", &number.to_string())]).unwrap()
    };
    std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3, 4, 5, 6, 7].map(|thread| {
            scope.spawn(move || (thread * 200..thread * 200 + 200).map(call).collect::<Vec<_>>())
        });
        for (number, output) in threads.into_iter().flat_map(|thread| thread.join().unwrap()).enumerate() {
            assert_eq!(
                output.root().unwrap().to_xml(),
                format!(r#"<r><i n="{number}"><e{number}/></i></r>"#)
            );
            assert_eq!(output.messages(), [number.to_string()]);
        }
    });
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_long_transform_lets_other_tasks_run() {
    let long = tokio::spawn(async move {
        let stylesheet = embedded(&value_of("count(//i[count(//i) > 0])"));
        let mut input = parse(&format!("<a>{}</a>", "<i/>".repeat(3000)));
        tokio::task::yield_now().await;
        let other = tokio::spawn(async {});
        let text = stylesheet.transform(&mut input, &[]).unwrap().text().unwrap();
        (text, other.is_finished())
    });
    assert_eq!(long.await.unwrap(), ("3000".to_owned(), true));
}
