//! Which of a source's channels an event goes to.

use std::collections::HashMap;

use super::config::{Scope, Severity};
use super::event::Event;

const TYPES: [(&str, &str); 2] =
    [("replicating", "ReplicatingChannelSelector"), ("multiplexing", "MultiplexingChannelSelector")];

/// Positions in the source's list of channels. A full optional channel drops the event; a required one waits.
#[derive(Clone, Default)]
pub struct Route {
    pub required: Vec<usize>,
    pub optional: Vec<usize>,
}

pub struct Selector {
    /// `None` replicates.
    header: Option<String>,
    routes: HashMap<String, Route>,
    default: Route,
}

impl Selector {
    pub fn new(scope: &Scope, channels: &[&str]) -> Self {
        let positions = |key: &str| -> Vec<usize> {
            let position = |name: &str| {
                let found = channels.iter().position(|channel| *channel == name);
                found
                    .ok_or_else(|| scope.error(key, format!("{name} is not among this source's channels")))
                    .ok()
            };
            scope.list(key).into_iter().filter_map(position).collect()
        };
        if scope.get("type").is_none() || scope.kind("type", "selector", &TYPES) != Some("multiplexing") {
            let optional = positions("optional");
            let required = (0..channels.len()).filter(|index| !optional.contains(index)).collect();
            return Self { header: None, routes: HashMap::new(), default: Route { required, optional } };
        }
        let (default, mut routes) =
            (Route { required: positions("default"), optional: Vec::new() }, HashMap::new());
        if default.required.is_empty() {
            scope.report(
                Severity::Warning,
                "type",
                "there is no selector.default, so an event that matches no mapping is dropped",
            );
        }
        for (value, _) in scope.pairs("mapping.") {
            routes.insert(
                value.clone(),
                Route { required: positions(&format!("mapping.{value}")), optional: Vec::new() },
            );
        }
        for (value, _) in scope.pairs("optional.") {
            let route = routes.entry(value.clone()).or_insert_with(|| default.clone());
            route.optional = positions(&format!("optional.{value}"))
                .into_iter()
                .filter(|index| !route.required.contains(index))
                .collect();
        }
        Self { header: Some(scope.text("header", "flume.selector.header")), routes, default }
    }

    pub fn route(&self, event: &Event) -> &Route {
        self.header
            .as_ref()
            .and_then(|header| self.routes.get(event.header(header)?))
            .unwrap_or(&self.default)
    }

    /// Whether every event must go to the source's one channel.
    pub fn is_trivial(&self) -> bool {
        self.header.is_none() && self.default.required == [0] && self.default.optional.is_empty()
    }

    /// Which events reach a channel, for the wiring diagram. Empty if all do.
    pub fn describe(&self, channel: usize) -> String {
        let mut routes: Vec<_> = self
            .routes
            .iter()
            .map(|(value, route)| (format!("{}={value}", self.header.as_deref().unwrap_or_default()), route))
            .collect();
        routes.sort_by(|first, second| first.0.cmp(&second.0));
        routes.push((if self.header.is_some() { "by default".into() } else { String::new() }, &self.default));
        let label = |(label, route): (String, &Route)| match route.optional.contains(&channel) {
            true => Some(format!("{label} if there is room")),
            false => route.required.contains(&channel).then_some(label),
        };
        crate::base::words::join(routes.into_iter().filter_map(label), ", ").trim().to_string()
    }
}
