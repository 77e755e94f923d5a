//! Reads a whole configuration, and after that only the parts of it that have changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::assemble::{self, Configuration};
use super::commands::Instruction;
use super::context::Context;
use super::hot_folder::Listing;
use super::objects::{Object, Objects, Part};
use super::reading::Kind;
use super::spooler::body::Body;
use super::spooler::head::Head;

/// Where the head comes from.
pub enum Origin {
    MainFile { file: PathBuf, data_folder: PathBuf },
    HotFolder(PathBuf),
}

impl Origin {
    /// The part holds the problems and the files that were read.
    fn read_head(&self) -> (Head, Part) {
        Part::read(None, |findings, _| match self {
            Self::MainFile { file, data_folder } => Head::read(file, data_folder, findings),
            Self::HotFolder(folder) => Head::of_hot_folder(folder),
        })
    }
}

pub struct Loader {
    origin: Origin,
    /// The last usable one, if there ever was one.
    head: Head,
    last_attempt: Part,
    listing: Listing,
    schedules: Layer,
    objects: Layer,
    /// `None` if they were faulty when the loader was made.
    startup: Option<Vec<Instruction>>,
}

impl Loader {
    pub fn new(origin: Origin) -> Self {
        let (head, last_attempt) = origin.read_head();
        let (schedules, objects) = (Layer::new(&head.context), Layer::new(&head.context));
        let listing = Listing::default();
        let mut loader = Self { origin, head, last_attempt, listing, schedules, objects, startup: None };
        loader.read_objects(true);
        loader
    }

    /// Whether a gateway may start with this configuration.
    pub fn can_start(&self) -> bool {
        self.head.is_usable && self.startup.is_some()
    }

    /// Reads what has changed, and says whether anything had.
    pub fn refresh(&mut self) -> bool {
        let head_is_stale = !self.last_attempt.is_current();
        let mut head_is_new = false;
        if head_is_stale {
            let head;
            (head, self.last_attempt) = self.origin.read_head();
            head_is_new = head.is_usable;
            if head_is_new {
                self.head = head;
            }
        }
        self.read_objects(head_is_new) || head_is_stale
    }

    fn read_objects(&mut self, head_is_new: bool) -> bool {
        let listing = Listing::of(&self.head.context.hot_folder, &self.folders_of_data());
        let mut changed = listing.problems != self.listing.problems;
        self.listing = listing;
        let (head, listing) = (&self.head, &self.listing);

        changed |= self.schedules.set_context(&head.context);
        changed |=
            self.schedules.refresh_main(head, head_is_new, |body, objects| body.read_schedules(objects));
        changed |= self.schedules.refresh_files(listing, |kind| kind == Kind::Schedule);

        changed |= self.objects.set_context(&with_schedules(&head.context, &self.schedules));
        changed |= self.objects.refresh_main(head, head_is_new, |body, objects| {
            body.read_objects(objects);
            let commands = body.read_startup_commands();
            self.startup = self.startup.take().or(commands);
        });
        changed | self.objects.refresh_files(listing, |kind| kind != Kind::Schedule)
    }

    /// Callers choose the names and the content of files in these, so none of those may define anything.
    fn folders_of_data(&self) -> Vec<PathBuf> {
        let Origin::MainFile { data_folder, .. } = &self.origin else { return Vec::new() };
        let orders = self.head.settings.shared_folder.as_ref().unwrap_or(data_folder).join("orders");
        vec![data_folder.clone(), orders]
    }

    pub fn configuration(&self) -> Configuration {
        let mut configuration = assemble::assemble(
            self.parts(),
            &self.listing.problems,
            &self.head.settings,
            &self.objects.context,
        );
        configuration.startup = self.startup.clone().unwrap_or_default();
        configuration
    }

    /// The files whose change would matter, whether they exist or not.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let files = self.parts().flat_map(|part| &part.inputs).map(|stamp| stamp.path.as_path());
        files.chain([self.head.context.hot_folder.as_path()])
    }

    /// The folders in which a new file would matter.
    pub fn folders(&self) -> &[PathBuf] {
        &self.listing.folders
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.last_attempt].into_iter().chain(self.schedules.parts()).chain(self.objects.parts())
    }
}

fn with_schedules(context: &Context, layer: &Layer) -> Arc<Context> {
    let mut context = context.clone();
    for (key, entry) in layer.parts().flat_map(|part| &part.objects.entries) {
        if let Some(Object::Schedule(schedule)) = &entry.object {
            context.calendars.schedules.entry(key.path.clone()).or_insert_with(|| schedule.clone());
        }
    }
    Arc::new(context)
}

/// The parts that are read in one context.
struct Layer {
    context: Arc<Context>,
    main: Part,
    files: BTreeMap<PathBuf, Part>,
}

impl Layer {
    fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), main: Part::default(), files: BTreeMap::new() }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.main].into_iter().chain(self.files.values())
    }

    fn set_context(&mut self, context: &Arc<Context>) -> bool {
        let differs = self.context != *context;
        if differs {
            self.context = context.clone();
            self.files.values_mut().chain([&mut self.main]).for_each(Part::expire);
        }
        differs
    }

    fn refresh_main(
        &mut self,
        head: &Head,
        is_new: bool,
        read: impl FnOnce(&Body<'_>, &mut Objects),
    ) -> bool {
        let is_stale = is_new || !self.main.is_current();
        if is_stale {
            ((), self.main) = Part::read(Some(&self.main), |findings, objects| {
                read(&Body::new(head, &self.context, findings), objects);
            });
        }
        is_stale
    }

    fn refresh_files(&mut self, listing: &Listing, belongs_here: impl Fn(Kind) -> bool) -> bool {
        let mut previous = std::mem::take(&mut self.files);
        let mut changed = false;
        for file in listing.files.iter().filter(|file| belongs_here(file.key.kind)) {
            let part = match previous.remove(&file.path) {
                Some(part) if part.is_current() => part,
                stale => {
                    changed = true;
                    file.read(&self.context, stale.as_ref())
                }
            };
            self.files.insert(file.path.clone(), part);
        }
        let out_of_sight =
            |path: &PathBuf, _: &mut Part| listing.unreadable.iter().any(|folder| path.starts_with(folder));
        self.files.extend(previous.extract_if(.., out_of_sight));
        changed || !previous.is_empty()
    }
}
