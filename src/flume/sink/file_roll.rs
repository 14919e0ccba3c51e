//! The file_roll sink writes plain files into one local folder, and starts a new one every so many
//! seconds.

use super::contract::Sink;
use super::encoding::Encoding;
use super::path::{Template, Timing, Zone};
use super::roll::Amount;
use super::rolling::Rolling;
use super::settings::{Settings, millis, serializer, writable_place};
use crate::flume::config::Scope;
use crate::format::Codec;
use crate::home::Side;

pub fn build(scope: &Scope) -> Option<Box<dyn Sink>> {
    let own = scope.child("sink");
    own.choice("pathManager", &[("default", ())]);
    let settings = Settings {
        stem: Template::literal(&own.text("pathManager.prefix", "")),
        timing: Timing {
            zone: Zone::Agent,
            uses_agent_clock: true,
            rounding: None,
        },
        suffix: own
            .get("pathManager.extension")
            .map(|extension| format!(".{extension}"))
            .unwrap_or_default(),
        in_use_prefix: String::new(),
        in_use_suffix: String::new(),
        counts_from_one: true,
        most_in_file: Amount::default(),
        roll_ms: millis(&own, "rollInterval", 30),
        idle_ms: 0,
        most_open: 2,
        encoding: Encoding::Stream(serializer(&own, "serializer"), Codec::None),
        root: writable_place(&own, "directory", own.required("directory"), Side::Local)?,
    };
    Some(Box::new(Rolling::new(scope, settings)))
}
