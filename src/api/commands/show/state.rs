//! `<state>`: the whole gateway.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use super::listing::Listing;
use crate::api::commands::error::Error;
use crate::config::Kind;
use crate::config::commands::Detail;
use crate::model::documents::Attributes;
use crate::model::path::ObjectPath;
use crate::model::task::{Claim, Task};

/// With their names in `subsystems`, in the order in which they are listed.
const SUBSYSTEMS: [(Kind, &str); 5] = [
    (Kind::Lock, "lock"),
    (Kind::Job, "job"),
    (Kind::ProcessClass, "process_class"),
    (Kind::Schedule, "schedule"),
    (Kind::Chain, "order"),
];

type Objects = Vec<(Kind, Vec<ObjectPath>)>;

#[derive(Default)]
struct Folder {
    objects: BTreeMap<Kind, Vec<ObjectPath>>,
    folders: BTreeSet<ObjectPath>,
}

impl Listing<'_, '_> {
    pub async fn show_state(&mut self, folder: &ObjectPath, subsystems: &[String]) -> Result<(), Error> {
        self.open_state();
        let kinds = self.kinds(subsystems);
        if self.wants(Detail::Folders) {
            let tree = tree_of(self.objects_below(folder, &kinds, true));
            self.write_folder(folder, &tree, &kinds).await?;
        } else {
            for (kind, paths) in self.objects_below(folder, &kinds, !self.wants(Detail::NoSubfolders)) {
                self.write_objects(kind, &paths).await?;
            }
        }
        self.write_services();
        self.viewer.out.close();
        Ok(())
    }

    fn open_state(&mut self) {
        let engine = self.viewer.engine;
        let state = match (self.viewer.gateway.is_stopping(), self.switches.paused) {
            (true, _) => "stopping",
            (false, true) => "paused",
            (false, false) => "running",
        };
        let (id, out) = (&self.viewer.definitions.settings.id, &mut self.viewer.out);
        out.open("state")
            .time("time", Some(self.now))
            .optional("time_zone", self.viewer.configuration.context.time_zone.iana_name())
            .attribute("id", id)
            .attribute("spooler_id", id)
            .time("spooler_running_since", Some(engine.started()))
            .attribute("state", state)
            .attribute("version", env!("CARGO_PKG_VERSION"))
            .shown("pid", std::process::id())
            .attribute("host", &engine.instance().host)
            .shown("tcp_port", engine.instance().port)
            .shown("http_port", engine.instance().port)
            .attribute("db", engine.store_name());
    }

    fn kinds(&self, subsystems: &[String]) -> Vec<Kind> {
        let is_named = |name: &str| subsystems.iter().any(|subsystem| subsystem == name);
        let is_wanted = |(kind, name): &(Kind, &str)| match kind {
            Kind::Job if !self.wants(Detail::Jobs) => false,
            Kind::Schedule => is_named(name) || self.wants(Detail::Schedules),
            _ => is_named(name) || subsystems.is_empty(),
        };
        SUBSYSTEMS.into_iter().filter(is_wanted).map(|(kind, _)| kind).collect()
    }

    fn objects_below(&self, folder: &ObjectPath, kinds: &[Kind], with_subfolders: bool) -> Objects {
        let prefix = format!("{}/", folder.key().trim_end_matches('/'));
        let is_below = |path: &ObjectPath| {
            path.key().strip_prefix(&prefix).is_some_and(|rest| with_subfolders || !rest.contains('/'))
        };
        let mut objects: Objects = kinds.iter().map(|kind| (*kind, self.paths(*kind, is_below))).collect();
        // The default class exists even where nothing defines it.
        let root = ObjectPath::root();
        if let Some((_, classes)) = objects.iter_mut().find(|(kind, _)| *kind == Kind::ProcessClass)
            && *folder == root
            && !classes.contains(&root)
        {
            classes.insert(0, root);
        }
        objects
    }

