//! Forwarding.

use crate::support::{Mock, MockReply, Server, Setup, envelope, xpath};
use crate::{chain_with, ok, redirect};

#[tokio::test]
async fn a_result_is_transformed_and_posted_until_it_is_taken() {
    let mock = Mock::replying([MockReply::status(204), MockReply::status(202)]);
    let stylesheet = format!(
        r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
             <xsl:template match="/order">
               <service_request url="{}"><content>
                 <result id="{{@id}}" job="{{@last_job}}"><xsl:value-of select=".//param[@name='city']/@value"/></result>
               </content></service_request>
             </xsl:template>
           </xsl:stylesheet>"#,
        mock.url("/results")
    );
    let service = r#"<http_server><web_service name="s" url_path="/s" forward_xslt_stylesheet="forward.xslt">
                       <params><param name="jobchain" value="call"/></params>
                     </web_service></http_server>"#;
    let config = chain_with(r#"<set><param name="city" value="Köln"/></set>"#, "") + service;
    let mut server = Setup::new(&config).file("forward.xslt", stylesheet).start().await;
    let id = server.post("/s", envelope("<sos:addOrder/>")).await.order_id();
    mock.wait_for(1).await;
    server.restart().await;

    let request = &mock.wait_for(2).await[1];
    assert_eq!(request.header("content-type"), "text/xml; charset=utf-8");
    let values = ["/result/@id", "/result/@job", "/result"].map(|path| xpath(&request.body, path));
    assert_eq!(values, [&id, "call", "Köln"]);
}

#[tokio::test]
async fn a_service_request_command_is_posted_and_follows_no_redirect() {
    let other = ok();
    let mock = Mock::replying([redirect(307, &other.base_url), MockReply::status(200)]);
    let server = Server::start("").await;
    let url = mock.base_url.clone();
    server
        .command(&format!(r#"<service_request url="{url}"><content><ping/></content></service_request>"#))
        .await;
    assert!(
        mock.wait_for(2).await.iter().all(|request| request.method == "POST" && request.text() == "<ping/>")
    );
    assert!(other.requests().is_empty());
}
