//! What a lab found, and the ways to show it. A lab fills a [`Report`] and lays out no text itself.

mod chart;
mod columns;
mod command;
pub mod escape;
pub mod export;
mod figure;
pub mod html;
pub mod markdown;
mod table;
pub mod template;
pub mod text;

pub use chart::Chart;
use command::wrap_command;
pub use figure::{Expectations, Figure, Verdict, figures_table};
use serde::Serialize;
use serde_json::Value;
pub use table::Table;

use crate::base::words;

#[derive(Default, Serialize)]
pub struct Report {
    pub lab: u8,
    pub name: &'static str,
    pub title: &'static str,
    pub question: String,
    /// Each works when pasted, in this order.
    pub commands: Vec<String>,
    pub tables: Vec<Table>,
    pub charts: Vec<Chart>,
    pub figures: Vec<Figure>,
    /// What the measurements mean, in Markdown.
    pub meaning: String,
    /// The finding in one line.
    pub headline: String,
    pub files: String,
    pub next: Vec<String>,
    /// How long each command took. Only `--timed` shows this, since it differs from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timings: Option<Table>,
}

impl Report {
    pub fn heading(&self) -> String {
        format!("Lab {}: {}", self.lab, self.title)
    }

    /// The figures that the unit prints, beside ours. `None` if the lab ran with other options.
    pub fn verdicts(&self) -> Option<Table> {
        let judged = self
            .figures
            .iter()
            .filter(|figure| figure.verdict.is_some_and(|verdict| verdict != Verdict::Added));
        let rows: Vec<_> =
            judged.map(|figure| figure.row(figure.label.as_deref().unwrap_or(&figure.id))).collect();
        (!rows.is_empty()).then(|| {
            Table::new("verdicts", "Against the unit", &["figure", "the unit", "measured", "verdict"], rows)
        })
    }
}

/// A value as a reader sees it: `128,800`, `40/20/20/10`, `yes`.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(truth) => (if *truth { "yes" } else { "no" }).into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(shown).collect();
            items.join(if items.len() > 6 || items.iter().any(|item| item.contains([',', ' '])) {
                " / "
            } else {
                "/"
            })
        }
        other => words::grouped(other),
    }
}
