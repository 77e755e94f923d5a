//! Stylesheets, schemas and expressions with random mistakes, which take the libraries down their error paths.

use fastrand::Rng;
use jobgate::document::xml::{Document, Error, Schema, Sink, Stylesheet, TreeWriter, XPath};
use proptest::test_runner::Config;
use regex::Regex;

use crate::fixtures::{parse, xsl};

const INPUT: &str = "<a n='1'><i n='2'>x</i><i n='3'/><held><b c='d'>&amp;</b></held></a>";

const STYLESHEET: &str = r#"<xsl:output method="xml" encoding="UTF-8"/><xsl:strip-space elements="a"/>
    <xsl:key name="k" match="i" use="@n"/><xsl:param name="p" select="1"/>
    <xsl:template match="a">
      <xsl:variable name="v"><xsl:copy-of select="held"/></xsl:variable>
      <xsl:element name="r"><xsl:attribute name="b"><xsl:number count="a" format="1"/></xsl:attribute>
        <xsl:for-each select="i"><xsl:sort select="@n" order="descending"/><e n="{@n}"/></xsl:for-each>
        <xsl:apply-templates select="key('k', 2)"><xsl:with-param name="p" select="$p"/></xsl:apply-templates>
        <xsl:if test="exsl:node-set($v)/held"><xsl:value-of select="str:tokenize(., 'x')"/></xsl:if>
        <xsl:call-template name="t"/><xsl:message terminate="no">m</xsl:message>
      </xsl:element>
    </xsl:template>
    <xsl:template name="t"><xsl:copy><xsl:value-of select="format-number($p, '0.0')"/></xsl:copy></xsl:template>"#;

const SCHEMA: &str = r#"<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name="a">
    <complexType><sequence>
      <element name="i" maxOccurs="2"><complexType mixed="true"><attribute name="n" type="int"/></complexType></element>
      <any processContents="skip" minOccurs="1"/></sequence>
      <attribute name="n" use="required"><simpleType>
        <restriction base="string"><pattern value="[0-9]+"/><maxLength value="2"/></restriction>
      </simpleType></attribute></complexType>
    <unique name="u"><selector xpath="i"/><field xpath="@n"/></unique></element></schema>"#;

/// What may stand in an attribute or an expression, and mostly should not.
const WORDS: &str =
    "a i t p 0 -1 yes text int x:y $v $none @n //* . .. / [ ] ( ) { } | , ' * + count( key( document(";

/// `PROPTEST_CASES` changes it.
fn tries() -> usize {
    Config::default().cases as usize
}

fn words(rng: &mut Rng, most: usize) -> String {
    let words = Vec::from_iter(WORDS.split(' '));
    (0..rng.usize(1..=most)).map(|_| words[rng.usize(..words.len())]).collect()
}

/// Changes or removes one attribute.
fn with_mistake(rng: &mut Rng, text: &str, attributes: &Regex) -> String {
    let found = rng.choice(Vec::from_iter(attributes.captures_iter(text))).unwrap();
    let wrong =
        if rng.u8(..5) == 0 { String::new() } else { format!(r#"{}="{}""#, &found[1], words(rng, 2)) };
    let mut text = text.to_owned();
    text.replace_range(found.get_match().range(), &wrong);
    text
}

fn variants(text: &str) -> impl Iterator<Item = String> {
    let (mut rng, attributes) = (Rng::with_seed(5), Regex::new(r#"(\w+)="[^"]*""#).unwrap());
    (0..tries()).map(move |_| with_mistake(&mut rng, text, &attributes))
}

/// [`INPUT`], with what `<held>` holds left as text.
fn written_input() -> Document {
    let mut out = TreeWriter::default();
    out.open("a").attribute("n", "1").open("i").shown("n", 2).text("x").close();
    out.open("i").attribute("n", "3").close().open("held").raw("<b c='d'>&amp;</b>").close().close();
    out.finish(Some("held")).unwrap()
}

#[track_caller]
fn expect_both_outcomes(results: impl Iterator<Item = Result<(), Error>>) {
    let errors = Vec::from_iter(results.filter_map(Result::err));
    assert!(errors.iter().all(|error| !error.cause.is_empty()), "{errors:?}");
    assert!((tries() / 10..tries()).contains(&errors.len()), "{} of {} failed", errors.len(), tries());
}

#[test]
fn a_stylesheet_with_a_mistake_runs_or_names_a_cause() {
    let run = |body: &str| {
        let stylesheet = Stylesheet::embedded(&xsl("1.0", body))?;
        let outputs = [parse(INPUT), written_input()].map(|mut input| stylesheet.transform(&mut input, &[]));
        outputs.into_iter().try_for_each(|output| output?.serialize().map(drop))
    };
    assert_eq!(run(STYLESHEET), Ok(()));
    expect_both_outcomes(variants(STYLESHEET).map(|body| run(&body)));
}

#[test]
fn a_schema_with_a_mistake_validates_or_names_a_cause() {
    let run = |text: &str| Schema::from_text(text)?.validate(parse(INPUT).root());
    assert_eq!(run(SCHEMA), Ok(()));
    expect_both_outcomes(variants(SCHEMA).map(|text| run(&text)));
}

#[test]
fn any_expression_gives_a_value_or_names_a_cause() {
    let (mut rng, input) = (Rng::with_seed(5), parse(INPUT));
    let mut run = || XPath::compile(&words(&mut rng, 4), &[])?.string(input.root()).map(drop);
    expect_both_outcomes((0..tries()).map(|_| run()));
}
