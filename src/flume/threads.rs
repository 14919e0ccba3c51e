//! Runs an agent on the real clock: a thread for each source and each sink group.
//!
//! Stopping drains. Sources stop taking input, sinks empty the channels, and files are closed.
//! Flume instead drops whatever a memory channel holds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use anyhow::Result;

use super::agent::Agent;
use super::conditions::Conditions;
use super::sink::{Group, GroupStep};
use super::source::{Feed, POLL_INTERVAL, Step};
use crate::base::parallel::{lock, pass_on_panic};
use crate::base::stop::Stop;

struct Run<'a> {
    conditions: &'a Conditions<'a>,
    stop: &'a Stop,
    ends_when_idle: bool,
    are_sources_done: AtomicBool,
    errors: Mutex<Vec<anyhow::Error>>,
}

/// Gives the errors that stopped the agent, if any did.
pub fn run(agent: &mut Agent, conditions: &Conditions, ends_when_idle: bool) -> Vec<anyhow::Error> {
    let run = &Run {
        conditions,
        stop: &conditions.workbench.stop,
        ends_when_idle,
        are_sources_done: AtomicBool::new(false),
        errors: Mutex::default(),
    };
    for drain in agent.drains() {
        drain.channel.update(|level| level.takers += 1);
    }
    thread::scope(|scope| {
        let sinks: Vec<_> = agent
            .groups
            .iter_mut()
            .map(|group| scope.spawn(|| run.sink_thread(group)))
            .collect();
        let sources: Vec<_> = agent
            .feeds
            .iter_mut()
            .map(|feed| scope.spawn(|| run.source_thread(feed)))
            .collect();
        // An agent with no source runs until it is told to stop, like any other.
        while sources.is_empty() && !ends_when_idle && !run.stop.is_requested() {
            thread::sleep(POLL_INTERVAL);
        }
        let mut outcomes: Vec<_> = sources.into_iter().map(|source| source.join()).collect();
        run.are_sources_done.store(true, SeqCst);
        for channel in &agent.channels {
            channel.close();
        }
        outcomes.extend(sinks.into_iter().map(|sink| sink.join()));
        outcomes.into_iter().for_each(pass_on_panic);
    });
    std::mem::take(&mut *lock(&run.errors))
}

impl Run<'_> {
    fn source_thread(&self, feed: &mut Feed) {
        pass_on_panic(self.stop_if_it_fails(|| self.feed(feed)));
    }

    fn sink_thread(&self, group: &mut Group) {
        let drained = self.stop_if_it_fails(|| {
            self.drain(group);
            Ok(())
        });
        for drain in &group.drains {
            drain.channel.update(|level| level.takers -= 1);
        }
        pass_on_panic(drained);
        for drain in &mut group.drains {
            pass_on_panic(self.stop_if_it_fails(|| drain.close_due_files(true)));
        }
    }

    /// An error or a panic on one thread stops the others, which would otherwise wait for it for
    /// ever.
    fn stop_if_it_fails(&self, work: impl FnOnce() -> Result<()>) -> thread::Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        if !matches!(outcome, Ok(Ok(()))) {
            self.stop.request();
        }
        outcome.map(|result| {
            if let Err(error) = result {
                lock(&self.errors).push(error);
            }
        })
    }

    fn feed(&self, feed: &mut Feed) -> Result<()> {
        // Once the source has been stopped: whether it still holds events that exist nowhere else.
        let mut must_drain = None;
        loop {
            if self.stop.is_requested() && must_drain.is_none() {
                must_drain = Some(feed.source.stop());
            }
            if must_drain == Some(false) && feed.in_hand == 0 {
                return Ok(());
            }
            let is_ending = self.ends_when_idle || must_drain.is_some();
            match feed.step(self.conditions)? {
                Step::Moved => {}
                Step::Empty if is_ending && feed.source.is_idle() => match must_drain {
                    Some(_) => return Ok(()),
                    None => must_drain = Some(feed.source.stop()),
                },
                Step::Empty => feed.source.wait(),
                Step::Blocked
                    if is_ending
                        && feed.blocked_on().any(|channel| channel.level().takers == 0) =>
                {
                    return feed.abandon();
                }
                Step::Blocked => thread::sleep(POLL_INTERVAL / 4),
            }
        }
    }

    fn drain(&self, group: &mut Group) {
        loop {
            let is_last = self.are_sources_done.load(SeqCst);
            let is_ending = self.ends_when_idle || self.stop.is_requested();
            match group.step(self.conditions, is_ending) {
                GroupStep::Moved => {}
                GroupStep::Failed if is_ending => break,
                GroupStep::Failed => thread::sleep(POLL_INTERVAL),
                GroupStep::Empty if is_last => break,
                GroupStep::Empty => group.drains[0].channel.wait_for_events(POLL_INTERVAL * 2),
            }
        }
    }
}
