//! Sqoop's command line, as its parser takes it: one dash or two, `--flag=value`, `-m1`, `-Dk=v`, a value
//! that starts with a dash, and connector arguments after `--`. Of a repeated flag, the first wins.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::diagnose;
use super::flags::{self, Flag, Role, Tool};
use crate::base::log::Log;
use crate::base::limits;
use crate::base::words;

pub const PROPERTIES: [&str; 4] = [
    "org.apache.sqoop.splitter.allow_text_splitter",
    "sqoop.avro.logical_types.decimal.enable",
    "sqoop.export.records.per.statement",
    "postgresql.null.string",
];

/// A saved job stores this, so its fields are part of the metastore's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Args {
    pub tool: Tool,
    /// By long name. A switch has an empty value.
    pub flags: BTreeMap<String, String>,
    pub properties: BTreeMap<String, String>,
    /// What follows `--`.
    pub rest: Vec<String>,
}

/// The flag that a word names, and a value that is joined to it.
fn recognise(word: &str) -> Option<(&str, Option<&str>)> {
    let bare = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    let is_flag = |name: &&str| flags::named(name).next().is_some();
    let joined = bare.split_once('=').filter(|(name, _)| is_flag(name));
    let count = bare.strip_prefix('m').filter(|count| count.parse::<u64>().is_ok()).map(|count| ("m", count));
    Some(bare)
        .filter(is_flag)
        .map(|name| (name, None))
        .or(joined.or(count).map(|(name, value)| (name, Some(value))))
}

impl Args {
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
        let mut args = Self { tool, flags: BTreeMap::new(), properties: BTreeMap::new(), rest: Vec::new() };
        let (mut words, mut previous) = (words.iter().map(String::as_str).peekable(), None);
        while let Some(word) = words.next() {
            if word == "--" || (tool == Tool::Help && !word.starts_with('-')) {
                args.rest = std::iter::once(word)
                    .chain(words)
                    .skip(usize::from(word == "--"))
                    .map(String::from)
                    .collect();
                break;
            }
            if let Some(joined) = word.strip_prefix("-D") {
                let setting = if joined.is_empty() { words.next().unwrap_or_default() } else { joined };
                let (key, value) = setting.split_once('=').context("-D takes KEY=VALUE")?;
                if !PROPERTIES.contains(&key) {
                    log.note(format_args!("-D{key} has no effect here"));
                }
                args.properties.insert(key.to_string(), value.to_string());
                continue;
            }
            let Some((name, joined)) = recognise(word) else {
                return Err(diagnose::unrecognised(tool, word, previous));
            };
            let Some(flag) = flags::named(name).find(|flag| flag.tools.contains(&tool)) else {
                let tools = flags::named(name).flat_map(|flag| flag.tools).map(|tool| tool.name());
                bail!(
                    "Unrecognized argument: --{name} belongs to sqoop {}, not to {}",
                    words::join(tools, " and "),
                    tool.name()
                );
            };
            let value = match (flag.takes_value, joined) {
                (false, None) => "",
                (false, Some(_)) => bail!("--{name} takes no value"),
                (true, Some(value)) => value,
                (true, None) => {
                    let is_value =
                        |next: &&str| !next.starts_with("--") || next.len() > 2 && recognise(next).is_none();
                    words.next_if(is_value).with_context(|| {
                        format!("--{} needs a value. Is a shell variable unset?", flag.name)
                    })?
                }
            };
            args.set(flag, value, log)?;
            previous = Some(flag.name);
        }
        Ok(args)
    }

    fn set(&mut self, flag: Flag, value: &str, log: &Log) -> Result<()> {
        // Sqoop's parser strips one pair of double quotes.
        let value = value
            .strip_prefix('"')
            .and_then(|inner| inner.strip_suffix('"'))
            .filter(|inner| !inner.contains('"'))
            .unwrap_or(value);
        match (flag.role, self.flags.get(flag.name)) {
            (Role::Foreign(system), _) => bail!(
                "--{} needs {system}, which ingestlab does not support. Leave it out, and work with files or --hive-import",
                flag.name
            ),
            (Role::Inert, _) => {
                log.note(format_args!("--{} only steers Java or Hadoop, and has no effect here", flag.name))
            }
            (Role::Used, Some(first)) if first != value => {
                log.warn(format_args!("--{} is given twice. As in Sqoop, the first is used", flag.name))
            }
            (Role::Used, _) => _ = self.flags.insert(flag.name.to_string(), value.to_string()),
        }
        Ok(())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.get(flag).is_some()
    }

    pub fn get(&self, flag: &str) -> Option<&str> {
        debug_assert!(flags::named(flag).next().is_some(), "--{flag} is not in the table of flags");
        self.flags.get(flag).map(String::as_str)
    }

    pub fn required(&self, flag: &str) -> Result<&str> {
        self.get(flag)
            .with_context(|| format!("sqoop {} needs --{flag}. {}", self.tool.name(), diagnose::CUT_OFF_HINT))
    }

    pub fn number<T: FromStr>(&self, flag: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            value
                .trim()
                .parse()
                .ok()
                .with_context(|| format!("--{flag} takes a whole number, not {}", words::excerpt(value)))
        };
        self.get(flag).map(parse).transpose()
    }

    pub fn list(&self, flag: &str) -> Option<Vec<&str>> {
        self.get(flag).map(|list| list.split(',').map(str::trim).collect())
    }

    pub fn mappers(&self) -> Result<usize> {
        let mappers = self.number("num-mappers")?.unwrap_or(4i64);
        ensure!(
            (1..=limits::SPLITS as i64).contains(&mappers),
            "-m is {mappers}, and must be from 1 to {}",
            limits::SPLITS
        );
        Ok(mappers as usize)
    }

    pub fn is_set(&self, property: &str) -> bool {
        self.properties.get(property).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Refuses a command that has both flags.
    pub fn exclusive(&self, first: &str, second: &str) -> Result<()> {
        ensure!(
            !(self.has(first) && self.has(second)),
            "--{first} and --{second} cannot be used together. Leave one out"
        );
        Ok(())
    }

    /// The connector's `-- --schema NAME`. Its other arguments tune tools that we do not run.
    pub fn schema(&self) -> Option<&str> {
        let joined = self.rest.iter().find_map(|word| word.strip_prefix("--schema="));
        joined.or(self.rest.iter().skip_while(|word| *word != "--schema").nth(1).map(String::as_str))
    }
}
