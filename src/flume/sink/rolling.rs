//! The sink that writes files: one open for each path that the escapes give, closed by the roll
//! rules.
//!
//! As in Flume, count and size are tested before an append, so a full file stays open until the
//! next event, a timer or the end; and size counts body bytes only. Unlike Flume, a batch is synced
//! before its channel commits, a failed one is cut out again, and an event that has no path goes to
//! `_rejected` and blocks nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::contract::{FileCounts, Sink};
use super::encoding::{Encoder, Encoding, Serializer};
use super::journal::{Entry, Journal};
use super::path::stays_inside;
use super::roll::{Amount, Roll};
use super::settings::Settings;
use crate::base::{disk, platform};
use crate::flume::config::Scope;
use crate::flume::event::{Event, REJECTED};
use crate::format::Codec;
use crate::home::Workbench;

/// No expanded path is this, since none may hold a control character.
const REJECTED_STEM: &str = "\0";

/// It holds no handle between batches, so thousands can be open.
struct OpenFile {
    entry: Entry,
    encoder: Encoder,
    held: Amount,
    opened_ms: i64,
    written_ms: i64,
    is_dirty: bool,
}

pub struct Rolling {
    workbench: Workbench,
    settings: Settings,
    journal_folder: PathBuf,
    journal: Option<Journal>,
    open: BTreeMap<String, OpenFile>,
    /// Rolled, and renamed once their batch has committed.
    closing: Vec<(OpenFile, Roll)>,
    started_ms: i64,
    counter: i64,
    counts: FileCounts,
}

impl Rolling {
    pub fn new(scope: &Scope, settings: Settings) -> Self {
        let workbench = scope.config.workbench.clone();
        let journal_folder = scope.state_path("").with_file_name("open-files");
        let started_ms = workbench.clock.now_ms();
        Self {
            workbench,
            settings,
            journal_folder,
            journal: None,
            open: BTreeMap::new(),
            closing: Vec::new(),
            started_ms,
            counter: 0,
            counts: FileCounts::default(),
        }
    }

    fn create(&mut self, stem: &str, now_ms: i64) -> Result<OpenFile> {
        let settings = &self.settings;
        let is_rejected = stem == REJECTED_STEM;
        let (below, prefix) = if is_rejected {
            ("", "_rejected")
        } else {
            stem.rsplit_once('/').unwrap_or(("", stem))
        };
        let folder = settings.root.path.join(below.trim_start_matches('/'));
        disk::create_folder(&folder)?;
        let journal = self.journal.as_mut().context("the sink is not running")?;
        let entry = loop {
            self.counter = if settings.counts_from_one {
                self.counter + 1
            } else {
                now_ms.max(self.counter + 1)
            };
            let name = if is_rejected {
                format!("{prefix}.{}", self.counter)
            } else if settings.counts_from_one {
                format!(
                    "{prefix}{}-{}{}",
                    self.started_ms, self.counter, settings.suffix
                )
            } else {
                format!("{prefix}.{}{}", self.counter, settings.suffix)
            };
            let entry = Entry::new(
                folder.join(format!(
                    "{}{name}{}",
                    settings.in_use_prefix, settings.in_use_suffix
                )),
                folder.join(name),
            );
            if entry.open.exists() || entry.done.exists() {
                continue;
            }
            // The journal hears of a file before it exists, so that no kill can orphan it.
            journal.record([&entry].into_iter(), false)?;
            // Another sink may be writing to the same folder, and may have taken the name since we
            // looked.
            match File::create_new(&entry.open) {
                Ok(_) if entry.open != entry.done && entry.done.exists() => {
                    disk::remove(&entry.open)?
                }
                Ok(_) => break entry,
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                Err(error) => {
                    return Err(error).context(format!("cannot write in {}", folder.display()));
                }
            }
            journal.record([&entry.disowned()].into_iter(), false)?;
        };
        let encoding = if is_rejected {
            Encoding::Stream(
                Serializer::Text {
                    has_headers: true,
                    has_newline: true,
                },
                Codec::None,
            )
        } else {
            settings.encoding
        };
        Ok(OpenFile {
            entry,
            encoder: Encoder::new(encoding, &self.workbench.clock),
            held: Amount::default(),
            opened_ms: now_ms,
            written_ms: now_ms,
            is_dirty: false,
        })
    }

    /// Appends as many of `events` as the file at `stem` takes before it must roll.
    fn append(&mut self, stem: &str, events: &[Event], now_ms: i64) -> Result<usize> {
        let limits = if stem == REJECTED_STEM {
            Amount::default()
        } else {
            self.settings.most_in_file
        };
        let due = |file: &OpenFile| Roll::due(file.held, limits);
        if let Some(roll) = self.open.get(stem).and_then(due) {
            self.closing
                .extend(self.open.remove(stem).map(|file| (file, roll)));
        }
        if !self.open.contains_key(stem) {
            if self.open.len() >= self.settings.most_open {
                let stalest = self
                    .open
                    .iter()
                    .min_by_key(|(_, file)| file.written_ms)
                    .map(|(stem, _)| stem.clone())
                    .unwrap_or_default();
                self.closing.extend(
                    self.open
                        .remove(&stalest)
                        .map(|file| (file, Roll::MaxOpenFiles)),
                );
            }
            let file = self.create(stem, now_ms)?;
            self.open.insert(stem.to_string(), file);
        }
        let file = self.open.get_mut(stem).context("a file was not opened")?;
        let mut taken = 0;
        file.is_dirty = true;
        file.written_ms = now_ms;
        while let Some(event) = events.get(taken).filter(|_| due(file).is_none()) {
            file.encoder.append(event, now_ms)?;
            file.held.add_event(event.body.len());
            taken += 1;
        }
        Ok(taken)
    }

