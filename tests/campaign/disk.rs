//! A small file system that can really be filled.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

pub struct Disk(TempDir);

fn as_root(program: &str, args: &[&str], folder: &Path) {
    let mut command = Command::new(if nix::unistd::geteuid().is_root() { "env" } else { "sudo" });
    let status = command.arg(program).args(args).arg(folder).status().unwrap();
    assert!(status.success(), "the campaign needs the right to {program} a tmpfs");
}

impl Disk {
    pub fn mount() -> Self {
        let disk = Self(TempDir::with_prefix("jobgate-disk-").unwrap());
        as_root("mount", &["-t", "tmpfs", "-o", "size=400m,mode=1777", "tmpfs"], disk.path());
        disk
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn fill(&self) {
        let mut ballast =
            File::options().create(true).append(true).open(self.path().join("ballast")).unwrap();
        for size in [1 << 20, 4096] {
            let block = vec![0; size];
            while ballast.write_all(&block).is_ok() {}
        }
    }

    pub fn free(&self) {
        fs::remove_file(self.path().join("ballast")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        as_root("umount", &["--lazy"], self.path());
    }
}
