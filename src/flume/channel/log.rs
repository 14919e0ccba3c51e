//! The file channel's write-ahead log, format 1. Integers are little-endian.
//!
//! ```text
//! log-N        "ILCH", u32 format, then a record for each batch that was put
//! record       u32 payload bytes, u32 events, u32 CRC of the payload,
//!              u32 CRC of those twelve bytes, payload
//! payload      for each event: vint headers, (Text key, Text value) for each, Text body
//! checkpoint   two slots, 512 bytes apart, written in turn so that one is always whole:
//!              u64 N, u64 offset of a record, u64 events of it already taken, u32 CRC
//! ```
//!
//! Each append and each checkpoint is synced. A segment is deleted once the checkpoint has passed
//! it. Flume logs takes too and replays them at start; with one taker at a time, a single position
//! is enough.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytes::Bytes;

use crate::base::disk::{self, Lock};
use crate::base::log::Log;
use crate::base::{limits, platform};
use crate::flume::event::Event;
use crate::format::hadoop::{read_vint, take_text, write_text, write_vint};

const HEADER: &[u8; 8] = b"ILCH\x01\0\0\0";
const RECORD_HEADER_BYTES: u64 = 16;
const SEGMENT_BYTES: u64 = 8 << 20;
const SLOT_BYTES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    segment: u64,
    offset: u64,
    taken: u64,
}

impl Position {
    fn start_of(segment: u64) -> Self {
        Self {
            segment,
            offset: HEADER.len() as u64,
            taken: 0,
        }
    }

    fn to_slot(self) -> Vec<u8> {
        let fields = [self.segment, self.offset, self.taken]
            .map(u64::to_le_bytes)
            .concat();
        [&fields[..], &crc32fast::hash(&fields).to_le_bytes()].concat()
    }

    fn from_slot(slot: &[u8]) -> Option<Self> {
        let field = |index: usize| Some(u64::from_le_bytes(*slot.get(index * 8..)?.first_chunk()?));
        Some(Self {
            segment: field(0)?,
            offset: field(1)?,
            taken: field(2)?,
        })
        .filter(|position| slot.starts_with(&position.to_slot()))
    }
}

fn segment_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("log-{number}"))
}

enum Found {
    Record {
        events: u64,
        payload: Bytes,
    },
    End,
    /// Not a whole record, and nothing of worth after it: what a crash in mid-append leaves.
    Torn,
}

fn read_record(path: &Path, offset: u64) -> Result<Found> {
    let mut file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut header = Vec::new();
    let left = file
        .metadata()?
        .len()
        .checked_sub(offset)
        .with_context(|| format!("{} is shorter than its checkpoint says", path.display()))?;
    file.seek(SeekFrom::Start(offset))?;
    (&mut file)
        .take(RECORD_HEADER_BYTES)
        .read_to_end(&mut header)?;
    let words: Vec<u32> = header
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect();
    let [length, events, payload_crc, header_crc] = words[..] else {
        return Ok(if left == 0 { Found::End } else { Found::Torn });
    };
    let mut payload = Vec::new();
    let is_last = if header_crc == crc32fast::hash(&header[..12]) {
        payload.reserve(u64::from(length).min(left) as usize);
        file.take(length.into()).read_to_end(&mut payload)?;
        if payload.len() == length as usize && crc32fast::hash(&payload) == payload_crc {
            return Ok(Found::Record {
                events: events.into(),
                payload: payload.into(),
            });
        }
        RECORD_HEADER_BYTES + u64::from(length) >= left
    } else {
        file.read_to_end(&mut payload)?;
        let is_header = |bytes: &[u8]| bytes[12..] == crc32fast::hash(&bytes[..12]).to_le_bytes();
        !payload.windows(RECORD_HEADER_BYTES as usize).any(is_header)
    };
    require!(
        is_last,
        Damaged,
        "{} is damaged at byte {offset}, with committed events after it. Nothing was changed: \
         restore the file, or move the folder aside",
        path.display()
    );
    Ok(Found::Torn)
}

