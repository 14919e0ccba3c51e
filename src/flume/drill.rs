//! `--kill-at`: a crash at a chosen moment, to see what a channel's promise is worth.
//!
//! The agent is started again as a child process, which steps until it reaches the point, says so, and waits.
//! Its parent then kills it as kill -9 would.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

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
        self.to_possible_value().map(|value| value.get_name().to_string()).unwrap_or_default()
    }
}

pub static PAUSE_AT: OnceLock<Point> = OnceLock::new();

pub fn reach(point: Point) {
    if PAUSE_AT.get() == Some(&point) {
        println!("{REPORT}");
        // The parent never writes, so this returns only if it has died. Then we must die as abruptly.
        let _ = std::io::stdin().read_line(&mut String::new());
        std::process::exit(1);
    }
}

pub fn kill_at(point: Point, agent: &str, config: &str) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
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
        BufReader::new(output).lines().map_while(Result::ok).any(|line| line == REPORT)
    });
    child.kill()?;
    child.wait()?;
    ensure!(has_paused, "the agent ended before it reached that point. Run it without --kill-at to see why");
    Ok(())
}
