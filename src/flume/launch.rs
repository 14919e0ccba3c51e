//! `flume-ng`'s command line.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::agent::Agent;
use super::config::{Config, Finding, Severity};
use super::drill::{self, Point};
use super::{Summary, threads, ticks};
use crate::base::clock::Clock;
use crate::home::Workbench;
use crate::home::Side;
use crate::base::policy::Policy;
use crate::base::words;
use crate::base::words::Usage;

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
    /// Flume's launcher also takes a long option with one dash.
    pub fn from_words(words: &[String]) -> Result<Self, clap::Error> {
        let words = words.iter().enumerate().map(|(index, word)| match word.as_str() {
            "-name" | "-conf" | "-conf-file" => format!("-{word}"),
            "help" if index == 0 => "--help".to_string(),
            _ => word.clone(),
        });
        clap::Parser::try_parse_from(std::iter::once("ingestlab flume-ng".to_string()).chain(words))
    }
}

/// The summary's failures are the caller's to report.
pub fn run(workbench: &Workbench, launch: &Launch, out: &mut dyn Write) -> Result<Summary> {
    match launch.command {
        Command::Version => {
            return Ok(writeln!(out, "Flume 1.11.0, as played by ingestlab {}", env!("CARGO_PKG_VERSION"))
                .map(|()| Summary::default())?);
        }
        Command::AvroClient => {
            bail!("avro-client is not supported: ingestlab has no Avro RPC. Use a netcat or spooldir source")
        }
        Command::Agent | Command::Check => {}
    }
    let file =
        launch.conf_file.as_deref().ok_or_else(|| Usage("name the agent's config with -f FILE".into()))?;
    let is_stepped = launch.tick_ms.is_some() || launch.sink_every.is_some() || workbench.clock.is_fixed();
    let workbench = &Workbench {
        clock: if is_stepped { Clock::fixed() } else { workbench.clock.clone() },
        ..workbench.clone()
    };
    let config = Config::parse(workbench, &workbench.home.read_text(file, Side::Local)?, launch.name.as_deref())
        .with_context(|| file.to_string())?;
    let mut agent = Agent::new(&config);
    let (findings, log) = (config.findings(), workbench.log);
    let errors: Vec<&Finding> =
        findings.iter().filter(|finding| finding.severity == Severity::Error).collect();
    if launch.command == Command::Check {
        writeln!(out, "{}", agent.diagram())?;
        findings.iter().try_for_each(|finding| writeln!(out, "{file}:{finding}"))?;
    } else {
        findings
            .iter()
            .filter(|finding| finding.severity != Severity::Note)
            .for_each(|finding| log.info(format_args!("{file}:{finding}")));
    }
    if let Some(first) = errors.first().filter(|_| log.quiet) {
        bail!("{file}:{first}");
    }
    ensure!(
        errors.is_empty(),
        "{file} has {}, and the agent does not run with a part missing",
        words::count(errors.len(), "error")
    );
    if launch.command == Command::Check {
        return Ok(Summary::default());
    }
    if let Some(point) = launch.kill_at {
        drill::kill_at(point, &agent.name, file)?;
        log.info(format_args!("Agent {} was killed at the point '{}'", agent.name, point.name()));
        return Ok(Summary::default());
    }
    if launch.java.iter().any(|option| option.starts_with("flume.monitoring")) {
        log.note("there is no monitoring server. The counters are printed when the agent ends");
    }
    launch.pause_at.into_iter().for_each(|point| _ = drill::PAUSE_AT.set(point));
    let policy = Policy::from_flag(launch.faithful, &log);
    if !is_stepped {
        threads::stop_on_signal()?;
    }
    agent.start(workbench)?;
    log.info(format_args!(
        "Agent {} started{}",
        agent.name,
        if is_stepped || launch.until_idle { "" } else { ". Ctrl-C drains the channels and stops it" }
    ));
    let (depths, errors) = match is_stepped {
        true => (
            ticks::run(
                &mut agent,
                workbench,
                policy,
                launch.tick_ms.unwrap_or(0),
                launch.sink_every.unwrap_or(1) as usize,
            )?,
            Vec::new(),
        ),
        false => (Vec::new(), threads::run(&mut agent, workbench, policy, launch.until_idle)),
    };
    let summary = Summary::of(&agent, depths, errors);
    log.info(summary.to_string().trim_end());
    Ok(summary)
}
