//! Sink groups: which of several sinks takes the next batch. A sink by itself is a group of one.
//!
//! A sink that fails rests, for a second at first and twice as long each time. Flume's HDFS sink
//! hides its I/O errors from the group, and so never fails over; ours does.

use super::drain::Drain;
use crate::flume::conditions::Conditions;
use crate::flume::config::Scope;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Priority,
    RoundRobin,
    Random,
}

/// How the sinks of a group take turns. Flume calls this the sink processor.
pub struct Turns {
    order: Order,
    longest_rest_ms: i64,
}

/// Each of these builds one type of sink processor, from the group's settings.
impl Turns {
    pub fn lone_sink(group: &Scope, drains: &mut [Drain]) -> Self {
        if drains.len() > 1 {
            group.error(
                "sinks",
                "a group of several sinks needs processor.type = failover or load_balance",
            );
        }
        Self::failover(group, drains)
    }

    /// Puts the sink of the highest priority first.
    pub fn failover(group: &Scope, drains: &mut [Drain]) -> Self {
        let processor = group.child("processor");
        let priority = |drain: &Drain| {
            processor.number(&format!("priority.{}", drain.name), i64::MIN, i64::MIN)
        };
        drains.sort_by_cached_key(|drain| std::cmp::Reverse(priority(drain)));
        Self {
            order: Order::Priority,
            longest_rest_ms: processor.number("maxpenalty", 30_000, 0),
        }
    }

    pub fn load_balance(group: &Scope, _: &mut [Drain]) -> Self {
        let processor = group.child("processor");
        processor.accept(&["backoff"]);
        let order = processor.choice(
            "selector",
            &[
                ("round_robin", Order::RoundRobin),
                ("random", Order::Random),
            ],
        );
        Self {
            order: order.unwrap_or(Order::RoundRobin),
            longest_rest_ms: processor.number("selector.maxTimeOut", 30_000, 0),
        }
    }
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
    turns: Turns,
    /// Whose turn it is, in a round robin.
    next: usize,
    /// One for each sink.
    rests: Vec<Rest>,
    pub last_error: Option<String>,
}

impl Group {
    pub fn new(label: String, drains: Vec<Drain>, turns: Turns) -> Self {
        Self {
            label,
            rests: vec![Rest::default(); drains.len()],
            drains,
            turns,
            next: 0,
            last_error: None,
        }
    }

    pub fn of_one(drain: Drain) -> Self {
        Self::new(
            String::new(),
            vec![drain],
            Turns {
                order: Order::Priority,
                longest_rest_ms: 5000,
            },
        )
    }

    /// `is_urgent` tries resting sinks too.
    pub fn step(&mut self, conditions: &Conditions, is_urgent: bool) -> GroupStep {
        let workbench = conditions.workbench;
        let count = self.drains.len();
        let now = workbench.clock.now_ms();
        let mut outcome = GroupStep::Failed;
        let first = match self.turns.order {
            Order::Priority => 0,
            Order::RoundRobin => self.next,
            Order::Random => usize::from(workbench.clock.marker()[0]),
        };
        let mut failed_channels = Vec::new();
        let mut emptied = Vec::new();
        for index in (first..first + count).map(|index| index % count) {
            let drain = &mut self.drains[index];
            let rest = &mut self.rests[index];
            if now < rest.until && !is_urgent {
                continue;
            }
            // What arrives after a healthy sink found its channel empty is that sink's, on the next
            // step.
            let has_turn = !emptied.contains(&drain.channel.name);
            match drain.close_due_files(false).and_then(|()| {
                if has_turn {
                    drain.step(&conditions.pause)
                } else {
                    Ok(false)
                }
            }) {
                Ok(true) => {
                    *rest = Rest::default();
                    self.next = index + 1;
                    return GroupStep::Moved;
                }
                Ok(false) => {
                    emptied.push(drain.channel.name.clone());
                    outcome = GroupStep::Empty;
                }
                Err(error) => {
                    drain.failures += 1;
                    rest.length = (rest.length * 2).max(1000).min(self.turns.longest_rest_ms);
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
        if failed_channels
            .iter()
            .any(|channel| channel.level().size > 0 && !emptied.contains(&channel.name))
        {
            GroupStep::Failed
        } else {
            outcome
        }
    }
}
