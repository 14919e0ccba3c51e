//! Lab 9: a real agent, killed and restarted.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;

use super::{Bench, Experiment, data};
use crate::report::Chart;
use crate::row;

/// What the log holds when the agent first starts. It is all that `tail` shows.
const FIRST_LINES: usize = 10;

#[derive(clap::Args)]
pub struct Options {
    /// Events that the sink takes at a time
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=100))]
    batch: u8,
    /// Lines that the log gains while the agent is down
    #[arg(long, default_value_t = 30, value_name = "LINES", value_parser = clap::value_parser!(u8).range(0..=30))]
    while_down: u8,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (dir, mut lines) = (bench.dir.clone(), data::log_lines(&bench.workbench.course)?);
        lines.truncate(FIRST_LINES + usize::from(self.while_down));
        let (first, later) = lines.split_at(FIRST_LINES.min(lines.len()));
        bench.write("first.log", first.concat())?;
        bench.write("later.log", later.concat())?;
        let cases = [
            ("exec", "memory", "delivered"),
            ("exec", "file", "delivered"),
            ("TAILDIR", "memory", "delivered"),
            ("TAILDIR", "file", "delivered"),
            ("TAILDIR", "file", "written"),
            ("TAILDIR", "file", "put"),
        ];
        let (mut table, mut lost, mut doubled, mut syncs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, (source, channel, point)) in cases.into_iter().enumerate() {
            let (run, is_shown) = (format!("run{}", index + 1), index == 2);
            let conf = format!("{run}.conf");
            bench.supply_filled(
                "agent.conf",
                &conf,
                json!({"run": run, "source": source, "channel": channel, "batch": self.batch}),
            )?;
            bench.show_if(is_shown).hdfs(&format!("-rm -r -f {dir}/{run}"))?;
            bench.show_if(is_shown).hdfs(&format!("-cp {dir}/first.log {dir}/{run}/access.log"))?;
            bench.show_if(is_shown).agent(&conf, &format!("--kill-at {point}"))?;
            bench.show_if(is_shown).hdfs(&format!("-appendToFile {dir}/later.log {dir}/{run}/access.log"))?;
            syncs.push(bench.show_if(is_shown).agent(&conf, "--until-idle")?.channels[0].level.syncs);
            let landed = bench.show_if(is_shown).hdfs(&format!("-cat '{dir}/{run}/out/*'"))?;
            let (count, distinct) = (landed.lines().count(), landed.lines().collect::<HashSet<_>>().len());
            lost.push((lines.len() - distinct) as u64);
            doubled.push((count - distinct) as u64);
            table.push(row![source, channel, point, count, lost[index], doubled[index], syncs[index]]);
        }
        bench.table(
            "durability",
            format!("Of {} lines, after a kill and a restart", lines.len()),
            &["source", "channel", "killed at", "delivered", "lost", "doubled", "syncs"],
            table,
        );
        let chart = Chart::bars(
            "durability",
            "Lines lost and doubled, by point of the kill",
            "lines",
            cases.map(|(source, channel, point)| format!("{source}+{channel} @{point}")),
        );
        bench.chart(chart.with("lost", lost.clone()).with("doubled", doubled.clone()));
        for (id, index) in [("exec_memory", 0), ("exec_file", 1), ("taildir_memory", 2), ("taildir_file", 3)]
        {
            bench.figure(&format!("durability.{id}.lost"), lost[index]);
        }
        bench.figure("durability.taildir_file.doubled", &doubled[3..]);
        bench.figure("durability.taildir_file.syncs", syncs[3]);
        bench.fact("first", first.len());
        bench.fact("later", later.len());
        Ok(())
    }
}
