//! The logger sink prints each event's headers and the start of its body, in hex and as text.

use std::io::ErrorKind;

use anyhow::Result;

use super::contract::Sink;
use crate::base::words;
use crate::flume::config::Scope;
use crate::flume::event::Event;
use crate::home::Workbench;

/// Flume's shows this many, whatever `maxBytesToLog` says.
const SHOWN_BYTES: usize = 16;

struct Logger(Workbench);

pub fn build(scope: &Scope) -> Option<Box<dyn Sink>> {
    scope.accept(&["maxBytesToLog"]);
    Some(Box::new(Logger(scope.config.workbench.clone())))
}

fn line(event: &Event) -> String {
    let start = &event.body[..event.body.len().min(SHOWN_BYTES)];
    let hex: String = start.iter().map(|byte| format!("{byte:02X} ")).collect();
    let printable = |byte: &u8| {
        if (b' '..=b'~').contains(byte) {
            char::from(*byte)
        } else {
            '.'
        }
    };
    let text: String = start.iter().map(printable).collect();
    let dump = if start.is_empty() {
        String::new()
    } else {
        format!("{hex:<48}{text} ")
    };
    let headers = words::one_line(&event.headers_text(), usize::MAX);
    format!("Event: {{ headers:{headers} body: {dump}}}")
}

impl Sink for Logger {
    fn write(&mut self, events: &[Event]) -> Result<()> {
        let Self(workbench) = self;
        for event in events {
            match workbench.console.print(&line(event)) {
                // Its reader has seen enough, as `head` has after ten lines.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => workbench.stop.request(),
                printed => printed?,
            }
        }
        Ok(())
    }
}
