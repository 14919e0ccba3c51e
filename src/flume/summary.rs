//! Flume's counters, as they stand when the agent ends.

use std::fmt::{self, Display};

use super::agent::Agent;
use super::channel::Level;
use super::sink::Roll;
use super::source::SourceCounts;
use crate::base::words;

pub struct SinkCounts {
    pub delivered: u64,
    pub failures: u64,
    pub rejected: u64,
    /// How many files each rule closed.
    pub rolls: Vec<(Roll, u64)>,
}

#[derive(Default)]
pub struct Summary {
    /// With the lines that each refused as too long.
    pub sources: Vec<(String, SourceCounts, u64)>,
    /// With whether each survives the process.
    pub channels: Vec<(String, Level, bool)>,
    pub sinks: Vec<(String, SinkCounts)>,
    /// The events in the channels at each tick, if the agent ran in ticks.
    pub depths: Vec<usize>,
    /// What went wrong, if anything did.
    pub failures: Vec<String>,
}

impl Summary {
    pub fn of(agent: &Agent, depths: Vec<usize>, errors: Vec<anyhow::Error>) -> Self {
        let sink = |drain: &super::sink::Drain| {
            let (rolls, rejected) = drain.sink.results();
            (
                drain.name.clone(),
                SinkCounts { delivered: drain.delivered, failures: drain.failures, rejected, rolls },
            )
        };
        let mut failures: Vec<_> = errors.iter().map(|error| format!("{error:#}")).collect();
        for channel in agent.channels.iter().filter(|channel| channel.level().size > 0) {
            let groups = agent
                .groups
                .iter()
                .filter(|group| group.drains.iter().any(|drain| drain.channel.name == channel.name));
            let cause = groups
                .filter_map(|group| group.last_error.clone())
                .next()
                .unwrap_or("no sink took them".into());
            let fate = if channel.is_durable() {
                "and kept for the next start"
            } else {
                "and lost with the memory channel"
            };
            failures.push(format!(
                "{} left in channel {}, {fate}: {cause}",
                words::count(channel.level().size, "event"),
                channel.name
            ));
        }
        Self {
            sources: agent
                .feeds
                .iter()
                .map(|feed| (feed.name.clone(), feed.counts.clone(), feed.source.refused()))
                .collect(),
            channels: agent
                .channels
                .iter()
                .map(|channel| (channel.name.clone(), channel.level(), channel.is_durable()))
                .collect(),
            sinks: agent.drains().map(sink).collect(),
            depths,
            failures,
        }
    }

    pub fn delivered(&self) -> u64 {
        self.sinks.iter().map(|(_, counts)| counts.delivered).sum()
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The first `always` counters are shown even at zero.
        let mut line = |component: &str, name: &str, always: usize, counters: &[(&str, u64)]| {
            let shown =
                counters.iter().enumerate().filter(|(index, (_, count))| *index < always || *count > 0);
            writeln!(
                f,
                "{component}.{name}: {}",
                words::join(shown.map(|(_, (counter, count))| format!("{counter}={count}")), " ")
            )
        };
        for (name, counts, too_long) in &self.sources {
            let counters = [
                ("EventReceivedCount", counts.received),
                ("EventAcceptedCount", counts.accepted),
                ("ChannelWriteFail", counts.channel_full),
                ("DroppedByFilter", counts.filtered),
                ("DroppedUnrouted", counts.unrouted),
                ("DroppedByOptionalChannel", counts.missed_optional),
                ("DroppedChannelFull", counts.given_up),
                ("DroppedTooLong", *too_long),
            ];
            line("SOURCE", name, 2, &counters)?;
        }
        for (name, level, _) in &self.channels {
            let counters = [
                ("EventPutSuccessCount", level.put),
                ("EventTakeSuccessCount", level.taken),
                ("ChannelSize", level.size as u64),
                ("PeakSize", level.peak as u64),
                ("Syncs", level.syncs),
            ];
            line("CHANNEL", name, 4, &counters)?;
        }
        for (name, counts) in &self.sinks {
            let files = counts.rolls.iter().map(|(_, files)| files).sum();
            line(
                "SINK",
                name,
                1,
                &[
                    ("EventDrainSuccessCount", counts.delivered),
                    ("ConnectionClosedCount", files),
                    ("EventWriteFail", counts.failures),
                    ("Rejected", counts.rejected),
                ],
            )?;
        }
        Ok(())
    }
}
