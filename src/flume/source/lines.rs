//! Cuts bytes into lines, without copying them.

use std::cell::RefCell;
use std::io::{self, Read};

use bytes::Bytes;

use crate::base::limits;
use crate::flume::event::{Event, REJECTED};

const READ_BYTES: usize = 256 << 10;
/// A batch ends early at this size, so that long lines cannot exhaust memory.
pub const BATCH_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub struct Lines {
    buffer: Bytes,
    /// Bytes given out so far, terminators included.
    pub consumed: u64,
    is_in_long_line: bool,
    pub strips_return: bool,
}

impl Lines {
    pub fn new(offset: u64, strips_return: bool) -> Self {
        Self {
            consumed: offset,
            strips_return,
            ..Self::default()
        }
    }

    /// Bytes of a line whose end has not come yet.
    pub fn held(&self) -> u64 {
        self.buffer.len() as u64
    }

    /// Reads once, and says whether anything came.
    pub fn fill(&mut self, input: &mut impl Read) -> io::Result<bool> {
        thread_local!(static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_BYTES]));
        SCRATCH.with_borrow_mut(|scratch| {
            let length = input.read(scratch)?;
            if length > 0 {
                // Extending a buffer that nothing else holds does not copy it, which keeps a long
                // line linear.
                let mut joined = Vec::from(std::mem::take(&mut self.buffer));
                joined.extend_from_slice(&scratch[..length]);
                self.buffer = joined.into();
            }
            Ok(length > 0)
        })
    }

    /// The next whole line that has been read. One over the limit comes in pieces, marked as
    /// rejected.
    #[inline]
    pub fn next(&mut self) -> Option<Event> {
        let end = memchr::memchr(b'\n', &self.buffer).filter(|end| *end <= limits::EVENT_BYTES);
        if end.is_none() && self.buffer.len() <= limits::EVENT_BYTES {
            return None;
        }
        let length = end.map_or(limits::EVENT_BYTES, |end| end + 1);
        let mut body = self.buffer.split_to(length);
        self.consumed += length as u64;
        if let Some(end) = end {
            body.truncate(end - usize::from(self.strips_return && body.ends_with(b"\r\n")));
        }
        let mut event = Event::new(body);
        if std::mem::replace(&mut self.is_in_long_line, end.is_none()) || end.is_none() {
            event.set(
                REJECTED,
                format!("part of a line of over {} bytes", limits::EVENT_BYTES),
            );
        }
        Some(event)
    }

    /// The next whole line, reading as needed.
    #[inline]
    pub fn read(&mut self, input: &mut impl Read) -> io::Result<Option<Event>> {
        loop {
            match self.next() {
                None if self.fill(input)? => {}
                event => return Ok(event),
            }
        }
    }

    /// At the end of the input: a last line that has no terminator.
    pub fn rest(&mut self) -> Option<Event> {
        self.consumed += self.held();
        Some(std::mem::take(&mut self.buffer))
            .filter(|rest| !rest.is_empty())
            .map(Event::new)
    }
}
