//! `inspect`: what a file or a folder holds, and where its bytes go.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use arrow::datatypes::{Field, FieldRef};
use serde_json::{Value, json};

use super::options::TableFormat;
use super::terminal::width;
use crate::base::{disk, words};
use crate::format::text::CsvOptions;
use crate::format::{Anatomy, Dataset, Format, ReadOptions};
use crate::hdfs::cluster::{BLOCK_BYTES, NAMENODE_BYTES};
use crate::home::{Side, Workbench};
use crate::report::{self, Table};
use crate::row;
use crate::value::Kind;

/// Text and Markdown show this many parts of the map. JSON has them all.
const MAP_ROWS: usize = 80;

#[derive(clap::Args)]
pub struct Inspect {
    /// A file or a folder, local or hdfs:///
    path: String,
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    csv: CsvOptions,
}

fn type_name(field: &Field) -> String {
    Kind::of(field).map_or_else(|| field.data_type().to_string(), Kind::sql_name)
}

/// One file of what is inspected.
struct File {
    /// Its path inside the folder.
    name: String,
    format: Format,
    bytes: u64,
    anatomy: Anatomy,
}

/// Where the bytes go: the parts of a file, or the files of a folder.
struct Map {
    table: Table,
    json: Value,
}

pub fn run(workbench: &Workbench, inspect: Inspect, out: &mut dyn Write) -> Result<()> {
    let place = workbench.home.existing(&inspect.path, Side::Local)?;
    let options = ReadOptions {
        csv: inspect.csv,
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    let dataset = Dataset::open(&workbench.home, &place, &options)?;
    let mut files = Vec::new();
    for part in &dataset.parts {
        let below = &part.place.shown[place.shown.trim_end_matches('/').len()..];
        files.push(File {
            name: below.trim_start_matches('/').to_string(),
            format: part.format,
            bytes: disk::size(&part.place.path)?,
            anatomy: part.anatomy()?,
        });
    }
    let mut facts = common_facts(&place.shown, &files);
    let map = match &files[..] {
        [file] if !place.path.is_dir() => file_map(file, &mut facts),
        _ => folder_map(&files, &mut facts),
    };

    if inspect.format == TableFormat::Json {
        let column = |field: &FieldRef| json!({"name": field.name(), "type": type_name(field), "nullable": field.is_nullable()});
        facts["columns"] = dataset.schema.fields().iter().map(column).collect();
        facts["map"] = map.json;
        return Ok(writeln!(out, "{facts:#}")?);
    }
    let tables = [
        facts_table(&place.shown, &facts),
        columns_table(&dataset),
        shortened(map.table),
    ];
    let spell = |table: &Table| match inspect.format {
        TableFormat::Markdown => format!(
            "## {}\n\n{}",
            report::escape::markdown(&table.title),
            table.markdown()
        ),
        _ => format!("{}\n{}", table.title, table.text(Some(width()))),
    };
    Ok(write!(
        out,
        "{}",
        words::join(tables.iter().map(spell), "\n")
    )?)
}

fn common_facts(path: &str, files: &[File]) -> Value {
    let distinct = |fact: fn(&File) -> Option<String>| {
        words::join(files.iter().filter_map(fact).collect::<BTreeSet<_>>(), ", ")
    };
    let writers = distinct(|file| file.anatomy.writer.clone());
    json!({
        "path": path,
        "format": distinct(|file| json!(file.format).as_str().map(String::from)),
        "rows": files.iter().map(|file| file.anatomy.rows).sum::<u64>(),
        "bytes": files.iter().map(|file| file.bytes).sum::<u64>(),
        "codec": distinct(|file| Some(file.anatomy.codec.clone())),
        "writer": (!writers.is_empty()).then_some(writers),
    })
}

fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn file_map(file: &File, facts: &mut Value) -> Map {
    for (name, value) in &file.anatomy.header {
        facts[name.replace(' ', "_")] = json!(value);
    }
    let rows = file.anatomy.regions.iter().map(|region| {
        let name = "· ".repeat(region.depth) + &region.name;
        let share = share(region.bytes, file.bytes);
        row![name, region.offset, region.bytes, share, region.detail]
    });
    let headers = ["part", "offset", "bytes", "share", "holds"];
    Map {
        table: Table::new("map", "Where the bytes go", &headers, rows),
        json: json!(file.anatomy.regions),
    }
}

fn folder_map(files: &[File], facts: &mut Value) -> Map {
    facts["files"] = json!(files.len());
    facts["small_files"] = json!(files.iter().filter(|file| file.bytes < BLOCK_BYTES).count());
    facts["namenode_bytes"] = json!(files.len() as u64 * NAMENODE_BYTES);
    let total = files.iter().map(|file| file.bytes).sum();
    let rows = files.iter().map(|file| {
        row![
            file.name,
            file.bytes,
            share(file.bytes, total),
            file.anatomy.rows
        ]
    });
    let title = "Files (a small one is under a 128 MiB block)";
    let entry =
        |file: &File| json!({"name": file.name, "bytes": file.bytes, "rows": file.anatomy.rows});
    Map {
        table: Table::new("map", title, &["file", "bytes", "share", "rows"], rows),
        json: files.iter().map(entry).collect(),
    }
}

/// Keeps the start and the last two rows of a long map.
fn shortened(mut map: Table) -> Table {
    if map.rows.len() > MAP_ROWS {
        let hidden = map.rows.drain(MAP_ROWS - 3..map.rows.len() - 2).count();
        let mut gap = vec![format!("({hidden} more in JSON)")];
        gap.resize(map.headers.len(), String::new());
        map.rows.insert(MAP_ROWS - 3, gap);
    }
    map
}

fn facts_table(path: &str, facts: &Value) -> Table {
    let facts = facts.as_object().into_iter().flatten();
    let known = facts.filter(|(name, value)| *name != "path" && !value.is_null());
    let rows = known.map(|(name, value)| row![name.replace('_', " "), value]);
    Table::new("file", words::one_line(path, 200), &["fact", "value"], rows)
}

fn columns_table(dataset: &Dataset) -> Table {
    let rows = dataset.schema.fields().iter().map(|field| {
        let note = if dataset.partition_keys.contains(field.name()) {
            "partition"
        } else if field.is_nullable() {
            ""
        } else {
            "not null"
        };
        row![words::one_line(field.name(), 200), type_name(field), note]
    });
    Table::new("columns", "Columns", &["column", "type", "note"], rows)
}
