//! Rescans the configuration when the system reports a change to one of its files.
//!
//! Folders are watched rather than files, since editors save by renaming. Events only say when to look: what
//! has changed is decided by the files' stamps.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::RwLock;

use super::live::Live;

/// A save is several events; it counts as complete after this long without one.
const QUIET: Duration = Duration::from_millis(60);
const LONGEST_WAIT: Duration = Duration::from_millis(400);
/// Used only where the system refuses to watch.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const MAX_LINKS: u8 = 40;

enum Signal {
    Changed,
    Stop,
}

/// Watching ends when this is dropped.
pub struct Watcher(Sender<Signal>);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.send(Signal::Stop).ok();
    }
}

impl Live {
    pub fn watch(self: &Arc<Self>) -> io::Result<Watcher> {
        let (sender, signals) = mpsc::channel();
        let watch = Watch {
            live: self.clone(),
            sender: sender.clone(),
            interest: Arc::default(),
            armed: None,
            polls: false,
        };
        thread::Builder::new().name("config".into()).spawn(move || watch.run(&signals))?;
        Ok(Watcher(sender))
    }
}

/// Folders with their inodes: one that was replaced has to be watched anew.
type Folders = BTreeSet<(PathBuf, u64)>;

struct Watch {
    live: Arc<Live>,
    sender: Sender<Signal>,
    interest: Arc<RwLock<Interest>>,
    armed: Option<(Folders, RecommendedWatcher)>,
    polls: bool,
}

impl Watch {
    fn run(mut self, signals: &Receiver<Signal>) {
        loop {
            // Whatever changed before a watch began raised no event, so one more scan follows each change to them.
            let was_covered = self.cover_inputs();
            if was_covered && !self.await_change(signals) {
                return;
            }
            self.live.rescan();
        }
    }

    /// Watches what the configuration depends on now, and says whether all of that was watched already.
    fn cover_inputs(&mut self) -> bool {
        let interest = Interest::of(&self.live);
        let folders = interest.folders_to_watch();
        let same_interest = *self.interest.read() == interest;
        *self.interest.write() = interest;
        if self.armed.as_ref().is_some_and(|(watched, _)| *watched == folders) {
            return same_interest;
        }
        let watcher = self.watch_folders(&folders);
        if let (Err(error), false) = (&watcher, self.polls) {
            tracing::warn!(
                "cannot watch the configuration's folders ({error}); looking once a second instead"
            );
        }
        self.polls = watcher.is_err();
        self.armed = watcher.ok().map(|watcher| (folders, watcher));
        self.polls
    }

    fn watch_folders(&self, folders: &Folders) -> notify::Result<RecommendedWatcher> {
        let (sender, interest) = (self.sender.clone(), self.interest.clone());
        let on_event = move |event: notify::Result<Event>| {
            if event.is_err() || event.is_ok_and(|event| interest.read().includes(&event)) {
                sender.send(Signal::Changed).ok();
            }
        };
        let mut watcher =
            RecommendedWatcher::new(on_event, Config::default().with_event_kinds(EventKindMask::CORE))?;
        for (folder, _) in folders {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                // A folder that went away in the meantime is noticed by the scan that follows.
                Err(error) if folder.exists() => return Err(error),
                _ => {}
            }
        }
        Ok(watcher)
    }

    /// False once it is time to stop.
    fn await_change(&self, signals: &Receiver<Signal>) -> bool {
        let mut patience = if self.polls { POLL_INTERVAL } else { Duration::MAX };
        let mut first_change = None;
        loop {
            match signals.recv_timeout(patience) {
                Ok(Signal::Changed)
                    if first_change.get_or_insert_with(Instant::now).elapsed() < LONGEST_WAIT =>
                {
                    patience = QUIET;
                }
                Ok(Signal::Changed) | Err(RecvTimeoutError::Timeout) => return true,
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return false,
            }
        }
    }
}

/// The paths whose events matter. None has a link before its last part.
#[derive(Default, PartialEq)]
struct Interest {
    /// The inputs, and the links and missing folders on the way to them.
    entries: HashSet<PathBuf>,
    hot_folders: HashSet<PathBuf>,
    resolved: HashMap<PathBuf, PathBuf>,
}

impl Interest {
    fn of(live: &Live) -> Self {
        let loader = live.loader.lock();
        let mut interest = Self::default();
        for input in loader.inputs() {
            let target = interest.resolve(input, MAX_LINKS);
            interest.entries.insert(target);
        }
        interest.hot_folders =
            loader.folders().iter().map(|folder| interest.resolve(folder, MAX_LINKS)).collect();
        interest
    }

    /// Follows a path as the system does, and notes the places at which it could come to lead elsewhere.
    fn resolve(&mut self, path: &Path, links_left: u8) -> PathBuf {
        if let Some(known) = self.resolved.get(path) {
            return known.clone();
        }
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return path.into();
        };
        let folder = self.resolve(parent, links_left);
        let entry = if last == Component::ParentDir {
            folder.parent().unwrap_or(&folder).into()
        } else {
            folder.join(last)
        };
        let target = match entry.read_link() {
            Ok(link) if links_left > 0 => {
                self.entries.insert(entry);
                self.resolve(&folder.join(link), links_left - 1)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.entries.insert(entry.clone());
                entry
            }
            _ => entry,
        };
        self.resolved.insert(path.into(), target.clone());
        target
    }

    fn folders_to_watch(&self) -> Folders {
        let parents = self.entries.iter().filter_map(|entry| entry.parent());
        let folders: HashSet<&Path> = parents.chain(self.hot_folders.iter().map(PathBuf::as_path)).collect();
        folders
            .into_iter()
            .filter_map(|folder| Some((folder.into(), folder.metadata().ok()?.ino())))
            .collect()
    }

    fn includes(&self, event: &Event) -> bool {
        let matters = |path: &PathBuf| {
            let in_hot_folder = path.parent().is_some_and(|folder| self.hot_folders.contains(folder));
            let is_xml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"));
            self.entries.contains(path)
                || self.hot_folders.contains(path)
                || self.resolved.contains_key(path)
                || in_hot_folder && (is_xml || path.is_dir())
        };
        event.need_rescan() || event.paths.iter().any(matters)
    }
}
