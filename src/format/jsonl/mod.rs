//! JSON Lines: one object a line. Writing is in `text`, which it shares with CSV.

mod shape;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use encoding_rs::Encoding;

use super::anatomy::Anatomy;
use super::codec::Codec;
use super::guard::decoding;
use super::meter::Meter;
use super::source::{Batches, ReadOptions, Scan, Source, until_error};
use super::text::{Chunk, decoded, line_chunks};
use crate::base::{disk, limits, parallel};
use shape::{ONE_OBJECT, Shape};

const CELLS_AT_ONCE: usize = 1 << 20;
/// So that the first few rows are shown in the types that the rest are likely to need.
const ROWS_PAST_LIMIT: usize = 1024;

pub fn is_json(path: &Path) -> Result<bool> {
    let mut head = Vec::new();
    decoded(path, None, &Meter::default())?
        .take(256)
        .read_to_end(&mut head)?;
    let is_named = disk::name(path).to_lowercase().contains(".json");
    match head.trim_ascii_start() {
        [b'[', ..] if is_named => refuse!(
            Unsupported,
            "it is one JSON array. Save it as JSON Lines, one object a line"
        ),
        [b'{', rest @ ..] => Ok(is_named || rest.trim_ascii_start().starts_with(b"\"")),
        _ => Ok(is_named),
    }
}

pub struct JsonFile {
    path: PathBuf,
    encoding: Option<&'static Encoding>,
    /// No more are looked at.
    most_rows: Option<usize>,
    schema: SchemaRef,
}

impl JsonFile {
    /// A wrong guess would round or drop values without an error, so only `--limit` shortens the
    /// survey.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let most_rows = options
            .row_limit
            .map(|rows| rows.saturating_add(ROWS_PAST_LIMIT));
        let file = Self {
            path: path.to_path_buf(),
            encoding: options.csv.encoding,
            most_rows,
            schema: Schema::empty().into(),
        };
        let survey_alone = |chunk: Chunk| Ok((survey(&chunk, Shape::object()).ok(), chunk));
        let mut shape = Shape::object();
        for surveyed in parallel::map_stream(file.chunks(&Meter::default())?, survey_alone) {
            let (found, chunk) = surveyed?;
            shape = match found.and_then(|found| shape.clone().merged(found)) {
                Some(merged) => merged,
                // Going over the chunk again, after all that came before it, settles it or finds
                // the line at fault.
                None => survey(&chunk, shape)?,
            };
        }
        let DataType::Struct(fields) = shape.field("").data_type().clone() else {
            refuse!(Malformed, "its lines are not objects")
        };
        Ok(Self {
            schema: Arc::new(Schema::new(fields)),
            ..file
        })
    }

    fn chunks(&self, meter: &Meter) -> Result<impl Iterator<Item = Result<Chunk>> + use<>> {
        let mut all = line_chunks(&self.path, self.encoding, meter)?;
        let mut left = self.most_rows;
        Ok(until_error(move || {
            let Some(left) = &mut left else {
                return all.next().transpose();
            };
            let mut chunk = if *left > 0 {
                all.next().transpose()?
            } else {
                None
            };
            if let Some(Chunk { text, .. }) = &mut chunk {
                let mut end = 0;
                for line in text.split_inclusive('\n') {
                    if *left == 0 {
                        break;
                    }
                    end += line.len();
                    *left -= usize::from(!line.trim().is_empty());
                }
                text.truncate(end);
            }
            Ok(chunk)
        }))
    }
}

fn survey(chunk: &Chunk, mut shape: Shape) -> Result<Shape> {
    let lines = (chunk.first_line..).zip(chunk.text.lines().map(str::trim));
    for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
        require!(
            line.starts_with('{') && line.ends_with('}'),
            Malformed,
            "line {number}: {ONE_OBJECT}"
        );
        shape
            .see(line, 0)
            .with_context(|| format!("line {number}"))?;
    }
    Ok(shape)
}

fn in_pieces(text: &str, lines: usize) -> impl Iterator<Item = String> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes())
        .skip(lines - 1)
        .step_by(lines);
    ends.chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end)..end].to_string())
}

/// Decodes whole JSON objects that follow one another, of which there are at most `most_rows`.
pub fn decode(schema: &SchemaRef, objects: &[u8], most_rows: usize) -> Result<RecordBatch> {
    let reader = arrow::json::ReaderBuilder::new(schema.clone()).with_coerce_primitive(true);
    let mut decoder = decoding(|| reader.with_batch_size(most_rows).build_decoder())?;
    let rest = &objects[decoding(|| decoder.decode(objects))?..];
    require!(
        rest.trim_ascii().is_empty(),
        Malformed,
        "a record holds more than one JSON object"
    );
    Ok(decoding(|| decoder.flush())?.unwrap_or_else(|| RecordBatch::new_empty(schema.clone())))
}

impl Source for JsonFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let schema = self.schema.clone();
        let chunks = self.chunks(&scan.meter)?;
        // The decoder makes room for every column of every row, and sparse lines are far shorter
        // than that.
        let most_rows =
            (CELLS_AT_ONCE / schema.flattened_fields().len().max(1)).clamp(1, limits::BATCH_ROWS);
        let pieces = parallel::flat_map_ok(chunks, move |chunk| {
            in_pieces(&chunk.text, most_rows).collect()
        });
        Ok(Box::new(parallel::map_stream(pieces, move |piece| {
            decode(&schema, piece.as_bytes(), most_rows)
        })))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let mut anatomy = Anatomy {
            rows: self.count_rows()?,
            codec: Codec::of_file(&self.path)?.name(),
            ..Anatomy::default()
        };
        anatomy.add(
            0,
            "rows",
            0..disk::size(&self.path)?,
            "every row repeats the column names",
        );
        Ok(anatomy)
    }
}
