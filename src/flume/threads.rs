//! Runs an agent on the real clock: a thread for each source and each sink group.
//!
//! Stopping drains. Sources stop taking input, sinks empty the channels, and files are closed. Flume instead
//! drops whatever a memory channel holds.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use anyhow::Result;

use super::agent::Agent;
use super::sink::{Group, GroupStep};
use super::source::{Feed, POLL_INTERVAL, Step};
use crate::home::Workbench;
use crate::base::policy::Policy;
use crate::base::parallel::lock;

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// Call before the agent starts, so that no signal finds it with files open and no handler.
pub fn stop_on_signal() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        if IS_STOPPING.swap(true, SeqCst) {
            // A second Ctrl-C means now. The next start recovers as it does from a kill.
            std::process::exit(1);
        }
    })?)
}

pub fn stop() {
    IS_STOPPING.store(true, SeqCst);
}

struct Run<'a> {
    workbench: &'a Workbench,
    policy: Policy,
    ends_when_idle: bool,
    are_sources_done: AtomicBool,
    errors: Mutex<Vec<anyhow::Error>>,
}

pub fn run(agent: &mut Agent, workbench: &Workbench, policy: Policy, ends_when_idle: bool) -> Vec<anyhow::Error> {
    crate::base::platform::forgo_huge_pages();
    let run = &Run {
        workbench,
        policy,
        ends_when_idle,
        are_sources_done: AtomicBool::new(false),
        errors: Mutex::default(),
    };
    agent.drains().for_each(|drain| drain.channel.update(|level| level.takers += 1));
    let channels = &agent.channels;
    thread::scope(|scope| {
        for group in &mut agent.groups {
            scope.spawn(move || run.drain(group));
        }
        let sources: Vec<_> = agent
            .feeds
            .iter_mut()
            .map(|feed| scope.spawn(move || run.feed(feed).unwrap_or_else(|error| run.fail(error))))
            .collect();
        // An agent with no source runs until it is told to stop, like any other.
        while sources.is_empty() && !ends_when_idle && !IS_STOPPING.load(SeqCst) {
            thread::sleep(POLL_INTERVAL);
        }
        let outcomes: Vec<_> = sources.into_iter().map(|source| source.join()).collect();
        run.are_sources_done.store(true, SeqCst);
        channels.iter().for_each(|channel| channel.close());
        if let Some(panic) = outcomes.into_iter().find_map(Result::err) {
            std::panic::resume_unwind(panic);
        }
    });
    std::mem::take(&mut *lock(&run.errors))
}

impl Run<'_> {
    fn fail(&self, error: anyhow::Error) {
        lock(&self.errors).push(error);
        stop();
    }

    fn feed(&self, feed: &mut Feed) -> Result<()> {
        let mut must_drain = None;
        loop {
            if IS_STOPPING.load(SeqCst)
                && !*must_drain.get_or_insert_with(|| feed.source.stop())
                && feed.in_hand == 0
            {
                return Ok(());
            }
            let is_ending = self.ends_when_idle || must_drain.is_some();
            match feed.step(self.workbench, self.policy)? {
                Step::Moved => {}
                Step::Empty if is_ending && feed.source.is_idle() => {
                    if must_drain.is_some() || !*must_drain.insert(feed.source.stop()) {
                        return Ok(());
                    }
                }
                Step::Empty => feed.source.wait(),
                Step::Blocked
                    if is_ending && feed.blocked_on().any(|channel| channel.level().takers == 0) =>
                {
                    return feed.abandon();
                }
                Step::Blocked => thread::sleep(POLL_INTERVAL / 4),
            }
        }
    }

    fn drain(&self, group: &mut Group) {
        loop {
            let (is_last, is_ending) =
                (self.are_sources_done.load(SeqCst), self.ends_when_idle || IS_STOPPING.load(SeqCst));
            match group.step(self.workbench, is_ending) {
                GroupStep::Moved => {}
                GroupStep::Failed if is_ending => break,
                GroupStep::Failed => thread::sleep(POLL_INTERVAL),
                GroupStep::Empty if is_last => break,
                GroupStep::Empty => group.drains[0].channel.wait_for_events(POLL_INTERVAL * 2),
            }
        }
        for drain in &mut group.drains {
            drain.channel.update(|level| level.takers -= 1);
            drain.settle(true).unwrap_or_else(|error| self.fail(error));
        }
    }
}
