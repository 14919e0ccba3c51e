//! The spooldir source: whole files dropped into a folder, renamed or deleted once they are in the
//! channel.
//!
//! Flume splits lines over 2,048 characters, and dies on a byte that is not UTF-8 or on a name used
//! twice. We keep lines and bytes as they are, and number a name that comes again. Progress within
//! a file is kept in the home as `{"format": 1, "file", "length", "modified", "offset"}`.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::contract::Source;
use super::lines::{BATCH_BYTES, Lines};
use crate::base::disk::{self, Lock};
use crate::base::platform;
use crate::flume::config::Scope;
use crate::flume::event::Event;
use crate::flume::java;
use crate::home::{Place, Side, Workbench};

const FORMAT_VERSION: u32 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
struct Progress {
    format: u32,
    file: PathBuf,
    length: u64,
    modified: SystemTime,
    offset: u64,
}

impl Progress {
    fn of(file: &std::path::Path, offset: u64) -> Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            format: FORMAT_VERSION,
            file: file.into(),
            length: metadata.len(),
            modified: metadata.modified()?,
            offset,
        })
    }
}

struct Spooldir {
    folder: Place,
    suffix: String,
    deletes: bool,
    is_recursive: bool,
    is_youngest_first: bool,
    /// Names to include, and to ignore.
    patterns: [Regex; 2],
    path_header: Option<String>,
    name_header: Option<String>,
    encoding: Option<&'static encoding_rs::Encoding>,
    /// A file changed more lately than this may still be being copied in.
    settling: Duration,
    progress: PathBuf,
    queue: Vec<PathBuf>,
    current: Option<(PathBuf, File, Lines)>,
    is_complete: bool,
    _lock: Option<Lock>,
}

pub fn build(scope: &Scope) -> Option<Box<dyn Source>> {
    Some(Box::new(Spooldir::new(scope)?))
}

impl Spooldir {
    fn new(scope: &Scope) -> Option<Self> {
        scope.accept(&[
            "trackerDir",
            "maxBackoff",
            "decodeErrorPolicy",
            "deserializer.maxLineLength",
            "deserializer.outputCharset",
        ]);
        scope.choice("deserializer", &[("LINE", ())]);
        scope.choice("trackingPolicy", &[("rename", ())]);
        let header = |switch: &str, key: &str, default: &str| {
            Some(scope.text(key, default)).filter(|_| scope.flag(switch, false))
        };
        let pattern = |key: &str, default: &str| {
            scope.checked(key, java::whole_regex(&scope.text(key, default)))
        };
        let encoding =
            encoding_rs::Encoding::for_label(scope.text("inputCharset", "UTF-8").as_bytes())
                .filter(|encoding| encoding.is_ascii_compatible());
        Some(Self {
            suffix: scope.text("fileSuffix", ".COMPLETED"),
            deletes: scope
                .choice("deletePolicy", &[("never", false), ("immediate", true)])
                .unwrap_or(false),
            is_recursive: scope.flag("recursiveDirectorySearch", false),
            is_youngest_first: scope
                .choice(
                    "consumeOrder",
                    &[("oldest", false), ("youngest", true), ("random", false)],
                )
                .unwrap_or(false),
            path_header: header("fileHeader", "fileHeaderKey", "file"),
            name_header: header("basenameHeader", "basenameHeaderKey", "basename"),
            encoding: scope
                .checked(
                    "inputCharset",
                    encoding.context("it is not supported. Save the files as UTF-8"),
                )
                .filter(|it| *it != encoding_rs::UTF_8),
            settling: Duration::from_millis(scope.number("pollDelay", 500u32, 0).into()),
            progress: scope.state_path(".spool"),
            queue: Vec::new(),
            current: None,
            is_complete: false,
            _lock: None,
            folder: scope.place("spoolDir", scope.required("spoolDir"), Side::Local)?,
            patterns: [
                pattern("includePattern", ".*")?,
                pattern("ignorePattern", "^$")?,
            ],
        })
    }

