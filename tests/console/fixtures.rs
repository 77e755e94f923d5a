//! A gateway with something to see, and ways to read its pages.

use regex::Regex;
use reqwest::Method;

use crate::support::{Answer, Server, send};

/// `print` waits for the file `release`, and then fails unless there is a file `paper`.
pub fn config(in_server: &str) -> String {
    format!(
        r#"<http_server>{in_server}
          <web_service name="books" url_path="/books"><params><param name="jobchain" value="books"/></params></web_service>
          <web_service name="quote" url_path="/quote" job_chain="quick">
            <input><param name="copies" type="integer" required="yes" description="How many"/></input>
          </web_service>
        </http_server>
        <jobs>
          <job name="nothing" order="yes"><set/></job>
          <job name="check" order="yes"><script language="shell">echo checked >> @HOME@/checks</script></job>
          <job name="print" order="yes" stop_on_error="no"><script language="shell">
            echo warming up
            until [ -e @HOME@/more ] || [ -e @HOME@/release ]; do sleep 0.02; done
            echo nearly there
            until [ -e @HOME@/release ]; do sleep 0.02; done
            [ -e @HOME@/paper ] || {{ echo out of paper; exit 3; }}
          </script></job>
          <job name="echo" order="yes" stop_on_error="no"><script language="shell">
            echo "$SCHEDULER_PARAM_TEXT"; seq "${{SCHEDULER_PARAM_LINES:-0}}"; exit 1
          </script></job>
          <job name="nightly"><script language="shell">echo ran > @HOME@/nightly</script></job>
        </jobs>
        <job_chains>
          <job_chain name="books">
            <job_chain_node state="check" job="check" next_state="print" error_state="error"/>
            <job_chain_node state="print" job="print" next_state="done" error_state="error"/>
            <job_chain_node state="done"/><job_chain_node state="error"/>
          </job_chain>
          <job_chain name="quick">
            <job_chain_node state="work" job="nothing" next_state="done"/><job_chain_node state="done"/>
          </job_chain>
          <job_chain name="echo">
            <job_chain_node state="echo" job="echo" next_state="done" error_state="error"/>
            <job_chain_node state="done"/><job_chain_node state="error"/>
          </job_chain>
        </job_chains>"#
    )
}

pub async fn gateway() -> Server {
    Server::start(&config("")).await
}

/// By its address inside the console, as a link has it.
pub async fn open(server: &Server, address: &str) -> Answer {
    followed(server, server.get(&format!("/console/{address}")).await).await
}

async fn followed(server: &Server, answer: Answer) -> Answer {
    match answer.status {
        303 => server.get(&format!("/console/{}", answer.header("location"))).await,
        _ => answer,
    }
}

pub async fn submit(server: &Server, address: &str, fields: &[(&str, &str)]) -> Answer {
    let request = server.request(Method::POST, &format!("/console/{address}")).form(fields);
    followed(server, send(request).await).await
}

pub async fn order_page(server: &Server, id: &str) -> Answer {
    let query: String = form_urlencoded::byte_serialize(id.as_bytes()).collect();
    open(server, &format!("find?q={query}")).await.expect_status(200)
}

/// Returns the page that the button leads to.
pub async fn press(server: &Server, page: &Answer, label: &str) -> Answer {
    submit(server, &address_of(page, label), &[]).await.expect_status(200)
}

/// Of the first link or button with this text.
#[track_caller]
pub fn address_of(page: &Answer, label: &str) -> String {
    let pattern = format!(r#"(?:href|formaction)="([^"]*)"[^>]*>{}<"#, regex::escape(label));
    let found = all(page, &pattern).into_iter().next();
    found.unwrap_or_else(|| panic!("nothing is labelled `{label}` in: {}", page.text()))
}

/// The first group of each match, as a browser would read it.
pub fn all(page: &Answer, pattern: &str) -> Vec<String> {
    let (text, pattern) = (page.text(), Regex::new(pattern).unwrap());
    let unescape = |found: regex::Captures| quick_xml::escape::unescape(&found[1]).unwrap().into_owned();
    pattern.captures_iter(&text).map(unescape).collect()
}

pub fn listed_ids(page: &Answer) -> Vec<String> {
    all(page, r#"<a href="order\?run=\d+">([^<]*)<"#)
}
