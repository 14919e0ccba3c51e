//! Everything that a command takes from the world around it, as one value that is passed to it.
//!
//! The library keeps nothing for the whole process. So one process can use several homes, run two
//! labs at once, or run one agent after another.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;

use super::folder::Home;
use super::publish;
use crate::base::clock::Clock;
use crate::base::console::{Console, Unattended};
use crate::base::course::Course;
use crate::base::log::Log;
use crate::base::stop::Stop;

#[derive(Clone)]
pub struct Workbench {
    pub home: Home,
    pub course: Course,
    pub clock: Clock,
    pub console: Arc<dyn Console>,
    pub log: Log,
    pub stop: Stop,
    /// The `ingestlab` program, for an agent that must run as a process of its own.
    program: PathBuf,
}

impl Workbench {
    /// A silent workbench with the built-in course and the real clock. Opening it completes or
    /// clears whatever a killed command left in the home.
    pub fn open(home: &Path, program: &Path) -> Result<Self> {
        let home = Home::at(home)?;
        publish::recover(&home)?;
        Ok(Self {
            home,
            course: Course::default(),
            clock: Clock::default(),
            console: Arc::new(Unattended),
            log: Log::default(),
            stop: Stop::default(),
            program: program.to_path_buf(),
        })
    }

    pub fn with_console(self, console: Arc<dyn Console>) -> Self {
        Self {
            log: Log::to(console.clone()),
            console,
            ..self
        }
    }

    /// The same home and course, with no console and a fixed clock, so that every run gives the
    /// same result.
    pub fn repeatable(&self) -> Self {
        Self {
            clock: Clock::fixed(),
            console: Arc::new(Unattended),
            log: Log::default(),
            ..self.clone()
        }
    }

    /// A command that starts `ingestlab` again, in the same home.
    pub fn own_program(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env("INGESTLAB_HOME", self.home.root());
        command
    }
}
