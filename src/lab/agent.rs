//! Lab 7: a whole agent over the unit's log.

use anyhow::Result;
use serde_json::json;

use super::measure::{number, whole};
use super::{Bench, Experiment, data};
use crate::report::Chart;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// The HTTP status to route apart
    #[arg(long, default_value_t = 500, value_name = "STATUS")]
    route: u16,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (dir, lines) = (bench.dir.clone(), data::log_lines(&bench.workbench.course)?);
        bench.write("access.log", lines.concat())?;
        bench.supply_filled("agent.conf", "agent.conf", json!({"route": self.route}))?;
        bench.show().hdfs(&format!("-cat {dir}/agent.conf"))?;
        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        let summary = bench.show().agent("agent.conf", "--until-idle")?;
        let (groups, _) = bench.show().sql(
            "SELECT status, sink, COUNT(*) FROM e GROUP BY 1, 2",
            &[("e", "out/events")],
            "",
        )?;

        let sources = summary
            .sources
            .iter()
            .map(|source| row![format!("source {}", source.name), "-", source.counts.accepted]);
        let channels = summary
            .channels
            .iter()
            .map(|channel| row![format!("channel {}", channel.name), channel.level.put, channel.level.taken]);
        let sinks =
            summary.sinks.iter().map(|sink| row![format!("sink {}", sink.name), sink.delivered, "-"]);
        bench.table(
            "agent-counters",
            "Events through the agent",
            &["component", "in", "out"],
            sources.chain(channels).chain(sinks),
        );
        let counts: Vec<_> = groups.iter().map(|group| whole(&number(&group[2]))).collect();
        bench.chart(
            Chart::bars(
                "events-by-status",
                "Events by status, and their sink",
                "events",
                groups.iter().map(|group| format!("{} to {}", group[0], group[1])),
            )
            .with("events", counts.clone()),
        );

        let landed = bench.hdfs(&format!("-cat '{dir}/out/events/*/*/*'"))?;
        let bodies: Vec<_> = landed.lines().filter_map(|line| line.split_once("} ")).collect();
        let ending = |line: &str| line.trim_end().split_once(' ').map(|(_, rest)| rest.to_string());
        let first = bodies
            .iter()
            .find(|(_, body)| ending(body) == lines.first().and_then(|line| ending(line)))
            .copied()
            .unwrap_or_default();
        let stages = [
            row!["line in the log", lines.first().map(|line| line.trim_end())],
            row!["headers", format!("{}}}", first.0)],
            row!["body that landed", first.1],
        ];
        bench.table("agent-event", "The first event", &["part", "content"], stages);
        bench.figure("agent.events", summary.delivered());
        bench.figure("agent.events_by_status", counts);
        bench.figure("agent.routed_apart", summary.sinks.last().map(|sink| sink.delivered));
        bench.figure(
            "agent.bodies_rewritten",
            bodies.iter().filter(|(_, body)| !lines.contains(&format!("{body}\n"))).count(),
        );
        bench.fact("route", self.route.to_string());
        Ok(())
    }
}
