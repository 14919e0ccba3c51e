//! Every figure, table and chart as files for an instructor, and the comparison of two such sets.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::figure::{Figure, agree};
use super::findings::Report;
use super::table::Table;
use super::{escape, svg};
use crate::format::text::{Lines, TextOptions};
use crate::row;
use crate::value::{Cell, Column, Kind};

/// Cells that a spreadsheet shows as they are.
pub fn csv(headers: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let lines = Lines::delimited(
        headers
            .iter()
            .map(|name| Column::new(name, Kind::Text))
            .collect(),
        &TextOptions::csv(b','),
    );
    let mut out = Vec::new();
    lines.write_header(&mut out)?;
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| escape::spreadsheet(cell)).collect();
        lines.write_row(
            &cells
                .iter()
                .map(|cell| {
                    if cell.is_empty() {
                        Cell::Null
                    } else {
                        Cell::Text(cell)
                    }
                })
                .collect::<Vec<_>>(),
            &mut out,
        )?;
    }
    Ok(out)
}

/// The versions that decide how many bytes a file has.
pub fn manifest() -> Value {
    let locked = |name: &str| {
        include_str!("../../Cargo.lock")
            .split(&format!("name = \"{name}\""))
            .nth(1)
            .and_then(|entry| entry.split('"').nth(1))
    };
    let writers: serde_json::Map<_, _> = [
        "parquet",
        "arrow-avro",
        "apache-avro",
        "orc-rust",
        "snap",
        "flate2",
        "zstd-sys",
    ]
    .into_iter()
    .map(|name| (name.into(), json!(locked(name))))
    .collect();
    json!({
        "ingestlab": env!("CARGO_PKG_VERSION"),
        "writers": writers,
        "sqlite": rusqlite::version(),
        "specimens": {"pyarrow": "25.0.1", "fastavro": "1.16.0"},
    })
}

/// Paths and contents.
pub fn files(reports: &[Report]) -> Result<Vec<(String, Vec<u8>)>> {
    let figures: Vec<&Figure> = reports.iter().flat_map(|report| &report.figures).collect();
    let plain = |value: &Value| {
        if value.is_null() {
            String::new()
        } else {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        }
    };
    let rows = figures.iter().map(|it| {
        [
            json!(it.id),
            json!(it.lab),
            it.value.clone(),
            it.published.clone(),
            json!(it.verdict),
            json!(it.source),
        ]
        .iter()
        .map(plain)
        .collect()
    });
    let mut files = vec![
        (
            "figures.json".to_string(),
            format!("{:#}\n", json!(figures)).into_bytes(),
        ),
        (
            "figures.csv".to_string(),
            csv(
                &["id", "lab", "value", "published", "verdict", "source"],
                rows,
            )?,
        ),
    ];
    for report in reports {
        for table in &report.tables {
            files.push((
                format!("tables/{}.md", table.id),
                table.markdown().into_bytes(),
            ));
            files.push((
                format!("tables/{}.tex", table.id),
                table.latex().into_bytes(),
            ));
        }
        for chart in &report.charts {
            files.push((
                format!("charts/{}.svg", chart.id),
                svg::draw(chart)?.into_bytes(),
            ));
        }
    }
    Ok(files)
}

/// The figures that differ from those in `old_json`, or that only one side has.
pub fn moved(old_json: &str, figures: &[&Figure]) -> Result<Table> {
    #[derive(serde::Deserialize)]
    struct Old {
        id: String,
        value: Value,
    }
    let old: Vec<Old> =
        serde_json::from_str(old_json).context("it is not the output of figures --format json")?;
    let before = |id: &str| old.iter().find(|old| old.id == id).map(|old| &old.value);
    let changed = figures
        .iter()
        .filter(|figure| before(&figure.id).is_none_or(|value| !agree(value, &figure.value, 0.0)));
    let gone = old
        .iter()
        .filter(|old| !figures.iter().any(|figure| figure.id == old.id));
    let rows = changed
        .map(|figure| row![figure.id, before(&figure.id), figure.value])
        .chain(gone.map(|old| row![old.id, old.value, Value::Null]));
    Ok(Table::new(
        "moved",
        "Figures that moved",
        &["figure", "before", "now"],
        rows,
    ))
}
