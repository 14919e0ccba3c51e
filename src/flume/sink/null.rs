//! The null sink throws its events away.

use anyhow::Result;

use super::contract::Sink;
use crate::flume::config::Scope;
use crate::flume::event::Event;

struct Null;

pub fn build(_: &Scope) -> Option<Box<dyn Sink>> {
    Some(Box::new(Null))
}

impl Sink for Null {
    fn write(&mut self, _: &[Event]) -> Result<()> {
        Ok(())
    }
}
