//! Finds and signals everything that a program has started.

use std::fs;

use foldhash::HashSet;
use indexmap::IndexSet;
use nix::errno::Errno;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgrp};

use super::ledger::Entry;

/// A process group, and those that its members have opened, as `timeout` does for its command.
pub struct Tree {
    /// Parents come first, or a script could run its next command when its child has been killed.
    groups: IndexSet<Pid>,
}

impl Tree {
    pub fn of(leader: Pid) -> Self {
        Self { groups: IndexSet::from([leader]) }
    }

    /// The listed groups whose numbers have not passed to strangers. A group that has lost its leader is
    /// known by `marker` in a member's environment.
    pub fn of_entries(entries: &[Entry], marker: &str) -> Self {
        let processes = all_processes();
        let is_ours = |entry: &&Entry| match processes.iter().find(|process| process.pid == entry.leader) {
            Some(leader) => leader.started <= entry.started_by,
            None => {
                processes.iter().any(|process| process.group == entry.leader && process.has_variable(marker))
            }
        };
        Self { groups: entries.iter().filter(is_ours).map(|entry| entry.leader).collect() }
    }

    /// Says whether there was anything left to signal.
    pub fn signal(&mut self, signal: Option<Signal>) -> bool {
        self.refresh();
        for group in &self.groups {
            // It fails if the group has ended meanwhile, or has become another user's.
            killpg(*group, signal).ok();
        }
        !self.groups.is_empty()
    }

    pub fn groups(&self) -> impl Iterator<Item = Pid> {
        self.groups.iter().copied()
    }

    /// Adds new groups, and drops those that have ended, before their numbers can be used again.
    fn refresh(&mut self) {
        if self.groups.is_empty() {
            return;
        }
        let mut others = all_processes();
        if others.is_empty() {
            // `/proc` could not be read, as when no descriptor is free. That is no sign that they have ended.
            return;
        }
        let own_group = getpgrp();
        others.retain(|process| process.is_alive && process.group != own_group);
        let (mut members, mut groups) = (HashSet::default(), IndexSet::<Pid>::new());
        loop {
            let belongs = |process: &mut Process| {
                let group = &process.group;
                self.groups.contains(group) || groups.contains(group) || members.contains(&process.parent)
            };
            let found: Vec<_> = others.extract_if(.., belongs).collect();
            if found.is_empty() {
                break;
            }
            members.extend(found.iter().map(|process| process.pid));
            groups.extend(found.iter().map(|process| process.group).filter(|group| group.as_raw() > 1));
        }
        self.groups.retain(|group| groups.contains(group));
        self.groups.extend(groups);
    }
}

/// Whether anything is left of the group that this process led.
pub fn has_members(leader: u32) -> bool {
    killpg(Pid::from_raw(leader.cast_signed()), None) != Err(Errno::ESRCH)
}

struct Process {
    pid: Pid,
    parent: Pid,
    group: Pid,
    /// In ticks since boot.
    started: u64,
    is_alive: bool,
}

impl Process {
    fn read(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The program's name comes before these, and may hold any character.
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let pid_at = |index: usize| Some(Pid::from_raw(fields.get(index)?.parse().ok()?));
        // A process whose first thread has ended shows as a zombie while its other threads run.
        let has_ended = matches!(*fields.first()?, "Z" | "X") && matches!(*fields.get(17)?, "0" | "1");
        Some(Self {
            pid: Pid::from_raw(pid),
            parent: pid_at(1)?,
            group: pid_at(2)?,
            started: fields.get(19)?.parse().ok()?,
            is_alive: !has_ended,
        })
    }

    fn has_variable(&self, entry: &str) -> bool {
        let environment = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|variable| variable == entry.as_bytes())
    }
}

fn all_processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?)).collect()
}
