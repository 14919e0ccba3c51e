//! The seq source: events whose bodies are 0, 1, 2 and so on.

use anyhow::Result;

use super::contract::Source;
use crate::flume::config::Scope;
use crate::flume::event::Event;

struct Seq(std::ops::Range<u64>);

pub fn build(scope: &Scope) -> Option<Box<dyn Source>> {
    Some(Box::new(Seq::new(scope)))
}

impl Seq {
    fn new(scope: &Scope) -> Self {
        Self(0..scope.number("totalEvents", u64::MAX, 0))
    }
}

impl Source for Seq {
    fn poll(&mut self, most: usize) -> Result<Vec<Event>> {
        Ok(self
            .0
            .by_ref()
            .take(most)
            .map(|number| Event::new(number.to_string().into()))
            .collect())
    }
}
