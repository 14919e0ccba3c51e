//! One file command as it was typed, and the files that its operands name.

use std::path::Path;

use anyhow::Result;

use crate::base::{disk, words};
use crate::home::{Place, Side, Workbench};

struct Command {
    names: &'static [&'static str],
    /// One letter for each.
    switches: &'static str,
    operands: &'static str,
    fewest_operands: usize,
}

const fn command(
    names: &'static [&'static str],
    switches: &'static str,
    operands: &'static str,
    fewest_operands: usize,
) -> Command {
    Command {
        names,
        switches,
        operands,
        fewest_operands,
    }
}

const COMMANDS: &[Command] = &[
    command(&["-ls", "-lsr"], "RhdC", "[PATH...]", 0),
    command(&["-cat"], "", "PATH...", 1),
    command(&["-text"], "", "PATH...", 1),
    command(&["-head"], "", "PATH", 1),
    command(&["-tail"], "n", "[LINES, with -n] PATH", 1),
    command(&["-du", "-dus"], "sh", "[PATH...]", 0),
    command(&["-count"], "h", "PATH...", 1),
    command(&["-test"], "edf", "PATH", 1),
    command(&["-mkdir"], "p", "PATH...", 1),
    command(&["-touchz", "-touch"], "", "PATH...", 1),
    command(&["-rm", "-rmr", "-rmdir"], "rRf", "PATH...", 1),
    command(
        &["-put", "-copyFromLocal", "-moveFromLocal"],
        "fp",
        "LOCAL... [PATH]",
        1,
    ),
    command(&["-get", "-copyToLocal"], "fp", "PATH... [LOCAL]", 1),
    command(&["-cp", "-mv"], "fp", "PATH... PATH", 2),
    command(&["-appendToFile"], "", "LOCAL... PATH", 2),
    command(&["-getmerge"], "", "[-nl] PATH... LOCAL", 2),
    command(&["-chmod"], "R", "MODE PATH...", 2),
];

pub fn usage() -> String {
    let line = |command: &Command| {
        let switches: String = command
            .switches
            .chars()
            .map(|switch| format!("[-{switch}] "))
            .collect();
        format!(
            "  {} {switches}{}",
            command.names.join(" | "),
            command.operands
        )
    };
    format!(
        "usage: ingestlab hdfs dfs COMMAND\n{}",
        words::join(COMMANDS.iter().map(line), "\n")
    )
}

pub struct Call<'a> {
    pub workbench: &'a Workbench,
    pub name: &'a str,
    switches: String,
    pub operands: Vec<&'a str>,
}

impl<'a> Call<'a> {
    pub fn parse(workbench: &'a Workbench, name: &'a str, words: &'a [String]) -> Result<Self> {
        let Some(command) = COMMANDS
            .iter()
            .find(|command| command.names.contains(&name))
        else {
            let hint = words::did_you_mean(name, COMMANDS.iter().flat_map(|command| command.names));
            refuse!(
                Usage,
                "{name}: Unknown command.{hint} See 'ingestlab hdfs dfs -help'"
            );
        };
        let mut call = Call {
            workbench,
            name,
            switches: String::new(),
            operands: Vec::new(),
        };
        for word in words {
            match word.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                Some("skipTrash" | "ignoreCrc") => {}
                Some("nl") if name == "-getmerge" => call.switches.push('l'),
                Some(letters)
                    if letters
                        .chars()
                        .all(|letter| command.switches.contains(letter)) =>
                {
                    call.switches += letters
                }
                Some(_) if name != "-chmod" => refuse!(
                    Usage,
                    "{name} has no option {word}. See 'ingestlab hdfs dfs -help'"
                ),
                _ => call.operands.push(word),
            }
        }
        require!(
            call.operands.len() >= command.fewest_operands,
            Usage,
            "{name} takes {}",
            command.operands
        );
        if call.operands.is_empty() {
            call.operands.push(".");
        }
        Ok(call)
    }

    pub fn has(&self, switch: char) -> bool {
        self.switches.contains(switch)
    }

    /// What an operand names, after expanding `*`, `?`, `[..]` and `{a,b}`.
    pub fn matches(&self, typed: &str, side: Side) -> Result<Vec<Place>> {
        let place = self.workbench.home.place(typed, side)?;
        if place.path.exists() {
            return Ok(vec![place]);
        }
        if let Some((before, (choices, after))) = typed
            .split_once('{')
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            require!(
                typed.matches(',').count() <= 16,
                OverLimit,
                "{typed} has too many alternatives"
            );
            return Ok(choices
                .split(',')
                .map(|choice| self.matches(&format!("{before}{choice}{after}"), side))
                .collect::<Result<Vec<_>>>()?
                .concat());
        }
        // Only what the user typed is a pattern, not the folder that the home lies in.
        let base = match place.side {
            Side::Hdfs => self.workbench.home.place("/", Side::Hdfs)?,
            Side::Local => {
                let fixed = place
                    .path
                    .ancestors()
                    .find(|folder| folder.exists())
                    .unwrap_or(&place.path);
                self.workbench
                    .home
                    .place(&format!("file://{}", fixed.display()), Side::Local)?
            }
        };
        let pattern = format!(
            "{}/{}",
            glob::Pattern::escape(&base.path.to_string_lossy()),
            place.path.strip_prefix(&base.path)?.display()
        );
        let found = glob::glob(&pattern).into_iter().flatten().flatten();
        Ok(found
            .filter(|path| !is_staging(path))
            .map(|path| base.below(&path))
            .collect())
    }

    /// Like [`Call::matches`] for several operands, each of which must match something.
    pub fn existing(&self, operands: &[&str], side: Side) -> Result<Vec<Place>> {
        let each = |typed: &&str| match self.matches(typed, side)? {
            none if none.is_empty() => Ok(vec![self.workbench.home.existing(typed, side)?]),
            found => Ok(found),
        };
        Ok(operands
            .iter()
            .map(each)
            .collect::<Result<Vec<_>>>()?
            .concat())
    }
}

pub fn is_staging(path: &Path) -> bool {
    disk::name(path).starts_with(".staging-")
}
