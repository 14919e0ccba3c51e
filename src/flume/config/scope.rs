//! How a component reads its own settings, such as those under `a1.sinks.k1`.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::str::FromStr;

use anyhow::Result;

use super::finding::Severity;
use super::properties::Config;
use crate::base::words;
use crate::home::{Place, Side};

/// One value that a `type` key can have.
pub struct ComponentType<T> {
    pub name: &'static str,
    /// The last part of Flume's Java class name, which a config may give in place of the short
    /// name.
    class: &'static str,
    pub definition: T,
}

impl<T> ComponentType<T> {
    pub const fn new(name: &'static str, class: &'static str, definition: T) -> Self {
        Self {
            name,
            class,
            definition,
        }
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
    /// All of the agent's keys.
    pub fn root(config: &'a Config<'a>) -> Self {
        Self {
            config,
            prefix: String::new(),
            name: config.agent.clone(),
        }
    }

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
        self.config
            .entries
            .get(&self.full(key))
            .map(|entry| entry.value.as_str())
    }

    pub fn text(&self, key: &str, default: &str) -> String {
        self.get(key).unwrap_or(default).to_string()
    }

    pub fn required(&self, key: &str) -> &'a str {
        self.get(key).unwrap_or_else(|| {
            self.error(
                key,
                format!("{}.{} is missing", self.config.agent, self.full(key)),
            );
            ""
        })
    }

    pub fn list(&self, key: &str) -> Vec<&'a str> {
        let value = self.get(key).unwrap_or_default();
        if value.contains(',') {
            self.error(
                key,
                "names are separated by spaces: a comma becomes part of the name. Remove it",
            );
        }
        let mut seen = BTreeSet::new();
        value
            .split([',', ' ', '\t'])
            .filter(|name| !name.is_empty() && seen.insert(*name))
            .collect()
    }

    pub fn number<T: FromStr + PartialOrd + Display + Copy>(
        &self,
        key: &str,
        default: T,
        least: T,
    ) -> T {
        let Some(value) = self.get(key) else {
            return default;
        };
        value
            .parse()
            .ok()
            .filter(|number| *number >= least)
            .unwrap_or_else(|| {
                self.error(
                    key,
                    format!(
                        "{key} takes a plain whole number, {least} or more, not {}",
                        words::excerpt(value)
                    ),
                );
                default
            })
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.choice(key, &[("true", true), ("false", false)])
            .unwrap_or(default)
    }

    /// One of several words, in any letter case.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let value = self.get(key)?;
        let chosen = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(value))
            .map(|(_, choice)| *choice);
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

    /// The one of `types` that `key` names. `what` is the word for the component, such as "sink".
    pub fn kind<'t, T>(
        &self,
        key: &str,
        what: &str,
        types: &'t [ComponentType<T>],
    ) -> Option<&'t ComponentType<T>> {
        let typed = self.required(key);
        let class = typed
            .strip_prefix("org.apache.flume.")
            .and_then(|name| name.rsplit('.').next())
            .map(|name| name.trim_end_matches("$Builder"));
        let found = types
            .iter()
            .find(|kind| kind.name.eq_ignore_ascii_case(typed) || class == Some(kind.class));
        if found.is_some() {
            return found;
        }
        // The other keys belong to a type that we do not know, so nothing can be said about them.
        self.accept(&[""]);
        if !typed.is_empty() {
            let names: Vec<_> = types.iter().map(|kind| kind.name).collect();
            let hint = words::did_you_mean(typed, &names);
            self.error(
                key,
                format!(
                    "the {what} type {typed} is not supported.{hint} ingestlab has {}",
                    names.join(", ")
                ),
            );
        }
        None
    }

    /// Like [`Scope::kind`], for a key that may be left out. The first of `types` is the default.
    pub fn kind_or_first<'t, T>(
        &self,
        key: &str,
        what: &str,
        types: &'t [ComponentType<T>],
    ) -> &'t ComponentType<T> {
        self.get(key)
            .and_then(|_| self.kind(key, what, types))
            .unwrap_or(&types[0])
    }

    pub fn place(&self, key: &str, typed: &str, bare: Side) -> Option<Place> {
        let home = &self.config.workbench.home;
        self.checked(
            key,
            Some(typed)
                .filter(|typed| !typed.is_empty())
                .map(|typed| home.place(typed, bare))?,
        )
    }

    /// Where a component keeps its state if the config does not say: in the home, one set an agent.
    pub fn state_path(&self, suffix: &str) -> std::path::PathBuf {
        let safe = |name: &str| {
            percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC)
                .to_string()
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
        result
            .map_err(|error| self.error(key, format!("{key}: {error:#}")))
            .ok()
    }

    /// The settings under `path`, whose names are the user's own.
    pub fn pairs(&self, path: &str) -> Vec<(String, &'a str)> {
        let prefix = self.full(path);
        let keys = self
            .config
            .entries
            .keys()
            .filter_map(|key| key.strip_prefix(&prefix));
        keys.filter_map(|name| Some((name.to_string(), self.get(&format!("{path}{name}"))?)))
            .collect()
    }

    /// Whether any key or value here has this word in it.
    pub fn mentions(&self, word: &str) -> bool {
        let own = self
            .config
            .entries
            .iter()
            .filter(|(key, _)| key.starts_with(&self.prefix));
        own.map(|(key, entry)| format!("{key}={}", entry.value).to_lowercase())
            .any(|line| line.contains(word))
    }

    /// Keys that tune what we do not have, such as thread pools. One that is empty or ends in a dot
    /// is a prefix.
    pub fn accept(&self, keys: &[&str]) {
        for key in keys {
            if key.is_empty() || key.ends_with('.') {
                self.pairs(key);
            } else {
                self.get(key);
            }
        }
    }

    pub fn error(&self, key: &str, message: impl Into<String>) {
        self.report(Severity::Error, key, message);
    }

    /// A finding on the key's line or, if it is not set, on the component's first.
    pub fn report(&self, severity: Severity, key: &str, message: impl Into<String>) {
        let entries = &self.config.entries;
        let first = || {
            entries
                .iter()
                .filter(|(key, _)| key.starts_with(&self.prefix))
                .map(|(_, entry)| entry.line)
                .min()
        };
        self.config.find(
            severity,
            entries
                .get(&self.full(key))
                .map(|entry| entry.line)
                .or_else(first)
                .unwrap_or(1),
            message.into(),
        );
    }
}
