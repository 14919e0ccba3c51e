//! An agent's properties, and the findings about them.
//!
//! Components read their settings through a [`Scope`], which notes each key asked for and turns a bad value
//! into a finding, not an early exit. So one pass builds the agent and lints it, and any key left over is one
//! that Flume would have ignored in silence.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::Result;
use java_properties::{LineContent, PropertiesIter};
use regex::Regex;

use crate::home::Workbench;
use crate::home::Place;
use crate::home::Side;
use crate::base::words;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub line: usize,
    pub severity: Severity,
    pub message: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}: {}", self.line, ["error", "warning", "note"][self.severity as usize], self.message)
    }
}

struct Entry {
    value: String,
    line: usize,
}

pub struct Config<'a> {
    pub workbench: &'a Workbench,
    pub agent: String,
    /// By key, without the agent's name.
    entries: BTreeMap<String, Entry>,
    asked: RefCell<BTreeSet<String>>,
    findings: RefCell<BTreeSet<Finding>>,
}

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)\}").expect("a fixed pattern"));

impl<'a> Config<'a> {
    /// With no `name`, the file must describe exactly one agent.
    pub fn parse(workbench: &'a Workbench, text: &str, name: Option<&str>) -> Result<Self> {
        let mut pairs = Vec::new();
        for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
            let line = line?;
            if let LineContent::KVPair(key, value) = line.content() {
                pairs.push((key.clone(), value.trim().to_string(), line.line_number()));
            }
        }
        let is_list = |key: &&str| ["sources", "channels", "sinks"].contains(key);
        let agents: BTreeSet<_> = pairs
            .iter()
            .filter_map(|(key, ..)| key.split_once('.'))
            .filter(|(_, rest)| is_list(rest))
            .map(|(agent, _)| agent)
            .collect();
        let agent = match (name, agents.first()) {
            (_, None) => anyhow::bail!("it describes no agent: no line is like a1.sources = r1"),
            (Some(name), _) if agents.contains(name) => name,
            (None, Some(only)) if agents.len() == 1 => only,
            _ => anyhow::bail!(
                "No configuration found for agent {}. Give -n one of: {}",
                name.unwrap_or("?"),
                words::join(&agents, ", ")
            ),
        };
        let mut config = Self {
            workbench,
            agent: agent.to_string(),
            entries: BTreeMap::new(),
            asked: RefCell::default(),
            findings: RefCell::default(),
        };
        let raw_lines: Vec<_> = text.lines().collect();
        for (key, value, line) in &pairs {
            match key.split_once('.') {
                Some((owner, rest)) if owner == agent => {
                    config.add(rest, value, *line, raw_lines.get(line - 1).unwrap_or(&""))
                }
                Some((owner, _)) if agents.contains(owner) => {}
                _ => config.find(
                    Severity::Warning,
                    *line,
                    format!(
                        "{} belongs to no agent, and is ignored. This agent's keys start with {agent}.",
                        words::excerpt(key)
                    ),
                ),
            }
        }
        Ok(config)
    }

    fn add(&mut self, key: &str, value: &str, line: usize, raw: &str) {
        let is_free_text = ["command", "regex", "searchPattern", "replaceString", "value"]
            .iter()
            .any(|name| key.ends_with(&format!(".{name}")));
        let comment = value
            .find(" #")
            .or(value.find("\t#"))
            .filter(|at| !is_free_text || value[at + 1..].starts_with("# "));
        if comment.is_some() {
            let severity = if is_free_text { Severity::Warning } else { Severity::Error };
            self.find(severity, line, "a # after a value is part of the value, not a comment. Move the comment to a line of its own".into());
        }
        let unescaped = raw.replace("\\\\", "");
        if let Some(lost) = unescaped
            .split('\\')
            .skip(1)
            .filter_map(|after| after.chars().next())
            .find(|next| !"tnrfu=: #!\"'".contains(*next))
        {
            self.find(Severity::Error, line, format!("a single backslash vanishes in a properties file, so \\{lost} is read as {lost}. Write \\\\{lost}"));
        }
        if !value.is_ascii() {
            self.find(
                Severity::Note,
                line,
                "this is read as UTF-8. Real Flume reads Latin-1, and would garble it".into(),
            );
        }
        if is_free_text && raw.ends_with([' ', '\t']) {
            self.find(Severity::Note, line, "the spaces at the end of this value are dropped".into());
        }
        if value.is_empty() {
            return self.find(Severity::Warning, line, format!("{key} is empty, so its default applies"));
        }
        let value = &value[..comment.filter(|_| !is_free_text).unwrap_or(value.len())];
        let value = VARIABLE
            .replace_all(value.trim(), |found: &regex::Captures| {
                std::env::var(&found[1]).unwrap_or(found[0].to_string())
            })
            .into_owned();
        if let Some(unset) = VARIABLE.find(&value).filter(|_| !is_free_text) {
            self.find(
                Severity::Error,
                line,
                format!("{} names an environment variable that is not set", unset.as_str()),
            );
        }
        if let Some(earlier) = self.entries.insert(key.to_string(), Entry { value, line }) {
            self.find(
                Severity::Warning,
                line,
                format!("{key} is also set on line {}, and this later value wins", earlier.line),
            );
        }
    }

    fn find(&self, severity: Severity, line: usize, message: String) {
        self.findings.borrow_mut().insert(Finding { line, severity, message });
    }

    pub fn root(&self) -> Scope<'_> {
        Scope { config: self, prefix: String::new(), name: self.agent.clone() }
    }

    /// Everything found, by line, including the keys that nothing asked for.
    pub fn findings(self) -> Vec<Finding> {
        let asked = self.asked.borrow().clone();
        for (key, entry) in self.entries.iter().filter(|(key, _)| !asked.contains(*key)) {
            let split = key.match_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
            let (component, setting) = key.split_at(split);
            let known: Vec<_> = asked.iter().filter_map(|asked| asked.strip_prefix(component)).collect();
            let last_word = |key: &str| key.rsplit('.').next().unwrap_or_default().to_lowercase();
            let same_ending = known
                .iter()
                .find(|known| last_word(known) == last_word(setting) && last_word(setting) != "type");
            let advice = match same_ending.or(words::nearest(setting, &known)) {
                _ if known.is_empty() => {
                    format!(": {} is not in the agent's lists", component.trim_end_matches('.'))
                }
                Some(likely) => format!(". Did you mean {likely}?"),
                None => String::new(),
            };
            self.find(
                Severity::Warning,
                entry.line,
                format!("{setting} is unknown here, and is ignored{advice}"),
            );
        }
        self.findings.into_inner().into_iter().collect()
    }
}

