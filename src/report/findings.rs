//! Everything that one run of a lab found.

use serde::Serialize;

use super::chart::Chart;
use super::figure::{Figure, Verdict};
use super::table::Table;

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

    /// The tables that close a report: the verdicts, and the timings if they were asked for.
    pub fn closing_tables(&self) -> Vec<Table> {
        [self.verdicts(), self.timings.clone()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The figures that the unit prints, beside ours. `None` if the lab ran with other options.
    fn verdicts(&self) -> Option<Table> {
        let judged = self.figures.iter().filter(|figure| {
            figure
                .verdict
                .is_some_and(|verdict| verdict != Verdict::Added)
        });
        let rows: Vec<_> = judged
            .map(|figure| figure.row(figure.label.as_deref().unwrap_or(&figure.id)))
            .collect();
        (!rows.is_empty()).then(|| {
            Table::new(
                "verdicts",
                "Against the unit",
                &["figure", "the unit", "measured", "verdict"],
                rows,
            )
        })
    }
}