    /// Gives how many events were rejected.
    fn append_all(&mut self, mut events: &[Event]) -> Result<u64> {
        let now_ms = self.workbench.clock.now_ms();
        let mut stem = String::new();
        let mut rejected = 0;
        while let Some(event) = events.first() {
            stem.clear();
            let expanded = self.settings.stem.expand(
                event,
                &self.settings.timing,
                &self.workbench.clock,
                &mut stem,
            );
            let outside =
                (!stays_inside(&stem)).then_some("a header would lead out of the sink's folder");
            let run = if self.settings.stem.is_constant() {
                events
                    .iter()
                    .take_while(|event| event.header(REJECTED).is_none())
                    .take(1024)
                    .count()
            } else {
                1
            };
            let taken = match event.header(REJECTED).or(expanded.err()).or(outside) {
                None => self.append(&stem, &events[..run], now_ms)?,
                Some(reason) => {
                    if self.counts.rejected_events + rejected == 0 {
                        self.workbench.log.warn(format_args!(
                            "an event goes to {}: {reason}",
                            self.settings.root.join("_rejected.*")
                        ));
                    }
                    rejected += 1;
                    self.append(REJECTED_STEM, &events[..1], now_ms)?
                }
            };
            events = &events[taken..];
        }
        Ok(rejected)
    }

    /// Writes and syncs what was appended, then notes the new lengths. Only then do they count.
    fn flush(&mut self) -> Result<()> {
        let mut dirty: Vec<_> = self
            .open
            .values_mut()
            .chain(self.closing.iter_mut().map(|(file, _)| file))
            .filter(|file| file.is_dirty)
            .collect();
        let mut grown = Vec::new();
        let mut new_in = BTreeSet::new();
        for file in &mut dirty {
            let bytes = file.encoder.flush()?;
            let path = &file.entry.open;
            let written = File::options()
                .append(true)
                .open(path)
                .and_then(|mut handle| handle.write_all(&bytes).and_then(|()| handle.sync_data()));
            written.with_context(|| format!("cannot write {}", path.display()))?;
            if file.entry.length == 0 {
                new_in.insert(disk::parent(path).to_path_buf());
            }
            let mut entry = file.entry.clone();
            entry.length += bytes.len() as u64;
            grown.push(entry);
        }
        new_in
            .iter()
            .try_for_each(|folder| platform::sync_folder(folder))?;
        self.journal
            .as_mut()
            .context("the sink is not running")?
            .record(grown.iter(), true)?;
        for (file, entry) in dirty.into_iter().zip(grown) {
            file.entry = entry;
            file.is_dirty = false;
        }
        Ok(())
    }

    fn close_where(&mut self, rule: impl Fn(&OpenFile) -> Option<Roll>) {
        let due: Vec<_> = self
            .open
            .iter()
            .filter_map(|(stem, file)| Some((stem.clone(), rule(file)?)))
            .collect();
        self.closing.extend(
            due.into_iter()
                .filter_map(|(stem, roll)| Some((self.open.remove(&stem)?, roll))),
        );
    }
}

impl Sink for Rolling {
    fn start(&mut self) -> Result<()> {
        self.journal = Some(Journal::start(&self.journal_folder, &self.workbench.log)?);
        Ok(())
    }

    fn write(&mut self, events: &[Event]) -> Result<()> {
        let written = self.append_all(events).and_then(|rejected| {
            self.flush()
                .map(|()| self.counts.rejected_events += rejected)
        });
        written.inspect_err(|_| {
            // Closing a file cuts it back to the last batch that counted.
            self.close_where(|file| file.is_dirty.then_some(Roll::Error));
            let _ = self.close_due_files(false);
        })
    }

    fn close_due_files(&mut self, is_stopping: bool) -> Result<()> {
        let now_ms = self.workbench.clock.now_ms();
        let roll_ms = self.settings.roll_ms;
        let idle_ms = self.settings.idle_ms;
        self.close_where(|file| {
            if roll_ms > 0 && now_ms - file.opened_ms >= roll_ms {
                Some(Roll::Interval)
            } else if idle_ms > 0 && now_ms - file.written_ms >= idle_ms {
                Some(Roll::Idle)
            } else {
                is_stopping.then_some(Roll::Shutdown)
            }
        });
        self.closing
            .iter()
            .try_for_each(|(file, _)| file.entry.finish())?;
        for (_, roll) in self
            .closing
            .drain(..)
            .filter(|(file, _)| file.entry.length > 0)
        {
            match self
                .counts
                .closed
                .iter_mut()
                .find(|(rule, _)| *rule == roll)
            {
                Some((_, files)) => *files += 1,
                None => self.counts.closed.push((roll, 1)),
            }
        }
        if let Some(journal) = self.journal.take_if(|_| is_stopping) {
            journal.end()?;
        }
        if let Some(journal) = &mut self.journal {
            journal.compact(self.open.values().map(|file| &file.entry))?;
        }
        Ok(())
    }

    fn file_counts(&self) -> FileCounts {
        self.counts.clone()
    }
}
