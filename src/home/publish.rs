//! Makes output appear whole or not at all, together with the metastore changes that belong to it.
//!
//! 1. Lock the target, and note in `pending/` that a staging folder lies beside it.
//! 2. Write the output there, and sync it.
//! 3. Record the intent: the renames and the metastore changes. From here on the output will
//!    appear.
//! 4. Carry the intent out, and clear the staging folder and the note.
//!
//! Step 3 is left out when there is just one rename and it replaces no folder, because that is one
//! step already.
//!
//! Every command starts by looking at `pending/`. It carries out a recorded intent, each step of
//! which can safely be repeated, and clears staging whose lock is free. Sqoop instead deletes the
//! old target first, and saves a job's last value in a separate step afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folder::Home;
use super::metastore::{Change, Metastore};
use super::place::Place;
use crate::base::disk::{self, Lock};
use crate::base::platform;

/// The file in `pending/`. At first it names only the staging folder. Once it also has the renames,
/// it is an intent.
#[derive(Serialize, Deserialize, Default)]
struct Note {
    staging: PathBuf,
    renames: Vec<(PathBuf, PathBuf)>,
    changes: Vec<Change>,
}

pub struct Staging {
    home: Home,
    target: PathBuf,
    folder: PathBuf,
    note: PathBuf,
    /// Set once the intent is on disk. From then on the output must be kept, even if this command
    /// fails.
    is_decided: bool,
    _lock: Lock,
}

impl Staging {
    pub fn begin(home: &Home, target: &Place) -> Result<Self> {
        home.check_writable(target)?;
        Self::begin_at(home, &target.path)
    }

    /// Like [`Staging::begin`], for the home's own files.
    pub fn begin_at(home: &Home, target: &Path) -> Result<Self> {
        let name = short_name(&target.to_string_lossy());
        let lock = Lock::wait(&home.lock_path(&name)).with_context(|| home.unwritable())?;
        let note = home.root().join("pending").join(&name);
        finish(home, &note)?;
        // The home is in the name, since two homes may write to one local target.
        let folder = target.with_file_name(format!(
            ".staging-{name}-{}",
            short_name(&home.root().to_string_lossy())
        ));
        let staging = Self {
            home: home.clone(),
            target: target.to_path_buf(),
            folder,
            note,
            is_decided: false,
            _lock: lock,
        };
        let note = serde_json::to_vec(&Note {
            staging: staging.folder.clone(),
            ..Note::default()
        })?;
        disk::create_folder(disk::parent(&staging.note))?;
        fs::write(&staging.note, note).with_context(|| home.unwritable())?;
        disk::remove(&staging.folder)?;
        disk::create_folder(&staging.folder)?;
        Ok(staging)
    }

    /// Writes one whole file through a staging folder.
    pub fn write(home: &Home, target: &Place, bytes: &[u8]) -> Result<()> {
        home.check_removable(target)?;
        require!(
            !target.path.is_dir(),
            Protected,
            "{target} is a folder. Name a file"
        );
        let staging = Self::begin(home, target)?;
        fs::write(staging.output(), bytes).with_context(|| format!("cannot write {target}"))?;
        staging.replace(Vec::new())
    }

    /// Writes files into a folder that may hold others. Only a folder with our manifest has files
    /// replaced.
    pub fn write_folder(
        home: &Home,
        target: &Place,
        files: &[(String, Vec<u8>)],
        manifest: &serde_json::Value,
    ) -> Result<()> {
        const MANIFEST: &str = "manifest.json";
        let staging = Self::begin(home, target)?;
        require!(
            !target.path.is_file(),
            Protected,
            "{target} is a file. Name a folder"
        );
        let is_ours = fs::read_to_string(target.path.join(MANIFEST))
            .is_ok_and(|json| json.contains("\"ingestlab\""));
        for (name, bytes) in files
            .iter()
            .chain([&(MANIFEST.to_string(), format!("{manifest:#}\n").into_bytes())])
        {
            let place = target.join(name);
            home.check_writable(&place)?;
            require!(
                !place.path.exists() || (is_ours && place.path.is_file()),
                Protected,
                "{place} is there, and ingestlab did not write it. Choose another folder"
            );
            staging.put(Path::new(name), bytes)?;
        }
        staging.append(Vec::new())
    }

    /// Writes one file of an output folder.
    pub fn put(&self, name: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.output().join(name);
        disk::create_folder(disk::parent(&path))?;
        fs::write(&path, bytes)
            .with_context(|| format!("cannot write {}", self.target.join(name).display()))
    }

    /// Where to write the file or folder that will become the target.
    pub fn output(&self) -> PathBuf {
        self.scratch("new")
    }