    async fn write_folder(
        &mut self,
        path: &ObjectPath,
        tree: &BTreeMap<ObjectPath, Folder>,
        kinds: &[Kind],
    ) -> Result<(), Error> {
        let empty = Folder::default();
        let folder = tree.get(path).unwrap_or(&empty);
        self.open_object("folder", path);
        for kind in kinds {
            self.write_objects(*kind, folder.objects.get(kind).map_or(&[], Vec::as_slice)).await?;
        }
        self.viewer.out.open("folders");
        for inner in &folder.folders {
            if self.wants(Detail::NoSubfolders) {
                self.open_object("folder", inner);
                self.viewer.out.close();
            } else {
                Box::pin(self.write_folder(inner, tree, kinds)).await?;
            }
        }
        self.viewer.out.close().close();
        Ok(())
    }

    async fn write_objects(&mut self, kind: Kind, paths: &[ObjectPath]) -> Result<(), Error> {
        let (list, write): (&str, fn(&mut Self, &ObjectPath)) = match kind {
            Kind::Job => return self.write_jobs(paths).await,
            Kind::Chain => return self.write_chains(paths).await,
            Kind::Lock => ("locks", Self::write_lock),
            Kind::ProcessClass => ("process_classes", Self::write_process_class),
            _ => ("schedules", Self::write_schedule),
        };
        self.viewer.out.open(list);
        paths.iter().for_each(|path| write(self, path));
        self.viewer.out.close();
        Ok(())
    }

    fn write_lock(&mut self, path: &ObjectPath) {
        let lock = self.viewer.definitions.locks.get(path).cloned();
        let holders = self.tasks_that(|claim| claim.locks.iter().any(|used| used.lock == *path));
        self.open_object("lock", path);
        self.viewer.out.optional("max_non_exclusive", lock.as_ref().and_then(|lock| lock.max_non_exclusive));
        self.viewer.out.yes_or_no("is_free", holders.is_empty());
        self.write_origin(Kind::Lock, path, lock.as_ref().map(|lock| &lock.source));
        self.write_tasks("lock.holders", "lock.holder", &holders);
        self.viewer.out.close();
    }

    fn write_process_class(&mut self, path: &ObjectPath) {
        let class = self.viewer.definitions.process_classes.get(path).cloned();
        let users = self.tasks_that(|claim| claim.process_class.as_ref() == Some(path));
        self.open_object("process_class", path);
        self.viewer.out.optional("max_processes", class.as_ref().map(|class| class.max_processes));
        self.viewer.out.shown("processes", users.len());
        self.write_origin(Kind::ProcessClass, path, class.as_ref().map(|class| &class.source));
        self.write_tasks("processes", "process", &users);
        self.viewer.out.close();
    }

    fn tasks_that(&self, holds: impl Fn(&Claim) -> bool) -> Vec<Task> {
        self.running
            .values()
            .flatten()
            .filter(|task| task.claim.as_ref().is_some_and(&holds))
            .cloned()
            .collect()
    }

    fn write_tasks(&mut self, list: &str, item: &str, tasks: &[Task]) {
        let out = self.viewer.out.open(list);
        for task in tasks {
            out.open(item).attribute("job", task.job.as_str()).shown("task", task.public_id()).close();
        }
        out.close();
    }

    fn write_schedule(&mut self, path: &ObjectPath) {
        self.open_object("schedule", path);
        if let Some(schedule) = self.viewer.configuration.context.calendars.schedules.get(path) {
            self.viewer.out.open("source").raw(&schedule.xml).close();
        }
        self.viewer.out.close();
    }

    fn write_services(&mut self) {
        let (services, out) = (&self.viewer.definitions.services, &mut self.viewer.out);
        out.open("http_server");
        for (url_path, service) in services.iter().collect::<BTreeMap<_, _>>() {
            out.open("web_service").filled("name", &service.name).attribute("url_path", url_path).close();
        }
        out.close();
    }
}

fn tree_of(objects: Objects) -> BTreeMap<ObjectPath, Folder> {
    let mut tree = BTreeMap::<ObjectPath, Folder>::new();
    for (kind, path) in
        objects.into_iter().flat_map(|(kind, paths)| paths.into_iter().map(move |path| (kind, path)))
    {
        let folders = successors(Some(path.folder()), |folder| Some(folder.folder()));
        for folder in folders.take_while(|folder| !folder.relative().is_empty()) {
            tree.entry(folder.folder()).or_default().folders.insert(folder);
        }
        tree.entry(path.folder()).or_default().objects.entry(kind).or_default().push(path);
    }
    tree
}
