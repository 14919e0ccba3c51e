//! How a value is written in a table's cell or in a lesson's sentence.

use serde_json::Value;

use crate::base::words;

/// A value as a reader sees it: `128,800`, `40/20/20/10`, `yes`.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(shown).collect();
            let needs_spaces =
                items.len() > 6 || items.iter().any(|item| item.contains([',', ' ']));
            items.join(if needs_spaces { " / " } else { "/" })
        }
        other => words::grouped(other),
    }
}

/// A row of cells from values of any printable types. Numbers are grouped in thousands.
#[macro_export]
macro_rules! row {
    ($($cell:expr),* $(,)?) => {
        vec![$($crate::report::cell::shown(&serde_json::json!($cell))),*]
    };
}
