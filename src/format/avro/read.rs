//! Reads Avro rows into batches, and gives Sqoop's bare milliseconds their dates back.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::*;
use arrow_avro::reader::ReaderBuilder;
use arrow_avro::schema::AvroSchema;
use serde_json::Value;

use super::container::{Block, Blocks, Header, write_long};
use super::resolve::check_readable;
use super::schema::full_name;
use crate::base::{limits, parallel, words};
use crate::format::anatomy::Anatomy;
use crate::format::codec::Codec;
use crate::format::guard::decoding;
use crate::format::meter::Meter;
use crate::format::source::{Batches, Scan, Source, until_error};
use crate::value::{Kind, MICROS_A_DAY, jdbc, replace_columns};

fn row_reader(reader_schema: Option<&str>) -> ReaderBuilder {
    match reader_schema {
        Some(json) => ReaderBuilder::new().with_reader_schema(AvroSchema::new(json.to_string())),
        None => ReaderBuilder::new(),
    }
}

fn bare_header(schema: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Header::new(schema, Codec::None, [0; 16]).write(&mut bytes);
    bytes
}

/// The columns that rows of this schema decode to.
pub(super) fn arrow_schema(writer_schema: &str, reader_schema: Option<&str>) -> Result<SchemaRef> {
    let header = bare_header(writer_schema);
    let reader = decoding(|| row_reader(reader_schema).build(&header[..]))
        .context("the Avro schema cannot be used")?;
    Ok(reader.schema())
}

#[derive(Clone)]
pub struct AvroFile {
    path: PathBuf,
    header: Header,
    reader_schema: Option<String>,
    schema: SchemaRef,
}

impl AvroFile {
    pub fn open(path: &Path, reader_schema: Option<String>) -> Result<Self> {
        apache_avro::util::max_allocation_bytes(limits::BLOCK_BYTES);
        let header = Blocks::open(path, &Meter::default())?.header;
        if let Some(reader) = &reader_schema {
            check_readable(&header.schema, reader)?;
        }
        let decoded = arrow_schema(&header.schema, reader_schema.as_deref())?;
        let declared: Value =
            serde_json::from_str(reader_schema.as_ref().unwrap_or(&header.schema))?;
        let fields = decoded
            .fields()
            .iter()
            .enumerate()
            .map(|(index, field)| restored(field, &declared["fields"][index]));
        Ok(Self {
            path: path.to_path_buf(),
            schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())),
            header,
            reader_schema,
        })
    }

    /// Decodes several blocks as one. The block claims a row more than it has, so that bytes left
    /// over after the true count show as a further row or an error, where the library would loop
    /// for ever.
    fn decode(&self, blocks: Vec<Block>) -> Result<RecordBatch> {
        let mut rows = 0;
        let mut data = Vec::new();
        for mut block in blocks {
            decoding(|| self.header.codec.decompress(&mut block.bytes))
                .context("a block does not decompress: the file is damaged")?;
            rows += block.rows;
            if data.is_empty() {
                data = block.bytes
            } else {
                data.extend_from_slice(&block.bytes)
            }
        }
        require!(
            rows <= data.len() && (rows > 0 || data.is_empty()),
            Damaged,
            "a block's row count does not match its bytes: the file is damaged"
        );
        if rows == 0 {
            return Ok(RecordBatch::new_empty(self.schema.clone()));
        }
        let mut head = bare_header(&self.header.schema);
        write_long(rows as i64 + 1, &mut head);
        write_long(data.len() as i64, &mut head);
        let input = Cursor::new(head).chain(&data[..]).chain(&[0u8; 16][..]);
        let mut reader = decoding(|| {
            row_reader(self.reader_schema.as_deref())
                .with_batch_size(rows)
                .build(input)
        })?;
        let batch = decoding(|| reader.next().transpose())
            .context("its rows do not match its schema: the file is damaged")?
            .context("a block is empty")?;
        let has_ended = matches!(decoding(|| reader.next().transpose()), Ok(None));
        require!(
            batch.num_rows() == rows && has_ended,
            Damaged,
            "a block's row count does not match its bytes: the file is damaged"
        );
        replace_columns(&batch, self.schema.clone(), |index, array| {
            restore(array, self.schema.field(index).data_type())
        })
    }
}

