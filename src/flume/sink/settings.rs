//! The properties of the two sinks that write files: hdfs, and file_roll, which is a plainer case of it.

use super::encoding::{Encoding, Serializer};
use super::path::{Template, Timing, Zone};
use crate::flume::config::Scope;
use crate::flume::config::Severity;
use crate::format::Codec;
use crate::home::Place;
use crate::home::Side;

pub struct Settings {
    /// The part of the path before any escape. Nothing is written outside it.
    pub root: Place,
    /// The rest of the path, and the file's prefix.
    pub stem: Template,
    pub timing: Timing,
    pub suffix: String,
    /// What goes before and after the name of a file that is open.
    pub in_use: (String, String),
    /// file_roll's names: the time of the start, a hyphen, and a count from 1.
    pub counts_from_one: bool,
    /// Each of these is off at 0.
    pub roll_count: u64,
    pub roll_bytes: u64,
    pub roll_ms: i64,
    pub idle_ms: i64,
    pub most_open: usize,
    pub encoding: Encoding,
}

fn millis(scope: &Scope, key: &str, default_seconds: u32) -> i64 {
    i64::from(scope.number(key, default_seconds, 0)) * 1000
}

fn serializer(scope: &Scope, key: &str) -> Serializer {
    let types = [
        ("text", "BodyTextEventSerializer"),
        ("header_and_text", "HeaderAndBodyTextEventSerializer"),
        ("avro_event", "FlumeEventAvroEventSerializer"),
    ];
    let own = scope.child(key);
    match scope.get(key).and_then(|_| scope.kind(key, "serializer", &types)) {
        Some("avro_event") => {
            own.accept(&["syncIntervalBytes"]);
            Serializer::Avro(
                own.checked("compressionCodec", own.text("compressionCodec", "null").parse())
                    .unwrap_or_default(),
            )
        }
        kind => Serializer::Text {
            has_headers: kind == Some("header_and_text"),
            has_newline: own.flag("appendNewline", true),
        },
    }
}

fn writable_place(scope: &Scope, key: &str, typed: &str, side: Side) -> Option<Place> {
    let place = scope.place(key, typed, side)?;
    scope.checked(key, scope.config.workbench.home.check_writable(&place).map(|()| place))
}

impl Settings {
    pub fn hdfs(sink: &Scope) -> Option<Self> {
        let hdfs = sink.child("hdfs");
        hdfs.accept(&[
            "useRawLocalFileSystem",
            "callTimeout",
            "threadsPoolSize",
            "rollTimerPoolSize",
            "closeTries",
            "retryInterval",
            "minBlockReplicas",
        ]);
        hdfs.accept(&["kerberosPrincipal", "kerberosKeytab", "proxyUser"]);
        let path = hdfs.required("path");
        let (root, below) = path.find('%').map_or((path, ""), |escape| {
            path[..escape].rfind('/').map_or((".", path), |slash| path.split_at(slash + 1))
        });
        let (stem, unknown) = Template::parse(
            &format!("{below}/{}", hdfs.text("filePrefix", "FlumeData")),
            &sink.config.workbench.clock,
        );
        for letter in unknown {
            hdfs.report(Severity::Warning, "path", format!("%{letter} is no escape, and becomes nothing"));
        }
        let (timing, (encoding, codec_suffix)) = (timing(&hdfs), encoding(sink, &hdfs));
        let names_timestamp = sink.config.root().child("sources").mentions("timestamp");
        if stem.needs_time() && !timing.uses_agent_clock && !names_timestamp {
            hdfs.error("path", "the path needs a time, and nothing sets a timestamp header. Add hdfs.useLocalTimeStamp = true, or a timestamp interceptor");
        }
        let unset: Vec<_> =
            [("rollCount", "10 events"), ("rollSize", "1,024 bytes"), ("rollInterval", "30 seconds")]
                .into_iter()
                .filter(|(key, _)| hdfs.get(key).is_none())
                .collect();
        if !unset.is_empty() {
            let (limits, keys) = (
                crate::base::words::join(unset.iter().map(|(_, limit)| limit), " or "),
                crate::base::words::join(unset.iter().map(|(key, _)| format!("hdfs.{key}")), ", "),
            );
            hdfs.report(
                Severity::Warning,
                "path",
                format!("default rolls close a file every {limits}, which makes small files. Set {keys}"),
            );
        }
        let in_use_suffix =
            Some(hdfs.text("inUseSuffix", ".tmp")).filter(|_| !hdfs.flag("emptyInUseSuffix", false));
        let settings = (
            hdfs.text("fileSuffix", codec_suffix),
            hdfs.text("inUsePrefix", ""),
            hdfs.number("rollCount", 10, 0),
            hdfs.number("rollSize", 1024, 0),
        );
        let (suffix, in_use_prefix, roll_count, roll_bytes) = settings;
        Some(Self {
            stem,
            timing,
            suffix,
            in_use: (in_use_prefix, in_use_suffix.unwrap_or_default()),
            counts_from_one: false,
            roll_count,
            roll_bytes,
            roll_ms: millis(&hdfs, "rollInterval", 30),
            idle_ms: millis(&hdfs, "idleTimeout", 0),
            most_open: hdfs.number("maxOpenFiles", 5000, 1),
            encoding,
            root: writable_place(&hdfs, "path", root, Side::Hdfs)?,
        })
    }

