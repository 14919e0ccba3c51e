//! `hdfs dfs` and `hadoop fs`: the file commands that follow every import, on the home's HDFS tree.
//!
//! Unlike Hadoop's, they keep no trash, never remove a local folder that holds the user's own files, and make
//! a copy appear whole or not at all.

mod change;
pub mod cluster;
mod show;

use std::io::Write;

use anyhow::{Result, ensure};

use crate::home::Workbench;
use crate::home::Place;
use crate::home::Side;
use crate::base::words;

/// Names, the switches each takes, its operands, and the fewest of them.
const COMMANDS: [(&[&str], &str, &str, usize); 17] = [
    (&["-ls", "-lsr"], "RhdC", "[PATH...]", 0),
    (&["-cat"], "", "PATH...", 1),
    (&["-text"], "", "PATH...", 1),
    (&["-head"], "", "PATH", 1),
    (&["-tail"], "n", "[LINES, with -n] PATH", 1),
    (&["-du", "-dus"], "sh", "[PATH...]", 0),
    (&["-count"], "h", "PATH...", 1),
    (&["-test"], "edf", "PATH", 1),
    (&["-mkdir"], "p", "PATH...", 1),
    (&["-touchz", "-touch"], "", "PATH...", 1),
    (&["-rm", "-rmr", "-rmdir"], "rRf", "PATH...", 1),
    (&["-put", "-copyFromLocal", "-moveFromLocal"], "fp", "LOCAL... [PATH]", 1),
    (&["-get", "-copyToLocal"], "fp", "PATH... [LOCAL]", 1),
    (&["-cp", "-mv"], "fp", "PATH... PATH", 2),
    (&["-appendToFile"], "", "LOCAL... PATH", 2),
    (&["-getmerge"], "", "[-nl] PATH... LOCAL", 2),
    (&["-chmod"], "R", "MODE PATH...", 2),
];

struct Call<'a> {
    workbench: &'a Workbench,
    name: &'a str,
    switches: String,
    operands: Vec<&'a str>,
}

impl Call<'_> {
    fn has(&self, switch: char) -> bool {
        self.switches.contains(switch)
    }

    /// What an operand names, after expanding `*`, `?`, `[..]` and `{a,b}`.
    fn matches(&self, typed: &str, side: Side) -> Result<Vec<Place>> {
        let place = self.workbench.home.place(typed, side)?;
        if place.path.exists() {
            return Ok(vec![place]);
        }
        if let Some((before, (choices, after))) =
            typed.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            ensure!(typed.matches(',').count() <= 16, "{typed} has too many alternatives");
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
                let fixed = place.path.ancestors().find(|folder| folder.exists()).unwrap_or(&place.path);
                self.workbench.home.place(&format!("file://{}", fixed.display()), Side::Local)?
            }
        };
        let pattern = format!(
            "{}/{}",
            glob::Pattern::escape(&base.path.to_string_lossy()),
            place.path.strip_prefix(&base.path)?.display()
        );
        let found = glob::glob(&pattern).into_iter().flatten().flatten();
        Ok(found.filter(|path| !show::is_staging(path)).map(|path| base.below(&path)).collect())
    }

    /// Like [`Call::matches`] for several operands, each of which must match something.
    fn existing(&self, operands: &[&str], side: Side) -> Result<Vec<Place>> {
        let each = |typed: &&str| match self.matches(typed, side)? {
            none if none.is_empty() => Ok(vec![self.workbench.home.existing(typed, side)?]),
            found => Ok(found),
        };
        Ok(operands.iter().map(each).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn usage() -> String {
    let line = |(names, switches, operands, _): (&[&str], &str, &str, usize)| {
        format!(
            "  {} {}{operands}",
            names.join(" | "),
            switches.chars().map(|switch| format!("[-{switch}] ")).collect::<String>()
        )
    };
    format!("usage: ingestlab hdfs dfs COMMAND\n{}", words::join(COMMANDS.map(line), "\n"))
}

/// Runs everything after `hdfs dfs`. `false` is the answer of a `-test`.
pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<bool> {
    let Some((name, rest)) = words.split_first() else { refuse!(Usage, "{}", usage()) };
    if ["-help", "-usage", "--help", "-h"].contains(&name.as_str()) {
        return Ok(writeln!(out, "{}", usage()).map(|()| true)?);
    }
    let Some((_, allowed, operands, fewest)) =
        COMMANDS.into_iter().find(|(names, ..)| names.contains(&name.as_str()))
    else {
        let hint = words::did_you_mean(name, COMMANDS.iter().flat_map(|(names, ..)| *names));
        refuse!(Usage, "{name}: Unknown command.{hint} See 'ingestlab hdfs dfs -help'");
    };
    let mut call = Call { workbench, name, switches: String::new(), operands: Vec::new() };
    for word in rest {
        match word.strip_prefix('-').filter(|letters| !letters.is_empty()) {
            Some("skipTrash" | "ignoreCrc") => {}
            Some("nl") if name == "-getmerge" => call.switches.push('l'),
            Some(letters) if letters.chars().all(|letter| allowed.contains(letter)) => {
                call.switches += letters
            }
            Some(_) if name != "-chmod" => {
                refuse!(Usage, "{name} has no option {word}. See 'ingestlab hdfs dfs -help'")
            }
            _ => call.operands.push(word),
        }
    }
    require!(call.operands.len() >= fewest, Usage, "{name} takes {operands}");
    if call.operands.is_empty() {
        call.operands.push(".");
    }
    match call.name {
        "-test" => {
            let is_wanted = |place: &Place| {
                !(call.has('d') && place.path.is_file() || call.has('f') && place.path.is_dir())
            };
            return Ok(call.matches(call.operands[0], Side::Hdfs)?.iter().any(is_wanted));
        }
        "-ls" | "-lsr" => show::list(&call, out),
        "-cat" | "-text" | "-head" | "-tail" => show::print(&call, out),
        "-du" | "-dus" | "-count" => show::sizes(&call, out),
        "-mkdir" | "-touchz" | "-touch" => change::make(&call),
        "-rm" | "-rmr" | "-rmdir" => change::remove(&call, out),
        "-getmerge" | "-appendToFile" => change::concatenate(&call),
        "-chmod" => change::set_mode(&call),
        _ => change::transfer(&call),
    }
    .map(|()| true)
}
