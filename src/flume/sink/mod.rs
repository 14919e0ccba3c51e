//! Sinks, and the step that carries one batch out of a channel.

mod encoding;
mod group;
mod journal;
mod path;
mod rolling;
mod settings;

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context as _, Result};
pub use group::{Group, GroupStep};
pub use rolling::Roll;

use super::channel::Channel;
use super::config::Scope;
use super::drill::{self, Point};
use super::event::Event;
use crate::base::log::Log;

const TYPES: [(&str, &str); 4] = [
    ("hdfs", "HDFSEventSink"),
    ("file_roll", "RollingFileSink"),
    ("logger", "LoggerSink"),
    ("null", "NullSink"),
];

pub trait Sink: Send {
    fn start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes all of the events durable, or on an error leaves no trace of any.
    fn write(&mut self, events: &[Event]) -> Result<()>;

    /// Closes the files that are due, or at the end all of them. Called between transactions.
    fn settle(&mut self, _is_last: bool) -> Result<()> {
        Ok(())
    }

    /// How many files each rule has closed, and the events that could not be written as configured.
    fn results(&self) -> (Vec<(Roll, u64)>, u64) {
        (Vec::new(), 0)
    }
}

struct Null;

impl Sink for Null {
    fn write(&mut self, _: &[Event]) -> Result<()> {
        Ok(())
    }
}

/// Shows the first 16 bytes of each body, as Flume's does whatever `maxBytesToLog` says.
struct Logger(Log);

impl Sink for Logger {
    fn write(&mut self, events: &[Event]) -> Result<()> {
        for event in events.iter().filter(|_| !self.0.quiet) {
            let start = &event.body[..event.body.len().min(16)];
            let hex: String = start.iter().map(|byte| format!("{byte:02X} ")).collect();
            let text: String = start
                .iter()
                .map(|byte| if (b' '..0x7f).contains(byte) { char::from(*byte) } else { '.' })
                .collect();
            let dump = if start.is_empty() { String::new() } else { format!("{hex:<48}{text} ") };
            let headers = crate::base::words::one_line(&event.headers_text(), usize::MAX);
            match writeln!(std::io::stdout(), "Event: {{ headers:{headers} body: {dump}}}") {
                // Its reader has seen enough, as `head` has after a line.
                Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => super::threads::stop(),
                written => written?,
            }
        }
        Ok(())
    }
}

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
    batch_size: usize,
}

impl Drain {
    pub fn new(scope: &Scope, all: &[Arc<Channel>]) -> Option<Self> {
        let channels = super::agent::channels_of(scope, "channel", "channels", all);
        if channels.len() > 1 {
            scope.error("channel", "a sink takes from one channel. Add a sink for each");
        }
        let kind = scope.kind("type", "sink", &TYPES)?;
        let batch_size = |key: &str| super::agent::batch_size(scope, key, 100, &channels);
        let rolling = |settings: Option<settings::Settings>| {
            settings.map(|settings| Box::new(rolling::Rolling::new(scope, settings)) as Box<dyn Sink>)
        };
        let (batch_size, destination, sink) = match kind {
            "hdfs" => (
                batch_size("hdfs.batchSize"),
                scope.get("hdfs.path"),
                rolling(settings::Settings::hdfs(scope)),
            ),
            "file_roll" => (
                batch_size("sink.batchSize"),
                scope.get("sink.directory"),
                rolling(settings::Settings::file_roll(scope)),
            ),
            "null" => (batch_size("batchSize"), None, Some(Box::new(Null) as _)),
            _ => {
                scope.accept(&["maxBytesToLog"]);
                (1, None, Some(Box::new(Logger(scope.config.workbench.log)) as _))
            }
        };
        let (name, destination) = (scope.name.clone(), destination.unwrap_or_default().to_string());
        Some(Self {
            name,
            kind,
            destination,
            channel: channels.first()?.clone(),
            sink: sink?,
            delivered: 0,
            failures: 0,
            batch_size,
        })
    }

    /// Whether any event moved.
    fn step(&mut self) -> Result<bool> {
        let taken = self.channel.take(self.batch_size)?;
        let count = taken.events.len() as u64;
        if count > 0 {
            self.sink.write(&taken.events).with_context(|| format!("sink {}", self.name))?;
            drill::reach(Point::Written);
            taken.commit()?;
            self.delivered += count;
            drill::reach(Point::Delivered);
        }
        Ok(count > 0)
    }

    pub fn settle(&mut self, is_last: bool) -> Result<()> {
        self.sink.settle(is_last).with_context(|| format!("sink {}", self.name))
    }
}
