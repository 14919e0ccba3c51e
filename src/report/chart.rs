//! Bar and line charts, and how they are drawn with text. `svg.rs` draws them for a page.

use serde::Serialize;

use crate::base::words;

#[derive(Clone, Serialize)]
pub struct Chart {
    pub id: String,
    pub title: String,
    pub unit: String,
    /// One for each bar of a series, or each point of a line.
    pub labels: Vec<String>,
    pub series: Vec<(String, Vec<f64>)>,
    pub is_logarithmic: bool,
    /// What runs along a line chart's axis. `None` for bars.
    pub across: Option<String>,
}

impl Chart {
    pub fn bars(
        id: &str,
        title: impl Into<String>,
        unit: &str,
        labels: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        let labels = labels
            .into_iter()
            .map(|label| words::one_line(&label.to_string(), 26))
            .collect();
        Self {
            id: id.into(),
            title: title.into(),
            unit: unit.into(),
            labels,
            series: Vec::new(),
            is_logarithmic: false,
            across: None,
        }
    }

    pub fn lines(
        id: &str,
        title: impl Into<String>,
        unit: &str,
        across: &str,
        labels: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        Self {
            across: Some(across.into()),
            ..Self::bars(id, title, unit, labels)
        }
    }

    pub fn with(mut self, name: impl Into<String>, values: impl IntoIterator<Item = u64>) -> Self {
        self.series.push((
            name.into(),
            values.into_iter().map(|value| value as f64).collect(),
        ));
        self
    }

    pub fn logarithmic(self) -> Self {
        Self {
            is_logarithmic: true,
            ..self
        }
    }

    pub(super) fn scaled(&self, value: f64) -> f64 {
        if self.is_logarithmic {
            value.max(1.0).log10()
        } else {
            value
        }
    }

    pub(super) fn top(&self) -> f64 {
        self.series
            .iter()
            .flat_map(|(_, values)| values)
            .fold(1.0, |top, value| self.scaled(*value).max(top))
    }

    pub(super) fn axis(&self) -> String {
        format!(
            "{}{}",
            self.unit,
            if self.is_logarithmic {
                ", log scale"
            } else {
                ""
            }
        )
    }

    /// `None` for a chart that text cannot show well. The tables hold the same numbers.
    pub fn text(&self, width: usize) -> Option<String> {
        let rows = match (&self.across, &self.series[..]) {
            (Some(_), _) => self.text_lines(width),
            (None, [(_, values)]) if values.len() <= 16 => self.text_bars(values, width),
            _ => return None,
        };
        let mut text = textwrap::fill(&format!("{} ({})", self.title, self.axis()), width) + "\n";
        let label_width = rows
            .iter()
            .map(|(label, _)| label.chars().count())
            .max()
            .unwrap_or(0);
        for (label, drawing) in rows {
            text += format!("{label:<label_width$}  {drawing}").trim_end();
            text.push('\n');
        }
        Some(text)
    }

    /// A value's size on a scale that runs from 0 to `full`.
    fn steps(&self, value: f64, full: usize) -> usize {
        (self.scaled(value) / self.top() * full as f64).ceil() as usize
    }

    /// Each line is one row of blocks that rise and fall.
    fn text_lines(&self, width: usize) -> Vec<(&String, String)> {
        let block = |value: &f64| {
            " ▁▂▃▄▅▆▇█"
                .chars()
                .nth(self.steps(*value, 8))
                .unwrap_or('█')
        };
        let room = width.saturating_sub(22).max(10);
        let stride = self.labels.len().div_ceil(room).max(1);
        self.series
            .iter()
            .map(|(name, values)| (name, values.iter().step_by(stride).map(block).collect()))
            .collect()
    }

    fn text_bars(&self, values: &[f64], width: usize) -> Vec<(&String, String)> {
        let bar = |value: &f64| {
            format!(
                "{} {}",
                "█".repeat(self.steps(*value, width / 2 - 6)),
                words::grouped(value)
            )
        };
        self.labels.iter().zip(values.iter().map(bar)).collect()
    }
}
