//! The hdfs sink writes files whose path may hold each event's time or headers. This file reads its
//! settings, and warns about the defaults that surprise people.

use super::contract::Sink;
use super::encoding::Encoding;
use super::path::{Template, Timing, Zone};
use super::roll::Amount;
use super::rolling::Rolling;
use super::settings::{Settings, millis, serializer, writable_place};
use crate::base::words;
use crate::flume::config::{Scope, Severity};
use crate::format::Codec;
use crate::home::Side;

#[derive(Clone, Copy, PartialEq)]
enum FileType {
    SequenceFile,
    DataStream,
    CompressedStream,
}

pub fn build(scope: &Scope) -> Option<Box<dyn Sink>> {
    let hdfs = scope.child("hdfs");
    hdfs.accept(&[
        "useRawLocalFileSystem",
        "callTimeout",
        "threadsPoolSize",
        "rollTimerPoolSize",
        "closeTries",
        "retryInterval",
        "minBlockReplicas",
        "kerberosPrincipal",
        "kerberosKeytab",
        "proxyUser",
    ]);
    let (root, below) = split_before_escapes(hdfs.required("path"));
    let timing = timing(&hdfs);
    let codec: Codec = hdfs
        .get("codeC")
        .and_then(|name| hdfs.checked("codeC", name.parse()))
        .unwrap_or_default();
    let mut in_use_suffix = hdfs.text("inUseSuffix", ".tmp");
    if hdfs.flag("emptyInUseSuffix", false) {
        in_use_suffix.clear();
    }
    warn_of_default_rolls(&hdfs);
    let settings = Settings {
        stem: stem(&hdfs, below, &timing),
        timing,
        suffix: hdfs.text("fileSuffix", codec.suffix()),
        in_use_prefix: hdfs.text("inUsePrefix", ""),
        in_use_suffix,
        counts_from_one: false,
        most_in_file: Amount {
            events: hdfs.number("rollCount", 10, 0),
            body_bytes: hdfs.number("rollSize", 1024, 0),
        },
        roll_ms: millis(&hdfs, "rollInterval", 30),
        idle_ms: millis(&hdfs, "idleTimeout", 0),
        most_open: hdfs.number("maxOpenFiles", 5000, 1),
        encoding: encoding(scope, &hdfs, codec),
        root: writable_place(&hdfs, "path", root, Side::Hdfs)?,
    };
    Some(Box::new(Rolling::new(scope, settings)))
}

/// `/logs/%Y/%m` as `/logs/`, which is the same for every event, and `%Y/%m`.
fn split_before_escapes(path: &str) -> (&str, &str) {
    let Some(escape) = path.find('%') else {
        return (path, "");
    };
    match path[..escape].rfind('/') {
        Some(slash) => path.split_at(slash + 1),
        None => (".", path),
    }
}

fn stem(hdfs: &Scope, below: &str, timing: &Timing) -> Template {
    let typed = format!("{below}/{}", hdfs.text("filePrefix", "FlumeData"));
    let (stem, unknown) = Template::parse(&typed, &hdfs.config.workbench.clock);
    for letter in unknown {
        hdfs.report(
            Severity::Warning,
            "path",
            format!("%{letter} is no escape, and becomes nothing"),
        );
    }
    let has_timestamps = Scope::root(hdfs.config)
        .child("sources")
        .mentions("timestamp");
    if stem.needs_time() && !timing.uses_agent_clock && !has_timestamps {
        hdfs.error(
            "path",
            "the path needs a time, and nothing sets a timestamp header. Add \
             hdfs.useLocalTimeStamp = true, or a timestamp interceptor",
        );
    }
    stem
}

fn warn_of_default_rolls(hdfs: &Scope) {
    let defaults = [
        ("rollCount", "10 events"),
        ("rollSize", "1,024 bytes"),
        ("rollInterval", "30 seconds"),
    ];
    let unset: Vec<_> = defaults
        .into_iter()
        .filter(|(key, _)| hdfs.get(key).is_none())
        .collect();
    if !unset.is_empty() {
        let limits = words::join(unset.iter().map(|(_, limit)| limit), " or ");
        let keys = words::join(unset.iter().map(|(key, _)| format!("hdfs.{key}")), ", ");
        hdfs.report(
            Severity::Warning,
            "path",
            format!(
                "default rolls close a file every {limits}, which makes small files. Set {keys}"
            ),
        );
    }
}

fn timing(hdfs: &Scope) -> Timing {
    let zone = |name: &str| {
        hdfs.checked(
            "timeZone",
            Zone::parse(name).ok_or(refusal!(
                Invalid,
                "{name} is unknown. Write one such as Asia/Kolkata or GMT+05:30"
            )),
        )
    };
    let (unit, within) = hdfs
        .choice(
            "roundUnit",
            &[
                ("second", (1, 60)),
                ("minute", (60, 3600)),
                ("hour", (3600, 86_400)),
            ],
        )
        .unwrap_or((1, 60));
    let value = hdfs.number("roundValue", 1u32, 1);
    if value > within / unit {
        hdfs.error(
            "roundValue",
            format!("roundValue is at most {} for this roundUnit", within / unit),
        );
    }
    Timing {
        zone: hdfs.get("timeZone").and_then(zone).unwrap_or(Zone::Agent),
        uses_agent_clock: hdfs.flag("useLocalTimeStamp", false),
        rounding: hdfs
            .flag("round", false)
            .then_some((value.saturating_mul(unit), within)),
    }
}

fn encoding(sink: &Scope, hdfs: &Scope, codec: Codec) -> Encoding {
    let file_types = [
        ("SequenceFile", FileType::SequenceFile),
        ("DataStream", FileType::DataStream),
        ("CompressedStream", FileType::CompressedStream),
    ];
    let file_type = hdfs
        .choice("fileType", &file_types)
        .unwrap_or(FileType::SequenceFile);
    if hdfs.get("fileType").is_none() {
        hdfs.report(
            Severity::Note,
            "path",
            "the files will be binary SequenceFiles. For text, set hdfs.fileType = DataStream",
        );
    }
    if file_type == FileType::DataStream && codec != Codec::None {
        hdfs.error(
            "codeC",
            "a DataStream is never compressed. Use hdfs.fileType = CompressedStream",
        );
    }
    if file_type == FileType::CompressedStream && hdfs.get("codeC").is_none() {
        hdfs.error(
            "fileType",
            "a CompressedStream needs hdfs.codeC, such as gzip",
        );
    }
    // Both are read whatever the file type, so that neither is reported as unknown.
    let serializer = serializer(sink, "serializer");
    let is_text = hdfs
        .choice("writeFormat", &[("Writable", false), ("Text", true)])
        .unwrap_or(false);
    match file_type {
        FileType::SequenceFile => Encoding::Sequence { is_text, codec },
        FileType::DataStream | FileType::CompressedStream => Encoding::Stream(serializer, codec),
    }
}
