//! `inspect`: what a file or a folder holds, and where its bytes go.

use std::io::Write;

use anyhow::Result;
use arrow::datatypes::Field;
use serde_json::json;

use super::options::TableFormat;
use super::terminal::width;
use crate::value::Kind;
use crate::format::text::CsvOptions;
use crate::format::Anatomy;
use crate::format::Dataset;
use crate::format::Format;
use crate::format::ReadOptions;
use crate::hdfs::cluster::BLOCK_BYTES;
use crate::hdfs::cluster::NAMENODE_BYTES;
use crate::home::Workbench;
use crate::home::Side;
use crate::report;
use crate::report::Table;
use crate::base::disk;
use crate::row;
use crate::base::words;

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

pub fn run(workbench: &Workbench, inspect: Inspect, out: &mut dyn Write) -> Result<()> {
    let place = workbench.home.existing(&inspect.path, Side::Local)?;
    let dataset = Dataset::open(
        &workbench.home,
        &place,
        &ReadOptions { csv: inspect.csv, log: workbench.log.clone(), ..ReadOptions::default() },
    )?;
    let anatomies = dataset.parts.iter().map(|part| part.anatomy()).collect::<Result<Vec<Anatomy>>>()?;
    let sizes = dataset.parts.iter().map(|part| disk::size(&part.place.path)).collect::<Result<Vec<_>>>()?;
    let distinct = |values: &mut dyn Iterator<Item = String>| {
        words::join(values.collect::<std::collections::BTreeSet<_>>(), ", ")
    };
    let format_name = |format: Format| json!(format).as_str().unwrap_or_default().to_string();
    let bytes: u64 = sizes.iter().sum();
    let mut facts = json!({
        "path": place.shown,
        "format": distinct(&mut dataset.parts.iter().map(|part| format_name(part.format))),
        "rows": anatomies.iter().map(|anatomy| anatomy.rows).sum::<u64>(),
        "bytes": bytes,
        "codec": distinct(&mut anatomies.iter().map(|anatomy| anatomy.codec.clone())),
        "writer": Some(distinct(&mut anatomies.iter().filter_map(|anatomy| anatomy.writer.clone()))).filter(|writers| !writers.is_empty()),
    });
    let share = |part: u64| format!("{:.1}%", 100.0 * part as f64 / bytes.max(1) as f64);
    let (mut map, listing) = if let (false, [anatomy]) = (place.path.is_dir(), &anatomies[..]) {
        anatomy.header.iter().for_each(|(name, value)| facts[name.replace(' ', "_")] = json!(value));
        let rows = anatomy.regions.iter().map(|it| {
            row!["· ".repeat(it.depth) + &it.name, it.offset, it.bytes, share(it.bytes), it.detail]
        });
        (
            Table::new("map", "Where the bytes go", &["part", "offset", "bytes", "share", "holds"], rows),
            json!(anatomy.regions),
        )
    } else {
        facts["files"] = json!(sizes.len());
        facts["small_files"] = json!(sizes.iter().filter(|size| **size < BLOCK_BYTES).count());
        facts["namenode_bytes"] = json!(sizes.len() as u64 * NAMENODE_BYTES);
        let names = dataset
            .parts
            .iter()
            .map(|part| part.place.shown[place.shown.trim_end_matches('/').len()..].trim_start_matches('/'));
        let files: Vec<_> = names
            .zip(&sizes)
            .zip(&anatomies)
            .map(|((name, size), anatomy)| (name, *size, anatomy.rows))
            .collect();
        let rows = files.iter().map(|(name, size, rows)| row![name, size, share(*size), rows]);
        let listing = files
            .iter()
            .map(|(name, size, rows)| json!({"name": name, "bytes": size, "rows": rows}))
            .collect();
        (
            Table::new(
                "map",
                "Files (a small one is under a 128 MiB block)",
                &["file", "bytes", "share", "rows"],
                rows,
            ),
            listing,
        )
    };
    let fields = dataset.schema.fields();
    if inspect.format == TableFormat::Json {
        facts["columns"] = fields.iter().map(|field| json!({"name": field.name(), "type": type_name(field), "nullable": field.is_nullable()})).collect();
        facts["map"] = listing;
        return Ok(writeln!(out, "{facts:#}")?);
    }
    if map.rows.len() > MAP_ROWS {
        let hidden = map.rows.drain(MAP_ROWS - 3..map.rows.len() - 2).count();
        let gap = std::iter::once(format!("({hidden} more in JSON)"))
            .chain(std::iter::repeat(String::new()))
            .take(map.headers.len());
        map.rows.insert(MAP_ROWS - 3, gap.collect());
    }
    let named = facts.as_object().into_iter().flatten().skip(1).filter(|(_, value)| !value.is_null());
    let role = |field: &Field| {
        if dataset.partition_keys.contains(field.name()) {
            "partition"
        } else if field.is_nullable() {
            ""
        } else {
            "not null"
        }
    };
    let tables = [
        Table::new(
            "file",
            words::one_line(&place.shown, 200),
            &["fact", "value"],
            named.map(|(name, value)| row![name.replace('_', " "), value]),
        ),
        Table::new(
            "columns",
            "Columns",
            &["column", "type", "note"],
            fields
                .iter()
                .map(|field| row![words::one_line(field.name(), 200), type_name(field), role(field)]),
        ),
        map,
    ];
    let spell = |table: &Table| match inspect.format {
        TableFormat::Markdown => {
            format!("## {}\n\n{}", report::escape::markdown(&table.title), table.markdown())
        }
        _ => format!("{}\n{}", table.title, table.text(Some(width()))),
    };
    Ok(write!(out, "{}", words::join(tables.iter().map(spell), "\n"))?)
}
