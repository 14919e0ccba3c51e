//! The file channel writes each batch to disk before it accepts it, so its events survive a kill.
//! `log.rs` has the layout of its files.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::log::{self, LogReader, LogWriter};
use super::storage::Storage;
use crate::base::log::Log;
use crate::base::parallel::lock;
use crate::flume::config::Scope;
use crate::flume::event::Event;
use crate::home::Side;

const NOT_OPEN: &str = "the agent has not started";

struct OnDisk {
    folder: PathBuf,
    // Both are `None` until the agent starts, because checking a config must not touch its files.
    writer: Mutex<Option<LogWriter>>,
    reader: Mutex<Option<LogReader>>,
}

pub fn build(scope: &Scope) -> Box<dyn Storage> {
    scope.accept(&[
        "checkpointInterval",
        "maxFileSize",
        "minimumRequiredSpace",
        "fsyncPerTransaction",
        "fsyncInterval",
        "checkpointOnClose",
        "useDualCheckpoints",
        "backupCheckpointDir",
        "compressBackupCheckpoint",
        "use-fast-replay",
        "use-log-replay-v1",
    ]);
    // The checkpoint lies beside the log, so that the two cannot be parted.
    let first_data_folder = scope
        .get("dataDirs")
        .and_then(|folders| folders.split(',').next());
    let folder = first_data_folder
        .or(scope.get("checkpointDir"))
        .and_then(|typed| scope.place("dataDirs", typed.trim(), Side::Local))
        .map_or(scope.state_path(".channel"), |place| place.path);
    Box::new(OnDisk {
        folder,
        writer: Mutex::default(),
        reader: Mutex::default(),
    })
}

impl Storage for OnDisk {
    fn open(&self, messages: &Log) -> Result<usize> {
        let (writer, reader, events) = log::open(&self.folder, messages)?;
        *lock(&self.writer) = Some(writer);
        *lock(&self.reader) = Some(reader);
        Ok(events)
    }

    fn add(&self, events: &mut Vec<Event>) -> Result<()> {
        lock(&self.writer)
            .as_mut()
            .context(NOT_OPEN)?
            .append(events)?;
        events.clear();
        Ok(())
    }

    fn lend(&self, count: usize) -> Result<Vec<Event>> {
        lock(&self.reader).as_mut().context(NOT_OPEN)?.take(count)
    }

    fn commit(&self) -> Result<()> {
        lock(&self.reader).as_mut().context(NOT_OPEN)?.commit()
    }

    /// The events are still in the log, and will be read from it again.
    fn roll_back(&self, _: Vec<Event>) {
        if let Some(reader) = &mut *lock(&self.reader) {
            reader.roll_back();
        }
    }

    fn is_durable(&self) -> bool {
        true
    }

    fn full_message(&self) -> &'static str {
        "org.apache.flume.ChannelFullException: The channel has reached it's capacity. This \
         might be the result of a sink on the channel having too low of batch size, a downstream \
         system running slower than normal, or that the channel capacity is just too low."
    }
}
