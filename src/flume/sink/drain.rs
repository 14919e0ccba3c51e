//! The step that carries one batch out of a channel and into a sink.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::contract::Sink;
use crate::flume::channel::Channel;
use crate::flume::drill::{Pause, Point};

/// A sink with its channel.
pub struct Drain {
    pub name: String,
    pub kind: &'static str,
    /// Where it writes, for the wiring diagram.
    pub destination: String,
    pub channel: Arc<Channel>,
    pub sink: Box<dyn Sink>,
    pub delivered: u64,
    pub failures: u64,
    pub batch_size: usize,
}

impl Drain {
    /// Says whether any event moved. The channel forgets a batch only after the sink has made it
    /// safe.
    pub(super) fn step(&mut self, pause: &Pause) -> Result<bool> {
        let taken = self.channel.take(self.batch_size)?;
        let count = taken.events.len() as u64;
        if count == 0 {
            return Ok(false);
        }
        self.sink
            .write(&taken.events)
            .with_context(|| format!("sink {}", self.name))?;
        pause.reach(Point::Written)?;
        taken.commit()?;
        self.delivered += count;
        pause.reach(Point::Delivered)?;
        Ok(true)
    }

    pub fn close_due_files(&mut self, is_stopping: bool) -> Result<()> {
        self.sink
            .close_due_files(is_stopping)
            .with_context(|| format!("sink {}", self.name))
    }
}
