//! The TAILDIR source: follows growing files, and saves its place in each after every committed
//! batch.
//!
//! Flume knows a file by inode and name together, so a rotation loses its last lines or repeats all
//! of them. We know a file by its inode and its first bytes, whatever it is called now. A file
//! named like a followed one with a number after it (`access.log.1`) is followed too if it has
//! changed since the first start: it is a rotation that we missed, or the copy that copytruncate
//! made, which is read from where the original had got to.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use regex::bytes::Regex;

use super::contract::Source;
use super::lines::{BATCH_BYTES, Lines};
use super::positions::{Position, PositionFile};
use crate::base::log::Log;
use crate::base::{disk, platform};
use crate::flume::config::Scope;
use crate::flume::event::Event;
use crate::flume::java;
use crate::home::{Side, Workbench};

const HEAD_BYTES: u64 = 256;
/// A file that never runs dry must not keep the others unseen.
const RESCAN_INTERVAL: Duration = Duration::from_secs(1);

struct Group {
    folder: PathBuf,
    pattern: Regex,
    headers: Vec<(String, String)>,
}

struct Followed {
    position: Position,
    group: usize,
    /// Held while the file is active, so that its last lines can be read even after it is deleted.
    handle: Option<(File, Lines)>,
    /// The length and time at which it was last checked.
    seen: Option<(u64, std::time::SystemTime)>,
    last_active: Instant,
    has_more: bool,
    is_gone: bool,
}

impl Followed {
    fn new(position: Position, group: usize) -> Self {
        Self {
            position,
            group,
            handle: None,
            seen: None,
            last_active: Instant::now(),
            has_more: false,
            is_gone: false,
        }
    }
}

struct Taildir {
    groups: Vec<Group>,
    position_path: PathBuf,
    positions: Option<PositionFile>,
    skips_to_end: bool,
    idle_timeout: Duration,
    path_header: Option<String>,
    has_offset_header: bool,
    /// Oldest first.
    files: Vec<Followed>,
    last_scan: Instant,
    log: Log,
}

fn read_head(mut file: &File, length: u64) -> std::io::Result<Vec<u8>> {
    let resume = file.stream_position()?;
    let mut head = Vec::new();
    file.rewind()?;
    file.take(length.min(HEAD_BYTES)).read_to_end(&mut head)?;
    file.seek(SeekFrom::Start(resume))?;
    Ok(head)
}

pub fn build(scope: &Scope) -> Option<Box<dyn Source>> {
    Some(Box::new(Taildir::new(scope)))
}

impl Taildir {
    fn new(scope: &Scope) -> Self {
        scope.accept(&[
            "maxBatchCount",
            "writePosInterval",
            "cachePatternMatching",
            "backoffSleepIncrement",
            "maxBackoffSleep",
        ]);
        scope.required("filegroups");
        let group = |name: &str| {
            let key = format!("filegroups.{name}");
            let typed = scope.required(&key);
            let (folder, pattern) = typed.rfind('/').map_or((".", typed), |slash| {
                (&typed[..=slash], &typed[slash + 1..])
            });
            let headers = scope
                .pairs(&format!("headers.{name}."))
                .into_iter()
                .map(|(key, value)| (key, value.to_string()))
                .collect();
            let pattern = java::whole_regex(pattern).context(
                "the file name is a regular expression, in which *.log is written .*[.]log",
            );
            Some(Group {
                pattern: scope.checked(&key, pattern)?,
                folder: scope.place(&key, folder, Side::Local)?.path,
                headers,
            })
        };
        let given = scope
            .get("positionFile")
            .and_then(|typed| scope.place("positionFile", typed, Side::Local));
        Self {
            groups: scope
                .list("filegroups")
                .into_iter()
                .filter_map(group)
                .collect(),
            position_path: given.map_or(scope.state_path(".position.json"), |place| place.path),
            positions: None,
            skips_to_end: scope.flag("skipToEnd", false),
            idle_timeout: Duration::from_millis(scope.number("idleTimeout", 120_000u32, 0).into()),
            path_header: Some(scope.text("fileHeaderKey", "file"))
                .filter(|_| scope.flag("fileHeader", false)),
            has_offset_header: scope.flag("byteOffsetHeader", false),
            files: Vec::new(),
            last_scan: Instant::now(),
            log: scope.config.workbench.log.clone(),
        }
    }

