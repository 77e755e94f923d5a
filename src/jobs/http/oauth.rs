//! OAuth2 client credentials: a token is fetched once and shared until it expires or is refused.

use std::sync::Arc;
use std::time::{Duration, Instant};

use dashmap::DashMap;
use http::header::ACCEPT;
use reqwest::Client;
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::error::Error;
use super::response::read_body;

const LARGEST_ANSWER: usize = 1 << 20;
/// Bounds the cache where orders bring their own credentials.
const MOST_GRANTS: usize = 1000;
/// A token is replaced when this share of its life is over.
const USABLE_SHARE: f64 = 0.9;

/// All that a token is asked for with.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Grant {
    pub token_url: Url,
    pub client_id: String,
    pub client_secret: String,
    /// The client's credentials go in the form, not in a header.
    pub in_body: bool,
    pub fields: Vec<(&'static str, String)>,
}

struct Token {
    text: String,
    stale_at: Option<Instant>,
}

#[derive(Default)]
pub struct Tokens(DashMap<Grant, Arc<Mutex<Option<Token>>>>);

impl Tokens {
    /// Steps that need the same token wait for one request, also when all of them had it `refused`.
    pub async fn get(&self, client: &Client, grant: &Grant, refused: Option<&str>) -> Result<String, Error> {
        let slot = self.slot(grant);
        let mut slot = slot.lock().await;
        let is_usable = |token: &&Token| {
            Some(token.text.as_str()) != refused && token.stale_at.is_none_or(|time| Instant::now() < time)
        };
        if let Some(token) = slot.as_ref().filter(is_usable) {
            return Ok(token.text.clone());
        }
        let token = request(client, grant).await.map_err(|error| match error {
            Error::Token(_) => error,
            other => Error::Token(other.to_string()),
        })?;
        Ok(slot.insert(token).text.clone())
    }

    fn slot(&self, grant: &Grant) -> Arc<Mutex<Option<Token>>> {
        if let Some(slot) = self.0.get(grant) {
            return slot.clone();
        }
        if self.0.len() >= MOST_GRANTS {
            self.0.clear();
        }
        self.0.entry(grant.clone()).or_default().clone()
    }
}

async fn request(client: &Client, grant: &Grant) -> Result<Token, Error> {
    let mut form = vec![("grant_type", "client_credentials")];
    form.extend(grant.fields.iter().map(|(name, value)| (*name, value.as_str())));
    let mut request = client.post(grant.token_url.clone()).header(ACCEPT, "application/json");
    if grant.in_body {
        form.extend([("client_id", grant.client_id.as_str()), ("client_secret", &grant.client_secret)]);
    } else {
        // RFC 6749, section 2.3.1, has both form-encoded first.
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        request = request.basic_auth(encoded(&grant.client_id), Some(encoded(&grant.client_secret)));
    }
    let asked = Instant::now();
    let mut response = request.form(&form).send().await?;
    let body = read_body(&mut response, LARGEST_ANSWER).await?;
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(text) = answer["access_token"].as_str().filter(|_| response.status().is_success()) else {
        let reason = answer["error"].as_str().unwrap_or("no `access_token`");
        return Err(Error::Token(format!(
            "the token service answered {} with {reason:.100}",
            response.status()
        )));
    };
    let usable = lifetime(&answer["expires_in"]).map(|life| life.mul_f64(USABLE_SHARE));
    Ok(Token { text: text.to_owned(), stale_at: usable.and_then(|usable| asked.checked_add(usable)) })
}

/// Some services send the number as a string.
fn lifetime(seconds: &Value) -> Option<Duration> {
    let seconds = seconds.as_f64().or_else(|| seconds.as_str()?.parse().ok())?;
    Duration::try_from_secs_f64(seconds).ok()
}
