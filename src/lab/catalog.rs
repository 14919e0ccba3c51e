//! The list of labs, and how one is run. To add a lab, add its row to [`LABS`].

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};

use super::bench::{Bench, Experiment};
use super::lesson::Lesson;
use super::{
    agent, avro, backpressure, compression, durability, export, fan_trap, import, incremental,
    large_objects, late_data, parquet, pipeline, seed, sequencefile, small_files, splits,
};
use crate::base::{parallel, words};
use crate::home::Workbench;
use crate::report::{Expectations, Report};

pub static LABS: &[Lab] = &[
    lab::<seed::Options>(1, "seed", "The sales table"),
    lab::<splits::Options>(2, "splits", "How Sqoop splits a table"),
    lab::<import::Options>(3, "import", "A parallel import, checked"),
    lab::<incremental::Options>(4, "incremental", "What an incremental import misses"),
    lab::<large_objects::Options>(5, "large-objects", "Large objects and the LobFile"),
    lab::<export::Options>(6, "export", "Back to the database"),
    lab::<agent::Options>(7, "agent", "Source, channel, sink"),
    lab::<backpressure::Options>(8, "backpressure", "A channel that fills"),
    lab::<durability::Options>(9, "durability", "What survives a kill"),
    lab::<small_files::Options>(
        10,
        "small-files",
        "Flume's rolls and the small-files problem",
    ),
    lab::<avro::Options>(11, "avro", "Avro and schema evolution"),
    lab::<parquet::Options>(12, "parquet", "Parquet: projection and pushdown"),
    lab::<compression::Options>(13, "compression", "Compression ratios, told honestly"),
    lab::<sequencefile::Options>(
        14,
        "sequencefile",
        "SequenceFile, and the three formats compared",
    ),
    lab::<fan_trap::Options>(15, "fan-trap", "Joining the two legs"),
    lab::<late_data::Options>(16, "late-data", "Why the dashboard disagrees"),
    lab::<pipeline::Options>(17, "pipeline", "The whole pipeline, reconciled"),
];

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

impl Lab {
    /// By number or by name.
    pub fn find(typed: &str) -> Result<&'static Self> {
        let is_named = |lab: &&Lab| {
            typed == lab.name
                || typed == lab.number.to_string()
                || typed == format!("{:02}", lab.number)
        };
        LABS.iter().find(is_named).ok_or_else(|| {
            let hint = words::did_you_mean(typed, LABS.iter().map(|lab| lab.name));
            let last = LABS.len();
            refusal!(
                Usage,
                "there is no lab {typed}.{hint} The labs are 1 to {last}; run ingestlab to list \
                 them"
            )
        })
    }

    pub fn lesson(&self) -> Lesson {
        Lesson {
            number: self.number,
            name: self.name,
            title: self.title,
        }
    }

    pub fn command(&self) -> Command {
        (self.add_options)(Command::new(self.number.to_string()))
            .visible_alias(self.name)
            .about(self.title)
    }

    /// With other than the default options, the figures get no verdict.
    pub fn run(
        &self,
        workbench: &Workbench,
        options: Option<&ArgMatches>,
        is_timed: bool,
    ) -> Result<Report> {
        let defaults = self.command().try_get_matches_from([self.name])?;
        let options = options.unwrap_or(&defaults);
        let run = || {
            let mut bench = Bench::new(workbench, self.lesson())?;
            (self.run)(options, &mut bench)?;
            let is_judged = self.are_same(options, &defaults);
            let expectations = is_judged
                .then(|| Expectations::load(&workbench.course))
                .transpose()?;
            bench.report(expectations, is_timed)
        };
        let mut report = run().with_context(|| format!("lab {}", self.number))?;
        // A suggestion to try next must not be the run that has just ended.
        report.next.retain(|command| {
            !self
                .options_in(command)
                .is_some_and(|other| self.are_same(options, &other))
        });
        Ok(report)
    }

    fn are_same(&self, first: &ArgMatches, second: &ArgMatches) -> bool {
        self.command()
            .get_arguments()
            .map(|option| option.get_id().as_str())
            .all(|id| {
                let [first, second] =
                    [first, second].map(|options| options.get_raw(id).map(Vec::from_iter));
                first == second
            })
    }

    /// The options of a command, if it runs this lab.
    fn options_in(&self, command: &str) -> Option<ArgMatches> {
        let words = shlex::split(command.strip_prefix("ingestlab lab ")?)?;
        if words.first() != Some(&self.number.to_string()) {
            return None;
        }
        self.command().try_get_matches_from(words).ok()
    }
}

/// Runs labs with their default options, several at a time unless they are being timed.
pub fn run_all(
    workbench: &Workbench,
    labs: &[&'static Lab],
    is_timed: bool,
) -> Result<Vec<Report>> {
    let progress = workbench
        .log
        .progress(labs.len() as u64)
        .with_message("labs");
    // Much of a lab's time is spent waiting for the disk to sync, so more workers than cores still
    // help.
    let workers = if is_timed { 1 } else { parallel::cores() + 2 };
    parallel::map_on(workers, labs, |lab| {
        lab.run(workbench, None, is_timed)
            .inspect(|_| progress.inc(1))
    })
}