/// The keys of one component.
#[derive(Clone)]
pub struct Scope<'a> {
    pub config: &'a Config<'a>,
    prefix: String,
    pub name: String,
}

impl<'a> Scope<'a> {
    /// The keys under `path`, such as `sources.r1`.
    pub fn child(&self, path: &str) -> Self {
        Self {
            config: self.config,
            prefix: format!("{}{path}.", self.prefix),
            name: path.rsplit('.').next().unwrap_or(path).to_string(),
        }
    }

    fn full(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.config.asked.borrow_mut().insert(self.full(key));
        self.config.entries.get(&self.full(key)).map(|entry| entry.value.as_str())
    }

    pub fn text(&self, key: &str, default: &str) -> String {
        self.get(key).unwrap_or(default).to_string()
    }

    pub fn required(&self, key: &str) -> &'a str {
        self.get(key).unwrap_or_else(|| {
            self.error(key, format!("{}.{} is missing", self.config.agent, self.full(key)));
            ""
        })
    }

    pub fn list(&self, key: &str) -> Vec<&'a str> {
        let value = self.get(key).unwrap_or_default();
        if value.contains(',') {
            self.error(key, "names are separated by spaces: a comma becomes part of the name. Remove it");
        }
        let mut seen = BTreeSet::new();
        value.split([',', ' ', '\t']).filter(|name| !name.is_empty() && seen.insert(*name)).collect()
    }

    pub fn number<T: FromStr + PartialOrd + Display + Copy>(&self, key: &str, default: T, least: T) -> T {
        let Some(value) = self.get(key) else { return default };
        value.parse().ok().filter(|number| *number >= least).unwrap_or_else(|| {
            self.error(
                key,
                format!("{key} takes a plain whole number, {least} or more, not {}", words::excerpt(value)),
            );
            default
        })
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.choice(key, &[("true", true), ("false", false)]).unwrap_or(default)
    }

    /// One of several words, in any letter case.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let value = self.get(key)?;
        let chosen =
            choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value)).map(|(_, choice)| *choice);
        if chosen.is_none() {
            self.error(
                key,
                format!(
                    "{key} takes {}, not {}",
                    words::join(choices.iter().map(|(name, _)| name), " or "),
                    words::excerpt(value)
                ),
            );
        }
        chosen
    }

    /// The type at `key`, by short name or by Flume's class name. `types` pairs the two.
    pub fn kind(&self, key: &str, what: &str, types: &[(&'static str, &str)]) -> Option<&'static str> {
        let typed = self.required(key);
        let class = typed
            .strip_prefix("org.apache.flume.")
            .and_then(|name| name.rsplit('.').next())
            .map(|name| name.trim_end_matches("$Builder"));
        let found = types
            .iter()
            .find(|(short, long)| short.eq_ignore_ascii_case(typed) || class == Some(long))
            .map(|(short, _)| *short);
        if found.is_none() {
            self.accept(&[""]);
            let names: Vec<_> = types.iter().map(|(short, _)| *short).collect();
            if !typed.is_empty() {
                self.error(
                    key,
                    format!(
                        "the {what} type {typed} is not supported.{} ingestlab has {}",
                        words::did_you_mean(typed, &names),
                        names.join(", ")
                    ),
                );
            }
        }
        found
    }

    pub fn place(&self, key: &str, typed: &str, bare: Side) -> Option<Place> {
        let home = &self.config.workbench.home;
        self.checked(key, Some(typed).filter(|typed| !typed.is_empty()).map(|typed| home.place(typed, bare))?)
    }

    /// Where a component keeps its state if the config does not say: in the home, one set an agent.
    pub fn state_path(&self, suffix: &str) -> std::path::PathBuf {
        let safe = |name: &str| {
            percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string()
        };
        self.config
            .workbench
            .home
            .root()
            .join("flume")
            .join(safe(&self.config.agent))
            .join(safe(&self.name) + suffix)
    }

    pub fn checked<T>(&self, key: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.error(key, format!("{key}: {error:#}"))).ok()
    }

    /// The settings under `path`, whose names are the user's own.
    pub fn pairs(&self, path: &str) -> Vec<(String, &'a str)> {
        let prefix = self.full(path);
        let keys = self.config.entries.keys().filter_map(|key| key.strip_prefix(&prefix));
        keys.filter_map(|name| Some((name.to_string(), self.get(&format!("{path}{name}"))?))).collect()
    }

    /// Whether any key or value here has this word in it.
    pub fn mentions(&self, word: &str) -> bool {
        let own = self.config.entries.iter().filter(|(key, _)| key.starts_with(&self.prefix));
        own.map(|(key, entry)| format!("{key}={}", entry.value).to_lowercase())
            .any(|line| line.contains(word))
    }

    /// Keys that tune what we do not have, such as thread pools. One that is empty or ends in a dot is a prefix.
    pub fn accept(&self, keys: &[&str]) {
        for key in keys {
            if key.is_empty() || key.ends_with('.') { _ = self.pairs(key) } else { _ = self.get(key) }
        }
    }

    pub fn error(&self, key: &str, message: impl Into<String>) {
        self.report(Severity::Error, key, message);
    }

    /// A finding on the key's line or, if it is not set, on the component's first.
    pub fn report(&self, severity: Severity, key: &str, message: impl Into<String>) {
        let entries = &self.config.entries;
        let first = || {
            entries.iter().filter(|(key, _)| key.starts_with(&self.prefix)).map(|(_, entry)| entry.line).min()
        };
        self.config.find(
            severity,
            entries.get(&self.full(key)).map(|entry| entry.line).or_else(first).unwrap_or(1),
            message.into(),
        );
    }
}
