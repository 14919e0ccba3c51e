//! Lab 11: a file that describes itself, and the changes that its schema can survive.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use serde::Deserialize;
use serde_json::{Value, json};

use super::bench::{Bench, Experiment};
use super::measure::{check_specimen, unless_refused};
use crate::base::course::Course;
use crate::base::refusal::Refusal;
use crate::base::words;
use crate::db::sample;
use crate::format::avro::container::Blocks;
use crate::format::avro::{Obstacle, full_name, obstacles, records};
use crate::format::{Meter, ReadOptions};
use crate::home::Side;
use crate::report::Chart;
use crate::row;
use crate::value;

/// The nine records, as `apache-avro` writes them.
const RECORDS: &str = "records.avro";

#[derive(clap::Args)]
pub struct Options {
    /// The record whose bytes to show
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=9))]
    record: u8,
    /// A schema of your own that data was written with (.avsc)
    #[arg(long, value_name = "FILE", requires = "reader_schema")]
    writer_schema: Option<String>,
    /// The schema that it is to be read with
    #[arg(long, value_name = "FILE", requires = "writer_schema")]
    reader_schema: Option<String>,
}

/// A change to the `Sale` schema.
pub struct Change {
    pub name: &'static str,
    removed_field: Option<&'static str>,
    added_field: Option<Value>,
}

impl Change {
    fn adding(name: &'static str, field: Value) -> Self {
        Self {
            name,
            removed_field: None,
            added_field: Some(field),
        }
    }

    fn replacing(name: &'static str, old_field: &'static str, field: Value) -> Self {
        Self {
            name,
            removed_field: Some(old_field),
            added_field: Some(field),
        }
    }

    fn add_channel() -> Self {
        Self::adding(
            "add channel, default",
            json!({"name": "channel", "type": ["null", "string"], "default": null}),
        )
    }

    pub fn apply(&self, schema: &str) -> Result<String> {
        let mut schema: Value = serde_json::from_str(schema)?;
        let fields = schema["fields"]
            .as_array_mut()
            .context("the Sale schema has no fields")?;
        fields.retain(|field| field["name"].as_str() != self.removed_field);
        if let Some(field) = &self.added_field {
            fields.push(field.clone());
        }
        Ok(format!("{schema:#}"))
    }
}

pub fn changes() -> [Change; 7] {
    [
        Change::add_channel(),
        Change::adding(
            "add channel, no default",
            json!({"name": "channel", "type": "string"}),
        ),
        Change {
            name: "remove profit",
            removed_field: Some("profit"),
            added_field: None,
        },
        Change::replacing(
            "rename store, alias",
            "store",
            json!({"name": "shop", "type": "string", "aliases": ["store"]}),
        ),
        Change::replacing(
            "rename store, no alias",
            "store",
            json!({"name": "shop", "type": "string"}),
        ),
        Change::replacing(
            "widen qty to double",
            "qty",
            json!({"name": "qty", "type": "double"}),
        ),
        Change::replacing(
            "narrow qty to int",
            "qty",
            json!({"name": "qty", "type": "int"}),
        ),
    ]
}

pub fn sale_schema(course: &Course) -> Result<String> {
    course.text("11-avro/sale.avsc")
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        if let (Some(writer), Some(reader)) = (&self.writer_schema, &self.reader_schema) {
            return compare_own_schemas(bench, writer, reader);
        }
        let sales = sample::sales(&bench.workbench.course)?;
        let schema = sale_schema(&bench.workbench.course)?;
        check_specimen(bench, "sales-9.avro", &sales)?;
        records::write(
            &bench.path(RECORDS),
            &schema,
            &sales,
            bench.workbench.clock.marker(),
        )?;
        bytes_table(bench)?;
        read_with_new_field(bench, &schema)?;
        record_table(bench, &sales, &schema, self.record)?;
        evolution_table(bench, &sales, &schema)
    }
}