fn decode(payload: &Bytes, events: u64) -> Result<Vec<Event>> {
    let mut rest = &payload[..];
    let event = |_| {
        let mut headers = Vec::new();
        for _ in 0..read_vint(&mut rest)? {
            headers.push((
                std::str::from_utf8(take_text(&mut rest)?)?.to_string(),
                std::str::from_utf8(take_text(&mut rest)?)?.to_string(),
            ));
        }
        Ok(Event {
            headers,
            body: payload.slice_ref(take_text(&mut rest)?),
        })
    };
    (0..events).map(event).collect()
}

/// Locks the log, checks every record not yet taken, and counts their events.
pub fn open(folder: &Path, messages: &Log) -> Result<(LogWriter, LogReader, usize)> {
    let lock = Lock::attempt(&folder.join("in_use.lock"))?;
    let lock = lock.with_context(|| {
        format!(
            "another agent or channel is using {}. Stop it, or give this channel its own dataDirs",
            folder.display()
        )
    })?;
    let mut segments: Vec<u64> = disk::list(folder)?
        .iter()
        .filter_map(|path| disk::name(path).strip_prefix("log-")?.parse().ok())
        .collect();
    segments.sort_unstable();
    for path in segments.iter().map(|number| segment_path(folder, *number)) {
        require!(
            disk::head(&path, HEADER.len())? == HEADER,
            Unsupported,
            "{} is from real Flume or from a newer ingestlab. Give this channel another dataDirs",
            path.display()
        );
    }
    let mut checkpoint = File::options()
        .create(true)
        .truncate(false)
        .read(true)
        .write(true)
        .open(folder.join("checkpoint"))?;
    let mut slots = Vec::new();
    checkpoint.read_to_end(&mut slots)?;
    let saved = slots
        .chunks(SLOT_BYTES)
        .enumerate()
        .filter_map(|(slot, bytes)| Some((Position::from_slot(bytes)?, slot)))
        .max();
    let first = Position::start_of(
        segments
            .first()
            .copied()
            .unwrap_or(saved.map_or(1, |(saved, _)| saved.segment + 1)),
    );
    let head = saved.map_or(first, |(saved, _)| saved.max(first));
    let last = segments.last().copied().unwrap_or(first.segment);
    if segments.is_empty() {
        create_segment(folder, last)?;
    }
    let mut at = head;
    let mut size = 0;
    loop {
        let path = segment_path(folder, at.segment);
        match read_record(&path, at.offset)? {
            Found::Record { events, payload } => {
                size += events;
                at.offset += RECORD_HEADER_BYTES + payload.len() as u64;
            }
            Found::End if at.segment < last => at = Position::start_of(at.segment + 1),
            Found::End => break,
            Found::Torn if at.segment < last => refuse!(
                Damaged,
                "{} is cut short, with committed events after it. Restore the file, or move the \
                 folder aside",
                path.display()
            ),
            Found::Torn => {
                messages.warn(format_args!(
                    "{} has a torn tail: a batch that was never committed. It is cut off at byte \
                     {}",
                    path.display(),
                    at.offset
                ));
                File::options()
                    .write(true)
                    .open(&path)?
                    .set_len(at.offset)?;
            }
        }
    }
    let size = size
        .checked_sub(head.taken)
        .context("the log is shorter than its checkpoint says")?;
    let file = File::options()
        .append(true)
        .open(segment_path(folder, last))?;
    let writer = LogWriter {
        folder: folder.into(),
        segment: last,
        length: at.offset,
        file,
        record: Vec::new(),
        _lock: lock,
    };
    let slot = saved.map_or(0, |(_, slot)| 1 - slot.min(1));
    Ok((
        writer,
        LogReader {
            folder: folder.into(),
            checkpoint,
            slot,
            oldest: first.segment,
            committed: head,
            at: head,
            decoded: None,
        },
        size as usize,
    ))
}

