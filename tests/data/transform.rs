use crate::chain::{Fed, SAVE_PAYLOAD};
use crate::support::{MockReply, Setup};

async fn transforming(output: &str, template: &str) -> Fed {
    transforming_in_job("", output, template).await
}

async fn transforming_in_job(attributes: &str, output: &str, template: &str) -> Fed {
    let stylesheet = format!(
        r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
           <xsl:output encoding="ISO-8859-1"/><xsl:param name="who"/>
           <xsl:template match="/">{template}</xsl:template></xsl:stylesheet>"#
    );
    let transform = format!(r#"<transform stylesheet="t.xslt" output="{output}"/>"#);
    let job = format!(r#"name="j1" {attributes}"#);
    let setup = |config: String| Setup::new(&config.replace(r#"name="j1""#, &job)).file("t.xslt", stylesheet);
    Fed::start_with(MockReply::json(r#"{"city": "Köln & Bonn"}"#), &[&transform, SAVE_PAYLOAD], setup).await
}

#[tokio::test]
async fn the_result_becomes_a_payload_in_utf8() {
    let fed = transforming("payload", r#"<to who="{$who}"><xsl:value-of select="//city"/></to>"#).await;
    fed.run(&[("who", "1 or 'x'")]).await.succeeded();
    assert_eq!(fed.server.read("payload"), r#"<to who="1 or 'x'">Köln &amp; Bonn</to>"#);
}

#[tokio::test]
async fn lines_or_an_element_become_parameters() {
    for template in [
        r#"city = <xsl:value-of select="//city"/>&#13;&#10;&#10;sum=1=1"#,
        r#"<params><param name="city" value="{//city}"/><param name="sum">1=1</param></params>"#,
    ] {
        let order = transforming("params", template).await.run(&[]).await.succeeded();
        order.expect_params(&[("city", "Köln & Bonn"), ("sum", "1=1")]);
    }
}

#[tokio::test]
async fn a_result_that_holds_no_parameters_fails_the_step() {
    transforming("params", "just words").await.run(&[]).await.failed_with("`just words` is not name=value");
}

#[tokio::test]
async fn a_long_transform_ends_its_step_at_the_timeout() {
    let endless = r#"<xsl:for-each select="//node()">"#.repeat(30) + &"</xsl:for-each>".repeat(30);
    let fed = transforming_in_job(r#"timeout="0.2""#, "payload", &endless).await;
    fed.run(&[]).await.failed_with("SCHEDULER-272");
}