    fn open_next(&mut self) -> Result<bool> {
        let saved = fs::read(&self.progress)
            .ok()
            .and_then(|json| serde_json::from_slice::<Progress>(&json).ok());
        require!(
            saved
                .as_ref()
                .is_none_or(|saved| saved.format <= FORMAT_VERSION),
            Unsupported,
            "{} is from a newer ingestlab. Upgrade ingestlab",
            self.progress.display()
        );
        if self.queue.is_empty() {
            let found = disk::files(&self.folder.path, |path| {
                !disk::name(path).starts_with('.') && (self.is_recursive || !path.is_dir())
            })?;
            let is_wanted = |name: &str| {
                !name.ends_with(&self.suffix)
                    && self.patterns[0].is_match(name.as_bytes())
                    && !self.patterns[1].is_match(name.as_bytes())
            };
            self.queue = found
                .into_iter()
                .filter(|path| is_wanted(&disk::name(path)))
                .collect();
            self.queue.sort_by_cached_key(|path| {
                path.metadata()
                    .and_then(|metadata| metadata.modified())
                    .ok()
            });
            if !self.is_youngest_first {
                self.queue.reverse();
            }
            self.queue
                .sort_by_key(|path| saved.as_ref().is_some_and(|saved| saved.file == *path));
        }
        let Some(path) = std::iter::from_fn(|| self.queue.pop()).find(|path| path.exists()) else {
            return Ok(false);
        };
        let offset = saved
            .filter(|saved| Progress::of(&path, saved.offset).is_ok_and(|now| now == *saved))
            .map_or(0, |saved| saved.offset);
        let mut file =
            File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        file.seek(SeekFrom::Start(offset))?;
        self.current = Some((path, file, Lines::new(offset, false)));
        Ok(true)
    }
}

impl Source for Spooldir {
    fn start(&mut self, workbench: &Workbench) -> Result<()> {
        require!(
            self.folder.path.is_dir(),
            Missing,
            "the spoolDir {} is not a folder. Create it first",
            self.folder
        );
        workbench.home.check_writable(&self.folder)?;
        self.progress = disk::suffixed(
            &self.progress,
            &format!(
                "-{:08x}.json",
                crc32fast::hash(self.folder.url().as_bytes())
            ),
        );
        self._lock = Some(
            Lock::attempt(&disk::suffixed(&self.progress, ".lock"))?
                .with_context(|| format!("another agent is reading {}", self.folder))?,
        );
        Ok(())
    }

    fn poll(&mut self, most: usize) -> Result<Vec<Event>> {
        while self.current.is_some() || self.open_next()? {
            let Some((path, file, lines)) = &mut self.current else {
                break;
            };
            let mut events = Vec::new();
            let start = lines.consumed;
            while events.len() < most
                && lines.consumed - start < BATCH_BYTES
                && let Some(event) = lines.read(file)?
            {
                events.push(event);
            }
            let metadata = file.metadata()?;
            let has_settled = metadata
                .modified()?
                .elapsed()
                .map_or(true, |age| age >= self.settling);
            self.is_complete = events.len() < most
                && has_settled
                && metadata.len() <= lines.consumed + lines.held()
                && lines.consumed - start < BATCH_BYTES;
            if self.is_complete
                && let Some(last) = lines.rest()
            {
                events.push(last);
            }
            for event in &mut events {
                if let Some(key) = &self.path_header {
                    event.set(key, path.display().to_string());
                }
                if let Some(key) = &self.name_header {
                    event.set(key, disk::name(path));
                }
                if let Some(encoding) = self.encoding {
                    let (text, _) = encoding.decode_without_bom_handling(&event.body);
                    event.body = text.into_owned().into();
                }
            }
            if !events.is_empty() || !self.is_complete {
                return Ok(events);
            }
            self.commit()?;
        }
        Ok(Vec::new())
    }

    fn retries(&self) -> bool {
        true
    }

    fn commit(&mut self) -> Result<()> {
        let Some((path, file, lines)) = &self.current else {
            return Ok(());
        };
        // Another file may have taken the name meanwhile. It has not been read, so it must not be
        // marked.
        let named = path
            .metadata()
            .and_then(|metadata| platform::identity(path, &metadata));
        if named.ok() != platform::identity(path, &file.metadata()?).ok() {
            self.current.take_if(|_| self.is_complete);
            return disk::remove(&self.progress);
        }
        if !self.is_complete {
            return disk::replace(
                &self.progress,
                &serde_json::to_vec(&Progress::of(path, lines.consumed)?)?,
            );
        }
        let path = path.clone();
        self.current = None;
        let numbered = (1..).map(|copy| disk::suffixed(&path, &format!(".{copy}{}", self.suffix)));
        let done = std::iter::once(disk::suffixed(&path, &self.suffix))
            .chain(numbered)
            .find(|name| !name.exists())
            .unwrap_or_default();
        let marked = if self.deletes {
            fs::remove_file(&path)
        } else {
            fs::rename(&path, done)
        };
        marked.with_context(|| {
            format!(
                "cannot mark {} as done. The spoolDir must be writable",
                path.display()
            )
        })?;
        disk::remove(&self.progress)
    }

    fn is_idle(&self) -> bool {
        self.current.is_none()
    }
}
