//! Lab 10: the files that Flume's roll rules make, and what they cost a NameNode.

use std::io::{BufRead, BufReader};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::bench::{Bench, Experiment};
use super::data;
use crate::base::words;
use crate::flume::Summary;
use crate::format::text::decoded;
use crate::format::{Meter, ReadOptions};
use crate::hdfs::cluster::{BLOCK_BYTES, NAMENODE_BYTES};
use crate::home::Side;
use crate::report::Chart;
use crate::row;

/// At a file every ten lines, more of a student's log would only take longer.
const OWN_LINES: usize = 2000;
const TRAFFIC_SECONDS: u64 = 600;
const SECONDS_A_DAY: u64 = 86_400;

#[derive(clap::Args)]
pub struct Options {
    /// Events in a file; 0 turns the rule off
    #[arg(long, default_value_t = 10)]
    roll_count: u32,
    /// Body bytes in a file; 0 turns the rule off
    #[arg(long, default_value_t = 1024)]
    roll_size: u64,
    /// Seconds that a file stays open; 0 turns the rule off
    #[arg(long, default_value_t = 30)]
    roll_interval: u32,
    /// A log of your own, in place of the unit's
    #[arg(long)]
    file: Option<String>,
}

/// The three rules by which the HDFS sink closes a file and starts the next.
#[derive(Clone, Copy, Serialize)]
pub struct Rolls {
    count: u32,
    size: u64,
    interval: u32,
}

impl Rolls {
    pub const FLUME_DEFAULTS: Self = Self {
        count: 10,
        size: 1024,
        interval: 30,
    };
    const TUNED: Self = Self {
        count: 0,
        size: BLOCK_BYTES,
        interval: 600,
    };

    /// Runs an agent with these rolls into `out/NAME`: over the bench's `access.log`, unless
    /// `values` has `traffic`.
    pub fn land(
        self,
        bench: &mut Bench,
        name: &str,
        mut values: Value,
        flags: &str,
    ) -> Result<Summary> {
        values["name"] = json!(name);
        values["lab"] = json!(bench.number());
        values["roll"] = json!(self);
        let conf = format!("{name}.conf");
        bench.supply_filled("10-small-files/agent.conf", &conf, values)?;
        bench.agent(&conf, flags)
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let rolls = Rolls {
            count: self.roll_count,
            size: self.roll_size,
            interval: self.roll_interval,
        };
        let log = match &self.file {
            Some(file) => own_log(bench, file)?,
            None => data::log_lines(&bench.workbench.course)?
                .into_iter()
                .map(String::into_bytes)
                .collect(),
        };
        bench.write("access.log", log.concat())?;
        bench.fact(
            "log",
            json!({"lines": log.len(), "is_cut": log.len() == OWN_LINES}),
        );
        bench.fact("per_file", NAMENODE_BYTES);
        bench.start_afresh("out")?;
        rolls_table(bench, rolls, log.len())?;
        traffic_table(bench, rolls)
    }
}

/// The first lines of a student's log.
fn own_log(bench: &Bench, file: &str) -> Result<Vec<Vec<u8>>> {
    let path = bench.workbench.home.existing(file, Side::Local)?.path;
    let input = BufReader::new(decoded(&path, None, &Meter::default())?);
    let mut lines = Vec::new();
    for line in input.split(b'\n').take(OWN_LINES) {
        lines.push([line?, vec![b'\n']].concat());
    }
    require!(!lines.is_empty(), Invalid, "{file} is empty");
    Ok(lines)
}

/// The files that one set of rolls made of the log.
struct Landed {
    case: &'static str,
    file_sizes: Vec<u64>,
    /// Each rule that closed a file, and the number of files that it closed.
    closed_by: Vec<String>,
}

impl Landed {
    fn run(
        bench: &mut Bench,
        case: &'static str,
        name: &str,
        rolls: Rolls,
        is_text: bool,
    ) -> Result<Self> {
        let summary = rolls.land(bench, name, json!({"is_text": is_text}), "--until-idle")?;
        let closed = summary.sinks.iter().flat_map(|sink| &sink.files.closed);
        Ok(Self {
            case,
            file_sizes: bench.sizes(&format!("out/{name}"))?,
            closed_by: closed
                .map(|(rule, files)| format!("{} {files}", rule.name()))
                .collect(),
        })
    }

