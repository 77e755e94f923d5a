//! What the kernel reports about a folder between two listings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use notify::event::{AccessKind, ModifyKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::model::file_orders::FileOrderSource;

/// A file can be changed without being opened, and then no close follows.
const LONGEST_PAUSE_IN_WRITING: Duration = Duration::from_secs(600);

pub struct Events {
    shared: Arc<Shared>,
    watcher: Option<RecommendedWatcher>,
}

#[derive(Default)]
struct Shared {
    wake: Notify,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    gone: HashSet<Box<str>>,
    /// Written to and not closed since.
    writing: HashMap<Box<str>, Instant>,
    folder_is_gone: bool,
}

impl Events {
    /// Blocks. Where the folder cannot be watched, there are no events.
    pub fn watch(source: &Arc<FileOrderSource>) -> Self {
        let shared = Arc::<Shared>::default();
        let (noted, watched) = (shared.clone(), source.clone());
        let handler =
            move |event: notify::Result<Event>| event.iter().for_each(|event| noted.note(event, &watched));
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let watcher = RecommendedWatcher::new(handler, config).and_then(|mut watcher| {
            watcher.watch(&source.directory, RecursiveMode::NonRecursive).map(|()| watcher)
        });
        Self { shared, watcher: watcher.ok() }
    }

    pub fn is_watching(&self) -> bool {
        self.watcher.is_some()
    }

    pub async fn next(&self) {
        self.shared.wake.notified().await;
    }

    /// The folder was removed or renamed, so that a new one of its name is not watched.
    pub fn is_stale(&self) -> bool {
        self.shared.notes.lock().folder_is_gone
    }

    /// The names that have disappeared since the last call, if only for a moment.
    pub fn take_gone(&self) -> HashSet<Box<str>> {
        let mut notes = self.shared.notes.lock();
        notes.writing.retain(|_, written| written.elapsed() < LONGEST_PAUSE_IN_WRITING);
        std::mem::take(&mut notes.gone)
    }

    pub fn is_being_written(&self, name: &str) -> bool {
        self.shared.notes.lock().writing.contains_key(name)
    }
}

impl Shared {
    fn note(&self, event: &Event, source: &FileOrderSource) {
        let mut notes = self.notes.lock();
        let Some(path) = event.paths.first() else {
            // Events were lost, and closes may be among them.
            notes.writing.clear();
            return self.wake.notify_one();
        };
        let has_left = matches!(
            event.kind,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From))
        );
        if *path == source.directory {
            notes.folder_is_gone |= has_left;
            return self.wake.notify_one();
        }
        let name = path.file_name().and_then(|name| name.to_str());
        let Some(name) = name.filter(|name| source.rule_for(name).is_some()) else { return };
        match event.kind {
            EventKind::Modify(ModifyKind::Data(_)) => {
                notes.writing.insert(name.into(), Instant::now());
                return;
            }
            EventKind::Access(AccessKind::Close(_)) => _ = notes.writing.remove(name),
            _ if has_left => {
                notes.writing.remove(name);
                notes.gone.insert(name.into());
            }
            _ => {}
        }
        self.wake.notify_one();
    }
}