fn create_segment(folder: &Path, number: u64) -> Result<File> {
    disk::replace(&segment_path(folder, number), HEADER)?;
    platform::sync_folder(folder)?;
    Ok(File::options()
        .append(true)
        .open(segment_path(folder, number))?)
}

pub struct LogWriter {
    folder: PathBuf,
    segment: u64,
    length: u64,
    file: File,
    record: Vec<u8>,
    _lock: Lock,
}

impl LogWriter {
    pub fn append(&mut self, events: &[Event]) -> Result<()> {
        if self.length >= SEGMENT_BYTES {
            self.file = create_segment(&self.folder, self.segment + 1)?;
            self.segment += 1;
            self.length = HEADER.len() as u64;
        }
        let record = &mut self.record;
        record.clear();
        record.resize(RECORD_HEADER_BYTES as usize, 0);
        for event in events {
            write_vint(event.headers.len() as i64, record);
            for (key, value) in &event.headers {
                write_text(key.as_bytes(), record);
                write_text(value.as_bytes(), record);
            }
            write_text(&event.body, record);
        }
        let (header, payload) = record.split_at_mut(RECORD_HEADER_BYTES as usize);
        let length = limits::declared(payload.len() as i64, "a batch")? as u32;
        let fields = [length, events.len() as u32, crc32fast::hash(payload)]
            .map(u32::to_le_bytes)
            .concat();
        header.copy_from_slice(&[&fields[..], &crc32fast::hash(&fields).to_le_bytes()].concat());
        if let Err(error) = self
            .file
            .write_all(record)
            .and_then(|()| self.file.sync_data())
        {
            // If this fails too, the next start finds a torn tail and cuts it then.
            let _ = self.file.set_len(self.length);
            return Err(error.into());
        }
        self.length += record.len() as u64;
        Ok(())
    }
}

pub struct LogReader {
    folder: PathBuf,
    checkpoint: File,
    slot: usize,
    oldest: u64,
    committed: Position,
    at: Position,
    /// What is left of the record at `at`, and the offset after it.
    decoded: Option<(std::vec::IntoIter<Event>, u64)>,
}

impl LogReader {
    /// The caller knows that `count` events are there.
    pub fn take(&mut self, count: usize) -> Result<Vec<Event>> {
        let mut events = Vec::with_capacity(count);
        let filled = self.fill(count, &mut events);
        filled.inspect_err(|_| self.roll_back()).map(|()| events)
    }

    fn fill(&mut self, count: usize, events: &mut Vec<Event>) -> Result<()> {
        while events.len() < count {
            let Some((left, next)) = &mut self.decoded else {
                match read_record(&segment_path(&self.folder, self.at.segment), self.at.offset)? {
                    Found::Record { events, payload } => {
                        let mut all = decode(&payload, events)?.into_iter();
                        all.by_ref().take(self.at.taken as usize).for_each(drop);
                        self.decoded = Some((
                            all,
                            self.at.offset + RECORD_HEADER_BYTES + payload.len() as u64,
                        ));
                    }
                    Found::End => self.at = Position::start_of(self.at.segment + 1),
                    Found::Torn => refuse!(
                        Damaged,
                        "log-{} was damaged while the agent ran",
                        self.at.segment
                    ),
                }
                continue;
            };
            let before = events.len();
            events.extend(left.by_ref().take(count - before));
            self.at.taken += (events.len() - before) as u64;
            if left.len() == 0 {
                self.at.offset = *next;
                self.at.taken = 0;
                self.decoded = None;
            }
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.checkpoint
            .seek(SeekFrom::Start((self.slot * SLOT_BYTES) as u64))?;
        self.checkpoint.write_all(&self.at.to_slot())?;
        self.checkpoint.sync_data()?;
        self.committed = self.at;
        self.slot = 1 - self.slot;
        while self.oldest < self.at.segment
            && disk::remove(&segment_path(&self.folder, self.oldest)).is_ok()
        {
            self.oldest += 1;
        }
        Ok(())
    }

    pub fn roll_back(&mut self) {
        if self.at != self.committed {
            self.at = self.committed;
            self.decoded = None;
        }
    }
}
