//! Lab 8: a source that is faster than its sink, tick by tick.

use anyhow::Result;
use serde_json::json;

use super::{Bench, Experiment};
use crate::report::Chart;
use crate::row;

#[derive(clap::Args, Clone, Copy)]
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

struct Run {
    refused: u64,
    peak: usize,
    delivered: u64,
    depths: Vec<usize>,
}

impl Options {
    fn name(&self) -> String {
        format!("{}/{}/{}", self.capacity, self.batch, self.every)
    }

    fn step(&self, bench: &mut Bench, sinks: usize, gives_up: bool) -> Result<Run> {
        let conf = format!("c{}-b{}-e{}-k{sinks}.conf", self.capacity, self.batch, self.events);
        bench.supply_filled(
            "agent.conf",
            &conf,
            json!({"capacity": self.capacity, "batch": self.batch, "events": self.events, "sinks": sinks}),
        )?;
        let summary = bench.agent(
            &conf,
            &format!("--sink-every {}{}", self.every, if gives_up { " --faithful" } else { "" }),
        )?;
        Ok(Run {
            refused: summary.sources[0].counts.given_up,
            peak: summary.channels[0].level.peak,
            delivered: summary.delivered(),
            depths: summary.depths,
        })
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        require!(
            self.batch <= self.capacity,
            Usage, "--batch must be no more than --capacity: a batch is taken from the channel"
        );
        let settings = [
            Self { capacity: 100, batch: 10, every: 1, ..self },
            self,
            Self { capacity: 20, ..self },
            Self { capacity: 100, ..self },
        ];
        let runs = settings
            .iter()
            .enumerate()
            .map(|(index, setting)| setting.step(bench.show_if(index == 1), 1, true))
            .collect::<Result<Vec<_>>>()?;
        let retrying = self.step(bench.show(), 1, false)?;
        let line =
            |name: String, run: &Run| row![name, run.peak, run.refused, run.delivered, run.depths.len()];
        let headers = ["capacity/batch/every", "peak depth", "refused", "delivered", "ticks"];
        let lines = settings
            .iter()
            .zip(&runs)
            .map(|(setting, run)| line(setting.name() + " (F)", run))
            .chain([line(self.name() + ", retrying", &retrying)]);
        bench.table(
            "backpressure-settings",
            "One event a tick; (F) is a source that gives up, by --faithful",
            &headers,
            lines,
        );
        let ticks = runs.iter().map(|run| run.depths.len()).max().unwrap_or(0);
        let depths = |run: &Run| {
            (0..ticks).map(|tick| run.depths.get(tick).map_or(0, |depth| *depth as u64)).collect::<Vec<_>>()
        };
        let chart = Chart::lines(
            "channel-depth",
            "Events in the channel, by capacity/batch/every",
            "events",
            "tick",
            0..ticks,
        );
        bench.chart(
            [0, 1, 3]
                .into_iter()
                .fold(chart, |chart, index| chart.with(settings[index].name(), depths(&runs[index]))),
        );

        let roomy = Self { capacity: self.capacity * 5 / 2, ..self };
        let cures = [
            ("a stalled sink", Self { every: 0, ..self }, 1, "stalled"),
            (
                "a batch as large as the gap",
                Self { batch: self.every.max(self.batch).min(self.capacity), ..self },
                1,
                "larger_batch",
            ),
            ("a larger channel, a burst", roomy, 1, "larger_channel_burst"),
            (
                "the same, five times as long",
                Self { events: self.events * 5, ..roomy },
                1,
                "larger_channel_steady",
            ),
            ("a second sink", self, 2, "second_sink"),
        ];
        let mut lines = Vec::new();
        for (cure, setting, sinks, id) in cures {
            let run = setting.step(bench, sinks, true)?;
            lines.push(row![cure, setting.name(), setting.events, run.refused, run.delivered]);
            bench.figure(&format!("backpressure.{id}.refused"), run.refused);
        }
        bench.table(
            "backpressure-cures",
            "Diagnosis and cures (F)",
            &["change", "setting", "offered", "refused", "delivered"],
            lines,
        );
        bench.figure("backpressure.refused", runs.iter().map(|run| run.refused).collect::<Vec<_>>());
        bench.figure(
            "backpressure.slow_sink.peak_depth",
            runs[1..].iter().map(|run| run.peak).collect::<Vec<_>>(),
        );
        bench.figure("backpressure.capacity_8.delivered", runs[1].delivered);
        bench.figure("backpressure.retrying.delivered", retrying.delivered);
        bench.fact("given", json!({"capacity": self.capacity, "batch": self.batch, "every": self.every, "events": self.events}));
        Ok(())
    }
}
