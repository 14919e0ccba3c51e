//! `flume-ng`'s command line, and the steps from there to a running agent.

use std::io::Write;

use anyhow::{Context, Result};

use super::agent::Agent;
use super::conditions::Conditions;
use super::config::{Config, Finding, Severity};
use super::drill::{self, Pause, Point};
use super::summary::Summary;
use super::ticks::{self, Pace};
use super::{threads, wiring};
use crate::base::clock::Clock;
use crate::base::policy::Policy;
use crate::base::words;
use crate::home::{Side, Workbench};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Command {
    /// Run an agent until Ctrl-C
    Agent,
    /// Draw an agent's wiring and lint its config
    Check,
    /// Show the version
    Version,
    #[value(hide = true)]
    AvroClient,
}

#[derive(clap::Parser)]
#[command(name = "ingestlab flume-ng", about = "Run or check a Flume agent")]
pub struct Launch {
    #[arg(value_enum)]
    command: Command,
    /// The agent's name in the config [default: its only agent]
    #[arg(short, long)]
    name: Option<String>,
    /// The config, local or hdfs:///
    #[arg(short = 'f', long, alias = "file", value_name = "FILE")]
    conf_file: Option<String>,
    /// Exit once all input that is there has landed
    #[arg(long)]
    until_idle: bool,
    /// Step the agent on a fixed clock, this many milliseconds a tick, until it is idle
    #[arg(long, value_name = "MS")]
    tick_ms: Option<u32>,
    /// In ticks, let sinks take a batch only every Nth tick; 0 for never
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1000))]
    sink_every: Option<u32>,
    /// Run the agent as a child process, and kill it at this point
    #[arg(long, value_enum, value_name = "POINT")]
    kill_at: Option<Point>,
    #[arg(long, value_enum, hide = true)]
    pause_at: Option<Point>,
    /// Give up on a batch that meets a full channel, as Flume's exec and netcat sources do
    #[arg(long)]
    faithful: bool,
    /// Accepted for Flume's sake: there is no JVM to configure
    #[arg(short, long, value_name = "DIR")]
    conf: Option<String>,
    /// Likewise
    #[arg(short = 'D', short_alias = 'X', value_name = "KEY=VALUE")]
    java: Vec<String>,
    #[arg(long, hide = true)]
    no_reload_conf: bool,
}

impl Launch {
    /// Whether this runs an agent that goes on until it is idle or is told to stop.
    pub fn runs_in_real_time(&self) -> bool {
        self.command == Command::Agent && !self.asks_for_ticks() && self.kill_at.is_none()
    }

    fn asks_for_ticks(&self) -> bool {
        self.tick_ms.is_some() || self.sink_every.is_some()
    }

    /// Flume's launcher also takes a long option with one dash.
    pub fn from_words(words: &[String]) -> Result<Self, clap::Error> {
        let words = words
            .iter()
            .enumerate()
            .map(|(index, word)| match word.as_str() {
                "-name" | "-conf" | "-conf-file" => format!("-{word}"),
                "help" if index == 0 => "--help".to_string(),
                _ => word.clone(),
            });
        clap::Parser::try_parse_from(std::iter::once("ingestlab flume-ng".to_string()).chain(words))
    }
}

/// An agent that ran gives a summary even if it failed. [`Summary::check`] says whether it did.
pub fn run(workbench: &Workbench, launch: &Launch, out: &mut dyn Write) -> Result<Summary> {
    match launch.command {
        Command::Agent => return run_agent(workbench, launch),
        Command::Check => {
            let file = config_file(launch)?;
            let (agent, findings) = build(workbench, launch, file)?;
            writeln!(out, "{}", agent.diagram())?;
            for finding in &findings {
                writeln!(out, "{file}:{finding}")?;
            }
            refuse_errors(workbench, file, &findings)?;
        }
        Command::Version => writeln!(
            out,
            "Flume 1.11.0, as played by ingestlab {}",
            env!("CARGO_PKG_VERSION")
        )?,
        Command::AvroClient => refuse!(
            Unsupported,
            "avro-client is not supported: ingestlab has no Avro RPC. Use a netcat or spooldir \
             source"
        ),
    }
    Ok(Summary::default())
}

fn config_file(launch: &Launch) -> Result<&str> {
    launch
        .conf_file
        .as_deref()
        .ok_or_else(|| refusal!(Usage, "name the agent's config with -f FILE"))
}

fn build(workbench: &Workbench, launch: &Launch, file: &str) -> Result<(Agent, Vec<Finding>)> {
    let text = workbench.home.read_text(file, Side::Local)?;
    let config = Config::parse(workbench, &text, launch.name.as_deref())
        .with_context(|| file.to_string())?;
    let agent = wiring::agent(&config);
    Ok((agent, config.findings()))
}

fn refuse_errors(workbench: &Workbench, file: &str, findings: &[Finding]) -> Result<()> {
    let errors: Vec<_> = findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .collect();
    match errors.first() {
        None => Ok(()),
        // Nobody has seen the findings, so the error itself must say what is wrong.
        Some(first) if workbench.log.is_silent() => refuse!(Invalid, "{file}:{first}"),
        Some(_) => refuse!(
            Invalid,
            "{file} has {}, and the agent does not run with a part missing",
            words::count(errors.len(), "error")
        ),
    }
}

fn run_agent(workbench: &Workbench, launch: &Launch) -> Result<Summary> {
    let is_stepped = launch.asks_for_ticks() || workbench.clock.is_fixed();
    let mut workbench = workbench.clone();
    workbench.stop = workbench.stop.inner();
    if is_stepped {
        workbench.clock = Clock::fixed();
    }
    let log = &workbench.log;

    let file = config_file(launch)?;
    let (mut agent, findings) = build(&workbench, launch, file)?;
    for finding in findings
        .iter()
        .filter(|finding| finding.severity != Severity::Note)
    {
        log.info(format_args!("{file}:{finding}"));
    }
    refuse_errors(&workbench, file, &findings)?;
    if let Some(point) = launch.kill_at {
        drill::kill_at(&workbench, point, &agent.name, file)?;
        log.info(format_args!(
            "Agent {} was killed at the point '{}'",
            agent.name,
            point.name()
        ));
        return Ok(Summary::default());
    }
    if launch
        .java
        .iter()
        .any(|option| option.starts_with("flume.monitoring"))
    {
        log.note("there is no monitoring server. The counters are printed when the agent ends");
    }

    let conditions = Conditions {
        workbench: &workbench,
        policy: Policy::from_flag(launch.faithful, log),
        pause: Pause {
            at: launch.pause_at,
            console: &*workbench.console,
        },
    };
    agent.start(&workbench)?;
    let how_to_stop = if is_stepped || launch.until_idle {
        ""
    } else {
        ". Ctrl-C drains the channels and stops it"
    };
    log.info(format_args!("Agent {} started{how_to_stop}", agent.name));
    let summary = if is_stepped {
        let pace = Pace {
            tick_ms: launch.tick_ms.unwrap_or(0),
            sink_every: launch.sink_every.unwrap_or(1) as usize,
        };
        let depths = ticks::run(&mut agent, &conditions, pace)?;
        Summary {
            depths,
            ..Summary::of(&agent, &[])
        }
    } else {
        let errors = threads::run(&mut agent, &conditions, launch.until_idle);
        Summary::of(&agent, &errors)
    };
    log.info(summary.to_string().trim_end());
    Ok(summary)
}
