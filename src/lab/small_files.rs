//! Lab 10: the files that Flume's roll rules make, and what they cost a NameNode.

use std::io::{BufRead, BufReader};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Bench, Experiment, data};
use crate::flume::Summary;
use crate::format::text::decoded;
use crate::format::Meter;
use crate::format::ReadOptions;
use crate::hdfs::cluster::BLOCK_BYTES;
use crate::hdfs::cluster::NAMENODE_BYTES;
use crate::home::Side;
use crate::report::Chart;
use crate::row;
use crate::base::words;

/// At a file every ten lines, more of a student's log would only take longer.
const OWN_LINES: usize = 2000;
const TRAFFIC_SECONDS: u64 = 600;

#[derive(clap::Args, Clone)]
pub struct Options {
    /// Events in a file; 0 turns the rule off
    #[arg(long, default_value_t = 10)]
    pub roll_count: u32,
    /// Body bytes in a file; 0 turns the rule off
    #[arg(long, default_value_t = 1024)]
    pub roll_size: u64,
    /// Seconds that a file stays open; 0 turns the rule off
    #[arg(long, default_value_t = 30)]
    pub roll_interval: u32,
    /// A log of your own, in place of the unit's
    #[arg(long)]
    pub file: Option<String>,
}

impl Options {
    pub const FLUME_DEFAULTS: Self = Self { roll_count: 10, roll_size: 1024, roll_interval: 30, file: None };
    const TUNED: Self = Self { roll_count: 0, roll_size: BLOCK_BYTES, roll_interval: 600, file: None };

    /// Runs an agent with these rolls into `out/NAME`: over the bench's `access.log`, unless `values` has `traffic`.
    pub fn land(&self, bench: &mut Bench, name: &str, mut values: Value, flags: &str) -> Result<Summary> {
        (values["name"], values["lab"]) = (json!(name), json!(bench.number()));
        values["roll"] =
            json!({"count": self.roll_count, "size": self.roll_size, "interval": self.roll_interval});
        bench.supply_filled("10-small-files/agent.conf", &format!("{name}.conf"), values)?;
        bench.agent(&format!("{name}.conf"), flags)
    }

    fn log(&self, bench: &Bench) -> Result<Vec<Vec<u8>>> {
        let Some(file) = &self.file else {
            return Ok(data::log_lines(&bench.workbench.course)?.into_iter().map(String::into_bytes).collect());
        };
        let input = BufReader::new(decoded(
            &bench.workbench.home.existing(file, Side::Local)?.path,
            None,
            &Meter::default(),
        )?);
        let lines = input
            .split(b'\n')
            .take(OWN_LINES)
            .map(|line| Ok([line?, vec![b'\n']].concat()))
            .collect::<Result<Vec<_>>>()?;
        anyhow::ensure!(!lines.is_empty(), "{file} is empty");
        Ok(lines)
    }

    fn traffic(&self, bench: &mut Bench) -> Result<()> {
        // Events in each tick, and the tick's seconds.
        let rates = [
            ("1 a minute", self, 1, 60),
            ("1 every 5 s", self, 1, 5),
            ("1 a second", self, 10, 10),
            ("1/s, overrides", &Self::TUNED, 10, 10),
        ];
        let (mut lines, mut daily) = (Vec::new(), Vec::new());
        for (index, (rate, rolls, batch, seconds)) in rates.into_iter().enumerate() {
            let (name, events) = (format!("rate{}", index + 1), batch * TRAFFIC_SECONDS / seconds);
            rolls.land(
                bench,
                &name,
                json!({"traffic": {"events": events, "batch": batch}}),
                &format!("--tick-ms {}", seconds * 1000),
            )?;
            let files = bench.sizes(&format!("out/{name}"))?.len() as u64;
            daily.push(files * 86_400 / TRAFFIC_SECONDS);
            lines.push(row![
                rate,
                events,
                files,
                daily[index],
                daily[index] * NAMENODE_BYTES,
                daily[index] * NAMENODE_BYTES * 2
            ]);
        }
        let headers = ["traffic", "events", "files", "files a day", "NameNode bytes a day", "with blocks"];
        bench.table(
            "rolls-traffic",
            "Ten minutes of traffic on the fixed clock, then scaled to a day",
            &headers,
            lines,
        );
        bench.chart(
            Chart::bars(
                "files-a-day",
                "Files a day, scaled from ten minutes",
                "files",
                rates.map(|(rate, ..)| rate),
            )
            .with("files", daily.clone()),
        );
        bench.figure("rolls.files_a_day", daily);
        Ok(())
    }
}

fn brief(values: &[u64]) -> String {
    words::join(values.iter().take(4).map(words::grouped), " ") + if values.len() > 4 { " …" } else { "" }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let log = self.log(bench)?;
        bench.write("access.log", log.concat())?;
        let (dir, count_off) = (bench.dir.clone(), Self { roll_count: 0, ..self.clone() });
        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        let runs = [
            ("these rolls", "default", &self),
            ("the same, as text", "text", &self),
            ("rollCount = 0 alone", "count_off", &count_off),
            ("the unit's overrides", "tuned", &Self::TUNED),
        ];
        let (mut lines, mut found) = (Vec::new(), Vec::new());
        for (label, name, rolls) in runs {
            let summary = rolls.land(
                bench.show_if(["default", "tuned"].contains(&name)),
                name,
                json!({"is_text": name == "text"}),
                "--until-idle",
            )?;
            let (out, rules) = (
                format!("out/{name}"),
                summary.sinks[0].files.closed.iter().map(|(rule, files)| format!("{} {files}", rule.name())),
            );
            let events = match name {
                "text" => Vec::new(),
                _ => bench
                    .open(&out, ReadOptions::default())?
                    .parts
                    .iter()
                    .map(|part| Ok(part.anatomy()?.rows))
                    .collect::<Result<Vec<_>>>()?,
            };
            let sizes = bench.sizes(&out)?;
            lines.push(row![label, sizes.len(), brief(&sizes), words::join(rules, ", ")]);
            found.push((sizes, events));
        }
        bench.show().hdfs(&format!("-du {dir}/out/default"))?;
        let title = format!(
            "{}, with rollCount {}, rollSize {} and rollInterval {}",
            words::count(log.len(), "line"),
            self.roll_count,
            self.roll_size,
            self.roll_interval
        );
        bench.table("rolls", title, &["settings", "files", "bytes in each", "closed by"], lines);
        bench.figure("rolls.default.files", found[0].0.len());
        bench.figure("rolls.default.file_bytes", &found[0].0);
        bench.figure("rolls.text.file_bytes", &found[1].0);
        bench.figure("rolls.default.namenode_bytes", found[0].0.len() as u64 * NAMENODE_BYTES);
        bench.figure("rolls.count_off.events_by_file", &found[2].1);
        bench.figure("rolls.tuned.files", found[3].0.len());
        bench.fact("log", json!({"lines": log.len(), "is_cut": log.len() == OWN_LINES}));
        bench.fact("per_file", NAMENODE_BYTES);
        self.traffic(bench)
    }
}