    /// A path for working files, which vanish with the staging folder.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Puts the output in place of the target.
    pub fn replace(self, changes: Vec<Change>) -> Result<()> {
        let renames = vec![(self.output(), self.target.clone())];
        self.publish(renames, changes)
    }

    /// Moves the files of the output folder in among the target's.
    pub fn append(self, changes: Vec<Change>) -> Result<()> {
        if !self.target.exists() {
            return self.replace(changes);
        }
        // Better to fail now than with an intent that cannot be carried out.
        tempfile::tempfile_in(&self.target)
            .with_context(|| format!("cannot write in {}", self.target.display()))?;
        let output = self.output();
        let into_target =
            |file: PathBuf| Ok((file.clone(), self.target.join(file.strip_prefix(&output)?)));
        let renames = disk::files(&output, |_| true)?
            .into_iter()
            .map(into_target)
            .collect::<Result<_>>()?;
        self.publish(renames, changes)
    }

    fn publish(mut self, renames: Vec<(PathBuf, PathBuf)>, changes: Vec<Change>) -> Result<()> {
        disk::sync_tree(&self.output())?;
        let note = Note {
            staging: self.folder.clone(),
            renames,
            changes,
        };
        // One rename that displaces no folder is atomic by itself, and needs no intent.
        if note.changes.is_empty() && note.renames.len() == 1 && !note.renames[0].1.is_dir() {
            return carry_out(&self.home, &note);
        }
        if !note.changes.is_empty() {
            // A metastore that cannot be opened should stop the command while stopping is still
            // possible.
            Metastore::open(&self.home)?;
        }
        platform::sync_folder(&self.folder)?;
        disk::replace(&self.note, &serde_json::to_vec(&note)?)
            .with_context(|| self.home.unwritable())?;
        self.is_decided = true;
        platform::sync_folder(disk::parent(&self.note))?;
        finish(&self.home, &self.note)
            .context("the output is complete, and the next command will finish putting it in place")
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // If this fails, the note stays and the next command tries again.
        if !self.is_decided && disk::remove(&self.folder).is_ok() {
            let _ = disk::remove(&self.note);
        }
    }
}

impl Home {
    /// Waits until no other command is working on the thing named `key`.
    pub fn lock(&self, key: &str) -> Result<Lock> {
        let lock =
            Lock::wait(&self.lock_path(&short_name(key))).with_context(|| self.unwritable())?;
        // Whoever held it may have died between deciding to publish and finishing.
        recover(self)?;
        Ok(lock)
    }
}

/// A file name for any key, the same in every release. Two keys that collide merely take turns.
fn short_name(key: &str) -> String {
    format!("{:08x}-{}", crc32fast::hash(key.as_bytes()), key.len())
}

/// Completes what killed commands had decided to publish, and clears the rest of their staging.
pub(super) fn recover(home: &Home) -> Result<()> {
    for path in disk::list(&home.root().join("pending")).unwrap_or_default() {
        if path.extension().is_some() {
            continue;
        }
        let lock = home.lock_path(&disk::name(&path));
        if read(&path).is_some_and(|note| !note.renames.is_empty() || !note.changes.is_empty()) {
            let _lock = Lock::wait(&lock).with_context(|| home.unwritable())?;
            finish(home, &path).with_context(|| {
                format!(
                    "cannot finish what an interrupted command was publishing. Mend the cause, \
                     or delete {} to give that output up",
                    path.display()
                )
            })?;
        } else if let Ok(Some(_lock)) = Lock::attempt(&lock) {
            // Litter that cannot be cleared is no reason to stop an unrelated command.
            let _ = finish(home, &path);
        }
    }
    Ok(())
}

fn read(path: &Path) -> Option<Note> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Completes what a note describes. The caller holds its lock.
fn finish(home: &Home, path: &Path) -> Result<()> {
    if let Some(note) = read(path) {
        carry_out(home, &note)?;
        disk::remove(&note.staging)?;
    }
    disk::remove(&disk::suffixed(path, ".draft"))?;
    disk::remove(path)
}

fn carry_out(home: &Home, note: &Note) -> Result<()> {
    let mut folders = std::collections::BTreeSet::new();
    for (from, to) in note.renames.iter().filter(|(from, _)| from.exists()) {
        let rename = || {
            fs::create_dir_all(disk::parent(to))?;
            if to.is_dir() || (to.exists() && from.is_dir()) {
                fs::rename(to, disk::suffixed(from, ".old"))?;
            }
            fs::rename(from, to)
        };
        rename().with_context(|| format!("cannot move the output to {}", to.display()))?;
        folders.insert(disk::parent(to));
    }
    folders.into_iter().try_for_each(platform::sync_folder)?;
    if note.changes.is_empty() {
        Ok(())
    } else {
        Metastore::open(home)?.apply(&note.changes)
    }
}