fn compare_own_schemas(bench: &mut Bench, writer_file: &str, reader_file: &str) -> Result<()> {
    let old = bench.workbench.home.read_text(writer_file, Side::Local)?;
    let new = bench.workbench.home.read_text(reader_file, Side::Local)?;
    let backward = obstacles(&old, &new)?;
    let forward = obstacles(&new, &old)?;
    let line = |direction: &str, found: &[Obstacle]| {
        row![direction, found.is_empty(), words::join(found, "; ")]
    };
    let lines = [
        line(
            "backward: the reader's schema on the writer's data",
            &backward,
        ),
        line(
            "forward: the writer's schema on the reader's data",
            &forward,
        ),
    ];
    bench.table(
        "avro-own",
        "Your two schemas",
        &["direction", "reads", "why not"],
        lines,
    );
    bench.figure("avro.own.backward", backward.is_empty());
    bench.figure("avro.own.forward", forward.is_empty());
    Ok(())
}

/// An Avro file of one block, taken apart.
struct Dissected {
    schema: String,
    header_bytes: u64,
    records: Vec<u8>,
    file_bytes: u64,
}

impl Dissected {
    const PARTS: [&str; 4] = [
        "schema, as JSON",
        "rest of the header",
        "records",
        "block framing",
    ];

    fn open(bench: &Bench, name: &str) -> Result<Self> {
        let mut blocks = Blocks::open(&bench.path(name), &Meter::default())?;
        let header_bytes = blocks.input.position;
        let records = blocks
            .next_block()?
            .map(|block| block.bytes)
            .unwrap_or_default();
        Ok(Self {
            schema: blocks.header.schema,
            header_bytes,
            records,
            file_bytes: bench.size(name)?,
        })
    }

    /// The bytes in each of [`Self::PARTS`].
    fn part_bytes(&self) -> [u64; 4] {
        let schema = self.schema.len() as u64;
        let records = self.records.len() as u64;
        [
            schema,
            self.header_bytes - schema,
            records,
            self.file_bytes - self.header_bytes - records,
        ]
    }
}

fn bytes_table(bench: &mut Bench) -> Result<()> {
    let unit = Dissected::open(bench, "sales-9.avro")?;
    let written = Dissected::open(bench, RECORDS)?;
    let mut lines = Vec::new();
    for (part, (theirs, ours)) in Dissected::PARTS
        .iter()
        .zip(unit.part_bytes().iter().zip(written.part_bytes()))
    {
        lines.push(row![part, theirs, ours]);
    }
    lines.push(row!["the file", unit.file_bytes, written.file_bytes]);
    bench.table(
        "avro-bytes",
        "Bytes of the nine-row file",
        &["part", "the unit's writer", "written just now"],
        lines,
    );
    let chart = Chart::bars(
        "avro-bytes",
        "Where the unit's Avro file spends its bytes",
        "bytes",
        Dissected::PARTS,
    );
    bench.chart(chart.with("bytes", unit.part_bytes()));
    bench.figure("avro.full_name", full_name(&unit.schema)?);
    bench.figure("avro.specimen.bytes", unit.file_bytes);
    bench.figure("avro.specimen.record_bytes", unit.records.len());
    bench.figure("avro.written.bytes", written.file_bytes);
    bench.fact("has_same_records", unit.records == written.records);
    Ok(())
}

#[derive(PartialEq, Deserialize)]
struct Evolved {
    records: usize,
    defaulted: usize,
}

/// Reads the old records with a schema that has one more field. The commands that are shown do the
/// same, so that a student can repeat it.
fn read_with_new_field(bench: &mut Bench, schema: &str) -> Result<()> {
    let new_schema = Change::add_channel().apply(schema)?;
    let read = records::read(&bench.path(RECORDS), &new_schema)?;
    let defaulted = read
        .iter()
        .filter(|record| record.is_null("channel"))
        .count();
    let evolved = Evolved {
        records: read.len(),
        defaulted,
    };

    let dir = bench.dir.clone();
    bench.supply("sales.csv")?;
    bench.write("sale.avsc", schema)?;
    bench.write("sale-v2.avsc", new_schema)?;
    bench.show().convert(&format!(
        "{dir}/sales.csv {dir}/sales.avro --writer-schema {dir}/sale.avsc"
    ))?;
    bench.show().convert(&format!(
        "{dir}/sales.avro {dir}/evolved.jsonl --reader-schema {dir}/sale-v2.avsc"
    ))?;
    let query = "SELECT COUNT(*), SUM(channel IS NULL) FROM t";
    let by_commands: Evolved = bench.show().sql_one(query, &[("t", "evolved.jsonl")])?;
    require!(
        by_commands == evolved,
        CopyDiffers,
        "the commands read other records than Avro's own library did"
    );

    bench.figure("avro.evolved.records_defaulted", evolved.defaulted);
    bench.fact("records", evolved.records);
    Ok(())
}

