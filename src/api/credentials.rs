//! Checks passwords and tokens, for HTTP's headers and for protocols that carry credentials of their own.

use std::hash::BuildHasher;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::PasswordVerifier;
use argon2::password_hash::phc::PasswordHash;
use dashmap::DashMap;
use foldhash::fast::RandomState;
use md5::{Digest, Md5};
use ring::{digest, hmac};
use subtle::ConstantTimeEq;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep_until, timeout};

use super::rejection::Rejection;
use crate::model::access::{Authentication, Password, Scheme, User, sha256};

/// Every failure takes this long, so that its time does not tell whether the user exists.
const FAILURE_TIME: Duration = Duration::from_millis(250);
const LONGEST_WAIT_FOR_HASHING: Duration = Duration::from_secs(10);
const QUEUES: usize = 64;

/// What a UsernameToken sends in place of a password.
#[derive(Clone, Copy)]
pub struct PasswordDigest<'a> {
    pub nonce: &'a [u8],
    pub created: &'a str,
    pub digest: &'a [u8],
}

/// For `WWW-Authenticate`.
pub fn challenge_of(scheme: Scheme) -> &'static str {
    match scheme {
        Scheme::Basic => r#"Basic realm="Scheduler", charset="UTF-8""#,
        Scheme::Bearer => r#"Bearer realm="Scheduler""#,
        Scheme::UsernameToken => r#"WSSE realm="Scheduler", profile="UsernameToken""#,
    }
}

pub struct Credentials {
    /// For each slow hash, a quick tag of the password that has matched it.
    matched: DashMap<String, hmac::Tag, RandomState>,
    tag_key: hmac::Key,
    /// One hash at a time, so that wrong passwords take one core at most.
    hashing: Arc<Semaphore>,
    /// Each address and user queues here first, so that one's flood holds others up by one hash only.
    queues: [Mutex<()>; QUEUES],
    queue_picker: RandomState,
}

impl Default for Credentials {
    fn default() -> Self {
        Self {
            matched: DashMap::default(),
            tag_key: hmac::Key::new(hmac::HMAC_SHA256, uuid::Uuid::new_v4().as_bytes()),
            hashing: Arc::new(Semaphore::new(1)),
            queues: std::array::from_fn(|_| Mutex::new(())),
            queue_picker: RandomState::default(),
        }
    }
}

impl Credentials {
    /// The user, if the password is theirs. The error is 503, when too many checks are waiting.
    pub async fn by_password<'a>(
        &self,
        authentication: &'a Authentication,
        name: &str,
        password: &[u8],
        peer: IpAddr,
    ) -> Result<Option<&'a Arc<User>>, Rejection> {
        let began = Instant::now();
        let user = authentication.users.get(name);
        let matches = match user.and_then(|user| user.password.as_ref()) {
            None => false,
            Some(Password::Plain(plain)) => sha256(plain.as_bytes()).ct_eq(&sha256(password)).into(),
            Some(Password::Md5(hash)) => Md5::digest(password)[..].ct_eq(hash).into(),
            Some(Password::Argon2(hash)) => self.matches_slow_hash(hash, password, peer).await?,
        };
        Ok(delay_failure(user.filter(|_| matches), began).await)
    }

    /// A digest can be checked only against a password that is not hashed.
    pub async fn by_digest<'a>(
        &self,
        authentication: &'a Authentication,
        name: &str,
        given: PasswordDigest<'_>,
    ) -> Option<&'a Arc<User>> {
        let knows_password = |user: &&Arc<User>| {
            let Some(Password::Plain(password)) = &user.password else { return false };
            let input = [given.nonce, given.created.as_bytes(), password.as_bytes()].concat();
            digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, &input).as_ref().ct_eq(given.digest).into()
        };
        delay_failure(authentication.users.get(name).filter(knows_password), Instant::now()).await
    }

    pub async fn by_token<'a>(
        &self,
        authentication: &'a Authentication,
        token: &[u8],
    ) -> Option<&'a Arc<User>> {
        let given = sha256(token);
        let owns_it = |user: &&Arc<User>| user.token_digest.is_some_and(|known| known.ct_eq(&given).into());
        delay_failure(authentication.users.values().find(owns_it), Instant::now()).await
    }

    async fn matches_slow_hash(&self, hash: &str, password: &[u8], peer: IpAddr) -> Result<bool, Rejection> {
        if let Some(matches) = self.recall(hash, password) {
            return Ok(matches);
        }
        let checked =
            timeout(LONGEST_WAIT_FOR_HASHING, Box::pin(self.hash_in_turn(hash, password, peer))).await;
        checked.ok().flatten().ok_or_else(|| Rejection::unavailable("too many passwords wait to be checked"))
    }

    /// A hash has one password, so once that is known, wrong ones need no hashing either.
    fn recall(&self, hash: &str, password: &[u8]) -> Option<bool> {
        let tag = *self.matched.get(hash)?;
        Some(hmac::verify(&self.tag_key, password, tag.as_ref()).is_ok())
    }

    async fn hash_in_turn(&self, hash: &str, password: &[u8], peer: IpAddr) -> Option<bool> {
        let _first_in_queue =
            self.queues[self.queue_picker.hash_one((peer, hash)) as usize % QUEUES].lock().await;
        if let Some(matches) = self.recall(hash, password) {
            return Some(matches);
        }
        let turn = self.hashing.clone().acquire_owned().await.ok()?;
        let (parsed, given) = (PasswordHash::new(hash).ok()?, password.to_vec());
        let hashing = tokio::task::spawn_blocking(move || {
            // The turn ends with the work, even if the caller has hung up.
            let _turn = turn;
            Argon2::default().verify_password(&given, &parsed).is_ok()
        });
        let matches = hashing.await.ok()?;
        if matches {
            self.matched.insert(hash.to_owned(), hmac::sign(&self.tag_key, password));
        }
        Some(matches)
    }
}

async fn delay_failure(user: Option<&Arc<User>>, began: Instant) -> Option<&Arc<User>> {
    if user.is_none() {
        sleep_until(began + FAILURE_TIME).await;
    }
    user
}
