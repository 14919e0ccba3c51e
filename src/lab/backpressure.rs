//! Lab 8: a source that is faster than its sink, tick by tick.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::bench::{Bench, Experiment};
use crate::base::policy::Policy;
use crate::report::Chart;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// Events that the small channel holds
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=1000))]
    capacity: u32,
    /// Events that the slow sink takes at a time
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=20))]
    batch: u32,
    /// Ticks between the slow sink's takes
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u32).range(1..=50))]
    every: u32,
    /// Events that the source offers, one a tick
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..=1000))]
    events: u32,
}

/// One agent: the lab's options, or a change to them.
#[derive(Clone, Copy, Serialize)]
struct Setting {
    capacity: u32,
    batch: u32,
    /// 0 is a sink that never takes.
    every: u32,
    events: u32,
    sinks: usize,
}

struct Run {
    setting: Setting,
    refused: u64,
    peak_depth: usize,
    delivered: u64,
    /// The events in the channel at each tick.
    depths: Vec<usize>,
}

impl Setting {
    fn name(&self) -> String {
        format!("{}/{}/{}", self.capacity, self.batch, self.every)
    }

    /// With the faithful policy, the source gives up on an event that the channel has no room for.
    fn run(self, bench: &mut Bench, policy: Policy) -> Result<Run> {
        let conf = format!(
            "c{}-b{}-e{}-k{}.conf",
            self.capacity, self.batch, self.events, self.sinks
        );
        bench.supply_filled("agent.conf", &conf, json!(self))?;
        let flags = format!(
            "--sink-every {} {}",
            self.every,
            if policy.is_safe() { "" } else { "--faithful" }
        );
        let summary = bench.unchecked_agent(&conf, &flags)?;
        if self.every > 0 {
            summary.check()?;
        }
        Ok(Run {
            setting: self,
            refused: summary
                .sources
                .iter()
                .map(|source| source.counts.given_up)
                .sum(),
            peak_depth: summary
                .channels
                .iter()
                .map(|channel| channel.level.peak)
                .max()
                .unwrap_or(0),
            delivered: summary.delivered(),
            depths: summary.depths,
        })
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let Self {
            capacity,
            batch,
            every,
            events,
        } = self;
        require!(
            batch <= capacity,
            Usage,
            "--batch must be no more than --capacity: a batch is taken from the channel"
        );
        let given = Setting {
            capacity,
            batch,
            every,
            events,
            sinks: 1,
        };
        let fast_sink = Setting {
            capacity: 100,
            batch: 10,
            every: 1,
            ..given
        }
        .run(bench, Policy::Faithful)?;
        let small = given.run(bench.show(), Policy::Faithful)?;
        let medium = Setting {
            capacity: 20,
            ..given
        }
        .run(bench, Policy::Faithful)?;
        let large = Setting {
            capacity: 100,
            ..given
        }
        .run(bench, Policy::Faithful)?;
        let retrying = given.run(bench.show(), Policy::Safe)?;

        let giving_up = [&fast_sink, &small, &medium, &large];
        settings_table(bench, &giving_up, &retrying);
        depth_chart(bench, &[&fast_sink, &small, &large]);
        cures_table(bench, given)?;
        bench.figure("backpressure.refused", giving_up.map(|run| run.refused));
        bench.figure(
            "backpressure.slow_sink.peak_depth",
            [&small, &medium, &large].map(|run| run.peak_depth),
        );
        bench.figure("backpressure.capacity_8.delivered", small.delivered);
        bench.figure("backpressure.retrying.delivered", retrying.delivered);
        bench.fact("given", given);
        Ok(())
    }
}

fn settings_table(bench: &mut Bench, giving_up: &[&Run], retrying: &Run) {
    let line = |run: &Run, note: &str| {
        row![
            run.setting.name() + note,
            run.peak_depth,
            run.refused,
            run.delivered,
            run.depths.len()
        ]
    };
    bench.table(
        "backpressure-settings",
        "One event a tick; (F) is a source that gives up, by --faithful",
        &[
            "capacity/batch/every",
            "peak depth",
            "refused",
            "delivered",
            "ticks",
        ],
        giving_up
            .iter()
            .map(|run| line(run, " (F)"))
            .chain([line(retrying, ", retrying")]),
    );
}

fn depth_chart(bench: &mut Bench, runs: &[&Run]) {
    let ticks = 0..runs.iter().map(|run| run.depths.len()).max().unwrap_or(0);
    let title = "Events in the channel, by capacity/batch/every";
    let mut chart = Chart::lines("channel-depth", title, "events", "tick", ticks.clone());
    for run in runs {
        let depths = ticks
            .clone()
            .map(|tick| run.depths.get(tick).map_or(0, |depth| *depth as u64));
        chart = chart.with(run.setting.name(), depths);
    }
    bench.chart(chart);
}

fn cures_table(bench: &mut Bench, given: Setting) -> Result<()> {
    let larger_batch = Setting {
        batch: given.every.max(given.batch).min(given.capacity),
        ..given
    };
    let larger_channel = Setting {
        capacity: given.capacity * 5 / 2,
        ..given
    };
    let cures = [
        ("stalled", "a stalled sink", Setting { every: 0, ..given }),
        ("larger_batch", "a batch as large as the gap", larger_batch),
        (
            "larger_channel_burst",
            "a larger channel, a burst",
            larger_channel,
        ),
        (
            "larger_channel_steady",
            "the same, five times as long",
            Setting {
                events: given.events * 5,
                ..larger_channel
            },
        ),
        (
            "second_sink",
            "a second sink",
            Setting { sinks: 2, ..given },
        ),
    ];
    let mut lines = Vec::new();
    for (id, change, setting) in cures {
        let run = setting.run(bench, Policy::Faithful)?;
        lines.push(row![
            change,
            setting.name(),
            setting.events,
            run.refused,
            run.delivered
        ]);
        bench.figure(&format!("backpressure.{id}.refused"), run.refused);
    }
    let headers = ["change", "setting", "offered", "refused", "delivered"];
    bench.table(
        "backpressure-cures",
        "Diagnosis and cures (F)",
        &headers,
        lines,
    );
    Ok(())
}
