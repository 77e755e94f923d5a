//! Which of a folder's files have been taken, and which are waiting to hold still.
//!
//! A file stays taken for as long as it is there, which is JobScheduler's blacklist. The identities and
//! versions of the taken files are the duty's memory, and so are committed together with their orders.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::{HashMap, HashSet};

use crate::jobs::sighting::Sighting;

#[derive(Default)]
pub struct Roster {
    files: HashMap<Box<str>, Entry>,
    taken: HashSet<u64>,
    /// `taken` differs from what was last committed.
    is_unsaved: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    seen: Sighting,
    unchanged_since: Instant,
    replaces_taken: bool,
}

/// A file that has held still for long enough.
pub struct Arrival {
    pub name: Box<str>,
    pub seen: Sighting,
    /// It is a taken file that has been written to.
    pub is_edited: bool,
    /// It came in place of a taken file, and the name was not seen to be free in between.
    pub replaces_taken: bool,
    /// Of its content, if it is being taken for the second time.
    pub digest: Option<String>,
}

impl Roster {
    pub fn recall(memory: &str) -> Self {
        let bytes = BASE64_STANDARD.decode(memory).unwrap_or_default();
        Self {
            taken: bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect(),
            ..Self::default()
        }
    }

    pub fn is_unsaved(&self) -> bool {
        self.is_unsaved
    }

    /// The memory, which the caller is to commit.
    pub fn save(&mut self) -> String {
        self.is_unsaved = false;
        BASE64_STANDARD
            .encode(self.taken.iter().flat_map(|identity| identity.to_le_bytes()).collect::<Vec<_>>())
    }

    pub fn taken_count(&self) -> usize {
        self.taken.len()
    }

    pub fn take(&mut self, arrival: &Arrival) {
        self.taken.extend([arrival.seen.identity, arrival.seen.version]);
        self.is_unsaved = true;
    }

    pub fn give_back(&mut self, seen: Sighting) {
        self.is_unsaved |= self.taken.remove(&seen.identity) | self.taken.remove(&seen.version);
    }

    /// Follows a new listing. `gone` has the names that disappeared before it was made.
    pub fn update(&mut self, listing: Vec<(Box<str>, Sighting)>, gone: &HashSet<Box<str>>, now: Instant) {
        for name in gone {
            if let Some(entry) = self.files.remove(name) {
                self.give_back(entry.seen);
            }
        }
        let mut still_taken = HashSet::default();
        let follow = |(name, seen): (Box<str>, Sighting)| {
            let before = self.files.get(&name);
            still_taken
                .extend([seen.identity, seen.version].into_iter().filter(|id| self.taken.contains(id)));
            let entry = before.copied().filter(|before| before.seen == seen).unwrap_or_else(|| {
                let was_taken =
                    |before: &Entry| before.replaces_taken || self.taken.contains(&before.seen.identity);
                Entry { seen, unchanged_since: now, replaces_taken: before.is_some_and(was_taken) }
            });
            (name, entry)
        };
        self.files = listing.into_iter().map(follow).collect();
        self.is_unsaved |= still_taken.len() != self.taken.len();
        self.taken = still_taken;
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    fn waiting(&self) -> impl Iterator<Item = (&str, &Entry)> {
        let files = self.files.iter().map(|(name, entry)| (&**name, entry));
        files.filter(|(_, entry)| !self.taken.contains(&entry.seen.version))
    }

    /// Those that were unchanged for `steady` when a listing began at `listed`, the oldest first.
    pub fn arrivals(&self, steady: Duration, listed: Instant) -> Vec<Arrival> {
        let steady = self.waiting().filter(|(_, entry)| entry.unchanged_since + steady <= listed);
        let arrival = |(name, entry): (&str, &Entry)| Arrival {
            name: name.into(),
            seen: entry.seen,
            is_edited: self.taken.contains(&entry.seen.identity),
            replaces_taken: entry.replaces_taken,
            digest: None,
        };
        let mut arrivals: Vec<_> = steady.map(arrival).collect();
        arrivals.sort_unstable_by(|a, b| (a.seen.modified, &a.name).cmp(&(b.seen.modified, &b.name)));
        arrivals
    }

    /// When a waiting file should next be looked at. One that was held back at `listed` gets `retry`.
    pub fn next_look(&self, steady: Duration, listed: Instant, retry: Instant) -> Option<Instant> {
        let due = self.waiting().map(|(_, entry)| entry.unchanged_since + steady);
        due.map(|due| if due <= listed { retry } else { due }).min()
    }
}
