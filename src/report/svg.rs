//! Draws a chart as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::Chart;
use crate::base::words;

/// Dark, middle and light, so that they stay apart in a grey print. Lines also differ in their
/// dashes.
const COLOURS: [RGBColor; 4] = [
    RGBColor(16, 52, 96),
    RGBColor(226, 124, 38),
    RGBColor(186, 220, 240),
    RGBColor(90, 90, 90),
];
/// The length of a dash, and of the gap after it.
const DASHES: [(u32, u32); 4] = [(1000, 0), (9, 5), (2, 3), (16, 4)];
const WIDTH: u32 = 500;
const FONT: &str = "sans-serif";

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub fn draw(chart: &Chart) -> Result<String> {
    let has_legend = chart.series.len() > 1;
    let legend_height = if has_legend { 26 } else { 0 };
    let plot_height = match chart.across {
        Some(_) => 240,
        None => (chart.labels.len() * (chart.series.len() * 16 + 12)) as u32,
    };
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, plot_height + legend_height + 100))
            .into_drawing_area();
        area.fill(&WHITE)?;
        let (legend, plot) = area
            .titled(&chart.title, (FONT, 20))?
            .split_vertically(legend_height);
        if has_legend {
            draw_legend(chart, &legend)?;
        }
        match &chart.across {
            Some(across) => draw_lines(chart, &plot, across)?,
            None => draw_bars(chart, &plot)?,
        }
        area.present()?;
    }
    Ok(svg)
}

fn draw_legend(chart: &Chart, area: &Area) -> Result<()> {
    for (index, (name, _)) in chart.series.iter().enumerate() {
        let left = 20 + (index * (WIDTH as usize - 30) / chart.series.len()) as i32;
        if chart.across.is_some() {
            let (dash, gap) = DASHES[index % 4];
            area.draw(&DashedPathElement::new(
                [(left, 13), (left + 28, 13)],
                dash,
                gap,
                line_style(index),
            ))?;
        } else {
            for style in bar_styles(index) {
                area.draw(&Rectangle::new([(left + 12, 7), (left + 28, 19)], style))?;
            }
        }
        area.draw(&Text::new(name.clone(), (left + 34, 13), left_aligned(15)))?;
    }
    Ok(())
}

/// A number on an axis: `1.5k`, `20M`.
fn tick(chart: &Chart, value: f64) -> String {
    let value = if chart.is_logarithmic {
        10f64.powf(value)
    } else {
        value
    };
    let (divisor, suffix) = [(1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(divisor, _)| value >= *divisor)
        .unwrap_or((1.0, ""));
    format!("{}{suffix}", (value / divisor * 10.0).round() / 10.0)
}

fn draw_bars(chart: &Chart, area: &Area) -> Result<()> {
    let longest_label = chart
        .labels
        .iter()
        .map(|label| label.chars().count())
        .max()
        .unwrap_or(0);
    let mut plot = ChartBuilder::on(area)
        .margin(8)
        .margin_right(24)
        .margin_left(longest_label as i32 * 7 + 16)
        .x_label_area_size(44)
        .build_cartesian_2d(0.0..chart.top() * 1.22, chart.labels.len() as f64..0.0)?;
    plot.configure_mesh()
        .disable_y_mesh()
        .light_line_style(TRANSPARENT)
        .x_labels(if chart.is_logarithmic { 10 } else { 7 })
        .x_label_formatter(&|value| {
            if value.fract() == 0.0 {
                tick(chart, *value)
            } else {
                String::new()
            }
        })
        .x_desc(chart.axis())
        .label_style((FONT, 15))
        .draw()?;
    let thickness = 0.76 / chart.series.len() as f64;
    for (index, (_, values)) in chart.series.iter().enumerate() {
        for (row, value) in values.iter().enumerate() {
            let top = row as f64 + 0.12 + index as f64 * thickness;
            let end = chart.scaled(*value);
            plot.draw_series(
                bar_styles(index)
                    .map(|style| Rectangle::new([(0.0, top), (end, top + thickness)], style)),
            )?;
            let number = Text::new(words::grouped(value), (5, 0), left_aligned(14));
            plot.draw_series([EmptyElement::at((end, top + thickness / 2.0)) + number])?;
        }
    }
    let (left, top) = area.get_base_pixel();
    for (row, label) in chart.labels.iter().enumerate() {
        let (x, y) = plot.backend_coord(&(0.0, row as f64 + 0.5));
        let style = left_aligned(15).pos(Pos::new(HPos::Right, VPos::Center));
        area.draw(&Text::new(label.clone(), (x - left - 6, y - top), style))?;
    }
    Ok(())
}

fn draw_lines(chart: &Chart, area: &Area, across: &str) -> Result<()> {
    let mut plot = ChartBuilder::on(area)
        .margin(10)
        .margin_right(24)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(0..chart.labels.len().max(2) - 1, 0.0..chart.top() * 1.1)?;
    plot.configure_mesh()
        .light_line_style(TRANSPARENT)
        .y_labels(6)
        .x_label_formatter(&|index| chart.labels.get(*index).cloned().unwrap_or_default())
        .y_label_formatter(&|value| tick(chart, *value))
        .x_desc(across)
        .y_desc(chart.axis())
        .label_style((FONT, 15))
        .draw()?;
    for (index, (_, values)) in chart.series.iter().enumerate() {
        let points = values.iter().map(|value| chart.scaled(*value)).enumerate();
        match DASHES[index % 4] {
            (_, 0) => plot.draw_series(LineSeries::new(points, line_style(index)))?,
            (dash, gap) => {
                plot.draw_series(DashedLineSeries::new(points, dash, gap, line_style(index)))?
            }
        };
    }
    Ok(())
}

fn left_aligned(size: u32) -> TextStyle<'static> {
    TextStyle::from((FONT, size)).pos(Pos::new(HPos::Left, VPos::Center))
}

/// A bar is drawn twice: its colour, and then its outline.
fn bar_styles(series: usize) -> [ShapeStyle; 2] {
    [COLOURS[series % 3].filled(), BLACK.into()]
}

/// The light colour is too faint for a line.
fn line_style(series: usize) -> ShapeStyle {
    COLOURS[[0, 1, 3, 0][series % 4]].stroke_width(2)
}
