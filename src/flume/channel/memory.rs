//! The memory channel keeps its events in a list. It is fast, and it loses them if the agent is
//! killed.

use std::collections::VecDeque;
use std::sync::Mutex;

use anyhow::Result;

use super::storage::Storage;
use crate::base::parallel::lock;
use crate::flume::config::{Scope, Severity};
use crate::flume::event::Event;

/// Flume's default is most of the JVM's heap. We have no heap size, so this stands in.
const DEFAULT_BYTE_CAPACITY: usize = 256 << 20;

struct Memory {
    events: Mutex<VecDeque<Event>>,
    /// 0 means no limit.
    byte_capacity: usize,
}

pub fn build(scope: &Scope) -> Box<dyn Storage> {
    scope.accept(&["byteCapacityBufferPercentage"]);
    let note = "a memory channel loses what it holds if the agent is killed. If that matters, \
                use type = file";
    scope.report(Severity::Note, "type", note);
    Box::new(Memory {
        events: Mutex::default(),
        byte_capacity: scope.number("byteCapacity", DEFAULT_BYTE_CAPACITY, 0),
    })
}

impl Storage for Memory {
    fn add(&self, events: &mut Vec<Event>) -> Result<()> {
        lock(&self.events).extend(events.drain(..));
        Ok(())
    }

    fn lend(&self, count: usize) -> Result<Vec<Event>> {
        Ok(lock(&self.events).drain(..count).collect())
    }

    fn commit(&self) -> Result<()> {
        Ok(())
    }

    fn roll_back(&self, lent: Vec<Event>) {
        let mut events = lock(&self.events);
        for event in lent.into_iter().rev() {
            events.push_front(event);
        }
    }

    fn is_durable(&self) -> bool {
        false
    }

    fn byte_capacity(&self) -> Option<usize> {
        (self.byte_capacity > 0).then_some(self.byte_capacity)
    }

    fn full_message(&self) -> &'static str {
        "org.apache.flume.ChannelFullException: Space for commit to queue couldn't be acquired. \
         Sinks are likely not keeping up with sources, or the buffer size is too tight"
    }
}
