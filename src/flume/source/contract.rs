//! What each type of source must provide.

use std::time::Duration;

use anyhow::Result;

use crate::flume::event::Event;
use crate::home::Workbench;

/// How long a thread with nothing to do waits before it looks again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub trait Source: Send {
    /// Opens files, sockets or processes. Until then a source is only its settings.
    fn start(&mut self, _workbench: &Workbench) -> Result<()> {
        Ok(())
    }

    /// Up to `most` events, without waiting for any.
    fn poll(&mut self, most: usize) -> Result<Vec<Event>>;

    /// The last batch is in its channels.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether Flume's own source of this type offers a refused batch again. If not, `--faithful`
    /// gives it up.
    fn retries(&self) -> bool {
        false
    }

    /// The last batch was dropped, and whoever sent it should be told.
    fn refuse(&mut self, _reason: &str) {}

    /// After an empty poll: whether all input that is there has been given.
    fn is_idle(&self) -> bool {
        true
    }

    /// After an empty poll: waits briefly for more.
    fn wait(&mut self) {
        std::thread::sleep(POLL_INTERVAL);
    }

    /// Takes in no more. True if the source holds events that exist nowhere else, and must be
    /// polled dry.
    fn stop(&mut self) -> bool {
        false
    }

    /// Input that was refused before it became an event.
    fn refused(&self) -> u64 {
        0
    }
}
