//! How a waiting delivery finds its `<http>` in a configuration that may have been edited since.

use serde::{Deserialize, Serialize};

use super::access::sha256;
use super::definitions::Definitions;
use super::notify::Notify;
use super::order::Target;
use super::path::ObjectPath;

/// Part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addressee {
    /// A `<notify>` of this chain or job, or else of the whole configuration.
    Notify {
        owner: Option<Target>,
        mark: Mark,
        /// The calls of all that the owner had for the same occasion, in their order.
        calls: Vec<Fingerprint>,
    },
    /// The `<ack>` of an `<http_order_source>`.
    Ack { chain: ObjectPath, duty: String },
}

/// What a `<notify>` is known by, as it has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// Of `on`, `state` and `<when>`.
    pub occasion: Fingerprint,
    /// Of the `<http>`.
    pub call: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Indentation does not count.
    pub fn of(text: &str) -> Self {
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Self(sha256(words.as_bytes()).first_chunk().copied().map_or(0, u64::from_le_bytes))
    }
}

impl Addressee {
    pub fn among(owner: Option<&Target>, mark: Mark, list: &[Notify]) -> Self {
        let calls = for_occasion(list, mark).map(|(call, _)| call).collect();
        Self::Notify { owner: owner.cloned(), mark, calls }
    }

    /// The hidden job that has the `<http>` now.
    pub fn job<'a>(&self, definitions: &'a Definitions) -> Option<&'a ObjectPath> {
        match self {
            Self::Notify { owner, mark, calls } => {
                let list = match owner {
                    Some(Target::Chain(chain)) => &definitions.chains.get(chain)?.notify,
                    Some(Target::Job(job)) => &definitions.jobs.get(job)?.notify,
                    None => &definitions.notify,
                };
                let unchanged =
                    list.iter().find(|notify| notify.mark.is_some_and(|now| now.call == mark.call));
                unchanged.map(|notify| &notify.job).or_else(|| corrected(*mark, calls, list))
            }
            Self::Ack { chain, duty } => {
                let sources = &definitions.chains.get(chain)?.http_sources;
                sources.iter().find(|source| source.duty == *duty)?.ack.as_ref()
            }
        }
    }
}

/// Where as many calls for one occasion are new as have gone, the new ones are the old ones, corrected.
fn corrected<'a>(mark: Mark, before: &[Fingerprint], list: &'a [Notify]) -> Option<&'a ObjectPath> {
    let now: Vec<_> = for_occasion(list, mark).collect();
    let gone: Vec<_> = before.iter().filter(|old| now.iter().all(|(call, _)| call != *old)).collect();
    let new: Vec<_> = now.iter().filter(|(call, _)| !before.contains(call)).collect();
    let index = gone.iter().position(|old| **old == mark.call)?;
    (new.len() == gone.len()).then(|| new[index].1)
}

/// The call and the job of each `<notify>` that has the same occasion.
fn for_occasion(list: &[Notify], mark: Mark) -> impl Iterator<Item = (Fingerprint, &ObjectPath)> {
    list.iter().filter_map(move |notify| {
        notify.mark.filter(|other| other.occasion == mark.occasion).map(|other| (other.call, &notify.job))
    })
}
