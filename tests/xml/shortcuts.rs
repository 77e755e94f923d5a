//! Instructions that select by a plain name give what libxslt's XPath gives.

use fastrand::Rng;
use jobgate::document::xml::Stylesheet;

use crate::fixtures::{apply, on_root, xsl};

fn element(rng: &mut Rng, depth: usize) -> String {
    let attributes = [" a='1'", " ab=''", " p:a='2'", " p:b='&lt;3'", " b='4 &amp; 5'", " größe='6'"];
    let mut attributes: Vec<&str> = attributes.into_iter().filter(|_| rng.bool()).collect();
    rng.shuffle(&mut attributes);
    let namespace = rng.choice(["", "", "", " xmlns=''", " xmlns='urn:d'"]).unwrap();
    let name = rng.choice(["a", "b", "ab", "p:a", "größe"]).unwrap();
    let mut content = String::new();
    for _ in 0..rng.usize(..5 - depth) {
        content += &match rng.u8(..12) {
            0 => "<!--a--><?a b?>".to_owned(),
            1 => "<c/>".repeat(rng.usize(60..70)),
            2..6 => rng.choice(["text", " ", "<![CDATA[<&>]]>"]).unwrap().to_owned(),
            _ => element(rng, depth + 1),
        };
    }
    format!("<{name} xmlns:p='urn:p'{namespace}{}>{content}</{name}>", attributes.concat())
}

/// Each instruction with each name, on every kind of node.
fn stylesheet(spell: fn(&str) -> String) -> Stylesheet {
    let instructions = ["a", "b", "größe", "@a", "@b", "@ab", "@größe"].map(spell).map(|xpath| {
        format!(
            "<v><xsl:value-of select='{xpath}'/></v>\
             <u>-<xsl:value-of select='{xpath}' disable-output-escaping='yes'/></u>\
             <xsl:if test='{xpath}'><i/></xsl:if>\
             <xsl:for-each select='{xpath}'><xsl:sort/><f at='{{position()}}' of='{{.}}'/></xsl:for-each>"
        )
    });
    let nodes = "/ | //node()[not(self::c)] | //@* | /*/namespace::p";
    let body = format!("<r><xsl:for-each select='{nodes}'>{}</xsl:for-each></r>", instructions.concat());
    Stylesheet::embedded(&xsl("1.0", &on_root(&body))).unwrap()
}

#[test]
fn a_plain_name_selects_what_it_does_in_brackets() {
    let (plain, bracketed) = (stylesheet(str::to_owned), stylesheet(|xpath| format!("({xpath})")));
    for seed in 0..300 {
        let input = element(&mut Rng::with_seed(seed), 0);
        assert_eq!(apply(&plain, &input).unwrap(), apply(&bracketed, &input).unwrap(), "{input}");
    }
}