fn record_table(bench: &mut Bench, sales: &RecordBatch, schema: &str, number: u8) -> Result<()> {
    let row = usize::from(number).min(sales.num_rows()) - 1;
    let lines = records::encode_fields(schema, sales, row)?
        .into_iter()
        .map(|field| {
            let hex = words::join(field.bytes.iter().map(|byte| format!("{byte:02x}")), " ");
            row![field.name, field.type_name, field.text, hex]
        });
    bench.table(
        "avro-record",
        format!(
            "Record {number}: no names, no tags. Lengths and longs are zigzag, so n is stored as 2n"
        ),
        &["field", "type", "value", "bytes"],
        lines,
    );
    Ok(())
}

/// What came of reading a file with another schema than its own.
enum Reading {
    Right,
    WrongValues,
    Refused(Vec<Obstacle>),
}

impl Reading {
    fn attempt(
        bench: &Bench,
        file: &str,
        writer: &str,
        reader: &str,
        stores: &ArrayRef,
    ) -> Result<Self> {
        let options = ReadOptions {
            reader_schema: Some(reader.to_string()),
            ..ReadOptions::default()
        };
        let Some(dataset) =
            unless_refused(&[Refusal::IncompatibleSchema], bench.open(file, options))?
        else {
            return obstacles(writer, reader).map(Self::Refused);
        };
        let rows = dataset.collect()?;
        let stores_read = rows.column_by_name("shop").or(rows.column_by_name("store"));
        Ok(if stores_read == Some(stores) {
            Self::Right
        } else {
            Self::WrongValues
        })
    }

    fn is_right(&self) -> bool {
        matches!(self, Self::Right)
    }

    fn text(&self) -> String {
        let brief = |obstacle: &Obstacle| match obstacle {
            Obstacle::MissingField { field } => format!("{field} is missing"),
            Obstacle::TypeChange { field, from, to } => format!("{field}: {from} to {to}"),
            Obstacle::Other(sentence) => sentence.clone(),
        };
        match self {
            Self::Right => "reads".into(),
            Self::WrongValues => "reads the wrong values".into(),
            Self::Refused(found) => words::join(found.iter().map(brief), "; "),
        }
    }
}

struct Trial {
    change: &'static str,
    /// The new schema on the old data.
    backward: Reading,
    /// The old schema on the new data.
    forward: Reading,
}

/// Writes the rows under each changed schema, and really reads each file with the other schema.
fn evolution_table(bench: &mut Bench, sales: &RecordBatch, old: &str) -> Result<()> {
    let stores = sales
        .column_by_name("store")
        .context("labs/data/sales.csv has no column store")?;
    let channels: ArrayRef = Arc::new(StringArray::from(vec!["till"; sales.num_rows()]));
    let columns = value::names(sales.schema_ref())
        .into_iter()
        .zip(sales.columns().iter().cloned());
    let every_column = RecordBatch::try_from_iter(
        columns.chain([("channel", channels), ("shop", stores.clone())]),
    )?;

    let mut trials = Vec::new();
    for (number, change) in (1..).zip(changes()) {
        let new = change.apply(old)?;
        let file = format!("changes/{number}.avro");
        records::write(
            &bench.path(&file),
            &new,
            &every_column,
            bench.workbench.clock.marker(),
        )?;
        trials.push(Trial {
            change: change.name,
            backward: Reading::attempt(bench, RECORDS, old, &new, stores)?,
            forward: Reading::attempt(bench, &file, &new, old, stores)?,
        });
    }
    bench.table(
        "avro-evolution",
        "Each change, really read both ways",
        &["change", "new schema, old data", "old schema, new data"],
        trials
            .iter()
            .map(|trial| row![trial.change, trial.backward.text(), trial.forward.text()]),
    );
    bench.figure(
        "avro.changes.backward_compatible",
        trials
            .iter()
            .filter(|trial| trial.backward.is_right())
            .count(),
    );
    bench.figure(
        "avro.changes.forward_compatible",
        trials
            .iter()
            .filter(|trial| trial.forward.is_right())
            .count(),
    );
    bench.fact("changes", trials.len());
    Ok(())
}