    fn line(&self) -> Vec<String> {
        let mut sizes = words::join(self.file_sizes.iter().take(4).map(words::grouped), " ");
        if self.file_sizes.len() > 4 {
            sizes += " …";
        }
        row![
            self.case,
            self.file_sizes.len(),
            sizes,
            self.closed_by.join(", ")
        ]
    }
}

fn rolls_table(bench: &mut Bench, rolls: Rolls, lines_in_log: usize) -> Result<()> {
    let given = Landed::run(bench.show(), "these rolls", "default", rolls, false)?;
    let as_text = Landed::run(bench, "the same, as text", "text", rolls, true)?;
    let count_off = Landed::run(
        bench,
        "rollCount = 0 alone",
        "count_off",
        Rolls { count: 0, ..rolls },
        false,
    )?;
    let tuned = Landed::run(
        bench.show(),
        "the unit's overrides",
        "tuned",
        Rolls::TUNED,
        false,
    )?;
    let listing = format!("-du {}/out/default", bench.dir);
    bench.show().hdfs(&listing)?;
    let mut events_by_file = Vec::new();
    for part in &bench.open("out/count_off", ReadOptions::default())?.parts {
        events_by_file.push(part.anatomy()?.rows);
    }

    let Rolls {
        count,
        size,
        interval,
    } = rolls;
    let lines = words::count(lines_in_log, "line");
    bench.table(
        "rolls",
        format!("{lines}, with rollCount {count}, rollSize {size} and rollInterval {interval}"),
        &["settings", "files", "bytes in each", "closed by"],
        [&given, &as_text, &count_off, &tuned].map(Landed::line),
    );
    bench.figure("rolls.default.files", given.file_sizes.len());
    bench.figure("rolls.default.file_bytes", &given.file_sizes);
    bench.figure("rolls.text.file_bytes", &as_text.file_sizes);
    bench.figure(
        "rolls.default.namenode_bytes",
        given.file_sizes.len() as u64 * NAMENODE_BYTES,
    );
    bench.figure("rolls.count_off.events_by_file", events_by_file);
    bench.figure("rolls.tuned.files", tuned.file_sizes.len());
    Ok(())
}

/// A steady stream of events, on the fixed clock.
struct Traffic {
    case: &'static str,
    rolls: Rolls,
    events_a_tick: u64,
    seconds_a_tick: u64,
}

fn traffic_table(bench: &mut Bench, rolls: Rolls) -> Result<()> {
    let streams = [
        Traffic {
            case: "1 a minute",
            rolls,
            events_a_tick: 1,
            seconds_a_tick: 60,
        },
        Traffic {
            case: "1 every 5 s",
            rolls,
            events_a_tick: 1,
            seconds_a_tick: 5,
        },
        Traffic {
            case: "1 a second",
            rolls,
            events_a_tick: 10,
            seconds_a_tick: 10,
        },
        Traffic {
            case: "1/s, overrides",
            rolls: Rolls::TUNED,
            events_a_tick: 10,
            seconds_a_tick: 10,
        },
    ];
    let mut lines = Vec::new();
    let mut daily_files = Vec::new();
    for (number, traffic) in (1..).zip(&streams) {
        let name = format!("rate{number}");
        let events = traffic.events_a_tick * TRAFFIC_SECONDS / traffic.seconds_a_tick;
        let values = json!({"traffic": {"events": events, "batch": traffic.events_a_tick}});
        traffic.rolls.land(
            bench,
            &name,
            values,
            &format!("--tick-ms {}", traffic.seconds_a_tick * 1000),
        )?;
        let files = bench.sizes(&format!("out/{name}"))?.len() as u64;
        let files_a_day = files * SECONDS_A_DAY / TRAFFIC_SECONDS;
        let namenode_bytes = files_a_day * NAMENODE_BYTES;
        // A small file has one block, which costs the NameNode as much again.
        lines.push(row![
            traffic.case,
            events,
            files,
            files_a_day,
            namenode_bytes,
            namenode_bytes * 2
        ]);
        daily_files.push(files_a_day);
    }
    bench.table(
        "rolls-traffic",
        "Ten minutes of traffic on the fixed clock, then scaled to a day",
        &[
            "traffic",
            "events",
            "files",
            "files a day",
            "NameNode bytes a day",
            "with blocks",
        ],
        lines,
    );
    let cases = streams.map(|traffic| traffic.case);
    let chart = Chart::bars(
        "files-a-day",
        "Files a day, scaled from ten minutes",
        "files",
        cases,
    );
    bench.chart(chart.with("files", daily_files.clone()));
    bench.figure("rolls.files_a_day", daily_files);
    Ok(())
}