    /// Every file in the groups' folders, oldest first, with its inode and its first group.
    fn list(&self) -> Vec<(PathBuf, Metadata, u64, usize)> {
        let mut found = Vec::new();
        for (index, group) in self.groups.iter().enumerate().filter(|(index, group)| {
            !self.groups[..*index]
                .iter()
                .any(|earlier| earlier.folder == group.folder)
        }) {
            let own = self.position_path.as_os_str().as_encoded_bytes();
            for path in disk::list(&group.folder)
                .unwrap_or_default()
                .into_iter()
                .filter(|path| !path.as_os_str().as_encoded_bytes().starts_with(own))
            {
                let Some(metadata) = path.metadata().ok().filter(Metadata::is_file) else {
                    continue;
                };
                found.extend(
                    platform::identity(&path, &metadata)
                        .map(|inode| (path, metadata, inode, index)),
                );
            }
        }
        found.sort_by_key(|(_, metadata, ..)| metadata.modified().ok());
        found
    }

    fn group_of(&self, folder: &Path, name: &str) -> Option<usize> {
        self.groups
            .iter()
            .position(|group| group.folder == folder && group.pattern.is_match(name.as_bytes()))
    }

    fn scan(&mut self, skips_to_end: bool) -> Result<()> {
        self.last_scan = Instant::now();
        let mut listed = self.list();
        let mut truncated = Vec::new();
        // A rename during a listing can hide a file from it, so a second listing must agree that
        // one is gone.
        if self.files.iter().any(|file| {
            !listed
                .iter()
                .any(|(_, _, inode, _)| *inode == file.position.inode)
        }) {
            listed.extend(self.list());
        }
        for file in &mut self.files {
            let found = listed
                .iter()
                .rfind(|(_, _, inode, _)| *inode == file.position.inode);
            file.is_gone = found.is_none();
            file.has_more = file.has_more || found.is_none();
            if let Some((path, metadata, ..)) = found {
                file.position.file.clone_from(path);
                truncated.extend(Self::revisit(file, metadata, self.idle_timeout, &self.log)?);
            }
        }
        // The copy that a truncation left may be newer than the listing.
        if !truncated.is_empty() {
            listed = self.list();
        }
        let known = self.files.len();
        let since = self.positions.as_ref().map(PositionFile::since);
        for (path, metadata, inode, first_group) in &listed {
            if self.files.iter().any(|file| file.position.inode == *inode) {
                continue;
            }
            let folder = &self.groups[*first_group].folder;
            let name = disk::name(path);
            let named = self.group_of(folder, &name);
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-._".contains(c));
            let Some(group) = named.or_else(|| {
                self.group_of(folder, stem)
                    .filter(|_| metadata.modified().ok() >= since)
            }) else {
                continue;
            };
            let Ok(head) = disk::head(path, HEAD_BYTES as usize) else {
                continue;
            };
            let is_copy_of =
                |original: &Position| !original.head.is_empty() && head.starts_with(&original.head);
            let resumed = truncated
                .iter()
                .find(|original| is_copy_of(original) && original.pos <= metadata.len());
            let is_copy_under_way = stem != name
                && self.files.iter().any(|file| {
                    disk::name(&file.position.file) == stem
                        && (is_copy_of(&file.position)
                            || disk::head(&file.position.file, HEAD_BYTES as usize)
                                .is_ok_and(|now| now.starts_with(&head)))
                });
            if resumed.is_some() || !is_copy_under_way {
                let pos = resumed
                    .map_or(if skips_to_end { metadata.len() } else { 0 }, |original| {
                        original.pos
                    });
                let mut file = Followed::new(
                    Position {
                        inode: *inode,
                        pos,
                        file: path.clone(),
                        head: head[..head.len().min(pos as usize)].to_vec(),
                    },
                    group,
                );
                Self::revisit(&mut file, metadata, self.idle_timeout, &self.log)?;
                self.files.push(file);
            }
        }
        self.files
            .sort_by_key(|file| (!file.is_gone, file.seen.map(|(_, modified)| modified)));
        if self.files.len() > known || !truncated.is_empty() {
            self.commit()
        } else {
            Ok(())
        }
    }

