//! A channel: a bounded queue with transactions. The file channel also survives its process.
//!
//! A put adds a whole batch or nothing. A take lends a batch to one sink, and the events keep their room until
//! that sink commits; if it rolls back they are at the head again. Flume lets several sinks hold a transaction
//! at once, where ours take turns.

mod log;

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};

use super::config::{Scope, Severity};
use super::event::Event;
use crate::home::Side;
use crate::base::parallel::lock;
use log::{LogReader, LogWriter};

const TYPES: [(&str, &str); 2] = [("memory", "MemoryChannel"), ("file", "FileChannel")];
/// Flume's default is most of the JVM's heap. We have no heap size, so this stands in.
const DEFAULT_BYTE_CAPACITY: usize = 256 << 20;

#[derive(Clone, Default)]
pub struct Level {
    pub size: usize,
    bytes: usize,
    pub peak: usize,
    pub put: u64,
    pub taken: u64,
    pub syncs: u64,
    /// Sinks running on threads. With none, waiting for room is pointless.
    pub takers: usize,
    is_closing: bool,
}

pub struct Channel {
    pub name: String,
    pub capacity: usize,
    pub transaction_capacity: usize,
    pub keep_alive: Duration,
    byte_capacity: usize,
    /// The file channel's folder.
    folder: Option<std::path::PathBuf>,
    level: Mutex<Level>,
    changed: Condvar,
    queue: Mutex<VecDeque<Event>>,
    // One of each side at a time, so that a source's sync never holds up a sink.
    writer: Mutex<Option<LogWriter>>,
    reader: Mutex<Option<LogReader>>,
}

impl Channel {
    pub fn new(scope: &Scope) -> Self {
        let is_file = scope.kind("type", "channel", &TYPES) == Some("file");
        let capacity = scope.number("capacity", if is_file { 1_000_000 } else { 100 }, 1);
        let transaction_capacity = scope.number("transactionCapacity", if is_file { 10_000 } else { 100 }, 1);
        if transaction_capacity > capacity {
            scope.error("capacity", format!("transactionCapacity is {transaction_capacity}, more than the capacity of {capacity}. Set it to {capacity} or less"));
        }
        let folder = is_file.then(|| {
            scope.accept(&[
                "checkpointInterval",
                "maxFileSize",
                "minimumRequiredSpace",
                "fsyncPerTransaction",
                "fsyncInterval",
                "checkpointOnClose",
            ]);
            scope.accept(&[
                "useDualCheckpoints",
                "backupCheckpointDir",
                "compressBackupCheckpoint",
                "use-fast-replay",
                "use-log-replay-v1",
            ]);
            // The checkpoint lies beside the log, so that the two cannot be parted.
            let typed = [
                scope.get("dataDirs").and_then(|folders| folders.split(',').next()),
                scope.get("checkpointDir"),
            ];
            typed
                .into_iter()
                .flatten()
                .next()
                .and_then(|typed| scope.place("dataDirs", typed.trim(), Side::Local))
                .map_or(scope.state_path(".channel"), |place| place.path)
        });
        let mut byte_capacity = usize::MAX;
        if !is_file {
            scope.accept(&["byteCapacityBufferPercentage"]);
            byte_capacity = Some(scope.number("byteCapacity", DEFAULT_BYTE_CAPACITY, 0))
                .filter(|bytes| *bytes > 0)
                .unwrap_or(usize::MAX);
            scope.report(Severity::Note, "type", "a memory channel loses what it holds if the agent is killed. If that matters, use type = file");
        }
        Self {
            name: scope.name.clone(),
            capacity,
            transaction_capacity,
            keep_alive: Duration::from_secs(scope.number("keep-alive", 3u32, 0).into()),
            byte_capacity,
            folder,
            level: Mutex::default(),
            changed: Condvar::new(),
            queue: Mutex::default(),
            writer: Mutex::default(),
            reader: Mutex::default(),
        }
    }

    pub fn is_durable(&self) -> bool {
        self.folder.is_some()
    }

