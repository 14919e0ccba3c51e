//! Hive's partition folders, which are named `key=value`. The value is stored in the name, and not
//! in the files.

use anyhow::Result;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::value::{Builder, Kind, View};

const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// The characters that Hive escapes in a partition folder's name, on any system.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'\'')
    .add(b'*')
    .add(b'/')
    .add(b':')
    .add(b'=')
    .add(b'?')
    .add(b'\\')
    .add(b'{')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'<')
    .add(b'>')
    .add(b'|');

/// `key=value`, escaped so that it is one folder whatever the value holds.
pub fn partition_folder(key: &str, value: Option<&str>) -> Result<String> {
    // Hive leaves other scripts as they are, where the library would escape them.
    let escape = |text: &str| -> String {
        text.chars()
            .map(|c| {
                if c.is_ascii() {
                    utf8_percent_encode(&c.to_string(), ESCAPED).to_string()
                } else {
                    c.to_string()
                }
            })
            .collect()
    };
    require!(
        !matches!(value, Some("" | NULL_PARTITION)),
        Ambiguous,
        "{key} holds '{}', which a partition folder could not tell from NULL. Partition by \
         another column",
        value.unwrap_or_default()
    );
    require!(
        !key.starts_with(['_', '.']),
        Invalid,
        "readers skip folders that start as {key} does. Partition by another column"
    );
    Ok(format!(
        "{}={}",
        escape(key),
        value.map_or(NULL_PARTITION.to_string(), escape)
    ))
}

/// The key and the value in a folder's name. A value of `None` is NULL.
pub fn parse_partition(folder: &str) -> Option<(String, Option<String>)> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (key, value) = folder.split_once('=')?;
    Some((
        decode(key),
        (value != NULL_PARTITION).then(|| decode(value)),
    ))
}

/// The type that gives every folder's value back as it is spelt.
pub fn partition_kind<'a>(values: impl Iterator<Item = &'a str> + Clone) -> Kind {
    let places = values
        .clone()
        .next()
        .and_then(|first| first.split_once('.'))
        .map_or(0, |(_, places)| places.len().min(38) as i8);
    let spells_back = |kind: &Kind| {
        let mut builder = Builder::new(*kind);
        let parsed = values
            .clone()
            .try_for_each(|text| builder.push_text(text))
            .and_then(|()| builder.finish());
        parsed.is_ok_and(|array| {
            values
                .clone()
                .enumerate()
                .all(|(row, text)| View::new(*kind, &array).get(row).to_string() == text)
        })
    };
    let decimals = [Kind::decimal(15, places.into()), Kind::Decimal(38, places)]
        .into_iter()
        .filter(|kind| places > 0 && *kind != Kind::Number);
    [
        Kind::Long,
        Kind::Date,
        Kind::Timestamp,
        Kind::Bool,
        Kind::Double,
    ]
    .into_iter()
    .chain(decimals)
    .find(spells_back)
    .unwrap_or(Kind::Text)
}
