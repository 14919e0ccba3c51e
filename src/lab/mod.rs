//! The labs. Each is one file: its options, and a function that runs real commands on a [`Bench`] and notes what
//! they did. Its words are in `labs/NN-name/lab.md`.

mod bench;
mod data;
mod measure;

mod agent;
pub mod avro;
mod backpressure;
mod compression;
mod durability;
mod export;
mod fan_trap;
mod import;
mod incremental;
mod large_objects;
mod late_data;
mod parquet;
mod pipeline;
mod seed;
mod sequencefile;
pub mod small_files;
pub mod splits;

use crate::base::course::Course;
use anyhow::{Context, Result};
pub use bench::Bench;
use clap::{ArgMatches, Command};
use serde::Deserialize;

use crate::home::Workbench;
use crate::report::Expectations;
use crate::report::Report;
use crate::base::words;
use crate::base::parallel;

trait Experiment: clap::Args {
    fn run(self, bench: &mut Bench) -> Result<()>;
}

pub struct Lab {
    pub number: u8,
    pub name: &'static str,
    pub title: &'static str,
    add_options: fn(Command) -> Command,
    run: fn(&ArgMatches, &mut Bench) -> Result<()>,
}

const fn lab<E: Experiment>(number: u8, name: &'static str, title: &'static str) -> Lab {
    Lab {
        number,
        name,
        title,
        add_options: E::augment_args,
        run: |options, bench| E::from_arg_matches(options)?.run(bench),
    }
}

pub static LABS: [Lab; 17] = [
    lab::<seed::Options>(1, "seed", "The sales table"),
    lab::<splits::Options>(2, "splits", "How Sqoop splits a table"),
    lab::<import::Options>(3, "import", "A parallel import, checked"),
    lab::<incremental::Options>(4, "incremental", "What an incremental import misses"),
    lab::<large_objects::Options>(5, "large-objects", "Large objects and the LobFile"),
    lab::<export::Options>(6, "export", "Back to the database"),
    lab::<agent::Options>(7, "agent", "Source, channel, sink"),
    lab::<backpressure::Options>(8, "backpressure", "A channel that fills"),
    lab::<durability::Options>(9, "durability", "What survives a kill"),
    lab::<small_files::Options>(10, "small-files", "Flume's rolls and the small-files problem"),
    lab::<avro::Options>(11, "avro", "Avro and schema evolution"),
    lab::<parquet::Options>(12, "parquet", "Parquet: projection and pushdown"),
    lab::<compression::Options>(13, "compression", "Compression ratios, told honestly"),
    lab::<sequencefile::Options>(14, "sequencefile", "SequenceFile, and the three formats compared"),
    lab::<fan_trap::Options>(15, "fan-trap", "Joining the two legs"),
    lab::<late_data::Options>(16, "late-data", "Why the dashboard disagrees"),
    lab::<pipeline::Options>(17, "pipeline", "The whole pipeline, reconciled"),
];

/// The top of `lab.md`, between two lines of `+++`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrontMatter {
    pub question: String,
    headline: String,
    /// What `--predict` asks, and the figure that answers it.
    pub predict: String,
    pub key_figure: String,
    next: Vec<String>,
}

impl Lab {
    /// By number or by name.
    pub fn find(typed: &str) -> Result<&'static Self> {
        let found = LABS.iter().find(|lab| {
            [lab.name.to_string(), lab.number.to_string(), format!("{:02}", lab.number)]
                .iter()
                .any(|name| name == typed)
        });
        let hint = words::did_you_mean(typed, LABS.iter().map(|lab| lab.name));
        Ok(found.ok_or_else(|| refusal!(Usage, "there is no lab {typed}.{hint} The labs are 1 to {}; run ingestlab to list them",
                LABS.len()))?)
    }

    pub fn command(&self) -> Command {
        (self.add_options)(Command::new(self.number.to_string())).visible_alias(self.name).about(self.title)
    }

    /// The path of one of this lab's files in `labs/`.
    pub fn file(&self, name: &str) -> String {
        format!("{:02}-{}/{name}", self.number, self.name)
    }

    pub fn words(&self, course: &Course) -> Result<(FrontMatter, String)> {
        let (path, text) = (self.file("lab.md"), course.text(&self.file("lab.md"))?);
        let [_, front, meaning] = text.splitn(3, "+++\n").collect::<Vec<_>>()[..] else {
            anyhow::bail!("labs/{path} must start with a block between two lines of +++")
        };
        Ok((toml::from_str(front).with_context(|| format!("labs/{path}"))?, meaning.to_string()))
    }

    /// With other than the default options, the figures get no verdict.
    pub fn run(
        &'static self,
        workbench: &Workbench,
        options: Option<&ArgMatches>,
        is_timed: bool,
    ) -> Result<Report> {
        let command = self.command();
        let defaults = command.clone().try_get_matches_from([self.name])?;
        let options = options.unwrap_or(&defaults);
        let raw = |matches: &ArgMatches, id: &str| {
            matches.get_raw(id).map(|values| values.map(std::ffi::OsStr::to_os_string).collect::<Vec<_>>())
        };
        let were_chosen = |other: &ArgMatches| {
            let mut ids = command.get_arguments().map(|option| option.get_id().as_str());
            ids.all(|id| raw(options, id) == raw(other, id))
        };
        let repeats_this_run = |next: &str| {
            next.strip_prefix("ingestlab lab ")
                .and_then(shlex::split)
                .filter(|words| words.first() == Some(&self.number.to_string()))
                .and_then(|words| command.clone().try_get_matches_from(words).ok())
                .is_some_and(|suggested| were_chosen(&suggested))
        };
        let run = || {
            let mut bench = Bench::new(workbench, self)?;
            (self.run)(options, &mut bench)?;
            let mut report =
                bench.report(were_chosen(&defaults).then(|| Expectations::load(&workbench.course)).transpose()?, is_timed)?;
            report.next.retain(|next| !repeats_this_run(next));
            anyhow::Ok(report)
        };
        run().with_context(|| format!("lab {}", self.number))
    }
}

/// Runs labs with their default options, several at a time unless they are being timed.
pub fn run_all(workbench: &Workbench, labs: &[&'static Lab], is_timed: bool) -> Result<Vec<Report>> {
    // Much of a lab's time is spent waiting for the disk to sync, so more workers than cores still help.
    let (progress, workers) = (
        workbench.log.progress(labs.len() as u64).with_message("labs"),
        if is_timed { 1 } else { parallel::cores() + 2 },
    );
    parallel::run_pool(&mut vec![(); workers], labs, |(), lab| {
        lab.run(workbench, None, is_timed).inspect(|_| progress.inc(1))
    })
}