    pub fn file_roll(sink: &Scope) -> Option<Self> {
        let own = sink.child("sink");
        own.choice("pathManager", &[("default", ())]);
        Some(Self {
            stem: Template::literal(&own.text("pathManager.prefix", "")),
            timing: Timing { zone: Zone::Agent, uses_agent_clock: true, rounding: None },
            suffix: own
                .get("pathManager.extension")
                .map(|extension| format!(".{extension}"))
                .unwrap_or_default(),
            in_use: Default::default(),
            counts_from_one: true,
            roll_count: 0,
            roll_bytes: 0,
            roll_ms: millis(&own, "rollInterval", 30),
            idle_ms: 0,
            most_open: 2,
            encoding: Encoding::Stream(serializer(&own, "serializer"), Codec::None),
            root: writable_place(&own, "directory", own.required("directory"), Side::Local)?,
        })
    }
}

fn timing(hdfs: &Scope) -> Timing {
    let zone = |name: &str| {
        hdfs.checked(
            "timeZone",
            Zone::parse(name)
                .ok_or(anyhow::anyhow!("{name} is unknown. Write one such as Asia/Kolkata or GMT+05:30")),
        )
    };
    let (unit, within) = hdfs
        .choice("roundUnit", &[("second", (1, 60)), ("minute", (60, 3600)), ("hour", (3600, 86_400))])
        .unwrap_or((1, 60));
    let value = hdfs.number("roundValue", 1u32, 1);
    if value > within / unit {
        hdfs.error("roundValue", format!("roundValue is at most {} for this roundUnit", within / unit));
    }
    Timing {
        zone: hdfs.get("timeZone").and_then(zone).unwrap_or(Zone::Agent),
        uses_agent_clock: hdfs.flag("useLocalTimeStamp", false),
        rounding: hdfs.flag("round", false).then_some((value.saturating_mul(unit), within)),
    }
}

/// Also gives the suffix that the codec adds.
fn encoding(sink: &Scope, hdfs: &Scope) -> (Encoding, &'static str) {
    let codec =
        hdfs.get("codeC").and_then(|name| hdfs.checked("codeC", name.parse::<Codec>())).unwrap_or_default();
    let is_compressed = hdfs
        .choice(
            "fileType",
            &[("SequenceFile", None), ("DataStream", Some(false)), ("CompressedStream", Some(true))],
        )
        .flatten();
    let (serializer, is_text) = (
        serializer(sink, "serializer"),
        hdfs.choice("writeFormat", &[("Writable", false), ("Text", true)]).unwrap_or(false),
    );
    match is_compressed {
        Some(false) if codec != Codec::None => {
            hdfs.error("codeC", "a DataStream is never compressed. Use hdfs.fileType = CompressedStream")
        }
        Some(true) if hdfs.get("codeC").is_none() => {
            hdfs.error("fileType", "a CompressedStream needs hdfs.codeC, such as gzip")
        }
        None if hdfs.get("fileType").is_none() => hdfs.report(
            Severity::Note,
            "path",
            "the files will be binary SequenceFiles. For text, set hdfs.fileType = DataStream",
        ),
        _ => {}
    }
    (
        if is_compressed.is_some() {
            Encoding::Stream(serializer, codec)
        } else {
            Encoding::Sequence { is_text, codec }
        },
        codec.suffix(),
    )
}
