//! Sorts the words of a command into flags and values, by the rules of Sqoop's own parser.
//!
//! That parser takes one dash or two, `--flag=value`, `-m1`, `-Dkey=value`, a value that starts
//! with a dash, and connector arguments after `--`. Of a repeated flag, the first wins. clap takes
//! few of these spellings, so it sees the command only afterwards, in [`Args::options`].

use std::collections::BTreeMap;

use anyhow::Result;
use clap::FromArgMatches;
use serde::{Deserialize, Serialize};

use super::diagnose;
use super::flags::{self, Flag, Role};
use super::tool::Tool;
use crate::base::log::Log;
use crate::base::words;

/// A saved job stores this, so its fields are part of the metastore's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Args {
    pub tool: Tool,
    /// By long name. A flag that takes no value has an empty one.
    pub flags: BTreeMap<String, String>,
    pub properties: BTreeMap<String, String>,
    /// What follows `--`.
    pub rest: Vec<String>,
}

/// The flag that a word names, and a value that is joined to it.
fn recognise(word: &str) -> Option<(&str, Option<&str>)> {
    let bare = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    if flags::exists(bare) {
        return Some((bare, None));
    }
    if let Some((name, value)) = bare.split_once('=')
        && flags::exists(name)
    {
        return Some((name, Some(value)));
    }
    let count = bare.strip_prefix('m')?;
    count.parse::<u64>().is_ok().then_some(("m", Some(count)))
}

fn can_be_value(word: &&str) -> bool {
    !word.starts_with("--") || word.len() > 2 && recognise(word).is_none()
}

fn flag_of(tool: Tool, name: &str) -> Result<&'static Flag> {
    flags::named(name)
        .find(|flag| flag.tool == tool)
        .ok_or_else(|| {
            let owners = words::join(flags::named(name).map(|flag| flag.tool.name()), " and ");
            refusal!(
                Usage,
                "Unrecognized argument: --{name} belongs to sqoop {owners}, not to {}",
                tool.name()
            )
        })
}

/// Sqoop's parser strips one pair of double quotes.
fn unquoted(value: &str) -> &str {
    let inner = value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(value)
}

impl Args {
    /// `words` start with the tool's name.
    pub fn parse(words: &[String], log: &Log) -> Result<Self> {
        diagnose::check_typing(words)?;
        let (tool, rest) = match words.split_first() {
            None => (Tool::Help, words),
            Some((first, rest)) if ["--help", "-h"].contains(&first.as_str()) => (Tool::Help, rest),
            Some((first, rest)) => (Tool::named(first)?, rest),
        };
        Self::parse_flags(tool, rest, log)
    }

    pub fn parse_flags(tool: Tool, words: &[String], log: &Log) -> Result<Self> {
        let mut args = Self {
            tool,
            flags: BTreeMap::new(),
            properties: BTreeMap::new(),
            rest: Vec::new(),
        };
        let mut words = words.iter().map(String::as_str).peekable();
        let mut previous = None;
        while let Some(word) = words.next() {
            if word == "--" {
                args.rest.extend(words.by_ref().map(String::from));
            } else if tool == Tool::Help && !word.starts_with('-') {
                args.rest
                    .extend([word].into_iter().chain(words.by_ref()).map(String::from));
            } else if word == "-D" {
                args.set_property(words.next().unwrap_or_default(), log)?;
            } else if let Some(setting) = word.strip_prefix("-D") {
                args.set_property(setting, log)?;
            } else {
                let (name, joined) =
                    recognise(word).ok_or_else(|| diagnose::unrecognised(tool, word, previous))?;
                let flag = flag_of(tool, name)?;
                let value = match (flag.takes_value, joined) {
                    (false, None) => "",
                    (false, Some(_)) => refuse!(Usage, "--{name} takes no value"),
                    (true, Some(value)) => value,
                    (true, None) => words.next_if(can_be_value).ok_or_else(|| {
                        refusal!(
                            Usage,
                            "--{} needs a value. Is a shell variable unset?",
                            flag.name
                        )
                    })?,
                };
                args.set_flag(flag, unquoted(value), log)?;
                previous = Some(flag.name.as_str());
            }
        }
        Ok(args)
    }

    fn set_property(&mut self, setting: &str, log: &Log) -> Result<()> {
        let Some((key, value)) = setting.split_once('=') else {
            refuse!(Usage, "-D takes KEY=VALUE")
        };
        if !flags::is_known_property(key) {
            log.note(format_args!("-D{key} has no effect here"));
        }
        self.properties.insert(key.to_string(), value.to_string());
        Ok(())
    }

    fn set_flag(&mut self, flag: &Flag, value: &str, log: &Log) -> Result<()> {
        let name = &flag.name;
        match flag.role {
            Role::Foreign(system) => refuse!(
                Unsupported,
                "--{name} needs {system}, which ingestlab does not support. Leave it out, and \
                 work with files or --hive-import"
            ),
            Role::Inert => log.note(format_args!(
                "--{name} only steers Java or Hadoop, and has no effect here"
            )),
            Role::Used => {
                let first = self
                    .flags
                    .entry(name.clone())
                    .or_insert_with(|| value.to_string());
                if first != value {
                    log.warn(format_args!(
                        "--{name} is given twice. As in Sqoop, the first is used"
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn asks_for_help(&self) -> bool {
        self.flags.contains_key("help")
    }

    /// The connector's `-- --schema NAME`. Its other arguments tune tools that we do not run.
    pub fn schema(&self) -> Option<&str> {
        let joined = self
            .rest
            .iter()
            .find_map(|word| word.strip_prefix("--schema="));
        joined.or(self
            .rest
            .iter()
            .skip_while(|word| *word != "--schema")
            .nth(1)
            .map(String::as_str))
    }

    /// Checks every value, and gives the tool's typed options: one of the structs in `options/`.
    pub fn options<T: FromArgMatches>(&self) -> Result<T> {
        let command = flags::command(self.tool);
        let mut words = Vec::new();
        for flag in flags::all().filter(|flag| flag.tool == self.tool && flag.role == Role::Used) {
            let name = &flag.name;
            match self.flags.get(name) {
                Some(value) if flag.takes_value => words.push(format!("--{name}={value}")),
                Some(_) if name.len() == 1 => words.push(format!("-{name}")),
                Some(_) => words.push(format!("--{name}")),
                None => {}
            }
        }
        for (key, value) in &self.properties {
            if flags::reads_property(&command, key) {
                words.push(format!("--{key}={value}"));
            }
        }
        if let Some(schema) = self.schema()
            && command.get_arguments().any(|arg| arg.get_id() == "schema")
        {
            words.push(format!("--schema={schema}"));
        }
        let options = command
            .try_get_matches_from(words)
            .and_then(|matches| T::from_arg_matches(&matches));
        options.map_err(|error| diagnose::bad_option(self.tool, &error))
    }
}