    pub fn open(&self, messages: crate::base::log::Log) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let (writer, reader, size) =
            log::open(folder, messages).with_context(|| format!("channel {} cannot start", self.name))?;
        (*lock(&self.writer), *lock(&self.reader)) = (Some(writer), Some(reader));
        self.update(|level| (level.size, level.peak) = (size, size));
        Ok(())
    }

    /// Flume's own words.
    pub fn full_message(&self) -> &'static str {
        match self.is_durable() {
            true => {
                "org.apache.flume.ChannelFullException: The channel has reached it's capacity. This might be the result of a sink on the channel having too low of batch size, a downstream system running slower than normal, or that the channel capacity is just too low."
            }
            false => {
                "org.apache.flume.ChannelFullException: Space for commit to queue couldn't be acquired. Sinks are likely not keeping up with sources, or the buffer size is too tight"
            }
        }
    }

    pub fn level(&self) -> Level {
        lock(&self.level).clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut Level)) {
        change(&mut lock(&self.level));
        self.changed.notify_all();
    }

    /// Wakes the sinks, to tell them that no more will come.
    pub fn close(&self) {
        self.update(|level| level.is_closing = true);
    }

    fn wait_until(&self, timeout: Duration, is_ready: impl Fn(&Level) -> bool) {
        drop(self.changed.wait_timeout_while(lock(&self.level), timeout, |level| !is_ready(level)));
    }

    pub fn wait_for_events(&self, timeout: Duration) {
        self.wait_until(timeout, |level| level.size > 0 || level.is_closing);
    }

    fn weight(&self, events: &[Event]) -> usize {
        if self.is_durable() { 0 } else { events.iter().map(|event| event.body.len()).sum() }
    }

    /// Takes all of `events` if there is room for them within `patience`, and otherwise none.
    pub fn put(&self, events: &mut Vec<Event>, patience: Duration) -> Result<bool> {
        let (count, bytes, mut writer) = (events.len(), self.weight(events), lock(&self.writer));
        let has_room = |level: &Level| {
            level.size + count <= self.capacity
                && (level.size == 0 || level.bytes + bytes <= self.byte_capacity)
        };
        self.wait_until(patience, |level| has_room(level) || level.takers == 0);
        if !has_room(&lock(&self.level)) {
            return Ok(false);
        }
        match &mut *writer {
            Some(log) => log.append(events).with_context(|| format!("channel {} cannot be written. What it had committed is safe: make room, and start the agent again", self.name))?,
            None => lock(&self.queue).extend(events.drain(..)),
        }
        events.clear();
        self.update(|level| {
            (level.size, level.bytes, level.put) =
                (level.size + count, level.bytes + bytes, level.put + count as u64);
            (level.peak, level.syncs) =
                (level.peak.max(level.size), level.syncs + u64::from(writer.is_some()));
        });
        Ok(true)
    }

    pub fn take(&self, most: usize) -> Result<Taken<'_>> {
        let mut reader = lock(&self.reader);
        let count = most.min(lock(&self.level).size);
        let events = match &mut *reader {
            Some(log) => log.take(count).with_context(|| format!("channel {} cannot be read", self.name))?,
            None => lock(&self.queue).drain(..count).collect(),
        };
        Ok(Taken { channel: self, reader, events })
    }
}

/// A sink's transaction. Dropping it rolls back.
pub struct Taken<'a> {
    channel: &'a Channel,
    reader: MutexGuard<'a, Option<LogReader>>,
    pub events: Vec<Event>,
}

impl Taken<'_> {
    pub fn commit(mut self) -> Result<()> {
        let (count, bytes) = (self.events.len(), self.channel.weight(&self.events));
        if let Some(log) = &mut *self.reader {
            log.commit()
                .with_context(|| format!("channel {} cannot write its checkpoint", self.channel.name))?;
        }
        self.events.clear();
        self.channel.update(|level| {
            (level.size, level.bytes, level.taken) =
                (level.size - count, level.bytes - bytes, level.taken + count as u64);
            level.syncs += u64::from(self.reader.is_some());
        });
        Ok(())
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        match &mut *self.reader {
            Some(log) => log.roll_back(),
            None => {
                let mut queue = lock(&self.channel.queue);
                self.events.drain(..).rev().for_each(|event| queue.push_front(event));
            }
        }
    }
}
