//! `jobgate order add`.

use std::env;
use std::path::PathBuf;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use reqwest::Method;
use reqwest::header::HeaderValue;
use serde_json::json;

use super::client::order_id;
use super::{Error, Session, view, watch};
use crate::cli::Exit;
use crate::cli::input::{filled, pair, read};
use crate::model::media;

#[derive(clap::Args)]
pub struct Args {
    /// The job chain
    chain: String,
    /// The order's parameters
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    params: Vec<(String, String)>,
    /// A secret parameter, with the environment variable that holds its value
    #[arg(long, value_name = "NAME=VARIABLE", value_parser = pair)]
    secret: Vec<(String, String)>,
    /// A file with the payload, or `-` for stdin; it is sent as base64, which is a third larger
    #[arg(long, value_name = "FILE")]
    payload: Option<PathBuf>,
    /// Its media type; by default XML, JSON, text or bytes, as the content starts
    #[arg(long, value_name = "TYPE", requires = "payload")]
    payload_type: Option<String>,
    /// An id of your own
    #[arg(long, value_parser = order_id)]
    id: Option<String>,
    /// Cancel a live order with that id, rather than refuse this one
    #[arg(long, requires = "id")]
    replace: bool,
    /// Shown in listings
    #[arg(long)]
    title: Option<String>,
    /// When to start: `now+SECONDS`, `never`, or a time such as `2031-03-04 09:15`
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Higher goes first
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    priority: i32,
    /// Start at this node, not the first
    #[arg(long)]
    state: Option<String>,
    /// Makes the command safe to repeat: the same key returns the first order
    #[arg(long, value_parser = key)]
    key: Option<HeaderValue>,
    #[command(flatten)]
    watch: watch::Args,
}

fn key(text: &str) -> Result<HeaderValue, &'static str> {
    HeaderValue::from_bytes(filled(text)?.as_bytes()).map_err(|_| "a key has no control characters")
}

impl Session {
    pub(super) async fn add(&self, args: Args) -> Exit {
        let mut body = json!({
            "job_chain": args.chain,
            "params": IndexMap::<_, _>::from_iter(args.params),
            "secret_params": secrets(args.secret)?,
            "id": args.id,
            "replace": args.replace,
            "title": args.title.unwrap_or_default(),
            "at": args.at,
            "priority": args.priority,
            "state": args.state,
        });
        if let Some(file) = &args.payload {
            let bytes = read(file, u64::MAX)?;
            body["payload_type"] = args.payload_type.as_deref().unwrap_or_else(|| media_type(&bytes)).into();
            body["payload_encoding"] = "base64".into();
            body["payload"] = STANDARD.encode(bytes).into();
        }
        let mut request = self.client.orders(Method::POST, &[]).json(&body);
        if let Some(key) = &args.key {
            request = request.header("idempotency-key", key);
        }
        self.conclude(self.client.send(request).await?, &args.watch, view::id).await
    }
}

fn secrets(variables: Vec<(String, String)>) -> Result<IndexMap<String, String>, Error> {
    // The message leaves the variable out, in case the secret itself was typed there.
    let read = |(name, variable): (String, String)| match env::var(variable) {
        Ok(value) => Ok((name, value)),
        Err(_) => Err(format!("--secret {name}: after `=`, name an environment variable that is set").into()),
    };
    variables.into_iter().map(read).collect()
}

fn media_type(bytes: &[u8]) -> &'static str {
    match media::first_character(bytes) {
        Some(b'<') => "application/xml",
        Some(b'{' | b'[') => "application/json",
        _ if str::from_utf8(bytes).is_ok() => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}
