//! Tables as pairs. There are three ways to store one:
//!
//! - columns named `key` and `value` become those two Writables;
//! - an import has row numbers for keys, and Sqoop's generated records for values;
//! - any other table has row numbers for keys and a JSON object in each `Text` value, which Hadoop
//!   and Spark can read without a class of ours. The header's metadata keeps the column types.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{FieldRef, Schema, SchemaRef};

use super::container::{Header, PairReader, PairWriter};
use super::writable::{Writable, read_sqoop_record, write_sqoop_record};
use crate::base::log::Log;
use crate::base::{disk, limits, parallel, words};
use crate::format::anatomy::Anatomy;
use crate::format::codec::Codec;
use crate::format::hadoop::take_text;
use crate::format::jsonl;
use crate::format::layout::Layout;
use crate::format::meter::Meter;
use crate::format::source::{Batches, Scan, Source, until_error};
use crate::format::text::Lines;
use crate::format::writer::{WriteOptions, Writer};
use crate::value::{
    self, BatchBuilder, Cell, Column, Kind, View, flatten, replace_columns, schema_of,
};

const COLUMNS_KEY: &str = "ingestlab.columns";

#[derive(Clone, Copy)]
enum Form {
    Pair(Writable, Writable),
    Sqoop,
    Json,
}

#[derive(Clone)]
pub struct SequenceRows {
    path: PathBuf,
    columns: Vec<Column>,
    form: Form,
}

impl SequenceRows {
    pub fn open(path: &Path, layout: Option<Layout>, log: &Log) -> Result<Self> {
        let header = PairReader::open(path, &Meter::default())?.header;
        let key = Writable::of_class(&header.key_class);
        let value = Writable::of_class(&header.value_class);
        let (form, columns) = match (layout, header.metadata.get(COLUMNS_KEY)) {
            (_, Some(json)) => (
                Form::Json,
                serde_json::from_str(json).context("the column list in its header is damaged")?,
            ),
            (Some(layout), _) if value == Writable::Unknown => (Form::Sqoop, layout.columns),
            _ => {
                if value == Writable::Unknown {
                    log.note(format_args!(
                        "{}: only the Java class {} can decode its values, so they are read as \
                         bytes",
                        disk::name(path),
                        header.value_class
                    ));
                }
                (
                    Form::Pair(key, value),
                    vec![
                        Column::new("key", key.kind()),
                        Column::new("value", value.kind()),
                    ],
                )
            }
        };
        Ok(Self {
            path: path.to_path_buf(),
            columns,
            form,
        })
    }

    fn read_pairs(&self, pairs: &mut PairReader) -> Result<Option<RecordBatch>> {
        let mut batch = BatchBuilder::new(&self.columns);
        while let Some((key, value)) = pairs.next_pair()? {
            match self.form {
                Form::Pair(first, second) => first
                    .read(key, &mut batch.columns[0])
                    .and_then(|()| second.read(value, &mut batch.columns[1])),
                _ => read_sqoop_record(value, &mut batch.columns),
            }?;
            if batch.end_row() {
                break;
            }
        }
        (!batch.is_empty()).then(|| batch.finish()).transpose()
    }
}

/// The values of the next records, a line each, and how many they are.
fn read_objects(pairs: &mut PairReader) -> Result<Option<(Vec<u8>, usize)>> {
    let mut objects = Vec::new();
    let mut rows = 0;
    while rows < limits::BATCH_ROWS
        && objects.len() < limits::BATCH_BYTES
        && let Some((_, mut value)) = pairs.next_pair()?
    {
        objects.extend_from_slice(take_text(&mut value)?);
        objects.push(b'\n');
        rows += 1;
    }
    Ok((rows > 0).then_some((objects, rows)))
}

