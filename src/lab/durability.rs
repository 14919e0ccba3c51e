//! Lab 9: a real agent, killed and restarted.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;

use super::bench::{Bench, Experiment};
use super::data;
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
    #[arg(long, default_value_t = 30, value_name = "LINES")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=30))]
    while_down: u8,
}

/// An agent, and the moment at which it is killed.
#[derive(Clone, Copy)]
struct Case {
    folder: &'static str,
    source: &'static str,
    channel: &'static str,
    killed_at: &'static str,
    is_shown: bool,
}

impl Case {
    fn new(folder: &'static str, source: &'static str, channel: &'static str) -> Self {
        Self {
            folder,
            source,
            channel,
            killed_at: "delivered",
            is_shown: false,
        }
    }

    fn killed_at(self, killed_at: &'static str) -> Self {
        Self { killed_at, ..self }
    }

    fn shown(self) -> Self {
        Self {
            is_shown: true,
            ..self
        }
    }
}

/// What had landed once the agent had been restarted.
struct Outcome {
    case: Case,
    delivered: u64,
    lost: u64,
    doubled: u64,
    syncs: u64,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let mut log = data::log_lines(&bench.workbench.course)?;
        log.truncate(FIRST_LINES + usize::from(self.while_down));
        let (first, later) = log.split_at(FIRST_LINES.min(log.len()));
        bench.write("first.log", first.concat())?;
        bench.write("later.log", later.concat())?;
        bench.fact("first", first.len());
        bench.fact("later", later.len());

        let mut run = |case| self.kill_and_restart(bench, case, log.len() as u64);
        let exec_memory = run(Case::new("run1", "exec", "memory"))?;
        let exec_file = run(Case::new("run2", "exec", "file"))?;
        let taildir_memory = run(Case::new("run3", "TAILDIR", "memory").shown())?;
        let taildir_file = run(Case::new("run4", "TAILDIR", "file"))?;
        let after_write = run(Case::new("run5", "TAILDIR", "file").killed_at("written"))?;
        let after_put = run(Case::new("run6", "TAILDIR", "file").killed_at("put"))?;

        bench.figure("durability.exec_memory.lost", exec_memory.lost);
        bench.figure("durability.exec_file.lost", exec_file.lost);
        bench.figure("durability.taildir_memory.lost", taildir_memory.lost);
        bench.figure("durability.taildir_file.lost", taildir_file.lost);
        bench.figure(
            "durability.taildir_file.doubled",
            [taildir_file.doubled, after_write.doubled, after_put.doubled],
        );
        bench.figure("durability.taildir_file.syncs", taildir_file.syncs);
        outcomes_table(
            bench,
            log.len(),
            &[
                exec_memory,
                exec_file,
                taildir_memory,
                taildir_file,
                after_write,
                after_put,
            ],
        );
        Ok(())
    }
}

impl Options {
    fn kill_and_restart(
        &self,
        bench: &mut Bench,
        case: Case,
        lines_in_log: u64,
    ) -> Result<Outcome> {
        let Case {
            folder,
            source,
            channel,
            killed_at,
            is_shown,
        } = case;
        let dir = bench.dir.clone();
        let conf = format!("{folder}.conf");
        let values =
            json!({"run": folder, "source": source, "channel": channel, "batch": self.batch});
        bench.supply_filled("agent.conf", &conf, values)?;

        bench
            .show_if(is_shown)
            .hdfs(&format!("-rm -r -f {dir}/{folder}"))?;
        bench
            .show_if(is_shown)
            .hdfs(&format!("-cp {dir}/first.log {dir}/{folder}/access.log"))?;
        bench
            .show_if(is_shown)
            .agent(&conf, &format!("--kill-at {killed_at}"))?;
        bench.show_if(is_shown).hdfs(&format!(
            "-appendToFile {dir}/later.log {dir}/{folder}/access.log"
        ))?;
        let restarted = bench.show_if(is_shown).agent(&conf, "--until-idle")?;
        let landed = bench
            .show_if(is_shown)
            .hdfs(&format!("-cat '{dir}/{folder}/out/*'"))?;

        let delivered = landed.lines().count() as u64;
        let distinct = landed.lines().collect::<HashSet<_>>().len() as u64;
        let syncs = restarted
            .channels
            .iter()
            .map(|channel| channel.level.syncs)
            .sum();
        Ok(Outcome {
            case,
            delivered,
            lost: lines_in_log - distinct,
            doubled: delivered - distinct,
            syncs,
        })
    }
}

fn outcomes_table(bench: &mut Bench, lines_in_log: usize, outcomes: &[Outcome]) {
    let line = |Outcome {
                    case,
                    delivered,
                    lost,
                    doubled,
                    syncs,
                }: &Outcome| {
        row![
            case.source,
            case.channel,
            case.killed_at,
            delivered,
            lost,
            doubled,
            syncs
        ]
    };
    bench.table(
        "durability",
        format!("Of {lines_in_log} lines, after a kill and a restart"),
        &[
            "source",
            "channel",
            "killed at",
            "delivered",
            "lost",
            "doubled",
            "syncs",
        ],
        outcomes.iter().map(line),
    );
    let labels = outcomes.iter().map(|Outcome { case, .. }| {
        format!("{}+{} @{}", case.source, case.channel, case.killed_at)
    });
    bench.chart(
        Chart::bars(
            "durability",
            "Lines lost and doubled, by point of the kill",
            "lines",
            labels,
        )
        .with("lost", outcomes.iter().map(|outcome| outcome.lost))
        .with("doubled", outcomes.iter().map(|outcome| outcome.doubled)),
    );
}
