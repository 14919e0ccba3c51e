//! What each kind of channel must provide: a place to keep events, first in and first out.

use anyhow::Result;

use crate::base::log::Log;
use crate::flume::event::Event;

/// One source may add while one sink takes, so that a source's sync never holds up a sink.
pub trait Storage: Send + Sync {
    /// Gives the number of events that an earlier run left.
    fn open(&self, _log: &Log) -> Result<usize> {
        Ok(0)
    }

    /// Adds all of the events and empties the list, or adds none.
    fn add(&self, events: &mut Vec<Event>) -> Result<()>;

    /// Lends out the oldest events. The caller knows that `count` of them are there.
    fn lend(&self, count: usize) -> Result<Vec<Event>>;

    /// Forgets the events that were lent.
    fn commit(&self) -> Result<()>;

    /// Makes the events that were lent the oldest again.
    fn roll_back(&self, events: Vec<Event>);

    /// Whether its events survive a kill. If they do, each `add` and each `commit` syncs the disk.
    fn is_durable(&self) -> bool;

    /// The most bytes of event bodies that it may hold, if it has such a limit.
    fn byte_capacity(&self) -> Option<usize> {
        None
    }

    /// What Flume's channel of this kind says when it is full.
    fn full_message(&self) -> &'static str;
}