/// A field with the name and type that its column had before Sqoop's form changed them.
fn restored(field: &Field, declared: &Value) -> Field {
    let name = declared["columnName"].as_str().unwrap_or(field.name());
    let kind = match (
        declared["sqlType"]
            .as_str()
            .and_then(|code| code.parse().ok()),
        field.data_type(),
    ) {
        (Some(jdbc::DATE), DataType::Int64) => Kind::Date,
        (Some(jdbc::TIME), DataType::Int64) => Kind::Time,
        (
            Some(jdbc::TIMESTAMP),
            DataType::Int64 | DataType::Timestamp(TimeUnit::Microsecond, _),
        ) => Kind::Timestamp,
        (Some(jdbc::NUMERIC | jdbc::DECIMAL), DataType::Utf8) => Kind::Number,
        _ => return Field::new(name, field.data_type().clone(), field.is_nullable()),
    };
    kind.field(name)
}

fn restore(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    const MILLIS_A_DAY: i64 = MICROS_A_DAY / 1000;
    let Some(millis) = array.as_primitive_opt::<Int64Type>() else {
        return Ok(arrow::compute::cast(array, to)?);
    };
    Ok(match to {
        // Real Sqoop writes midnight in its own zone, so the nearest midnight in UTC is the date
        // meant.
        DataType::Date32 => Arc::new(millis.unary::<_, Date32Type>(|ms| {
            ms.saturating_add(MILLIS_A_DAY / 2).div_euclid(MILLIS_A_DAY) as i32
        })),
        DataType::Time64(_) => Arc::new(
            millis.unary::<_, Time64MicrosecondType>(|ms| ms.rem_euclid(MILLIS_A_DAY) * 1000),
        ),
        DataType::Timestamp(..) => {
            Arc::new(millis.unary::<_, TimestampMicrosecondType>(|ms| ms.saturating_mul(1000)))
        }
        _ => array.clone(),
    })
}

impl Source for AvroFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let file = self.clone();
        let mut blocks = Blocks::open(&self.path, &scan.meter)?;
        let groups = until_error(move || {
            let mut group = Vec::new();
            let mut rows = 0;
            let mut bytes = 0;
            while rows < limits::BATCH_ROWS
                && bytes < limits::BATCH_BYTES / 4
                && let Some(block) = blocks.next_block()?
            {
                rows += block.rows;
                bytes += block.bytes.len();
                group.push(block);
            }
            Ok((!group.is_empty()).then_some(group))
        });
        Ok(Box::new(parallel::map_stream(groups, move |group| {
            file.decode(group)
        })))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let mut blocks = Blocks::open(&self.path, &Meter::default())?;
        let mut anatomy = Anatomy {
            codec: self.header.codec_name().replace("null", "none"),
            ..Anatomy::default()
        };
        if let Ok(name) = full_name(&self.header.schema) {
            anatomy.header.push(("record".into(), name));
        }
        anatomy
            .header
            .push(("schema".into(), self.header.schema.clone()));
        let mut start = blocks.input.position;
        anatomy.add(
            0,
            "header",
            0..start,
            format!(
                "{} of schema, and the sync marker",
                words::count(self.header.schema.len(), "byte")
            ),
        );
        while let Some(block) = blocks.next_block()? {
            let detail = format!(
                "{} in {}",
                words::count(block.rows, "row"),
                words::count(block.bytes.len(), "byte")
            );
            anatomy.add(
                0,
                format!("block {}", anatomy.regions.len() - 1),
                start..blocks.input.position,
                detail,
            );
            anatomy.rows += block.rows as u64;
            start = blocks.input.position;
        }
        Ok(anatomy)
    }
}
