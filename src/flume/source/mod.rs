//! Sources, and the step that carries one batch from a source into its channels.
//!
//! When one of several channels is full, Flume offers the batch to all of them again, and when the only one is
//! full, its exec and netcat sources drop the batch. Here a batch waits, for just the channels that lack it.

mod exec;
mod inbox;
mod lines;
mod netcat;
mod positions;
mod seq;
mod spooldir;
mod taildir;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::channel::Channel;
use super::config::{Scope, Severity};
use super::drill::{self, Point};
use super::event::Event;
use super::interceptor::Interceptor;
use super::selector::Selector;
use crate::home::Workbench;
use crate::base::policy::Policy;

const TYPES: [(&str, &str); 5] = [
    ("TAILDIR", "TaildirSource"),
    ("spooldir", "SpoolDirectorySource"),
    ("exec", "ExecSource"),
    ("netcat", "NetcatSource"),
    ("seq", "SequenceGeneratorSource"),
];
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

    /// Takes in no more. True if the source holds events that exist nowhere else, and must be polled dry.
    fn stop(&mut self) -> bool {
        false
    }

    /// Input that was refused before it became an event.
    fn refused(&self) -> u64 {
        0
    }
}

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
    /// For each channel, the required events that it has yet to take, and the optional ones.
    waiting: Vec<[Vec<Event>; 2]>,
    /// How many events the batch under way has.
    pub in_hand: u64,
    has_warned: bool,
}

impl Feed {
    pub fn new(scope: &Scope, all: &[Arc<Channel>]) -> Option<Self> {
        let channels = super::agent::channels_of(scope, "channels", "channel", all);
        let kind = scope.kind("type", "source", &TYPES)?;
        let (source, batch_size): (Option<Box<dyn Source>>, _) = match kind {
            "TAILDIR" => (Some(Box::new(taildir::Taildir::new(scope))), 100),
            "spooldir" => (spooldir::Spooldir::new(scope).map(|source| Box::new(source) as _), 100),
            "exec" => (Some(Box::new(exec::Exec::new(scope))), 20),
            "netcat" => (Some(Box::new(netcat::Netcat::new(scope))), 1),
            _ => (Some(Box::new(seq::Seq::new(scope))), 1),
        };
        let batch_size = super::agent::batch_size(scope, "batchSize", batch_size, &channels);
        let interceptors = scope
            .list("interceptors")
            .into_iter()
            .filter_map(|name| Interceptor::new(&scope.child(&format!("interceptors.{name}"))))
            .collect();
        let selector = Selector::new(
            &scope.child("selector"),
            &channels.iter().map(|channel| channel.name.as_str()).collect::<Vec<_>>(),
        );
        if kind == "exec"
            && scope
                .text("command", "")
                .split_whitespace()
                .any(|word| word == "tail" || word.ends_with("/tail"))
        {
            scope.report(Severity::Warning, "command", "tail keeps no position: each start skips all but the last ten lines, or repeats them. Use a TAILDIR source");
        }
        let waiting = vec![Default::default(); channels.len()];
        Some(Self {
            name: scope.name.clone(),
            kind,
            source: source?,
            interceptors,
            selector,
            channels,
            counts: SourceCounts::default(),
            batch_size,
            waiting,
            in_hand: 0,
            has_warned: false,
        })
    }

    pub fn step(&mut self, workbench: &Workbench, policy: Policy) -> Result<Step> {
        if self.in_hand == 0 {
            let events =
                self.source.poll(self.batch_size).with_context(|| format!("source {}", self.name))?;
            if events.is_empty() {
                return Ok(Step::Empty);
            }
            self.route(events, workbench);
        }
        // Flume's own file sources retry, so they have no fault to be faithful to.
        let gives_up = !policy.is_safe() && !matches!(self.kind, "TAILDIR" | "spooldir");
        for (channel, [required, _]) in
            self.channels.iter().zip(&mut self.waiting).filter(|(_, [required, _])| !required.is_empty())
        {
            if channel.put(required, channel.keep_alive)? {
                continue;
            }
            self.counts.channel_full += 1;
            if !std::mem::replace(&mut self.has_warned, true) {
                let outcome = if !gives_up {
                    "waits for room, and loses nothing"
                } else {
                    "gives up on what is refused"
                };
                workbench.log.warn(format_args!(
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
        if self.blocked_on().next().is_some() {
            return Ok(Step::Blocked);
        }
        for (channel, [_, optional]) in self.channels.iter().zip(&mut self.waiting) {
            if !optional.is_empty() && !channel.put(optional, Duration::ZERO)? {
                self.counts.missed_optional += optional.drain(..).len() as u64;
            }
        }
        drill::reach(Point::Put);
        self.counts.accepted += std::mem::take(&mut self.in_hand);
        self.source.commit().with_context(|| format!("source {}", self.name))?;
        Ok(Step::Moved)
    }

    /// Gives up on a channel that nothing will empty. What the source cannot read again is counted as lost.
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
            format!("lost {}", crate::base::words::count(lost, "event"))
        } else {
            "left the rest of its input unread".into()
        };
        anyhow::bail!("source {} {fate}, since its channel is full and no sink is emptying it", self.name)
    }

    /// The channels that have yet to take the batch under way.
    pub fn blocked_on(&self) -> impl Iterator<Item = &Arc<Channel>> {
        self.channels
            .iter()
            .zip(&self.waiting)
            .filter(|(_, [required, _])| !required.is_empty())
            .map(|(channel, _)| channel)
    }

    fn route(&mut self, mut events: Vec<Event>, workbench: &Workbench) {
        self.in_hand = events.len() as u64;
        self.counts.received += self.in_hand;
        for interceptor in &self.interceptors {
            events.retain_mut(|event| interceptor.apply(event, &workbench.clock));
        }
        self.counts.filtered += self.in_hand - events.len() as u64;
        if self.selector.is_trivial() {
            self.waiting[0][0] = events;
            return;
        }
        for event in events {
            let route = self.selector.route(&event);
            self.counts.unrouted += u64::from(route.required.is_empty() && route.optional.is_empty());
            for (kind, channels) in [&route.required, &route.optional].into_iter().enumerate() {
                channels.iter().for_each(|channel| self.waiting[*channel][kind].push(event.clone()));
            }
        }
    }
}