impl Source for SequenceRows {
    fn schema(&self) -> SchemaRef {
        schema_of(&self.columns)
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let file = self.clone();
        let mut pairs = PairReader::open(&self.path, &scan.meter)?;
        let Form::Json = self.form else {
            return Ok(Box::new(until_error(move || file.read_pairs(&mut pairs))));
        };
        let schema = self.schema();
        let pieces = until_error(move || read_objects(&mut pairs));
        Ok(Box::new(parallel::map_stream(
            pieces,
            move |(objects, rows)| jsonl::decode(&schema, &objects, rows),
        )))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let mut pairs = PairReader::open(&self.path, &Meter::default())?;
        let header = pairs.header.clone();
        let mut anatomy = Anatomy {
            codec: header.codec.name(),
            ..Anatomy::default()
        };
        let mode = if header.codec == Codec::None {
            "none".into()
        } else {
            format!("{:?}", header.compression).to_lowercase()
        };
        anatomy.header = vec![
            ("key class".into(), header.key_class.clone()),
            ("value class".into(), header.value_class.clone()),
            ("compression".into(), mode),
        ];
        anatomy.header.extend(header.metadata.clone());
        let mut start = pairs.position();
        let mut records = 0;
        let unit = if header.has_blocks() { "block" } else { "run" };
        anatomy.add(0, "header", 0..start, "class names and the sync marker");
        loop {
            let has_record = pairs.next_pair()?.is_some();
            let sync = pairs.last_sync.filter(|sync| *sync > start && has_record);
            if let Some(end) = sync
                .or((!has_record).then(|| pairs.position()))
                .filter(|end| *end > start)
            {
                anatomy.add(
                    0,
                    format!("{unit} {}", anatomy.regions.len() - 1),
                    start..end,
                    words::count(records, "record"),
                );
                start = end;
                records = 0;
            }
            if !has_record {
                return Ok(anatomy);
            }
            anatomy.rows += 1;
            records += 1;
        }
    }
}

pub struct RowWriter {
    file: File,
    pairs: PairWriter,
    form: Form,
    kinds: Vec<Kind>,
    json: Lines,
    rows: i64,
}

impl RowWriter {
    pub fn new(file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        let columns = Column::all_of(schema);
        let names = value::names(schema);
        let kinds = columns.iter().map(|column| column.kind).collect::<Vec<_>>();
        let class = |kind| Writable::class_for(kind).unwrap_or_default();
        let (form, key_class, value_class) = match (&options.sequence.sqoop_class, &kinds[..]) {
            (Some(generated), _) => (Form::Sqoop, class(Kind::Long), generated.clone()),
            (_, [key, value])
                if names == ["key", "value"]
                    && !class(*key).is_empty()
                    && !class(*value).is_empty() =>
            {
                (
                    Form::Pair(Writable::Typed(*key), Writable::Typed(*value)),
                    class(*key),
                    class(*value),
                )
            }
            _ => (Form::Json, class(Kind::Long), class(Kind::Text)),
        };
        let metadata = matches!(form, Form::Json)
            .then(|| serde_json::to_string(&columns).map(|json| (COLUMNS_KEY.to_string(), json)))
            .transpose()?;
        let codec = options.codec.unwrap_or_default();
        let compression = options.sequence.compression;
        let header = Header {
            key_class,
            value_class,
            codec,
            compression,
            metadata: metadata.into_iter().collect(),
            marker: options.marker,
        };
        Ok(Self {
            file,
            pairs: PairWriter::new(header),
            form,
            kinds,
            json: Lines::json(&names),
            rows: 0,
        })
    }

    /// A line of JSON for each row. A nested value is kept as a string, which is how its column is
    /// read back.
    fn objects(&self, flat: &RecordBatch) -> Result<String> {
        let as_stored = |field: &FieldRef| match Kind::of(field) {
            Some(Kind::Json) => Kind::Text.field(field.name()).into(),
            _ => field.clone(),
        };
        let stored = Schema::new(
            flat.schema_ref()
                .fields()
                .iter()
                .map(as_stored)
                .collect::<Vec<_>>(),
        );
        let mut lines = Vec::new();
        self.json.write_batch(
            &replace_columns(flat, stored.into(), |_, array| Ok(array.clone()))?,
            &mut lines,
        )?;
        Ok(String::from_utf8(lines)?)
    }
}

impl Writer for RowWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let flat = flatten(batch)?;
        let views = View::all(&flat)?;
        let objects = if let Form::Json = self.form {
            self.objects(&flat)?
        } else {
            String::new()
        };
        let mut key = Vec::new();
        let mut value = Vec::new();
        let mut objects = objects.lines();
        for row in 0..flat.num_rows() {
            key.clear();
            value.clear();
            let (key_kind, key_cell) = match self.form {
                Form::Pair(..) => (self.kinds[0], views[0].get(row)),
                _ => (Kind::Long, Cell::Int(self.rows)),
            };
            let written =
                Writable::write(key_kind, key_cell, &mut key).and_then(|()| match self.form {
                    Form::Pair(..) => Writable::write(self.kinds[1], views[1].get(row), &mut value),
                    Form::Sqoop => write_sqoop_record(&self.kinds, &views, row, &mut value),
                    Form::Json => Writable::write(
                        Kind::Text,
                        objects.next().map_or(Cell::Null, Cell::Text),
                        &mut value,
                    ),
                });
            self.rows += 1;
            written.with_context(|| format!("row {}", self.rows))?;
            self.pairs.append(&key, &value)?;
        }
        Ok(self.pairs.drain(&mut self.file)?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.pairs.end_block()?;
        Ok(self.pairs.drain(&mut self.file)?)
    }
}
