//! The step that carries one batch from a source, through its interceptors and its selector, into
//! its channels.
//!
//! When one of several channels is full, Flume offers the batch to all of them again, and when the
//! only one is full, its exec and netcat sources drop the batch. Here a batch waits, for just the
//! channels that lack it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::contract::Source;
use crate::base::clock::Clock;
use crate::base::words;
use crate::flume::channel::Channel;
use crate::flume::conditions::Conditions;
use crate::flume::drill::Point;
use crate::flume::event::Event;
use crate::flume::interceptor::Interceptor;
use crate::flume::selector::Selector;

#[derive(Clone, Default)]
pub struct SourceCounts {
    pub received: u64,
    pub accepted: u64,
    /// Puts that met a full channel.
    pub channel_full: u64,
    pub filtered: u64,
    pub unrouted: u64,
    pub missed_optional: u64,
    pub given_up: u64,
}

#[derive(PartialEq, Eq)]
pub enum Step {
    Moved,
    Empty,
    Blocked,
}

/// The events of the batch under way that one channel has yet to take.
#[derive(Clone, Default)]
struct Waiting {
    required: Vec<Event>,
    optional: Vec<Event>,
}

/// A source with its interceptors, its selector and its channels.
pub struct Feed {
    pub name: String,
    pub kind: &'static str,
    pub source: Box<dyn Source>,
    pub interceptors: Vec<Interceptor>,
    pub selector: Selector,
    pub channels: Vec<Arc<Channel>>,
    pub counts: SourceCounts,
    batch_size: usize,
    /// One for each channel.
    waiting: Vec<Waiting>,
    /// How many events the batch under way has.
    pub in_hand: u64,
    has_warned: bool,
}

impl Feed {
    pub fn new(
        name: &str,
        kind: &'static str,
        source: Box<dyn Source>,
        interceptors: Vec<Interceptor>,
        selector: Selector,
        channels: Vec<Arc<Channel>>,
        batch_size: usize,
    ) -> Self {
        Self {
            name: name.to_string(),
            kind,
            source,
            interceptors,
            selector,
            waiting: vec![Waiting::default(); channels.len()],
            channels,
            counts: SourceCounts::default(),
            batch_size,
            in_hand: 0,
            has_warned: false,
        }
    }

    pub fn step(&mut self, conditions: &Conditions) -> Result<Step> {
        if self.in_hand == 0 {
            let events = self
                .source
                .poll(self.batch_size)
                .with_context(|| format!("source {}", self.name))?;
            if events.is_empty() {
                return Ok(Step::Empty);
            }
            self.route(events, &conditions.workbench.clock);
        }
        self.put_required(conditions)?;
        if self.blocked_on().next().is_some() {
            return Ok(Step::Blocked);
        }
        for (channel, Waiting { optional, .. }) in self.channels.iter().zip(&mut self.waiting) {
            if !optional.is_empty() && !channel.put(optional, Duration::ZERO)? {
                self.counts.missed_optional += optional.drain(..).len() as u64;
            }
        }
        conditions.pause.reach(Point::Put)?;
        self.counts.accepted += std::mem::take(&mut self.in_hand);
        self.source
            .commit()
            .with_context(|| format!("source {}", self.name))?;
        Ok(Step::Moved)
    }

    /// Offers each channel the events that it must take. What a full one refuses goes on waiting.
    fn put_required(&mut self, conditions: &Conditions) -> Result<()> {
        let gives_up = !conditions.policy.is_safe() && !self.source.retries();
        for (channel, Waiting { required, .. }) in self.channels.iter().zip(&mut self.waiting) {
            if required.is_empty() || channel.put(required, channel.keep_alive)? {
                continue;
            }
            self.counts.channel_full += 1;
            if !self.has_warned {
                self.has_warned = true;
                let outcome = if gives_up {
                    "gives up on what is refused"
                } else {
                    "waits for room, and loses nothing"
                };
                conditions.workbench.log.warn(format_args!(
                    "{} [channel={}] Source {} {outcome}",
                    channel.full_message(),
                    channel.name,
                    self.name
                ));
            }
            if gives_up {
                self.source.refuse(channel.full_message());
                self.counts.given_up += required.drain(..).len() as u64;
                self.in_hand = 0;
            }
        }
        Ok(())
    }

    /// Gives up on a channel that nothing will empty. What the source cannot read again is counted
    /// as lost.
    pub fn abandon(&mut self) -> Result<()> {
        let mut lost = 0;
        if self.source.stop() {
            lost = self.in_hand;
            loop {
                match self.source.poll(self.batch_size)?.len() {
                    0 if self.source.is_idle() => break,
                    0 => self.source.wait(),
                    more => lost += more as u64,
                }
            }
        }
        self.counts.given_up += lost;
        let fate = if lost > 0 {
            format!("lost {}", words::count(lost, "event"))
        } else {
            "left the rest of its input unread".into()
        };
        anyhow::bail!(
            "source {} {fate}, since its channel is full and no sink is emptying it",
            self.name
        )
    }

    /// The channels that have yet to take the batch under way.
    pub fn blocked_on(&self) -> impl Iterator<Item = &Arc<Channel>> {
        self.channels
            .iter()
            .zip(&self.waiting)
            .filter(|(_, waiting)| !waiting.required.is_empty())
            .map(|(channel, _)| channel)
    }

    fn route(&mut self, mut events: Vec<Event>, clock: &Clock) {
        self.in_hand = events.len() as u64;
        self.counts.received += self.in_hand;
        for interceptor in &self.interceptors {
            events.retain_mut(|event| interceptor.apply(event, clock));
        }
        self.counts.filtered += self.in_hand - events.len() as u64;
        if self.selector.is_trivial() {
            self.waiting[0].required = events;
            return;
        }
        for event in events {
            let route = self.selector.route(&event);
            self.counts.unrouted +=
                u64::from(route.required.is_empty() && route.optional.is_empty());
            for channel in &route.required {
                self.waiting[*channel].required.push(event.clone());
            }
            for channel in &route.optional {
                self.waiting[*channel].optional.push(event.clone());
            }
        }
    }
}
