//! The seq source: events whose bodies are 0, 1, 2 and so on.

use anyhow::Result;

use super::Source;
use crate::flume::config::Scope;
use crate::flume::event::Event;

pub struct Seq(std::ops::Range<u64>);

impl Seq {
    pub fn new(scope: &Scope) -> Self {
        Self(0..scope.number("totalEvents", u64::MAX, 0))
    }
}

impl Source for Seq {
    fn poll(&mut self, most: usize) -> Result<Vec<Event>> {
        Ok(self.0.by_ref().take(most).map(|number| Event::new(number.to_string().into())).collect())
    }
}
