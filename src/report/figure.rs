//! A measured figure, and its verdict against what the unit published.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cell::shown;
use super::table::Table;
use crate::base::course::Course;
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
            if is_repeat {
                Value::from("the same")
            } else {
                self.published.clone()
            },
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
        let Some(entry) = self.0.get(&figure.id) else {
            figure.verdict = Some(Verdict::Drifted);
            return;
        };
        figure.published = entry.published.clone();
        figure.label = entry.label.clone();
        figure.source = entry.source.clone();
        figure.verdict = Some(entry.verdict(&figure.value));
    }
}

impl Expectation {
    fn verdict(&self, measured: &Value) -> Verdict {
        if !agree(measured, &self.expected, self.within) {
            Verdict::Drifted
        } else if self.published.is_null() {
            Verdict::Added
        } else if self.writer_dependent {
            Verdict::WriterDependent
        } else if agree(&self.published, &self.expected, 0.0) {
            Verdict::Reproduced
        } else {
            Verdict::Corrected
        }
    }
}

pub(super) fn agree(first: &Value, second: &Value, within: f64) -> bool {
    match (first, second, first.as_f64().zip(second.as_f64())) {
        (Value::Array(first), Value::Array(second), _) => {
            first.len() == second.len()
                && first.iter().zip(second).all(|(a, b)| agree(a, b, within))
        }
        (.., Some((first, second))) => (first - second).abs() <= within * second.abs(),
        _ => shown(first) == shown(second),
    }
}
