//! Lab 11: a file that describes itself, and the changes that its schema can survive.

use crate::base::course::Course;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use serde_json::{Value, json};

use super::measure::{cell_text, check_specimen};
use super::{Bench, Experiment};
use crate::value::names;
use crate::db::sample;
use crate::format::avro::container::Blocks;
use crate::format::avro::AvroForm;
use crate::format::avro::encode_rows;
use crate::format::avro::full_name;
use crate::format::avro::obstacles;
use crate::format;
use crate::format::Format;
use crate::format::Meter;
use crate::format::ReadOptions;
use crate::format::WriteOptions;
use crate::home::Side;
use crate::report::Chart;
use crate::row;
use crate::base::words;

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

/// Each change to the `Sale` schema: its name, the field that it takes away, and the one that it adds.
pub fn changes() -> [(&'static str, &'static str, Value); 7] {
    [
        ("add channel, default", "", json!({"name": "channel", "type": ["null", "string"], "default": null})),
        ("add channel, no default", "", json!({"name": "channel", "type": "string"})),
        ("remove profit", "profit", Value::Null),
        ("rename store, alias", "store", json!({"name": "shop", "type": "string", "aliases": ["store"]})),
        ("rename store, no alias", "store", json!({"name": "shop", "type": "string"})),
        ("widen qty to double", "qty", json!({"name": "qty", "type": "double"})),
        ("narrow qty to int", "qty", json!({"name": "qty", "type": "int"})),
    ]
}

pub fn sale_schema(course: &Course) -> Result<String> {
    course.text("11-avro/sale.avsc")
}

pub fn changed_schema(old: &str, removed: &str, added: &Value) -> Result<String> {
    let mut schema: Value = serde_json::from_str(old)?;
    let kept = schema["fields"].as_array().into_iter().flatten().filter(|field| field["name"] != removed);
    schema["fields"] = kept.chain([added]).filter(|field| !field.is_null()).cloned().collect();
    Ok(format!("{schema:#}"))
}

fn compare_own(bench: &mut Bench, files: [&String; 2]) -> Result<()> {
    let [old, new] = [
        bench.workbench.home.read_text(files[0], Side::Local)?,
        bench.workbench.home.read_text(files[1], Side::Local)?,
    ];
    let found = [obstacles(&old, &new)?, obstacles(&new, &old)?];
    let directions = [
        "backward: the reader's schema on the writer's data",
        "forward: the writer's schema on the reader's data",
    ];
    let lines = directions
        .iter()
        .zip(&found)
        .map(|(direction, found)| row![direction, found.is_empty(), found.join("; ")]);
    bench.table("avro-own", "Your two schemas", &["direction", "reads", "why not"], lines);
    bench.figure("avro.own.backward", found[0].is_empty());
    bench.figure("avro.own.forward", found[1].is_empty());
    Ok(())
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        if let (Some(writer), Some(reader)) = (&self.writer_schema, &self.reader_schema) {
            return compare_own(bench, [writer, reader]);
        }
        let (sales, dir, schema) = (sample::sales(&bench.workbench.course)?, bench.dir.clone(), sale_schema(&bench.workbench.course)?);
        check_specimen(bench, "sales-9.avro", &sales)?;
        bench.supply("sales.csv")?;
        bench.write("sale.avsc", &schema)?;
        bench.write("sale-v2.avsc", changed_schema(&schema, "", &changes()[0].2)?)?;
        bench.show().convert(&format!("{dir}/sales.csv {dir}/sales.avro --writer-schema {dir}/sale.avsc"))?;
        bench
            .show()
            .convert(&format!("{dir}/sales.avro {dir}/evolved.jsonl --reader-schema {dir}/sale-v2.avsc"))?;
        let [read, defaulted] = bench
            .show()
            .numbers("SELECT COUNT(*), SUM(channel IS NULL) FROM t", &[("t", "evolved.jsonl")])?;

        let mut parts = Vec::new();
        for name in ["sales-9.avro", "sales.avro"] {
            let mut blocks = Blocks::open(&bench.path(name), &Meter::default())?;
            let (header, records) =
                (blocks.input.position, blocks.next()?.map(|block| block.bytes).unwrap_or_default());
            let (text, total) = (blocks.header.schema.len() as u64, bench.size(name)?);
            parts.push((
                [text, header - text, records.len() as u64, total - header - records.len() as u64, total],
                records,
                blocks.header.schema,
            ));
        }
        let labels = ["schema, as JSON", "rest of the header", "records", "block framing", "the file"];
        let lines =
            labels.iter().enumerate().map(|(index, label)| row![label, parts[0].0[index], parts[1].0[index]]);
        bench.table(
            "avro-bytes",
            "Bytes of the nine-row file",
            &["part", "the unit's writer", "written just now"],
            lines,
        );
        bench.chart(
            Chart::bars("avro-bytes", "Where the unit's Avro file spends its bytes", "bytes", &labels[..4])
                .with("bytes", parts[0].0[..4].to_vec()),
        );
        bench.figure("avro.full_name", full_name(&parts[0].2)?);
        bench.figure("avro.specimen.bytes", parts[0].0[4]);
        bench.figure("avro.specimen.record_bytes", parts[0].0[2]);
        bench.figure("avro.written.bytes", parts[1].0[4]);
        bench.figure("avro.evolved.records_defaulted", defaulted);
        bench.fact("records", read);
        bench.fact("has_same_records", parts[0].1 == parts[1].1);
        annotate(
            bench,
            &sales.slice((usize::from(self.record) - 1).min(sales.num_rows() - 1), 1),
            &schema,
            self.record,
        )?;
        evolve(bench, &sales, &schema)
    }
}

