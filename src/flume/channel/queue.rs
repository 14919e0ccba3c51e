//! What every kind of channel does alike: it counts its events, refuses a batch that does not fit,
//! and gives each sink a transaction.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};

use super::storage::Storage;
use crate::base::log::Log;
use crate::base::parallel::lock;
use crate::flume::config::Scope;
use crate::flume::event::Event;

#[derive(Clone, Default)]
pub struct Level {
    /// Events that it holds now, and the most that it has held.
    pub size: usize,
    pub peak: usize,
    bytes: usize,
    pub put: u64,
    pub taken: u64,
    pub syncs: u64,
    /// Sinks running on threads. With none, waiting for room is pointless.
    pub takers: usize,
    is_closing: bool,
}

pub struct Channel {
    pub name: String,
    pub kind: &'static str,
    pub capacity: usize,
    pub transaction_capacity: usize,
    /// How long a source waits for room.
    pub keep_alive: Duration,
    storage: Box<dyn Storage>,
    level: Mutex<Level>,
    changed: Condvar,
    // Sources take turns, and so do sinks.
    putting: Mutex<()>,
    taking: Mutex<()>,
}

impl Channel {
    pub fn new(
        scope: &Scope,
        kind: &'static str,
        capacity: usize,
        transaction_capacity: usize,
        storage: Box<dyn Storage>,
    ) -> Self {
        Self {
            name: scope.name.clone(),
            kind,
            capacity,
            transaction_capacity,
            keep_alive: Duration::from_secs(scope.number("keep-alive", 3u32, 0).into()),
            storage,
            level: Mutex::default(),
            changed: Condvar::new(),
            putting: Mutex::default(),
            taking: Mutex::default(),
        }
    }

    pub fn is_durable(&self) -> bool {
        self.storage.is_durable()
    }

    pub fn full_message(&self) -> &'static str {
        self.storage.full_message()
    }

    pub fn open(&self, log: &Log) -> Result<()> {
        let size = self
            .storage
            .open(log)
            .with_context(|| format!("channel {} cannot start", self.name))?;
        self.update(|level| {
            level.size = size;
            level.peak = size;
        });
        Ok(())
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
        drop(
            self.changed
                .wait_timeout_while(lock(&self.level), timeout, |level| !is_ready(level)),
        );
    }

    pub fn wait_for_events(&self, timeout: Duration) {
        self.wait_until(timeout, |level| level.size > 0 || level.is_closing);
    }

    /// What these events count towards the limit on bytes, if there is one.
    fn weight(&self, events: &[Event]) -> usize {
        match self.storage.byte_capacity() {
            Some(_) => events.iter().map(|event| event.body.len()).sum(),
            None => 0,
        }
    }

    /// Takes all of `events` if there is room for them within `patience`, and otherwise none.
    pub fn put(&self, events: &mut Vec<Event>, patience: Duration) -> Result<bool> {
        let _turn = lock(&self.putting);
        let count = events.len();
        let bytes = self.weight(events);
        let byte_capacity = self.storage.byte_capacity().unwrap_or(usize::MAX);
        let has_room = |level: &Level| {
            level.size + count <= self.capacity
                && (level.size == 0 || level.bytes + bytes <= byte_capacity)
        };
        self.wait_until(patience, |level| has_room(level) || level.takers == 0);
        if !has_room(&lock(&self.level)) {
            return Ok(false);
        }
        self.storage.add(events).with_context(|| {
            format!(
                "channel {} cannot be written. What it had committed is safe: make room, and \
                 start the agent again",
                self.name
            )
        })?;
        self.update(|level| {
            level.size += count;
            level.bytes += bytes;
            level.put += count as u64;
            level.peak = level.peak.max(level.size);
            level.syncs += u64::from(self.is_durable());
        });
        Ok(true)
    }

    pub fn take(&self, most: usize) -> Result<Taken<'_>> {
        let turn = lock(&self.taking);
        let count = most.min(lock(&self.level).size);
        let events = self
            .storage
            .lend(count)
            .with_context(|| format!("channel {} cannot be read", self.name))?;
        Ok(Taken {
            channel: self,
            events,
            _turn: turn,
        })
    }
}

/// A sink's transaction. Dropping it rolls back.
pub struct Taken<'a> {
    channel: &'a Channel,
    pub events: Vec<Event>,
    _turn: MutexGuard<'a, ()>,
}

impl Taken<'_> {
    pub fn commit(mut self) -> Result<()> {
        let channel = self.channel;
        channel
            .storage
            .commit()
            .with_context(|| format!("channel {} cannot write its checkpoint", channel.name))?;
        let events = std::mem::take(&mut self.events);
        let bytes = channel.weight(&events);
        channel.update(|level| {
            level.size -= events.len();
            level.bytes -= bytes;
            level.taken += events.len() as u64;
            level.syncs += u64::from(channel.is_durable());
        });
        Ok(())
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        self.channel
            .storage
            .roll_back(std::mem::take(&mut self.events));
    }
}
