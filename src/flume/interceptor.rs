//! Interceptors: changes made to each event on its way from the source to the channels.
//!
//! Most set headers. `search_replace` rewrites the body, and `regex_filter` drops the event. Flume retries a
//! whole batch for ever over one date that it cannot parse; here that event merely gets no header.

use chrono::format::{Parsed, StrftimeItems};
use regex::bytes::Regex;

use super::config::Scope;
use super::event::Event;
use super::java;
use crate::base::clock::Clock;

const TYPES: [(&str, &str); 7] = [
    ("timestamp", "TimestampInterceptor"),
    ("host", "HostInterceptor"),
    ("static", "StaticInterceptor"),
    ("regex_extractor", "RegexExtractorInterceptor"),
    ("regex_filter", "RegexFilteringInterceptor"),
    ("search_replace", "SearchAndReplaceInterceptor"),
    ("remove_header", "RemoveHeaderInterceptor"),
];

pub struct Interceptor {
    pub kind: &'static str,
    action: Action,
}

enum Action {
    /// With no value, the time.
    Set {
        header: String,
        value: Option<String>,
        preserves: bool,
    },
    /// A header for each group, and the date pattern that turns it into milliseconds.
    Extract(Regex, Vec<(String, Option<String>)>),
    Filter {
        pattern: Regex,
        excludes: bool,
    },
    Replace(Regex, String),
    Remove(Vec<String>, Option<Regex>),
}

impl Interceptor {
    pub fn new(scope: &Scope) -> Option<Self> {
        let kind = scope.kind("type", "interceptor", &TYPES)?;
        let pattern = |key: &str, typed: &str| scope.checked(key, java::regex(typed));
        let set = |key: &str, header: &str, value| Action::Set {
            header: scope.text(key, header),
            value,
            preserves: scope.flag("preserveExisting", kind == "static"),
        };
        let action = match kind {
            "timestamp" => set("headerName", "timestamp", None),
            "host" => {
                set("hostHeader", "host", Some(host(scope.flag("useIP", true), &scope.config.workbench.clock)))
            }
            "static" => set("key", "key", Some(scope.text("value", "value"))),
            "regex_filter" => Action::Filter {
                excludes: scope.flag("excludeEvents", false),
                pattern: pattern("regex", scope.get("regex").unwrap_or(".*"))?,
            },
            "search_replace" => {
                scope.accept(&["charset"]);
                let (typed, search) = (
                    scope.text("replaceString", ""),
                    pattern("searchPattern", scope.required("searchPattern"))?,
                );
                let replacement = scope.checked("replaceString", java::replacement(&typed, &search))?;
                Action::Replace(search, replacement)
            }
            "regex_extractor" => {
                scope.required("serializers");
                let headers = scope
                    .list("serializers")
                    .into_iter()
                    .map(|name| serializer(&scope.child(&format!("serializers.{name}"))))
                    .collect();
                Action::Extract(pattern("regex", scope.required("regex"))?, headers)
            }
            _ => {
                let separator =
                    pattern("fromListSeparator", scope.get("fromListSeparator").unwrap_or(r"\s*,\s*"))?;
                let listed = separator
                    .split(scope.get("fromList").unwrap_or_default().as_bytes())
                    .map(|name| String::from_utf8_lossy(name).into_owned());
                let matching = scope
                    .get("matching")
                    .and_then(|typed| scope.checked("matching", java::whole_regex(typed)));
                Action::Remove(listed.chain(scope.get("withName").map(String::from)).collect(), matching)
            }
        };
        Some(Self { kind, action })
    }

    /// Whether the event goes on.
    pub fn apply(&self, event: &mut Event, clock: &Clock) -> bool {
        match &self.action {
            Action::Set { header, preserves: true, .. } if event.header(header).is_some() => {}
            Action::Set { header, value, .. } => {
                event.set(header, value.clone().unwrap_or_else(|| clock.now_ms().to_string()))
            }
            Action::Filter { pattern, excludes } => return pattern.is_match(&event.body) != *excludes,
            Action::Replace(pattern, replacement) => {
                if let std::borrow::Cow::Owned(body) =
                    pattern.replace_all(&event.body, replacement.as_bytes())
                {
                    event.body = body.into();
                }
            }
            Action::Remove(names, pattern) => {
                event.headers.retain(|(name, _)| {
                    !names.contains(name)
                        && !pattern.as_ref().is_some_and(|pattern| pattern.is_match(name.as_bytes()))
                });
            }
            Action::Extract(pattern, headers) => {
                let body = event.body.clone();
                for (group, (name, date_format)) in
                    pattern.captures(&body).iter().flat_map(|groups| groups.iter().skip(1)).zip(headers)
                {
                    let Some(text) = group.map(|group| String::from_utf8_lossy(group.as_bytes())) else {
                        continue;
                    };
                    if let Some(value) = date_format.as_ref().map_or(Some(text.to_string()), |format| {
                        millis(&text, format, clock).map(|millis| millis.to_string())
                    }) {
                        event.set(name, value);
                    }
                }
            }
        }
        true
    }
}

fn serializer(scope: &Scope) -> (String, Option<String>) {
    let types = [
        ("default", "RegexExtractorInterceptorPassThroughSerializer"),
        ("millis", "RegexExtractorInterceptorMillisSerializer"),
    ];
    let is_date = scope.get("type").is_some() && scope.kind("type", "serializer", &types) == Some("millis");
    (
        scope.required("name").to_string(),
        is_date.then(|| scope.checked("pattern", java::date_format(scope.required("pattern")))).flatten(),
    )
}

/// A time with no offset of its own is in the agent's zone.
fn millis(text: &str, format: &str, clock: &Clock) -> Option<i64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    // Setting a field that was parsed fails, and changes nothing.
    let _ = (parsed.hour_mod_12().is_none().then(|| parsed.set_hour(0)), parsed.set_minute(0));
    let naive = parsed.to_naive_date().ok()?.and_time(parsed.to_naive_time().ok()?).and_utc();
    let offset_at = |instant| clock.local(instant).offset().local_minus_utc();
    let offset = parsed
        .offset()
        .unwrap_or_else(|| offset_at(naive - chrono::Duration::seconds(offset_at(naive).into())));
    Some(naive.timestamp_millis() - i64::from(offset) * 1000)
}

/// This machine's name, or the address that the name stands for.
pub fn host(as_address: bool, clock: &Clock) -> String {
    use std::net::ToSocketAddrs;
    let name = if clock.is_fixed() {
        "localhost".to_string()
    } else {
        gethostname::gethostname().to_string_lossy().into_owned()
    };
    let address = || {
        (name.as_str(), 0)
            .to_socket_addrs()
            .ok()?
            .find(std::net::SocketAddr::is_ipv4)
            .map(|address| address.ip().to_string())
    };
    if as_address { address().unwrap_or("127.0.0.1".into()) } else { name }
}
