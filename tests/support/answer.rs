//! An HTTP response, and ways to look into it.

use std::io::Write;
use std::process::Command;

use bytes::Bytes;
use http::HeaderMap;

/// The prefixes that an XPath may use.
const NAMESPACES: [(&str, &str); 7] = [
    ("soap", "http://schemas.xmlsoap.org/soap/envelope/"),
    ("soap12", "http://www.w3.org/2003/05/soap-envelope"),
    ("sos", "http://www.sos-berlin.com/scheduler"),
    ("wsdl", "http://schemas.xmlsoap.org/wsdl/"),
    ("xs", "http://www.w3.org/2001/XMLSchema"),
    ("wsa", "http://www.w3.org/2005/08/addressing"),
    ("wsa04", "http://schemas.xmlsoap.org/ws/2004/08/addressing"),
];

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// Empty if there is no such header.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.text()))
    }

    /// The expression's string value; `count(…)` gives digits.
    #[track_caller]
    pub fn xpath(&self, expression: &str) -> String {
        xpath(&self.body, expression)
    }

    /// The string value of each node that the expression selects.
    #[track_caller]
    pub fn xpath_all(&self, expression: &str) -> Vec<String> {
        let count: usize = self.xpath(&format!("count({expression})")).parse().unwrap();
        (1..=count).map(|position| self.xpath(&format!("({expression})[{position}]"))).collect()
    }

    #[track_caller]
    pub fn expect_status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn expect_text(self, part: &str) -> Self {
        assert!(self.text().contains(part), "`{part}` is not in: {}", self.text());
        self
    }

    /// From the answer to `<add_order>`, or from a service's answer.
    #[track_caller]
    pub fn order_id(&self) -> String {
        let id = self.xpath("/spooler/answer/ok/order/@id | //sos:orderId | //sos:order/sos:id");
        assert!(!id.is_empty(), "no order id in: {}", self.text());
        id
    }
}

/// The expression's string value in a document.
#[track_caller]
pub fn xpath(document: impl AsRef<[u8]>, expression: &str) -> String {
    let prefixes: String = NAMESPACES.map(|(prefix, uri)| format!(r#" xmlns:{prefix}="{uri}""#)).concat();
    let mut stylesheet = tempfile::NamedTempFile::new().unwrap();
    write!(
        stylesheet,
        r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"{prefixes}>
           <xsl:output method="text"/><xsl:template match="/"><xsl:value-of select="{}"/></xsl:template>
           </xsl:stylesheet>"#,
        quick_xml::escape::escape(expression)
    )
    .unwrap();
    let output =
        super::run(Command::new("xsltproc").arg("--huge").arg(stylesheet.path()).arg("-"), &document);
    assert_eq!(output.code, 0, "{}in: {}", output.stderr, String::from_utf8_lossy(document.as_ref()));
    output.stdout
}
