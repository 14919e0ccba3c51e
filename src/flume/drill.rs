//! `--kill-at`: a crash at a chosen moment, to see what a channel's promise is worth.
//!
//! The agent is started again as a child process, which steps until it reaches the point, says so,
//! and waits. Its parent then kills it as kill -9 would.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::base::console::Console;
use crate::home::Workbench;

const REPORT: &str = "ingestlab: paused";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Point {
    /// The source's first batch is in the channel, and its position is not saved yet
    Put,
    /// The sink's first batch is on disk, and the channel still holds it
    Written,
    /// The sink's first batch is on disk and committed
    Delivered,
}

impl Point {
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_string())
            .unwrap_or_default()
    }
}

/// Where the child waits to be killed. An ordinary agent has no such point.
pub struct Pause<'a> {
    pub at: Option<Point>,
    pub console: &'a dyn Console,
}

impl Pause<'_> {
    /// The agent calls this as it passes each point.
    pub fn reach(&self, point: Point) -> Result<()> {
        if self.at != Some(point) {
            return Ok(());
        }
        self.console.print(REPORT)?;
        // The parent never writes, so the wait ends only if the parent has died.
        self.console.read_line()?;
        anyhow::bail!("the process that was to kill this agent has gone")
    }
}

pub fn kill_at(workbench: &Workbench, point: Point, agent: &str, config: &str) -> Result<()> {
    let mut command = workbench.own_program();
    command.args([
        "flume-ng",
        "agent",
        "--name",
        agent,
        "--conf-file",
        config,
        "--tick-ms",
        "0",
        "--pause-at",
        &point.name(),
    ]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start the agent to be killed")?;
    let has_paused = child.stdout.take().is_some_and(|output| {
        BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .any(|line| line == REPORT)
    });
    child.kill()?;
    child.wait()?;
    require!(
        has_paused,
        Invalid,
        "the agent ended before it reached that point. Run it without --kill-at to see why"
    );
    Ok(())
}
