//! A record on disk of the files that a sink has open, so that the next start can finish those of a
//! killed run. Flume has no such record.
//!
//! Format 1 is a line of JSON for each change, `{"format": 1, "open", "done", "length"}`, of which
//! a file's last counts. Its length is one at which the file was whole and synced. Whatever lies
//! beyond belongs to a batch that its channel still holds, and is cut off.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::disk::{self, Lock};
use crate::base::log::Log;
use crate::base::platform;

const FORMAT_VERSION: u32 = 1;
const COMPACT_BYTES: usize = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    format: u32,
    pub open: PathBuf,
    pub done: PathBuf,
    pub length: u64,
}

impl Entry {
    pub fn new(open: PathBuf, done: PathBuf) -> Self {
        Self {
            format: FORMAT_VERSION,
            open,
            done,
            length: 0,
        }
    }

    /// An entry for the same name under which [`Entry::finish`] changes nothing.
    pub fn disowned(self) -> Self {
        Self {
            done: self.open.clone(),
            length: u64::MAX,
            ..self
        }
    }

    /// Cuts the file back to its last whole length, and gives it its final name.
    pub fn finish(&self) -> Result<()> {
        let finish = || match self.open.metadata() {
            Err(_) => Ok(()),
            Ok(_) if self.length == 0 => fs::remove_file(&self.open),
            Ok(metadata) if metadata.len() > self.length => File::options()
                .write(true)
                .open(&self.open)?
                .set_len(self.length)
                .and_then(|()| fs::rename(&self.open, &self.done)),
            Ok(_) => fs::rename(&self.open, &self.done),
        };
        finish().with_context(|| format!("cannot close {}", self.open.display()))
    }
}

pub struct Journal {
    path: PathBuf,
    file: File,
    written: usize,
    _lock: Lock,
}

impl Journal {
    /// Finishes what every dead journal in `folder` lists, and starts a new one.
    pub fn start(folder: &Path, log: &Log) -> Result<Self> {
        let _turn = Lock::wait(&folder.join("starting.lock"))?;
        for path in disk::list(folder)?.into_iter().filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        }) {
            let Some(_lock) = Lock::attempt(&path.with_extension("lock"))? else {
                continue;
            };
            let lines = fs::read(&path).unwrap_or_default();
            let entries = lines
                .split(|byte| *byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
            for entry in entries
                .map(|entry| (entry.open.clone(), entry))
                .collect::<BTreeMap<_, _>>()
                .into_values()
                .filter(|entry| entry.open.exists())
            {
                require!(
                    entry.format <= FORMAT_VERSION,
                    Unsupported,
                    "{} is from a newer ingestlab. Upgrade ingestlab",
                    path.display()
                );
                entry.finish()?;
                if entry.length > 0 && entry.open != entry.done {
                    log.info(format_args!(
                        "Finished {}, which a killed run left open",
                        entry.done.display()
                    ));
                }
            }
            Self::remove(&path)?;
        }
        let path = folder.join(format!("{:016x}.jsonl", fastrand::u64(..)));
        let lock = Lock::wait(&path.with_extension("lock"))?;
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        platform::sync_folder(folder)?;
        Ok(Self {
            path,
            file,
            written: 0,
            _lock: lock,
        })
    }

    fn remove(path: &Path) -> Result<()> {
        disk::remove(path).and_then(|()| disk::remove(&path.with_extension("lock")))
    }

    /// Each entry starts a line too, so that one torn by a full disk cannot spoil the next.
    fn lines<'a>(entries: impl Iterator<Item = &'a Entry>) -> Result<Vec<u8>> {
        Ok(entries
            .map(|entry| Ok(format!("\n{}", serde_json::to_string(entry)?)))
            .collect::<Result<String>>()?
            .into_bytes())
    }

    pub fn record<'a>(
        &mut self,
        entries: impl Iterator<Item = &'a Entry>,
        is_synced: bool,
    ) -> Result<()> {
        let lines = Self::lines(entries)?;
        self.written += lines.len();
        let written = self.file.write_all(&lines).and_then(|()| {
            if is_synced {
                self.file.sync_data()
            } else {
                Ok(())
            }
        });
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Once the journal is long, forgets all but the files that are still open.
    pub fn compact<'a>(&mut self, open: impl Iterator<Item = &'a Entry>) -> Result<()> {
        if self.written >= COMPACT_BYTES {
            disk::replace(&self.path, &Self::lines(open)?)?;
            platform::sync_folder(disk::parent(&self.path))?;
            self.file = File::options().append(true).open(&self.path)?;
            self.written = 0;
        }
        Ok(())
    }

    pub fn end(self) -> Result<()> {
        Self::remove(&self.path)
    }
}
