//! Runs an agent in ticks, on one thread, so that the same input always gives the same result.
//!
//! On each tick every source offers a batch, and the depth of the channels is noted. Then, if it is their turn,
//! the sink groups each take one. Ticks go on until the sources are idle and the channels empty.

use anyhow::Result;

use super::agent::Agent;
use super::sink::GroupStep;
use super::source::Step;
use crate::home::Workbench;
use crate::base::policy::Policy;

/// An endless source, such as seq, must not make a run endless.
const MOST_TICKS: usize = 1_000_000;

/// `sink_every` is in ticks, and 0 is a sink that has stalled. Gives the depth at each tick.
pub fn run(
    agent: &mut Agent,
    workbench: &Workbench,
    policy: Policy,
    tick_ms: u32,
    sink_every: usize,
) -> Result<Vec<usize>> {
    let mut depths = Vec::new();
    let ticked = tick_all(agent, workbench, policy, tick_ms, sink_every, &mut depths);
    agent.groups.iter_mut().flat_map(|group| &mut group.drains).try_for_each(|drain| drain.settle(true))?;
    ticked.map(|()| depths)
}

fn tick_all(
    agent: &mut Agent,
    workbench: &Workbench,
    policy: Policy,
    tick_ms: u32,
    sink_every: usize,
    depths: &mut Vec<usize>,
) -> Result<()> {
    for tick in 0..MOST_TICKS {
        let mut has_moved = false;
        for feed in &mut agent.feeds {
            let mut step = feed.step(workbench, policy)?;
            while step == Step::Empty && !feed.source.is_idle() {
                feed.source.wait();
                step = feed.step(workbench, policy)?;
            }
            has_moved |= step == Step::Moved;
        }
        let depth = agent.channels.iter().map(|channel| channel.level().size).sum();
        if depth == 0 && !has_moved {
            return Ok(());
        }
        depths.push(depth);
        let is_turn = tick.checked_rem(sink_every) == Some(0);
        for group in agent.groups.iter_mut().filter(|_| is_turn) {
            has_moved |= matches!(group.step(workbench, true), GroupStep::Moved);
        }
        if !has_moved && (is_turn || sink_every == 0) {
            // Nothing can move. The summary counts what the channels are left with.
            return Ok(());
        }
        workbench.clock.advance(tick_ms.into());
    }
    anyhow::bail!("the agent is still busy after the limit of {MOST_TICKS} ticks. Does a source have no end?")
}
