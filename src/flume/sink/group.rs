//! Sink groups: which of several sinks takes the next batch. A sink by itself is a group of one.
//!
//! A sink that fails rests, for a second at first and twice as long each time. Flume's HDFS sink hides its I/O
//! errors from the group, and so never fails over; ours does.

use super::Drain;
use crate::flume::config::Scope;
use crate::home::Workbench;

const TYPES: [(&str, &str); 3] = [
    ("default", "DefaultSinkProcessor"),
    ("failover", "FailoverSinkProcessor"),
    ("load_balance", "LoadBalancingSinkProcessor"),
];

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Priority,
    RoundRobin,
    Random,
}

pub enum GroupStep {
    Moved,
    Empty,
    /// Every sink is failing or resting.
    Failed,
}

#[derive(Clone, Default)]
struct Rest {
    until: i64,
    length: i64,
}

pub struct Group {
    /// Empty for a sink by itself.
    pub label: String,
    /// In a failover group, the highest priority first.
    pub drains: Vec<Drain>,
    order: Order,
    next: usize,
    rests: Vec<Rest>,
    longest_rest: i64,
    pub last_error: Option<String>,
}

impl Group {
    pub fn of_one(drain: Drain) -> Self {
        Self {
            label: String::new(),
            drains: vec![drain],
            order: Order::Priority,
            next: 0,
            rests: vec![Rest::default()],
            longest_rest: 5000,
            last_error: None,
        }
    }

    pub fn new(scope: &Scope, mut drains: Vec<Drain>) -> Self {
        let processor = scope.child("processor");
        let kind = processor
            .get("type")
            .and_then(|_| processor.kind("type", "sink processor", &TYPES))
            .unwrap_or("default");
        let (order, longest_rest) = if kind == "load_balance" {
            processor.accept(&["backoff"]);
            let order = processor
                .choice("selector", &[("round_robin", Order::RoundRobin), ("random", Order::Random)]);
            (order.unwrap_or(Order::RoundRobin), processor.number("selector.maxTimeOut", 30_000, 0))
        } else {
            drains.sort_by_cached_key(|drain| {
                std::cmp::Reverse(processor.number(&format!("priority.{}", drain.name), i64::MIN, i64::MIN))
            });
            (Order::Priority, processor.number("maxpenalty", 30_000, 0))
        };
        if kind == "default" && drains.len() > 1 {
            scope.error("sinks", "a group of several sinks needs processor.type = failover or load_balance");
        }
        Self {
            label: format!("{} {kind}", scope.name),
            rests: vec![Rest::default(); drains.len()],
            drains,
            order,
            next: 0,
            longest_rest,
            last_error: None,
        }
    }

    /// `is_urgent` tries resting sinks too.
    pub fn step(&mut self, workbench: &Workbench, is_urgent: bool) -> GroupStep {
        let (count, now, mut outcome) = (self.drains.len(), workbench.clock.now_ms(), GroupStep::Failed);
        let first = match self.order {
            Order::Priority => 0,
            Order::RoundRobin => self.next,
            Order::Random => usize::from(workbench.clock.marker()[0]),
        };
        let (mut failed_channels, mut emptied) = (Vec::new(), Vec::new());
        for index in (first..first + count).map(|index| index % count) {
            let (drain, rest) = (&mut self.drains[index], &mut self.rests[index]);
            if now < rest.until && !is_urgent {
                continue;
            }
            // What arrives after a healthy sink found its channel empty is that sink's, on the next step.
            let has_turn = !emptied.contains(&drain.channel.name);
            match drain.settle(false).and_then(|()| if has_turn { drain.step() } else { Ok(false) }) {
                Ok(true) => {
                    (*rest, self.next) = (Rest::default(), index + 1);
                    return GroupStep::Moved;
                }
                Ok(false) => {
                    emptied.push(drain.channel.name.clone());
                    outcome = GroupStep::Empty;
                }
                Err(error) => {
                    drain.failures += 1;
                    rest.length = (rest.length * 2).max(1000).min(self.longest_rest);
                    rest.until = now.saturating_add(rest.length);
                    failed_channels.push(drain.channel.clone());
                    let message = format!("{error:#}");
                    if self.last_error.as_ref() != Some(&message) {
                        workbench.log.warn(format_args!(
                            "{message}. Its events stay in channel {}",
                            drain.channel.name
                        ));
                    }
                    self.last_error = Some(message);
                }
            }
        }
        if failed_channels.iter().any(|channel| channel.level().size > 0 && !emptied.contains(&channel.name))
        {
            GroupStep::Failed
        } else {
            outcome
        }
    }
}
