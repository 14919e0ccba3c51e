//! What each type of sink must provide.

use anyhow::Result;

use super::roll::Roll;
use crate::flume::event::Event;

pub trait Sink: Send {
    /// Opens files or connections. Until then a sink is only its settings.
    fn start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Returns once all of the events are safe, because the channel then forgets them. After an
    /// error the same events come again. So undo a half-written batch where that is possible; where
    /// it is not, they arrive twice.
    fn write(&mut self, events: &[Event]) -> Result<()>;

    /// Closes the files that a roll rule says to close, or all of them if the agent is stopping. It
    /// is called between transactions.
    fn close_due_files(&mut self, _is_stopping: bool) -> Result<()> {
        Ok(())
    }

    fn file_counts(&self) -> FileCounts {
        FileCounts::default()
    }
}

#[derive(Clone, Default)]
pub struct FileCounts {
    /// How many files each rule has closed, in the order in which the rules first closed one.
    pub closed: Vec<(Roll, u64)>,
    /// Events that could not be written as configured, and went to a `_rejected` file.
    pub rejected_events: u64,
}
