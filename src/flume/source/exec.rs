//! The exec source: the lines that a command prints.
//!
//! It has no position, so what the command printed is gone once a kill has emptied a memory
//! channel. Flume kills the command when the channel is full, and splits lines at a lone carriage
//! return; we do neither.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::contract::Source;
use super::inbox::{Inbox, forward};
use crate::base::platform;
use crate::flume::config::{Scope, Severity};
use crate::flume::event::Event;
use crate::home::Workbench;

struct Exec {
    words: Vec<String>,
    restart_after: Option<Duration>,
    shows_errors: bool,
    /// For `--until-idle`, a command that says nothing for this long has no more to say.
    quiet: Duration,
    child: Option<Child>,
    inbox: Inbox<Event>,
    ended: Option<Instant>,
    workbench: Workbench,
}

pub fn build(scope: &Scope) -> Option<Box<dyn Source>> {
    Some(Box::new(Exec::new(scope)))
}

impl Exec {
    fn new(scope: &Scope) -> Self {
        let command = scope.required("command");
        let shell = scope.get("shell");
        let mut words: Vec<_> = shell
            .unwrap_or(command)
            .split_whitespace()
            .map(String::from)
            .collect();
        if shell.is_none()
            && words
                .iter()
                .any(|word| ["|", "&&", ">", ";", "2>&1"].contains(&word.as_str()))
        {
            scope.report(
                Severity::Error,
                "command",
                "with no shell, a | or a > is only an argument, and nothing is filtered. Add \
                 shell = /bin/sh -c",
            );
        }
        if command
            .split_whitespace()
            .any(|word| word == "tail" || word.ends_with("/tail"))
        {
            scope.report(
                Severity::Warning,
                "command",
                "tail keeps no position: each start skips all but the last ten lines, or repeats \
                 them. Use a TAILDIR source",
            );
        }
        words.extend(shell.map(|_| command.to_string()));
        scope.accept(&["charset"]);
        let millis =
            |key: &str, default: u32| Duration::from_millis(scope.number(key, default, 0).into());
        let restart_after =
            Some(millis("restartThrottle", 10_000)).filter(|_| scope.flag("restart", false));
        let shows_errors = scope.flag("logStdErr", false);
        let quiet = millis("batchTimeout", 3000);
        Self {
            words,
            restart_after,
            shows_errors,
            quiet,
            child: None,
            inbox: Inbox::new().1,
            ended: None,
            workbench: scope.config.workbench.clone(),
        }
    }

    fn spawn(&mut self) -> Result<()> {
        // Windows has no tail or cat, so a config may use ours, which need not be on the PATH.
        let program = &self.words[0];
        let mut command = if program == "ingestlab" {
            self.workbench.own_program()
        } else {
            Command::new(program)
        };
        command
            .args(&self.words[1..])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(if self.shows_errors {
                Stdio::inherit()
            } else {
                Stdio::null()
            });
        let mut child = platform::spawn_tree(&mut command)
            .with_context(|| format!("cannot run {}", self.words[0]))?;
        let output = child.stdout.take().context("the command has no output")?;
        let (sender, inbox) = Inbox::new();
        std::thread::spawn(move || forward(output, true, &sender, |event| event));
        self.child = Some(child);
        self.inbox = inbox;
        self.ended = None;
        Ok(())
    }
}

impl Source for Exec {
    fn start(&mut self, _: &Workbench) -> Result<()> {
        self.spawn()
    }

    fn poll(&mut self, most: usize) -> Result<Vec<Event>> {
        let events = self.inbox.take(most);
        if events.is_empty() && self.inbox.is_closed {
            if let Some(status) = self
                .child
                .take()
                .map(|mut child| child.wait())
                .transpose()?
            {
                if !status.success() && self.restart_after.is_none() {
                    bail!(
                        "{} ended with {status}. To see why, set logStdErr = true",
                        self.words[0]
                    );
                }
                self.workbench.log.info(format_args!(
                    "Command [{}] ended with {status}",
                    self.words[0]
                ));
                self.ended = Some(Instant::now());
            }
            if self
                .ended
                .zip(self.restart_after)
                .is_some_and(|(ended, pause)| ended.elapsed() >= pause)
            {
                self.spawn()?;
            }
        }
        Ok(events)
    }

    fn is_idle(&self) -> bool {
        self.inbox.is_idle(self.quiet)
    }

    fn wait(&mut self) {
        self.inbox.wait();
    }

    fn stop(&mut self) -> bool {
        self.restart_after = None;
        if let Some(mut child) = self.child.take() {
            platform::kill_tree(&mut child);
            let _ = child.wait();
        }
        true
    }
}

impl Drop for Exec {
    fn drop(&mut self) {
        self.stop();
    }
}
