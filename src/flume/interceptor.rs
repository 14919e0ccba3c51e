//! Interceptors: changes made to each event on its way from the source to the channels.
//!
//! Most set headers. `search_replace` rewrites the body, and `regex_filter` drops the event. Flume
//! retries a whole batch for ever over one date that it cannot parse; here that event merely gets
//! no header.

use chrono::format::{Parsed, StrftimeItems};
use regex::bytes::Regex;

use super::config::{ComponentType, Scope};
use super::event::Event;
use super::java;
use crate::base::clock::Clock;

pub struct Interceptor {
    pub kind: &'static str,
    pub action: Action,
}

pub enum Action {
    /// With no value, the time.
    Set {
        header: String,
        value: Option<String>,
        preserves: bool,
    },
    /// There is a header for each group of the pattern.
    Extract(Regex, Vec<Extracted>),
    Filter {
        pattern: Regex,
        excludes: bool,
    },
    Replace(Regex, String),
    Remove(Vec<String>, Option<Regex>),
}

pub struct Extracted {
    header: String,
    /// If the text is a date, the pattern by which it becomes milliseconds.
    date_format: Option<String>,
}

fn pattern(scope: &Scope, key: &str, typed: &str) -> Option<Regex> {
    scope.checked(key, java::regex(typed))
}

/// Each of these builds one type of interceptor.
impl Action {
    pub fn timestamp(scope: &Scope) -> Option<Self> {
        Some(Self::Set {
            header: scope.text("headerName", "timestamp"),
            value: None,
            preserves: scope.flag("preserveExisting", false),
        })
    }

    pub fn host(scope: &Scope) -> Option<Self> {
        Some(Self::Set {
            header: scope.text("hostHeader", "host"),
            value: Some(host(
                scope.flag("useIP", true),
                &scope.config.workbench.clock,
            )),
            preserves: scope.flag("preserveExisting", false),
        })
    }

    pub fn static_header(scope: &Scope) -> Option<Self> {
        Some(Self::Set {
            header: scope.text("key", "key"),
            value: Some(scope.text("value", "value")),
            preserves: scope.flag("preserveExisting", true),
        })
    }

    pub fn regex_filter(scope: &Scope) -> Option<Self> {
        Some(Self::Filter {
            excludes: scope.flag("excludeEvents", false),
            pattern: pattern(scope, "regex", scope.get("regex").unwrap_or(".*"))?,
        })
    }

    pub fn search_replace(scope: &Scope) -> Option<Self> {
        scope.accept(&["charset"]);
        let typed = scope.text("replaceString", "");
        let search = pattern(scope, "searchPattern", scope.required("searchPattern"))?;
        let replacement = scope.checked("replaceString", java::replacement(&typed, &search))?;
        Some(Self::Replace(search, replacement))
    }

    pub fn regex_extractor(scope: &Scope) -> Option<Self> {
        scope.required("serializers");
        let names = scope.list("serializers");
        let headers = names
            .iter()
            .map(|name| extracted(&scope.child(&format!("serializers.{name}"))))
            .collect();
        Some(Self::Extract(
            pattern(scope, "regex", scope.required("regex"))?,
            headers,
        ))
    }

    pub fn remove_header(scope: &Scope) -> Option<Self> {
        let separator = pattern(
            scope,
            "fromListSeparator",
            scope.get("fromListSeparator").unwrap_or(r"\s*,\s*"),
        )?;
        let listed = separator.split(scope.get("fromList").unwrap_or_default().as_bytes());
        let mut names: Vec<_> = listed
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect();
        names.extend(scope.get("withName").map(String::from));
        let matching = scope
            .get("matching")
            .and_then(|typed| scope.checked("matching", java::whole_regex(typed)));
        Some(Self::Remove(names, matching))
    }
}

impl Interceptor {
    /// Whether the event goes on.
    pub fn apply(&self, event: &mut Event, clock: &Clock) -> bool {
        match &self.action {
            Action::Set {
                header,
                preserves: true,
                ..
            } if event.header(header).is_some() => {}
            Action::Set { header, value, .. } => event.set(
                header,
                value.clone().unwrap_or_else(|| clock.now_ms().to_string()),
            ),
            Action::Filter { pattern, excludes } => {
                return pattern.is_match(&event.body) != *excludes;
            }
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
                        && !pattern
                            .as_ref()
                            .is_some_and(|pattern| pattern.is_match(name.as_bytes()))
                });
            }
            Action::Extract(pattern, headers) => {
                let body = event.body.clone();
                let Some(groups) = pattern.captures(&body) else {
                    return true;
                };
                for (group, extracted) in groups.iter().skip(1).zip(headers) {
                    let Some(group) = group else { continue };
                    let text = String::from_utf8_lossy(group.as_bytes());
                    let value = match &extracted.date_format {
                        Some(format) => {
                            millis(&text, format, clock).map(|millis| millis.to_string())
                        }
                        None => Some(text.into_owned()),
                    };
                    if let Some(value) = value {
                        event.set(&extracted.header, value);
                    }
                }
            }
        }
        true
    }
}

/// The settings of one of a `regex_extractor`'s serializers.
fn extracted(scope: &Scope) -> Extracted {
    let is_date_by_type = [
        ComponentType::new(
            "default",
            "RegexExtractorInterceptorPassThroughSerializer",
            false,
        ),
        ComponentType::new("millis", "RegexExtractorInterceptorMillisSerializer", true),
    ];
    let date_format = if scope
        .kind_or_first("type", "serializer", &is_date_by_type)
        .definition
    {
        scope.checked("pattern", java::date_format(scope.required("pattern")))
    } else {
        None
    };
    Extracted {
        header: scope.required("name").to_string(),
        date_format,
    }
}

/// A time with no offset of its own is in the agent's zone.
fn millis(text: &str, format: &str, clock: &Clock) -> Option<i64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    // A pattern with only a date means midnight.
    if parsed.hour_mod_12().is_none() {
        let _ = parsed.set_hour(0);
    }
    if parsed.minute().is_none() {
        let _ = parsed.set_minute(0);
    }
    let naive = parsed
        .to_naive_date()
        .ok()?
        .and_time(parsed.to_naive_time().ok()?)
        .and_utc();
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
    if as_address {
        address().unwrap_or("127.0.0.1".into())
    } else {
        name
    }
}
