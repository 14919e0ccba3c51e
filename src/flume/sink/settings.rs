//! The settings of a sink that writes files, and the readers of the keys that `hdfs` and
//! `file_roll` share.

use super::encoding::{Encoding, Serializer};
use super::path::{Template, Timing};
use super::roll::Amount;
use crate::flume::config::{ComponentType, Scope};
use crate::home::{Place, Side};

pub struct Settings {
    /// The part of the path before any escape. Nothing is written outside it.
    pub root: Place,
    /// The rest of the path, and the file's prefix.
    pub stem: Template,
    pub timing: Timing,
    pub suffix: String,
    /// What goes before and after the name of a file that is open.
    pub in_use_prefix: String,
    pub in_use_suffix: String,
    /// file_roll's names: the time of the start, a hyphen, and a count from 1.
    pub counts_from_one: bool,
    /// Each of these is off at 0.
    pub most_in_file: Amount,
    pub roll_ms: i64,
    pub idle_ms: i64,
    pub most_open: usize,
    pub encoding: Encoding,
}

pub fn millis(scope: &Scope, key: &str, default_seconds: u32) -> i64 {
    i64::from(scope.number(key, default_seconds, 0)) * 1000
}

/// How each event is turned into bytes, as named at `key`.
pub fn serializer(scope: &Scope, key: &str) -> Serializer {
    type Build = fn(&Scope) -> Serializer;
    let types: [ComponentType<Build>; 3] = [
        ComponentType::new("text", "BodyTextEventSerializer", |own| text(own, false)),
        ComponentType::new(
            "header_and_text",
            "HeaderAndBodyTextEventSerializer",
            |own| text(own, true),
        ),
        ComponentType::new("avro_event", "FlumeEventAvroEventSerializer", avro_event),
    ];
    (scope.kind_or_first(key, "serializer", &types).definition)(&scope.child(key))
}

fn text(scope: &Scope, has_headers: bool) -> Serializer {
    Serializer::Text {
        has_headers,
        has_newline: scope.flag("appendNewline", true),
    }
}

fn avro_event(scope: &Scope) -> Serializer {
    scope.accept(&["syncIntervalBytes"]);
    let codec = scope.text("compressionCodec", "null").parse();
    Serializer::Avro(scope.checked("compressionCodec", codec).unwrap_or_default())
}

pub fn writable_place(scope: &Scope, key: &str, typed: &str, side: Side) -> Option<Place> {
    let place = scope.place(key, typed, side)?;
    scope.checked(
        key,
        scope
            .config
            .workbench
            .home
            .check_writable(&place)
            .map(|()| place),
    )
}
