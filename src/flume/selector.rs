//! A selector chooses which of a source's channels each event goes to: all of them, or those that a
//! header names.

use std::collections::HashMap;

use super::config::{Scope, Severity};
use super::event::Event;

/// Positions in the source's list of channels. A full optional channel drops the event; a required
/// one waits.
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

/// The positions in `channels` of the names that are listed at `key`.
fn positions(scope: &Scope, key: &str, channels: &[&str]) -> Vec<usize> {
    let mut positions = Vec::new();
    for name in scope.list(key) {
        match channels.iter().position(|channel| *channel == name) {
            Some(position) => positions.push(position),
            None => scope.error(key, format!("{name} is not among this source's channels")),
        }
    }
    positions
}

impl Selector {
    pub fn replicating(scope: &Scope, channels: &[&str]) -> Self {
        let optional = positions(scope, "optional", channels);
        let required = (0..channels.len())
            .filter(|index| !optional.contains(index))
            .collect();
        Self {
            header: None,
            routes: HashMap::new(),
            default: Route { required, optional },
        }
    }

    pub fn multiplexing(scope: &Scope, channels: &[&str]) -> Self {
        let default = Route {
            required: positions(scope, "default", channels),
            optional: Vec::new(),
        };
        if default.required.is_empty() {
            let message =
                "there is no selector.default, so an event that matches no mapping is dropped";
            scope.report(Severity::Warning, "type", message);
        }
        let mut routes = HashMap::new();
        for (value, _) in scope.pairs("mapping.") {
            let required = positions(scope, &format!("mapping.{value}"), channels);
            routes.insert(
                value,
                Route {
                    required,
                    optional: Vec::new(),
                },
            );
        }
        for (value, _) in scope.pairs("optional.") {
            let mut optional = positions(scope, &format!("optional.{value}"), channels);
            let route = routes.entry(value).or_insert_with(|| default.clone());
            optional.retain(|index| !route.required.contains(index));
            route.optional = optional;
        }
        Self {
            header: Some(scope.text("header", "flume.selector.header")),
            routes,
            default,
        }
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
            .map(|(value, route)| {
                (
                    format!("{}={value}", self.header.as_deref().unwrap_or_default()),
                    route,
                )
            })
            .collect();
        routes.sort_by(|first, second| first.0.cmp(&second.0));
        routes.push((
            if self.header.is_some() {
                "by default".into()
            } else {
                String::new()
            },
            &self.default,
        ));
        let label = |(label, route): (String, &Route)| {
            if route.optional.contains(&channel) {
                Some(format!("{label} if there is room"))
            } else {
                route.required.contains(&channel).then_some(label)
            }
        };
        crate::base::words::join(routes.into_iter().filter_map(label), ", ")
            .trim()
            .to_string()
    }
}
