//! A measured figure, and its verdict against what the unit published.

use crate::base::course::Course;
use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Table, shown};
use crate::row;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Reproduced,
    Corrected,
    WriterDependent,
    Added,
    /// What was measured is not what `labs/figures.toml` expects.
    Drifted,
}

#[derive(Clone, Serialize)]
pub struct Figure {
    pub id: String,
    pub lab: u8,
    pub value: Value,
    pub published: Value,
    /// `None` if the lab ran with other than its default options.
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Figure {
    pub fn row(&self, name: &str) -> Vec<String> {
        // Two long values that are the same would only crowd each other.
        let is_repeat = self.verdict == Some(Verdict::Reproduced) && shown(&self.value).len() > 20;
        row![
            name,
            if is_repeat { Value::from("the same") } else { self.published.clone() },
            self.value,
            self.verdict
        ]
    }
}

pub fn figures_table<'a>(title: &str, figures: impl Iterator<Item = &'a Figure>) -> Table {
    Table::new(
        "figures",
        title,
        &["figure", "published", "measured", "verdict"],
        figures.map(|figure| figure.row(&figure.id)),
    )
}

/// An entry of `labs/figures.toml`. It is only ever compared against.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    expected: Value,
    /// A share of the expected value, for a size that moves a little with a library's version.
    #[serde(default)]
    within: f64,
    #[serde(default)]
    published: Value,
    #[serde(default)]
    writer_dependent: bool,
    label: Option<String>,
    source: Option<String>,
}

pub struct Expectations(HashMap<String, Expectation>);

impl Expectations {
    pub fn load(course: &Course) -> Result<Self> {
        course.toml("figures.toml").map(Self)
    }

    /// A figure that nothing is expected of has drifted too: it is not pinned.
    pub fn judge(&self, figure: &mut Figure) {
        let Some(entry) = self.0.get(&figure.id) else { return figure.verdict = Some(Verdict::Drifted) };
        (figure.published, figure.label, figure.source) =
            (entry.published.clone(), entry.label.clone(), entry.source.clone());
        figure.verdict = Some(match () {
            _ if !agree(&figure.value, &entry.expected, entry.within) => Verdict::Drifted,
            _ if entry.published.is_null() => Verdict::Added,
            _ if entry.writer_dependent => Verdict::WriterDependent,
            _ if agree(&entry.published, &entry.expected, 0.0) => Verdict::Reproduced,
            _ => Verdict::Corrected,
        });
    }
}

pub(super) fn agree(first: &Value, second: &Value, within: f64) -> bool {
    match (first, second, first.as_f64().zip(second.as_f64())) {
        (Value::Array(first), Value::Array(second), _) => {
            first.len() == second.len() && first.iter().zip(second).all(|(a, b)| agree(a, b, within))
        }
        (.., Some((first, second))) => (first - second).abs() <= within * second.abs(),
        _ => shown(first) == shown(second),
    }
}
