//! Lab 7: a whole agent over the unit's log.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::bench::{Bench, Experiment};
use super::data;
use super::rows::Label;
use crate::flume::Summary;
use crate::report::Chart;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// The HTTP status to route apart
    #[arg(long, default_value_t = 500, value_name = "STATUS")]
    route: u16,
}

/// The events of one HTTP status that went to one sink.
#[derive(Deserialize)]
struct Route {
    status: Label,
    sink: Label,
    events: u64,
}

/// A line of the sink's files, which is `{headers} body`.
#[derive(Clone, Copy, Default)]
struct Landed<'a> {
    headers: &'a str,
    body: &'a str,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let dir = bench.dir.clone();
        let log = data::log_lines(&bench.workbench.course)?;
        bench.write("access.log", log.concat())?;
        bench.supply_filled("agent.conf", "agent.conf", json!({"route": self.route}))?;
        bench.show().hdfs(&format!("-cat {dir}/agent.conf"))?;
        bench.start_afresh("out")?;
        let summary = bench.show().agent("agent.conf", "--until-idle")?;

        counters_table(bench, &summary);
        routes_chart(bench)?;
        bench.figure(
            "agent.routed_apart",
            summary.sinks.last().map(|sink| sink.delivered),
        );
        bench.fact("route", self.route.to_string());
        first_event_table(bench, &log)
    }
}

fn counters_table(bench: &mut Bench, summary: &Summary) {
    let mut lines = Vec::new();
    for source in &summary.sources {
        lines.push(row![
            format!("source {}", source.name),
            "-",
            source.counts.accepted
        ]);
    }
    for channel in &summary.channels {
        lines.push(row![
            format!("channel {}", channel.name),
            channel.level.put,
            channel.level.taken
        ]);
    }
    for sink in &summary.sinks {
        lines.push(row![format!("sink {}", sink.name), sink.delivered, "-"]);
    }
    bench.table(
        "agent-counters",
        "Events through the agent",
        &["component", "in", "out"],
        lines,
    );
    bench.figure("agent.events", summary.delivered());
}

fn routes_chart(bench: &mut Bench) -> Result<()> {
    let query = "SELECT status, sink, COUNT(*) FROM e GROUP BY 1, 2";
    let routes: Vec<Route> = bench.show().sql(query, &[("e", "out/events")])?;
    let labels = routes
        .iter()
        .map(|route| format!("{} to {}", route.status, route.sink));
    let events: Vec<_> = routes.iter().map(|route| route.events).collect();
    let chart = Chart::bars(
        "events-by-status",
        "Events by status, and their sink",
        "events",
        labels,
    );
    bench.chart(chart.with("events", events.clone()));
    bench.figure("agent.events_by_status", events);
    Ok(())
}

fn first_event_table(bench: &mut Bench, log: &[String]) -> Result<()> {
    let files = bench.hdfs(&format!("-cat '{}/out/events/*/*/*'", bench.dir))?;
    let mut landed = Vec::new();
    for line in files.lines() {
        if let Some(end) = line.find("} ") {
            landed.push(Landed {
                headers: &line[..=end],
                body: &line[end + 2..],
            });
        }
    }
    // An interceptor rewrites the address at the start of each line, so the rest of the line
    // identifies it.
    let after_address = |line: &str| line.split_once(' ').map(|(_, rest)| rest.to_string());
    let first_line = log.first().map(|line| line.trim_end());
    let first = landed
        .iter()
        .find(|event| after_address(event.body) == first_line.and_then(after_address));
    let first = first.copied().unwrap_or_default();
    bench.table(
        "agent-event",
        "The first event",
        &["part", "content"],
        [
            row!["line in the log", first_line],
            row!["headers", first.headers],
            row!["body that landed", first.body],
        ],
    );
    let rewritten = landed
        .iter()
        .filter(|event| !log.contains(&format!("{}\n", event.body)));
    bench.figure("agent.bodies_rewritten", rewritten.count());
    Ok(())
}