/// Fields follow one another with nothing between, so each can be encoded by itself.
fn annotate(bench: &mut Bench, record: &RecordBatch, schema: &str, number: u8) -> Result<()> {
    let (mut alone, mut lines): (Value, _) = (serde_json::from_str(schema)?, Vec::new());
    for (index, field) in alone["fields"].as_array().cloned().unwrap_or_default().into_iter().enumerate() {
        alone["fields"] = json!([field]);
        let bytes = encode_rows(record, &AvroForm::Given(alone.to_string()))?.concat();
        let hex = words::join(bytes.iter().map(|byte| format!("{byte:02x}")), " ");
        lines.push(row![field["name"], field["type"], cell_text(record, index, 0)?, hex]);
    }
    bench.table(
        "avro-record",
        format!("Record {number}: no names, no tags. Lengths and longs are zigzag, so n is stored as 2n"),
        &["field", "type", "value", "bytes"],
        lines,
    );
    Ok(())
}

/// Writes the rows under each schema, and really reads each file with the other.
fn evolve(bench: &mut Bench, sales: &RecordBatch, old: &str) -> Result<()> {
    let channel: ArrayRef = Arc::new(StringArray::from(vec!["till"; sales.num_rows()]));
    let columns = names(sales.schema_ref())
        .into_iter()
        .zip(sales.columns().iter().cloned())
        .chain([("channel", channel), ("shop", sales.column(1).clone())]);
    let (every_column, mut lines, mut reading) = (RecordBatch::try_from_iter(columns)?, Vec::new(), [0, 0]);
    for (index, (change, removed, added)) in changes().into_iter().enumerate() {
        let (new, file) = (changed_schema(old, removed, &added)?, format!("changes/{}.avro", index + 1));
        format::write_file(
            &bench.path(&file),
            &every_column,
            &WriteOptions { avro: AvroForm::Given(new.clone()), ..bench.write_options(Format::Avro) },
        )?;
        let mut outcomes = Vec::new();
        for (direction, (file, reader)) in
            [("sales.avro", new.as_str()), (&file, old)].into_iter().enumerate()
        {
            let read = bench
                .open(file, ReadOptions { reader_schema: Some(reader.to_string()), ..ReadOptions::default() })
                .and_then(|dataset| dataset.collect());
            let has_stores = |rows: &RecordBatch| {
                rows.column_by_name("shop").or(rows.column_by_name("store")) == Some(sales.column(1))
            };
            reading[direction] += usize::from(read.as_ref().is_ok_and(has_stores));
            outcomes.push(match read {
                Ok(rows) => (if has_stores(&rows) { "reads" } else { "reads the wrong values" }).to_string(),
                Err(error) => error
                    .root_cause()
                    .to_string()
                    .rsplit(": ")
                    .next()
                    .unwrap_or_default()
                    .replace("is not in the data and has no default", "is missing")
                    .replace(" cannot go from", ":"),
            });
        }
        lines.push(row![change, outcomes[0], outcomes[1]]);
    }
    bench.table(
        "avro-evolution",
        "Each change, really read both ways",
        &["change", "new schema, old data", "old schema, new data"],
        lines,
    );
    bench.figure("avro.changes.backward_compatible", reading[0]);
    bench.figure("avro.changes.forward_compatible", reading[1]);
    bench.fact("changes", changes().len());
    Ok(())
}
