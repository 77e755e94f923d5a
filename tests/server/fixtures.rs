//! A configuration that most tests share, and a client that writes its own bytes.

use std::io::Write;
use std::net::SocketAddr;

use flate2::Compression;
use flate2::write::GzEncoder;
use reqwest::{Method, RequestBuilder};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use tokio::time::timeout;

use crate::support::{Answer, PATIENCE, Server, envelope, http_client, send};

pub const SHOW_STATE: &str = "<show_state/>";
pub const ADD_ORDER: &str = r#"<add_order job_chain="quick"/>"#;

/// `/async` and `/sync` run at once. `/held` makes the file `began`, and waits for the file `release`.
pub fn config(before: &str, server_attributes: &str, in_server: &str) -> String {
    format!(
        r#"<spooler><config ip_address="127.0.0.1">{before}
        <http_server {server_attributes}>{in_server}
          <web_service name="async" url_path="/async"><params><param name="jobchain" value="quick"/></params></web_service>
          <web_service name="sync" url_path="/sync" job_chain="quick"/>
          <web_service name="held" url_path="/held" job_chain="held"/>
          <web_service name="any" url_path="/any"/>
        </http_server>
        <jobs>
          <job name="nothing" order="yes"><set/></job>
          <job name="hold" order="yes"><script language="shell">
            env > @HOME@/env; echo run >> @HOME@/began
            until [ -e @HOME@/release ]; do sleep 0.02; done
          </script></job>
        </jobs>
        <job_chains>
          <job_chain name="quick">
            <job_chain_node state="work" job="nothing" next_state="done"/><job_chain_node state="done"/>
          </job_chain>
          <job_chain name="held">
            <job_chain_node state="work" job="hold" next_state="done"/><job_chain_node state="done"/>
          </job_chain>
        </job_chains>
        </config></spooler>"#
    )
}

pub async fn plain() -> Server {
    Server::start(&config("", "", "")).await
}

pub async fn limited(limits: &str) -> Server {
    Server::start(&config(&format!("<limits {limits}/>"), "", "")).await
}

pub fn add_order() -> String {
    envelope("<sos:addOrder/>")
}

/// An envelope of exactly this size.
pub fn padded(size: usize) -> String {
    let envelope = add_order();
    envelope.clone() + &" ".repeat(size - envelope.len())
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn post(server: &Server, path: &str, body: impl Into<reqwest::Body>) -> RequestBuilder {
    server.request(Method::POST, path).header("content-type", "text/xml").body(body)
}

pub async fn post_with(server: &Server, path: &str, body: &str, headers: &[(&str, &str)]) -> Answer {
    let request = post(server, path, body.to_owned());
    send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).await
}

/// From another of loopback's addresses.
pub async fn post_from(source: &str, server: &Server, path: &str, body: &str) -> Answer {
    let client = http_client().local_address(Some(source.parse().unwrap())).build().unwrap();
    send(client.post(server.url(path)).header("content-type", "text/xml").body(body.to_owned())).await
}

pub fn error_text(answer: &Answer) -> String {
    answer.xpath("/spooler/answer/ERROR/@text")
}

pub fn fault_text(answer: &Answer) -> String {
    answer.xpath("/soap:Envelope/soap:Body/soap:Fault/faultstring")
}

/// The value on the line of `/metrics` that starts with `series`.
pub async fn metric(server: &Server, series: &str) -> Option<f64> {
    let metrics = server.get("/metrics").await.text();
    metrics.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

pub struct Wire(BufReader<TcpStream>);

impl Wire {
    pub async fn to(server: &Server) -> Self {
        Self::from("127.0.0.1", server).await
    }

    pub async fn from(source: &str, server: &Server) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(SocketAddr::new(source.parse().unwrap(), 0)).unwrap();
        socket.set_nodelay(true).unwrap();
        Self(BufReader::new(socket.connect(server.address().parse().unwrap()).await.unwrap()))
    }

    pub async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        assert!(self.try_send(bytes).await, "the gateway has closed the connection");
    }

    pub async fn try_send(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.write_all(bytes.as_ref()).await.is_ok()
    }

    /// The head of a POST, with `more` headers that each end in CRLF.
    pub async fn send_head(&mut self, path: &str, length: usize, more: &str) {
        let usual = format!("Host: localhost\r\nContent-Type: text/xml\r\nContent-Length: {length}");
        self.send(format!("POST {path} HTTP/1.1\r\n{usual}\r\n{more}\r\n")).await;
    }

    pub async fn half_close(&mut self) {
        self.0.shutdown().await.unwrap();
    }

    async fn read_through(&mut self, end: u8) -> String {
        let mut bytes = Vec::new();
        timeout(PATIENCE, self.0.read_until(end, &mut bytes)).await.unwrap().unwrap();
        String::from_utf8(bytes).unwrap()
    }

    /// Without the NUL that must end it.
    pub async fn raw_answer(&mut self) -> String {
        self.read_through(0).await.strip_suffix('\0').expect("the answer ends with a NUL").to_owned()
    }

    pub async fn http_answer(&mut self) -> Answer {
        let status =
            self.read_through(b'\n').await.split(' ').nth(1).expect("a status line").parse().unwrap();
        let mut answer = Answer { status, headers: Default::default(), body: Default::default() };
        while let Some((name, value)) = self.read_through(b'\n').await.split_once(':') {
            answer.headers.append(name.parse::<http::HeaderName>().unwrap(), value.trim().parse().unwrap());
        }
        let mut body = vec![0; answer.header("content-length").parse().unwrap_or(0)];
        self.0.read_exact(&mut body).await.unwrap();
        Answer { body: body.into(), ..answer }
    }

    /// What comes before the gateway closes or resets the connection.
    pub async fn rest(&mut self) -> String {
        let mut bytes = Vec::new();
        timeout(PATIENCE, self.0.read_to_end(&mut bytes)).await.expect("the connection ends").ok();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
