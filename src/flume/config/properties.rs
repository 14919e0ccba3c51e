//! Reads one agent's keys from a Java properties file, and points out the traps of that format.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use java_properties::{LineContent, PropertiesIter};
use regex::Regex;

use super::finding::{Finding, Severity};
use crate::base::words;
use crate::home::Workbench;

pub(super) struct Entry {
    pub value: String,
    pub line: usize,
}

pub struct Config<'a> {
    pub workbench: &'a Workbench,
    pub agent: String,
    /// By key, without the agent's name.
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) asked: RefCell<BTreeSet<String>>,
    findings: RefCell<BTreeSet<Finding>>,
}

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)\}").expect("a fixed pattern")
});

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
            (_, None) => refuse!(
                Invalid,
                "it describes no agent: no line is like a1.sources = r1"
            ),
            (Some(name), _) if agents.contains(name) => name,
            (None, Some(only)) if agents.len() == 1 => only,
            _ => refuse!(
                Missing,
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
                        "{} belongs to no agent, and is ignored. This agent's keys start with \
                         {agent}.",
                        words::excerpt(key)
                    ),
                ),
            }
        }
        Ok(config)
    }

    fn add(&mut self, key: &str, value: &str, line: usize, raw: &str) {
        let is_free_text = [
            "command",
            "regex",
            "searchPattern",
            "replaceString",
            "value",
        ]
        .iter()
        .any(|name| key.ends_with(&format!(".{name}")));
        let comment = value
            .find(" #")
            .or(value.find("\t#"))
            .filter(|at| !is_free_text || value[at + 1..].starts_with("# "));
        if comment.is_some() {
            let severity = if is_free_text {
                Severity::Warning
            } else {
                Severity::Error
            };
            self.find(
                severity,
                line,
                "a # after a value is part of the value, not a comment. Move the comment to a \
                 line of its own"
                    .into(),
            );
        }
        let unescaped = raw.replace("\\\\", "");
        if let Some(lost) = unescaped
            .split('\\')
            .skip(1)
            .filter_map(|after| after.chars().next())
            .find(|next| !"tnrfu=: #!\"'".contains(*next))
        {
            self.find(
                Severity::Error,
                line,
                format!(
                    "a single backslash vanishes in a properties file, so \\{lost} is read as \
                     {lost}. Write \\\\{lost}"
                ),
            );
        }
        if !value.is_ascii() {
            self.find(
                Severity::Note,
                line,
                "this is read as UTF-8. Real Flume reads Latin-1, and would garble it".into(),
            );
        }
        if is_free_text && raw.ends_with([' ', '\t']) {
            self.find(
                Severity::Note,
                line,
                "the spaces at the end of this value are dropped".into(),
            );
        }
        if value.is_empty() {
            return self.find(
                Severity::Warning,
                line,
                format!("{key} is empty, so its default applies"),
            );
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
                format!(
                    "{} names an environment variable that is not set",
                    unset.as_str()
                ),
            );
        }
        if let Some(earlier) = self.entries.insert(key.to_string(), Entry { value, line }) {
            self.find(
                Severity::Warning,
                line,
                format!(
                    "{key} is also set on line {}, and this later value wins",
                    earlier.line
                ),
            );
        }
    }

    pub(super) fn find(&self, severity: Severity, line: usize, message: String) {
        self.findings.borrow_mut().insert(Finding {
            line,
            severity,
            message,
        });
    }

    /// Everything found, by line, including the keys that nothing asked for.
    pub fn findings(self) -> Vec<Finding> {
        let asked = self.asked.borrow().clone();
        for (key, entry) in self.entries.iter().filter(|(key, _)| !asked.contains(*key)) {
            let split = key.match_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
            let (component, setting) = key.split_at(split);
            let known: Vec<_> = asked
                .iter()
                .filter_map(|asked| asked.strip_prefix(component))
                .collect();
            let last_word = |key: &str| key.rsplit('.').next().unwrap_or_default().to_lowercase();
            let same_ending = known.iter().find(|known| {
                last_word(known) == last_word(setting) && last_word(setting) != "type"
            });
            let advice = match same_ending.or(words::nearest(setting, &known)) {
                _ if known.is_empty() => {
                    format!(
                        ": {} is not in the agent's lists",
                        component.trim_end_matches('.')
                    )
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
