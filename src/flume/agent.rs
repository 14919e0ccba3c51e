//! An agent: its sources, channels and sinks, joined and ready to start.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::channel::Channel;
use super::sink::{Drain, Group};
use super::source::Feed;
use crate::base::words;
use crate::home::Workbench;

pub struct Agent {
    pub name: String,
    pub feeds: Vec<Feed>,
    pub channels: Vec<Arc<Channel>>,
    pub groups: Vec<Group>,
}

impl Agent {
    pub fn drains(&self) -> impl Iterator<Item = &Drain> {
        self.groups.iter().flat_map(|group| &group.drains)
    }

    pub fn start(&mut self, workbench: &Workbench) -> Result<()> {
        self.channels
            .iter()
            .try_for_each(|channel| channel.open(&workbench.log))?;
        for drain in self.groups.iter_mut().flat_map(|group| &mut group.drains) {
            drain
                .sink
                .start()
                .with_context(|| format!("sink {} cannot start", drain.name))?;
        }
        self.feeds.iter_mut().try_for_each(|feed| {
            feed.source
                .start(workbench)
                .with_context(|| format!("source {} cannot start", feed.name))
        })
    }

    /// Each channel, with what feeds it above and what drains it below.
    pub fn diagram(&self) -> String {
        let mut text = format!("agent {}\n", self.name);
        for channel in &self.channels {
            text += "\n";
            for feed in &self.feeds {
                if let Some(index) = feed
                    .channels
                    .iter()
                    .position(|fed| Arc::ptr_eq(fed, channel))
                {
                    let mut stages = vec![format!("source {} ({})", feed.name, feed.kind)];
                    stages.extend(
                        feed.interceptors
                            .iter()
                            .map(|interceptor| interceptor.kind.to_string()),
                    );
                    stages.push(feed.selector.describe(index));
                    stages.retain(|stage| !stage.is_empty());
                    text += &format!("  {}\n", stages.join(" ─► "));
                }
            }
            let capacity = words::grouped(channel.capacity);
            text += &format!(
                "    └─► channel {} ({}, capacity {capacity})\n",
                channel.name, channel.kind
            );
            for group in &self.groups {
                for drain in group
                    .drains
                    .iter()
                    .filter(|drain| Arc::ptr_eq(&drain.channel, channel))
                {
                    let kinds = words::join(
                        [drain.kind, &group.label]
                            .iter()
                            .filter(|word| !word.is_empty()),
                        ", ",
                    );
                    text += format!(
                        "          └─► sink {} ({kinds}) {}",
                        drain.name, drain.destination
                    )
                    .trim_end();
                    text += "\n";
                }
            }
        }
        text
    }
}
