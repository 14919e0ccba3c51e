//! Flume's counters, as they stand when the agent ends.

use std::fmt::{self, Display};

use super::agent::Agent;
use super::channel::{Channel, Level};
use super::sink::FileCounts;
use super::source::SourceCounts;
use crate::base::words;

pub struct SourceSummary {
    pub name: String,
    pub counts: SourceCounts,
    /// Lines that were refused before they became events.
    pub too_long: u64,
}

pub struct ChannelSummary {
    pub name: String,
    pub level: Level,
}

pub struct SinkSummary {
    pub name: String,
    pub delivered: u64,
    pub failures: u64,
    pub files: FileCounts,
}

#[derive(Default)]
pub struct Summary {
    pub sources: Vec<SourceSummary>,
    pub channels: Vec<ChannelSummary>,
    pub sinks: Vec<SinkSummary>,
    /// The events in the channels at each tick, if the agent ran in ticks.
    pub depths: Vec<usize>,
    /// What went wrong, if anything did.
    pub failures: Vec<String>,
}

impl Summary {
    pub(super) fn of(agent: &Agent, errors: &[anyhow::Error]) -> Self {
        let mut summary = Self::default();
        summary
            .failures
            .extend(errors.iter().map(|error| format!("{error:#}")));
        for feed in &agent.feeds {
            summary.sources.push(SourceSummary {
                name: feed.name.clone(),
                counts: feed.counts.clone(),
                too_long: feed.source.refused(),
            });
        }
        for channel in &agent.channels {
            summary.channels.push(ChannelSummary {
                name: channel.name.clone(),
                level: channel.level(),
            });
            if channel.level().size > 0 {
                summary.failures.push(left_behind(agent, channel));
            }
        }
        for drain in agent.drains() {
            summary.sinks.push(SinkSummary {
                name: drain.name.clone(),
                delivered: drain.delivered,
                failures: drain.failures,
                files: drain.sink.file_counts(),
            });
        }
        summary
    }

    /// An error if anything went wrong, or if events were left in a channel.
    pub fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(self.failures.is_empty(), self.failures.join("; "));
        Ok(())
    }

    pub fn delivered(&self) -> u64 {
        self.sinks.iter().map(|sink| sink.delivered).sum()
    }
}

/// Says how many events a channel still holds, what becomes of them, and why they were not
/// delivered.
fn left_behind(agent: &Agent, channel: &Channel) -> String {
    let cause = agent
        .groups
        .iter()
        .filter(|group| {
            group
                .drains
                .iter()
                .any(|drain| drain.channel.name == channel.name)
        })
        .find_map(|group| group.last_error.as_deref())
        .unwrap_or("no sink took them");
    let fate = if channel.is_durable() {
        "kept for the next start"
    } else {
        "lost with the memory channel"
    };
    let events = words::count(channel.level().size, "event");
    format!(
        "{events} left in channel {}, and {fate}: {cause}",
        channel.name
    )
}

type Counter = (&'static str, u64);

/// One component's line. The counters in `if_any` are left out when they are 0.
fn write_line(
    f: &mut fmt::Formatter,
    component: &str,
    always: &[Counter],
    if_any: &[Counter],
) -> fmt::Result {
    write!(f, "{component}:")?;
    for (name, count) in always
        .iter()
        .chain(if_any.iter().filter(|(_, count)| *count > 0))
    {
        write!(f, " {name}={count}")?;
    }
    writeln!(f)
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for SourceSummary {
            name,
            counts,
            too_long,
        } in &self.sources
        {
            let always = [
                ("EventReceivedCount", counts.received),
                ("EventAcceptedCount", counts.accepted),
            ];
            let if_any = [
                ("ChannelWriteFail", counts.channel_full),
                ("DroppedByFilter", counts.filtered),
                ("DroppedUnrouted", counts.unrouted),
                ("DroppedByOptionalChannel", counts.missed_optional),
                ("DroppedChannelFull", counts.given_up),
                ("DroppedTooLong", *too_long),
            ];
            write_line(f, &format!("SOURCE.{name}"), &always, &if_any)?;
        }
        for ChannelSummary { name, level } in &self.channels {
            let always = [
                ("EventPutSuccessCount", level.put),
                ("EventTakeSuccessCount", level.taken),
                ("ChannelSize", level.size as u64),
                ("PeakSize", level.peak as u64),
            ];
            write_line(
                f,
                &format!("CHANNEL.{name}"),
                &always,
                &[("Syncs", level.syncs)],
            )?;
        }
        for sink in &self.sinks {
            let if_any = [
                (
                    "ConnectionClosedCount",
                    sink.files.closed.iter().map(|(_, files)| files).sum(),
                ),
                ("EventWriteFail", sink.failures),
                ("Rejected", sink.files.rejected_events),
            ];
            write_line(
                f,
                &format!("SINK.{}", sink.name),
                &[("EventDrainSuccessCount", sink.delivered)],
                &if_any,
            )?;
        }
        Ok(())
    }
}