    /// Opens a file that has changed, and gives its old position if it is no longer the file that
    /// was read.
    fn revisit(
        file: &mut Followed,
        metadata: &Metadata,
        idle_timeout: Duration,
        log: &Log,
    ) -> Result<Option<Position>> {
        let now = Some((metadata.len(), metadata.modified()?));
        let position = &mut file.position;
        if file.seen == now {
            file.handle
                .take_if(|_| !file.has_more && file.last_active.elapsed() >= idle_timeout);
            return Ok(None);
        }
        let (mut handle, mut lines) = match file.handle.take().map_or_else(
            || File::open(&position.file).map(|handle| (handle, None)),
            |(handle, lines)| Ok((handle, Some(lines))),
        ) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            opened => opened.with_context(|| format!("cannot read {}", position.file.display()))?,
        };
        // It may have been renamed again since it was listed. The next scan will find it.
        if platform::identity(&position.file, &handle.metadata()?).ok() != Some(position.inode) {
            return Ok(None);
        }
        let mut old = None;
        if handle.metadata()?.len() < position.pos
            || read_head(&handle, position.head.len() as u64)? != position.head
        {
            log.warn(format_args!(
                "{} was truncated or replaced after byte {}, so it is read from its start",
                position.file.display(),
                position.pos
            ));
            old = Some(Position {
                pos: std::mem::take(&mut position.pos),
                head: std::mem::take(&mut position.head),
                file: PathBuf::new(),
                ..*position
            });
            lines = None;
        }
        if lines.is_none() {
            handle.seek(SeekFrom::Start(position.pos))?;
        }
        file.handle = Some((handle, lines.unwrap_or(Lines::new(position.pos, true))));
        file.seen = now;
        file.has_more = true;
        Ok(old)
    }

    fn read(&mut self, most: usize) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for file in self.files.iter_mut().filter(|file| file.has_more) {
            file.has_more = false;
            let Some((handle, lines)) = &mut file.handle else {
                continue;
            };
            // A truncation since the scan would have us read on from the middle of new lines.
            if read_head(handle, file.position.head.len() as u64)? != file.position.head
                && !file.is_gone
            {
                file.seen = None;
                continue;
            }
            events.reserve(most.min(crate::base::limits::BATCH_ROWS * 2));
            while !file.has_more {
                let offset = lines.consumed;
                let Some(mut event) = lines
                    .read(handle)?
                    .or_else(|| if file.is_gone { lines.rest() } else { None })
                else {
                    break;
                };
                for (key, value) in &self.groups[file.group].headers {
                    event.set(key, value.clone());
                }
                if let Some(key) = &self.path_header {
                    event.set(key, file.position.file.display().to_string());
                }
                if self.has_offset_header {
                    event.set("byteoffset", offset.to_string());
                }
                events.push(event);
                file.has_more =
                    events.len() == most || lines.consumed - file.position.pos >= BATCH_BYTES;
            }
            if !events.is_empty() {
                file.position.pos = lines.consumed;
                file.last_active = Instant::now();
                if (file.position.head.len() as u64) < HEAD_BYTES {
                    file.position.head = read_head(handle, lines.consumed)?;
                }
                break;
            }
        }
        self.files.retain(|file| file.has_more || !file.is_gone);
        Ok(events)
    }
}

impl Source for Taildir {
    fn start(&mut self, _: &Workbench) -> Result<()> {
        for group in &self.groups {
            require!(
                group.folder.is_dir(),
                Missing,
                "{} is not a folder. Create it, or correct filegroups",
                group.folder.display()
            );
        }
        let (positions, saved) = PositionFile::open(self.position_path.clone())?;
        self.positions = Some(positions);
        for position in saved.into_iter().flatten() {
            // One position file may have served another config, whose files are not ours to read.
            let folder = disk::parent(&position.file);
            let name = disk::name(&position.file);
            let mut stems = name
                .match_indices(['.', '-', '_'])
                .map(|(at, _)| &name[..at])
                .chain([name.as_str()]);
            if let Some(group) = stems.find_map(|stem| self.group_of(folder, stem)) {
                self.files.push(Followed::new(position, group));
            }
        }
        self.scan(self.skips_to_end)?;
        if self.files.is_empty() {
            self.log.note("no file matches the TAILDIR filegroups yet");
        }
        self.commit()
    }

    fn poll(&mut self, most: usize) -> Result<Vec<Event>> {
        let events = if self.last_scan.elapsed() < RESCAN_INTERVAL {
            self.read(most)?
        } else {
            Vec::new()
        };
        if events.is_empty() {
            self.scan(false).and_then(|()| self.read(most))
        } else {
            Ok(events)
        }
    }

    fn retries(&self) -> bool {
        true
    }

    fn commit(&mut self) -> Result<()> {
        self.positions
            .iter_mut()
            .try_for_each(|positions| positions.save(self.files.iter().map(|file| &file.position)))
    }

    fn stop(&mut self) -> bool {
        for file in self.files.iter().filter(|file| {
            !file.has_more
                && file
                    .handle
                    .as_ref()
                    .is_some_and(|(_, lines)| lines.held() > 0)
        }) {
            self.log.note(format_args!(
                "the last line of {} has no newline yet, and waits for one",
                file.position.file.display()
            ));
        }
        false
    }
}
