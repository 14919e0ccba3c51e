//! Builds an agent from its config: looks up each component's type in the registry, and joins the
//! parts.
//!
//! What cannot be built is left out, and the config's findings say why.

use std::sync::Arc;

use super::agent::Agent;
use super::channel::Channel;
use super::config::{Config, Scope, Severity};
use super::interceptor::Interceptor;
use super::registry::{CHANNELS, INTERCEPTORS, SELECTORS, SINK_PROCESSORS, SINKS, SOURCES};
use super::sink::{Drain, Group};
use super::source::Feed;

const DEFAULT_SINK_BATCH_SIZE: usize = 100;

pub fn agent(config: &Config) -> Agent {
    let root = Scope::root(config);
    root.required("channels");
    let channel_scopes = listed(&root, "channels");
    let channels: Vec<_> = channel_scopes.iter().map(channel).collect();
    let feeds = listed(&root, "sources")
        .iter()
        .filter_map(|scope| feed(scope, &channels))
        .collect();
    let mut drains: Vec<_> = listed(&root, "sinks")
        .iter()
        .filter_map(|scope| drain(scope, &channels))
        .collect();
    for (scope, channel) in channel_scopes.iter().zip(&channels) {
        if !drains
            .iter()
            .any(|drain| Arc::ptr_eq(&drain.channel, channel))
        {
            let message = format!(
                "no sink takes from channel {}, so it will fill",
                channel.name
            );
            scope.report(Severity::Warning, "type", message);
        }
    }
    let mut groups: Vec<_> = listed(&root, "sinkgroups")
        .iter()
        .filter_map(|scope| group(scope, &mut drains))
        .collect();
    groups.extend(drains.into_iter().map(Group::of_one));
    Agent {
        name: config.agent.clone(),
        feeds,
        channels,
        groups,
    }
}

/// The settings of each component in a list such as `a1.sinks = k1 k2`.
fn listed<'a>(scope: &Scope<'a>, list: &str) -> Vec<Scope<'a>> {
    scope
        .list(list)
        .into_iter()
        .map(|name| scope.child(&format!("{list}.{name}")))
        .collect()
}

fn channel(scope: &Scope) -> Arc<Channel> {
    // A wrong type is an error already. A stand-in lets the sources and sinks that name this
    // channel be checked too.
    let kind = scope
        .kind("type", "channel", CHANNELS)
        .unwrap_or(&CHANNELS[0]);
    let definition = &kind.definition;
    let capacity = scope.number("capacity", definition.default_capacity, 1);
    let transaction_capacity = scope.number(
        "transactionCapacity",
        definition.default_transaction_capacity,
        1,
    );
    if transaction_capacity > capacity {
        scope.error(
            "capacity",
            format!(
                "transactionCapacity is {transaction_capacity}, more than the capacity of \
                 {capacity}. Set it to {capacity} or less"
            ),
        );
    }
    Arc::new(Channel::new(
        scope,
        kind.name,
        capacity,
        transaction_capacity,
        (definition.build)(scope),
    ))
}

fn feed(scope: &Scope, all: &[Arc<Channel>]) -> Option<Feed> {
    let channels = channels_of(scope, "channels", "channel", all);
    let kind = scope.kind("type", "source", SOURCES)?;
    let source = (kind.definition.build)(scope);
    let batch_size = batch_size(
        scope,
        "batchSize",
        kind.definition.default_batch_size,
        &channels,
    );
    let interceptors = listed(scope, "interceptors")
        .iter()
        .filter_map(interceptor)
        .collect();
    let selector_scope = scope.child("selector");
    let build_selector = selector_scope
        .kind_or_first("type", "selector", SELECTORS)
        .definition;
    let channel_names: Vec<_> = channels
        .iter()
        .map(|channel| channel.name.as_str())
        .collect();
    let selector = build_selector(&selector_scope, &channel_names);
    Some(Feed::new(
        &scope.name,
        kind.name,
        source?,
        interceptors,
        selector,
        channels,
        batch_size,
    ))
}

fn interceptor(scope: &Scope) -> Option<Interceptor> {
    let kind = scope.kind("type", "interceptor", INTERCEPTORS)?;
    Some(Interceptor {
        kind: kind.name,
        action: (kind.definition)(scope)?,
    })
}

fn drain(scope: &Scope, all: &[Arc<Channel>]) -> Option<Drain> {
    let channels = channels_of(scope, "channel", "channels", all);
    if channels.len() > 1 {
        scope.error(
            "channel",
            "a sink takes from one channel. Add a sink for each",
        );
    }
    let kind = scope.kind("type", "sink", SINKS)?;
    let definition = &kind.definition;
    let batch_size = definition.batch_size_key.map_or(1, |key| {
        batch_size(scope, key, DEFAULT_SINK_BATCH_SIZE, &channels)
    });
    let destination = definition.destination_key.and_then(|key| scope.get(key));
    Some(Drain {
        name: scope.name.clone(),
        kind: kind.name,
        destination: destination.unwrap_or_default().to_string(),
        sink: (definition.build)(scope)?,
        channel: channels.first()?.clone(),
        batch_size,
        delivered: 0,
        failures: 0,
    })
}

/// Takes the group's members out of `drains`.
fn group(scope: &Scope, drains: &mut Vec<Drain>) -> Option<Group> {
    scope.required("sinks");
    let names = scope.list("sinks");
    let mut members: Vec<_> = drains
        .extract_if(.., |drain| names.contains(&drain.name.as_str()))
        .collect();
    if members.len() < names.len() {
        scope.error(
            "sinks",
            "each of these must be a working sink of the agent, and in no other group",
        );
    }
    let processor =
        scope
            .child("processor")
            .kind_or_first("type", "sink processor", SINK_PROCESSORS);
    let turns = (processor.definition)(scope, &mut members);
    let label = format!("{} {}", scope.name, processor.name);
    (!members.is_empty()).then(|| Group::new(label, members, turns))
}

/// The channels that a source or a sink names at `key`. `mistaken` is the key of the other kind.
fn channels_of(
    scope: &Scope,
    key: &str,
    mistaken: &str,
    all: &[Arc<Channel>],
) -> Vec<Arc<Channel>> {
    let key = if scope.get(key).is_none() && scope.get(mistaken).is_some() {
        scope.error(
            mistaken,
            format!("a source has channels, and a sink has a channel. Write {key} here"),
        );
        mistaken
    } else {
        key
    };
    scope.required(key);
    let find = |name: &str| {
        let found = all.iter().find(|channel| channel.name == name);
        if found.is_none() {
            scope.error(
                key,
                format!("{name} is not in {}.channels", scope.config.agent),
            );
        }
        found.cloned()
    };
    scope.list(key).into_iter().filter_map(find).collect()
}

/// A batch is one transaction, so it must fit in one.
fn batch_size(scope: &Scope, key: &str, default: usize, channels: &[Arc<Channel>]) -> usize {
    let size = scope.number(key, default, 1);
    for channel in channels
        .iter()
        .filter(|channel| channel.transaction_capacity < size)
    {
        let limit = channel.transaction_capacity;
        scope.error(
            key,
            format!(
                "{key} is {size}, more than the transactionCapacity of {limit} that channel {} \
                 has. Lower the one or raise the other",
                channel.name
            ),
        );
    }
    size
}
