//! An agent: the components that a config names, wired together.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::channel::Channel;
use super::config::{Config, Scope, Severity};
use super::sink::{Drain, Group};
use super::source::Feed;
use crate::home::Workbench;
use crate::base::words;

pub struct Agent {
    pub name: String,
    pub feeds: Vec<Feed>,
    pub channels: Vec<Arc<Channel>>,
    pub groups: Vec<Group>,
}

/// The channels that a source or a sink names at `key`. `mistaken` is the key of the other kind.
pub fn channels_of(scope: &Scope, key: &str, mistaken: &str, all: &[Arc<Channel>]) -> Vec<Arc<Channel>> {
    let key = if scope.get(key).is_none() && scope.get(mistaken).is_some() {
        scope.error(mistaken, format!("a source has channels, and a sink has a channel. Write {key} here"));
        mistaken
    } else {
        key
    };
    scope.required(key);
    let find = |name: &str| {
        let found = all.iter().find(|channel| channel.name == name).cloned();
        found
            .ok_or_else(|| scope.error(key, format!("{name} is not in {}.channels", scope.config.agent)))
            .ok()
    };
    scope.list(key).into_iter().filter_map(find).collect()
}

/// A batch is one transaction, so it must fit in one.
pub fn batch_size(scope: &Scope, key: &str, default: usize, channels: &[Arc<Channel>]) -> usize {
    let size = scope.number(key, default, 1);
    for channel in channels.iter().filter(|channel| channel.transaction_capacity < size) {
        let limit = channel.transaction_capacity;
        scope.error(key, format!("{key} is {size}, more than the transactionCapacity of {limit} that channel {} has. Lower the one or raise the other", channel.name));
    }
    size
}

impl Agent {
    /// What cannot be built is left out, and noted in the config's findings.
    pub fn new(config: &Config) -> Self {
        let root = config.root();
        let scopes = |list: &'static str| {
            root.list(list).into_iter().map(|name| root.child(&format!("{list}.{name}"))).collect::<Vec<_>>()
        };
        root.required("channels");
        let channels: Vec<_> = scopes("channels").iter().map(|scope| Arc::new(Channel::new(scope))).collect();
        let feeds: Vec<_> =
            scopes("sources").iter().filter_map(|scope| Feed::new(scope, &channels)).collect();
        let mut drains: Vec<_> =
            scopes("sinks").iter().filter_map(|scope| Drain::new(scope, &channels)).collect();
        for (scope, channel) in scopes("channels").iter().zip(&channels) {
            if !drains.iter().any(|drain| Arc::ptr_eq(&drain.channel, channel)) {
                scope.report(
                    Severity::Warning,
                    "type",
                    format!("no sink takes from channel {}, so it will fill", channel.name),
                );
            }
        }
        let mut groups = Vec::new();
        for scope in scopes("sinkgroups") {
            scope.required("sinks");
            let names = scope.list("sinks");
            let members: Vec<_> =
                drains.extract_if(.., |drain| names.contains(&drain.name.as_str())).collect();
            if members.len() < names.len() {
                scope.error(
                    "sinks",
                    "each of these must be a working sink of the agent, and in no other group",
                );
            }
            groups.extend(Some(Group::new(&scope, members)).filter(|group| !group.drains.is_empty()));
        }
        groups.extend(drains.into_iter().map(Group::of_one));
        Self { name: config.agent.clone(), feeds, channels, groups }
    }

    pub fn drains(&self) -> impl Iterator<Item = &Drain> {
        self.groups.iter().flat_map(|group| &group.drains)
    }

    pub fn start(&mut self, workbench: &Workbench) -> Result<()> {
        self.channels.iter().try_for_each(|channel| channel.open(workbench.log))?;
        for drain in self.groups.iter_mut().flat_map(|group| &mut group.drains) {
            drain.sink.start().with_context(|| format!("sink {} cannot start", drain.name))?;
        }
        self.feeds.iter_mut().try_for_each(|feed| {
            feed.source.start(workbench).with_context(|| format!("source {} cannot start", feed.name))
        })
    }

    /// Each channel, with what feeds it above and what drains it below.
    pub fn diagram(&self) -> String {
        let mut text = format!("agent {}\n", self.name);
        for channel in &self.channels {
            text += "\n";
            for feed in &self.feeds {
                let Some(index) = feed.channels.iter().position(|fed| Arc::ptr_eq(fed, channel)) else {
                    continue;
                };
                let stages = std::iter::once(format!("source {} ({})", feed.name, feed.kind))
                    .chain(feed.interceptors.iter().map(|it| it.kind.to_string()));
                let route = Some(feed.selector.describe(index)).filter(|route| !route.is_empty());
                text += &format!("  {}\n", words::join(stages.chain(route), " ─► "));
            }
            let kind = if channel.is_durable() { "file" } else { "memory" };
            text += &format!(
                "    └─► channel {} ({kind}, capacity {})\n",
                channel.name,
                words::grouped(channel.capacity)
            );
            for (group, drain) in
                self.groups.iter().flat_map(|group| group.drains.iter().map(move |drain| (group, drain)))
            {
                if Arc::ptr_eq(&drain.channel, channel) {
                    let kinds = words::join(
                        [drain.kind, &group.label].into_iter().filter(|word| !word.is_empty()),
                        ", ",
                    );
                    text += &format!(
                        "{}\n",
                        format!("          └─► sink {} ({kinds}) {}", drain.name, drain.destination)
                            .trim_end()
                    );
                }
            }
        }
        text
    }
}
