//! WS-Security's UsernameToken, with its password as text or as a digest.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use http::header::WWW_AUTHENTICATE;
use jiff::{SignedDuration, Timestamp};

use super::envelope::Envelope;
use super::fault::Fault;
use crate::api::call::Call;
use crate::api::credentials::{PasswordDigest, challenge_of};
use crate::api::gateway::Gateway;
use crate::api::rejection::Rejection;
use crate::document::xml::{Document, Node};
use crate::model::access::{Access, Authentication, Level, Scheme, User, sha256};
use crate::model::service::Service;

pub(super) const WSSE: &str =
    "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd";
/// How far a token's time may be from ours, either way.
const FRESHNESS: SignedDuration = SignedDuration::from_mins(5);

/// The users of a service, and what they may send.
pub(super) struct Guard<'a> {
    gateway: &'a Gateway,
    service: &'a Service,
    /// Only if it has a scheme.
    authentication: Option<&'a Authentication>,
}

struct Token {
    user: String,
    password: String,
    is_digest: bool,
    nonce: Option<Vec<u8>>,
    created: Option<String>,
}

impl<'a> Guard<'a> {
    pub fn new(gateway: &'a Gateway, service: &'a Service, access: &'a Access) -> Self {
        let authentication = service.authentication.as_ref().or(access.authentication.as_ref());
        Self { gateway, service, authentication: authentication.filter(|users| !users.schemes.is_empty()) }
    }

    /// The server lets a call with no user get this far if its body may still name one.
    pub async fn admit(&self, call: &mut Call, document: Option<&Document>) -> Result<(), Fault> {
        let Some(authentication) = self.authentication.filter(|_| call.user.is_none()) else { return Ok(()) };
        Box::pin(self.admit_by_token(call, document, authentication)).await
    }

    async fn admit_by_token(
        &self,
        call: &mut Call,
        document: Option<&Document>,
        authentication: &Authentication,
    ) -> Result<(), Fault> {
        let header = document.and_then(security_header).filter(|_| self.takes_tokens());
        let token = header.and_then(|header| header.children().find(is_token));
        let token = token.ok_or_else(|| self.refusal("InvalidSecurity", "this address needs credentials"))?;
        let token = self.read(token)?;
        let expires =
            header.and_then(|header| Some(header.child("Timestamp")?.child("Expires")?.text().into_owned()));
        let forgotten_at = self.check_times(&token, expires.as_deref())?;

        let user = self.user_of(&token, authentication, call).await?;
        self.check_level(user)?;
        if let Some(nonce) = &token.nonce {
            let key = format!("nonce\n{}\n{}", user.name, hex::encode(sha256(nonce)));
            if !self.gateway.engine.first_use(key, forgotten_at).await? {
                return Err(self.refusal("FailedAuthentication", "the token's nonce has been used before"));
            }
        }
        call.level = call.level.min(user.level);
        call.user = Some(user.name.clone());
        Ok(())
    }

    /// Takes tokens out of the request, so that nothing further in can store or show them. A header with
    /// nothing else to check goes too, and so counts as understood. Returns whether anything has changed.
    pub fn remove_tokens(&self, document: &mut Document) -> bool {
        let is_for_jobs = !self.takes_tokens() && self.service.understands.iter().any(|known| known == WSSE);
        let envelope = Envelope::read(document.root()).ok().flatten().filter(|_| !is_for_jobs);
        let blocks = envelope.and_then(|envelope| envelope.header).into_iter().flat_map(Node::children);
        let mut removed = Vec::new();
        for header in blocks.filter(|block| block.is(WSSE, "Security")) {
            let is_checked = |child: Node<'_>| is_token(&child) || child.name() == "Timestamp";
            if self.takes_tokens() && header.children().all(is_checked) {
                removed.push(header.id());
            } else {
                removed.extend(header.children().filter(is_token).map(Node::id));
            }
        }
        removed.iter().for_each(|element| document.remove(*element));
        !removed.is_empty()
    }

