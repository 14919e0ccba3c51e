//! Runs an agent in ticks, on one thread, so that the same input always gives the same result.
//!
//! On each tick every source offers a batch, and the depth of the channels is noted. Then, if it is
//! their turn, the sink groups each take one. Ticks go on until the sources are idle and the
//! channels empty.

use anyhow::Result;

use super::agent::Agent;
use super::conditions::Conditions;
use super::sink::GroupStep;
use super::source::Step;

/// An endless source, such as seq, must not make a run endless.
const MOST_TICKS: usize = 1_000_000;

#[derive(Clone, Copy)]
pub struct Pace {
    /// How far the clock moves on each tick.
    pub tick_ms: u32,
    /// The sinks take a batch once in this many ticks. At 0 they have stalled.
    pub sink_every: usize,
}

/// Gives the number of events in the channels at each tick.
pub fn run(agent: &mut Agent, conditions: &Conditions, pace: Pace) -> Result<Vec<usize>> {
    let depths = tick_until_idle(agent, conditions, pace);
    for drain in agent.groups.iter_mut().flat_map(|group| &mut group.drains) {
        drain.close_due_files(true)?;
    }
    depths
}

fn tick_until_idle(agent: &mut Agent, conditions: &Conditions, pace: Pace) -> Result<Vec<usize>> {
    let mut depths = Vec::new();
    for tick in 0..MOST_TICKS {
        let mut has_moved = false;
        for feed in &mut agent.feeds {
            let mut step = feed.step(conditions)?;
            while step == Step::Empty && !feed.source.is_idle() {
                feed.source.wait();
                step = feed.step(conditions)?;
            }
            has_moved |= step == Step::Moved;
        }
        let depth = agent
            .channels
            .iter()
            .map(|channel| channel.level().size)
            .sum();
        if depth == 0 && !has_moved {
            return Ok(depths);
        }
        depths.push(depth);
        let is_turn = tick.checked_rem(pace.sink_every) == Some(0);
        for group in agent.groups.iter_mut().filter(|_| is_turn) {
            has_moved |= matches!(group.step(conditions, true), GroupStep::Moved);
        }
        if !has_moved && (is_turn || pace.sink_every == 0) {
            // Nothing can move. The summary counts what the channels are left with.
            return Ok(depths);
        }
        conditions.workbench.clock.advance(pace.tick_ms.into());
    }
    refuse!(
        OverLimit,
        "the agent is still busy after the limit of {MOST_TICKS} ticks. Does a source have no end?"
    )
}
