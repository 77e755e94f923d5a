//! Calls to a test gateway.

use quick_xml::escape::escape;
use reqwest::{Body, ClientBuilder, Method, RequestBuilder};

use super::{Answer, PATIENCE, Server, eventually};

pub fn http_client() -> ClientBuilder {
    // It fails only if another test has installed it.
    (*jobgate::tls::provider()).clone().install_default().ok();
    let builder = reqwest::Client::builder().no_proxy().timeout(PATIENCE * 2);
    builder.redirect(reqwest::redirect::Policy::none()).tls_certs_only([])
}

pub async fn send(request: RequestBuilder) -> Answer {
    let response = request.send().await.expect("the gateway answers");
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Answer { status, headers, body: response.bytes().await.expect("the answer is whole") }
}

/// A SOAP 1.1 envelope around `body`, in which the prefix `sos` is declared.
pub fn envelope(body: &str) -> String {
    format!(
        r#"<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"
             xmlns:sos="http://www.sos-berlin.com/scheduler"><soap:Body>{body}</soap:Body></soap:Envelope>"#
    )
}

impl Server {
    /// To be completed, and given to [`send`].
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, self.url(path))
    }

    pub async fn get(&self, path: &str) -> Answer {
        send(self.request(Method::GET, path)).await
    }

    /// Labelled as XML.
    pub async fn post(&self, path: &str, body: impl Into<Body>) -> Answer {
        self.post_as(path, "text/xml", body).await
    }

    pub async fn post_as(&self, path: &str, content_type: &str, body: impl Into<Body>) -> Answer {
        send(self.request(Method::POST, path).header("content-type", content_type).body(body)).await
    }

    /// An XML command that may fail.
    pub async fn try_command(&self, xml: &str) -> Answer {
        self.post("/", xml.to_owned()).await
    }

    /// An XML command that must succeed.
    pub async fn command(&self, xml: &str) -> Answer {
        let answer = self.try_command(xml).await.expect_status(200);
        assert_eq!(answer.xpath("/spooler/answer/ERROR/@text"), "", "{xml}");
        answer
    }

    /// Returns the order's id.
    pub async fn add_order(&self, chain: &str, params: &[(&str, &str)]) -> String {
        let param = |&(name, value): &(&str, &str)| {
            format!(r#"<param name="{}" value="{}"/>"#, escape(name), escape(value))
        };
        let (chain, params) = (escape(chain), params.iter().map(param).collect::<String>());
        let command = format!(r#"<add_order job_chain="{chain}"><params>{params}</params></add_order>"#);
        self.command(&command).await.order_id()
    }

    /// The order's `<show_history>`, with logs.
    pub async fn history(&self, id: &str) -> Answer {
        self.try_command(&format!(r#"<show_history order="{}" what="log"/>"#, escape(id))).await
    }

    /// Returns the order's history, once it exists and has one of these statuses.
    pub async fn wait_for_status(&self, id: &str, statuses: &[&str]) -> Answer {
        eventually(&format!("order {id} to be {statuses:?}"), async || {
            let history = self.history(id).await;
            statuses.contains(&&*history.xpath("/spooler/answer/history/order/@status")).then_some(history)
        })
        .await
    }

    pub async fn wait_until_ended(&self, id: &str) -> Answer {
        self.wait_for_status(id, &["succeeded", "failed", "cancelled"]).await
    }

    /// Adds an order, and returns its history when it has ended.
    pub async fn run_order(&self, chain: &str, params: &[(&str, &str)]) -> Answer {
        self.wait_until_ended(&self.add_order(chain, params).await).await
    }
}