    fn takes_tokens(&self) -> bool {
        self.authentication
            .is_some_and(|authentication| authentication.schemes.contains(&Scheme::UsernameToken))
    }

    fn read(&self, token: Node<'_>) -> Result<Token, Fault> {
        let invalid = |text| self.refusal("InvalidSecurityToken", text);
        let word = |name| Some(token.child(name)?.text().trim().to_owned()).filter(|word| !word.is_empty());
        let password = token.child("Password").ok_or_else(|| invalid("the token has no Password"))?;
        let nonce = word("Nonce").map(|nonce| BASE64_STANDARD.decode(nonce)).transpose();
        let token = Token {
            user: word("Username").ok_or_else(|| invalid("the token has no Username"))?,
            password: password.text().into_owned(),
            is_digest: password.attribute("Type").is_some_and(|kind| kind.trim().ends_with("PasswordDigest")),
            nonce: nonce.map_err(|_| invalid("the token's Nonce is not base64"))?,
            created: word("Created"),
        };
        if token.is_digest && (token.nonce.is_none() || token.created.is_none()) {
            return Err(invalid("a password digest needs Nonce and Created, or it could be replayed"));
        }
        Ok(token)
    }

    /// Returns when the token is too old on every node, so that its nonce can be forgotten.
    fn check_times(&self, token: &Token, expires: Option<&str>) -> Result<Timestamp, Fault> {
        let now = Timestamp::now();
        let time = |text: &str| {
            let text = text.trim().parse::<Timestamp>();
            text.map_err(|_| {
                self.refusal("InvalidSecurity", "write the header's times as 2030-12-31T23:59:00Z")
            })
        };
        let created = token.created.as_deref().map_or(Ok(now), time)?;
        if now.duration_since(created).abs() > FRESHNESS {
            return Err(
                self.refusal("MessageExpired", "the token was not created within five minutes of now")
            );
        }
        if expires.map(time).transpose()?.is_some_and(|expires| expires < now) {
            return Err(self.refusal("MessageExpired", "the message has expired"));
        }
        Ok(created + FRESHNESS * 2)
    }

    async fn user_of<'u>(
        &self,
        token: &Token,
        users: &'u Authentication,
        call: &Call,
    ) -> Result<&'u User, Fault> {
        let credentials = &self.gateway.credentials;
        let user = match (&token.nonce, &token.created) {
            (Some(nonce), Some(created)) if token.is_digest => {
                let digest = BASE64_STANDARD.decode(token.password.trim()).unwrap_or_default();
                credentials
                    .by_digest(users, &token.user, PasswordDigest { nonce, created, digest: &digest })
                    .await
            }
            _ => credentials.by_password(users, &token.user, token.password.as_bytes(), call.peer).await?,
        };
        user.map(|user| &**user)
            .ok_or_else(|| self.refusal("FailedAuthentication", "the credentials are wrong"))
    }

    fn check_level(&self, user: &User) -> Result<(), Rejection> {
        let is_allowed = match self.service.is_bound() {
            true => user.level.reaches_bound_service(self.service.is_synchronous()),
            false => user.level >= Level::Info,
        };
        let too_low = || format!("the access level `{}` does not reach this address", user.level);
        if is_allowed { Ok(()) } else { Err(Rejection::forbidden(too_low())) }
    }

    fn refusal(&self, code: &'static str, text: &'static str) -> Fault {
        let schemes = self.authentication.into_iter().flat_map(|authentication| &authentication.schemes);
        let rejection = schemes.fold(Rejection::new(StatusCode::UNAUTHORIZED, text), |rejection, scheme| {
            rejection.with_header(WWW_AUTHENTICATE, challenge_of(*scheme))
        });
        Fault::of_security(rejection, code)
    }
}

fn security_header(document: &Document) -> Option<Node<'_>> {
    Envelope::read(document.root()).ok()??.blocks().find(|block| block.is(WSSE, "Security"))
}

fn is_token(node: &Node<'_>) -> bool {
    node.is(WSSE, "UsernameToken")
}
