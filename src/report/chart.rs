//! Bar and line charts, as text and as SVG.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;

use crate::base::words;

/// Dark, middle and light, so that they stay apart in a grey print. Lines also differ in their dashes.
const COLOURS: [RGBColor; 4] =
    [RGBColor(16, 52, 96), RGBColor(226, 124, 38), RGBColor(186, 220, 240), RGBColor(90, 90, 90)];
const DASHES: [(u32, u32); 4] = [(1000, 0), (9, 5), (2, 3), (16, 4)];
const WIDTH: u32 = 500;
const FONT: &str = "sans-serif";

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
        let labels = labels.into_iter().map(|label| words::one_line(&label.to_string(), 26)).collect();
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
        Self { across: Some(across.into()), ..Self::bars(id, title, unit, labels) }
    }

    pub fn with(mut self, name: impl Into<String>, values: impl IntoIterator<Item = u64>) -> Self {
        self.series.push((name.into(), values.into_iter().map(|value| value as f64).collect()));
        self
    }

    pub fn logarithmic(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }

    fn scaled(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.max(1.0).log10() } else { value }
    }

    fn top(&self) -> f64 {
        self.series.iter().flat_map(|(_, values)| values).fold(1.0, |top, value| self.scaled(*value).max(top))
    }

    fn axis(&self) -> String {
        format!("{}{}", self.unit, if self.is_logarithmic { ", log scale" } else { "" })
    }

    /// A line is one row of rising blocks. Bars of several series are left to the tables, which hold the same.
    pub fn text(&self, width: usize) -> Option<String> {
        let rows: Vec<(&String, String)> = match (&self.across, &self.series[..]) {
            (Some(_), series) => {
                let level = |value: &f64| {
                    " ▁▂▃▄▅▆▇█"
                        .chars()
                        .nth((self.scaled(*value) / self.top() * 8.0).ceil() as usize)
                        .unwrap_or('█')
                };
                let step = self.labels.len().div_ceil(width.saturating_sub(22).max(10)).max(1);
                series
                    .iter()
                    .map(|(name, values)| (name, values.iter().step_by(step).map(level).collect()))
                    .collect()
            }
            (None, [(_, values)]) if values.len() <= 16 => {
                let bar = |value: &f64| {
                    format!(
                        "{} {}",
                        "█".repeat(
                            (self.scaled(*value) / self.top() * (width / 2 - 6) as f64).ceil() as usize
                        ),
                        words::grouped(value)
                    )
                };
                self.labels.iter().zip(values.iter().map(bar)).collect()
            }
            _ => return None,
        };
        let pad = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let lines: String = rows
            .iter()
            .map(|(label, bar)| format!("{}\n", format!("{label:<pad$}  {bar}").trim_end()))
            .collect();
        Some(format!("{}\n{lines}", textwrap::fill(&format!("{} ({})", self.title, self.axis()), width)))
    }

    pub fn svg(&self) -> Result<String> {
        let (mut svg, legend_height) = (String::new(), if self.series.len() > 1 { 26 } else { 0 });
        let plot_height = if self.across.is_some() {
            240
        } else {
            (self.labels.len() * (self.series.len() * 16 + 12)) as u32
        };
        let area =
            SVGBackend::with_string(&mut svg, (WIDTH, plot_height + legend_height + 100)).into_drawing_area();
        area.fill(&WHITE)?;
        let (legend, plot) = area.titled(&self.title, (FONT, 20))?.split_vertically(legend_height);
        for (index, (name, _)) in self.series.iter().enumerate().filter(|_| legend_height > 0) {
            let left = 20 + (index * (WIDTH as usize - 30) / self.series.len()) as i32;
            match self.across {
                Some(_) => legend.draw(&plotters::element::DashedPathElement::new(
                    [(left, 13), (left + 28, 13)],
                    DASHES[index % 4].0,
                    DASHES[index % 4].1,
                    line_style(index),
                ))?,
                None => [COLOURS[index % 3].filled(), BLACK.into()].into_iter().try_for_each(|style| {
                    legend.draw(&Rectangle::new([(left + 12, 7), (left + 28, 19)], style))
                })?,
            }
            legend.draw(&Text::new(name.clone(), (left + 34, 13), left_aligned(15)))?;
        }
        match &self.across {
            Some(across) => self.draw_lines(&plot, across)?,
            None => self.draw_bars(&plot)?,
        }
        area.present()?;
        drop((legend, plot, area));
        Ok(svg)
    }

    fn tick(&self, value: f64) -> String {
        let value = if self.is_logarithmic { 10f64.powf(value) } else { value };
        let (divisor, suffix) =
            [(1e6, "M"), (1e3, "k")].into_iter().find(|(divisor, _)| value >= *divisor).unwrap_or((1.0, ""));
        format!("{}{suffix}", (value / divisor * 10.0).round() / 10.0)
    }

    fn draw_bars(&self, area: &DrawingArea<SVGBackend, plotters::coord::Shift>) -> Result<()> {
        let (count, margin) = (
            self.labels.len() as f64,
            self.labels.iter().map(|label| label.chars().count()).max().unwrap_or(0) as i32 * 7 + 16,
        );
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .margin_right(24)
            .margin_left(margin)
            .x_label_area_size(44)
            .build_cartesian_2d(0.0..self.top() * 1.22, count..0.0)?;
        let tick = |value: &f64| {
            if value.fract() != 0.0 { String::new() } else { self.tick(*value) }
        };
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh()
            .light_line_style(TRANSPARENT)
            .x_labels(if self.is_logarithmic { 10 } else { 7 })
            .x_label_formatter(&tick);
        mesh.x_desc(self.axis()).label_style((FONT, 15)).draw()?;
        let thickness = 0.76 / self.series.len() as f64;
        for (index, (_, values)) in self.series.iter().enumerate() {
            for (row, value) in values.iter().enumerate() {
                let (top, end) = (row as f64 + 0.12 + index as f64 * thickness, self.scaled(*value));
                chart.draw_series(
                    [COLOURS[index % 3].filled(), BLACK.into()]
                        .map(|style| Rectangle::new([(0.0, top), (end, top + thickness)], style)),
                )?;
                chart.draw_series([EmptyElement::at((end, top + thickness / 2.0))
                    + Text::new(words::grouped(value), (5, 0), left_aligned(14))])?;
            }
        }
        for (row, label) in self.labels.iter().enumerate() {
            let ((x, y), (left, top)) =
                (chart.backend_coord(&(0.0, row as f64 + 0.5)), area.get_base_pixel());
            area.draw(&Text::new(
                label.clone(),
                (x - left - 6, y - top),
                left_aligned(15).pos(Pos::new(HPos::Right, VPos::Center)),
            ))?;
        }
        Ok(())
    }

    fn draw_lines(&self, area: &DrawingArea<SVGBackend, plotters::coord::Shift>, across: &str) -> Result<()> {
        let mut builder = ChartBuilder::on(area);
        let mut chart = builder
            .margin(10)
            .margin_right(24)
            .x_label_area_size(44)
            .y_label_area_size(56)
            .build_cartesian_2d(0..self.labels.len().max(2) - 1, 0.0..self.top() * 1.1)?;
        let (label, tick) = (
            |index: &usize| self.labels.get(*index).cloned().unwrap_or_default(),
            |value: &f64| self.tick(*value),
        );
        let mut mesh = chart.configure_mesh();
        mesh.light_line_style(TRANSPARENT).y_labels(6).x_label_formatter(&label).y_label_formatter(&tick);
        mesh.x_desc(across).y_desc(self.axis()).label_style((FONT, 15)).draw()?;
        for (index, (_, values)) in self.series.iter().enumerate() {
            let points = values.iter().map(|value| self.scaled(*value)).enumerate();
            match DASHES[index % 4] {
                (_, 0) => chart.draw_series(LineSeries::new(points, line_style(index)))?,
                (dash, gap) => {
                    chart.draw_series(DashedLineSeries::new(points, dash, gap, line_style(index)))?
                }
            };
        }
        Ok(())
    }
}

fn left_aligned(size: u32) -> TextStyle<'static> {
    TextStyle::from((FONT, size)).pos(Pos::new(HPos::Left, VPos::Center))
}

/// The light colour is too faint for a line.
fn line_style(index: usize) -> ShapeStyle {
    COLOURS[[0, 1, 3, 0][index % 4]].stroke_width(2)
}
