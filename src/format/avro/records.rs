//! Avro files written and read one record at a time, by `apache-avro`. This is how an application
//! uses Avro.
//!
//! That library's reader ignores a field's aliases, and narrows a long to an int, which the
//! specification forbids. So [`read`] refuses what the specification refuses, and a renamed field
//! needs the bulk reader in `read.rs`.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use apache_avro::types::Value;
use apache_avro::writer::datum::GenericDatumWriter;
use apache_avro::{Reader, Schema, Writer};
use arrow::array::RecordBatch;

use super::resolve::check_readable;
use crate::base::clock::Marker;
use crate::base::disk;
use crate::value::{self, Cell, View};

/// One field of a record, as it stands in a file.
pub struct EncodedField {
    pub name: String,
    pub type_name: serde_json::Value,
    pub text: String,
    pub bytes: Vec<u8>,
}

/// A record that was read.
pub struct Record(Vec<(String, Value)>);

impl Record {
    pub fn is_null(&self, field: &str) -> bool {
        self.0.iter().any(|(name, value)| {
            name == field && matches!(value, Value::Union(_, inner) if **inner == Value::Null)
        })
    }
}

fn parse(schema: &str) -> Result<Schema> {
    Schema::parse_str(schema).context("not a valid Avro schema")
}

fn avro_value(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Bool(truth) => Value::Boolean(truth),
        Cell::Int(number) => Value::Long(number),
        Cell::Double(number) => Value::Double(number),
        other => Value::String(other.to_string()),
    }
}

/// Writes each row as a record. The schema takes its fields from the columns of the same names.
pub fn write(path: &Path, schema: &str, rows: &RecordBatch, marker: Marker) -> Result<()> {
    let schema = parse(schema)?;
    disk::create_folder(disk::parent(path))?;
    let mut writer = Writer::builder()
        .schema(&schema)
        .writer(File::create(path)?)
        .marker(marker)
        .build()?;
    let names = value::names(rows.schema_ref());
    let views = View::all(rows)?;
    for row in 0..rows.num_rows() {
        let fields = names
            .iter()
            .zip(&views)
            .map(|(name, view)| (name.to_string(), avro_value(view.get(row))));
        writer.append_value(Value::Record(fields.collect()).resolve(&schema)?)?;
    }
    writer.into_inner()?;
    Ok(())
}

/// Reads every record as `reader_schema` sees it. A field that the file lacks takes its default.
pub fn read(path: &Path, reader_schema: &str) -> Result<Vec<Record>> {
    let schema = parse(reader_schema)?;
    let reader = Reader::builder(File::open(path)?)
        .reader_schema(&schema)
        .build()?;
    check_readable(
        &serde_json::to_string(reader.writer_schema())?,
        reader_schema,
    )?;
    let record = |value| match value {
        Value::Record(fields) => Ok(Record(fields)),
        _ => refuse!(Unsupported, "the file holds values that are not records"),
    };
    reader.map(|value| record(value?)).collect()
}

/// The bytes of each field of one row. Fields follow one another with nothing between, so each can
/// be encoded alone.
pub fn encode_fields(schema: &str, rows: &RecordBatch, row: usize) -> Result<Vec<EncodedField>> {
    let Schema::Record(record) = parse(schema)? else {
        refuse!(Invalid, "the schema is not a record")
    };
    let names = value::names(rows.schema_ref());
    let mut encoded = Vec::new();
    for field in &record.fields {
        let view = View::column(rows, value::find(&names, &field.name, "the Avro schema")?)?;
        let value = avro_value(view.get(row)).resolve(&field.schema)?;
        encoded.push(EncodedField {
            name: field.name.clone(),
            type_name: serde_json::to_value(&field.schema)?,
            text: view.get(row).to_string(),
            bytes: GenericDatumWriter::builder(&field.schema)
                .build()?
                .write_value_to_vec(value)?,
        });
    }
    Ok(encoded)
}
