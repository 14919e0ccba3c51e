//! Finds the columns and types of a text file that comes with no layout.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::chunk::{Chunk, decoded, record_chunks};
use super::column_type::ColumnType;
use super::csv_options::CsvOptions;
use super::guess::Guess;
use super::sniff::{self, Shape};
use super::split::Splitter;
use crate::base::log::Log;
use crate::base::{disk, parallel, words};
use crate::format::meter::Meter;
use crate::value::Column;

/// All that a reader must know about a text file.
pub struct Survey {
    pub splitter: Splitter,
    /// The bytes before the first row of data.
    pub skipped: usize,
    pub columns: Vec<Column>,
    /// `None` where the layout was known, and nothing had to be guessed.
    pub types: Option<Vec<ColumnType>>,
    pub is_lines: bool,
}

pub fn of(
    path: &Path,
    options: &CsvOptions,
    sample_rows: Option<usize>,
    log: &Log,
) -> Result<Survey> {
    let shape = shape_of(path, options, log)?;
    let guesses = guess_types(path, &shape, options, sample_rows)?;
    let mut columns = Vec::new();
    let mut types = Vec::new();
    for (index, (heading, guess)) in shape.names.iter().zip(&guesses).enumerate() {
        let name = if heading.is_empty() {
            format!("column_{}", index + 1)
        } else {
            heading.clone()
        };
        let is_stray = shape.has_header && heading.is_empty() && !guess.has_text;
        let column_type = if is_stray {
            ColumnType::Dropped
        } else {
            guess.settle(&name)?
        };
        if let Some(value) = guess.spoiler() {
            log.note(format_args!(
                "column {name} is read as text, because it holds {}",
                words::excerpt(value)
            ));
        }
        columns.push(Column::new(&name, column_type.kind()));
        types.push(column_type);
    }
    Ok(Survey {
        splitter: shape.splitter,
        skipped: shape.skipped,
        columns,
        types: Some(types),
        is_lines: shape.is_lines,
    })
}

fn shape_of(path: &Path, options: &CsvOptions, log: &Log) -> Result<Shape> {
    let mut sample = Vec::new();
    decoded(path, options.encoding, &Meter::default())?
        .take(sniff::SAMPLE_BYTES as u64)
        .read_to_end(&mut sample)?;
    // Bytes that are not UTF-8 are reported with their line when they are read. Until then, offsets
    // must hold.
    let sample: String = sample
        .utf8_chunks()
        .map(|part| part.valid().to_string() + &"?".repeat(part.invalid().len()))
        .collect();
    let shape = sniff::sniff(&sample, &disk::name(path), options, log)?;
    if sample[..shape.skipped].contains('?') {
        // Nothing reads the header again, so this is the one chance to report such bytes in it.
        record_chunks(
            path,
            options.encoding,
            &shape.splitter,
            0,
            &Meter::default(),
        )?
        .next()
        .transpose()?;
    }
    Ok(shape)
}

/// Looks at every row, or at whole chunks until it has seen `sample_rows` and no reading is in
/// doubt.
fn guess_types(
    path: &Path,
    shape: &Shape,
    options: &CsvOptions,
    sample_rows: Option<usize>,
) -> Result<Vec<Guess>> {
    let mut guesses = vec![Guess::new(options, shape.splitter.dialect.field); shape.names.len()];
    if shape.is_lines {
        return Ok(guesses);
    }
    let splitter = shape.splitter.clone();
    let has_header = shape.skipped > 0;
    let fresh = guesses.clone();
    let survey_chunk = move |chunk: Chunk| {
        let mut guesses = fresh.clone();
        let mut rows = 0;
        chunk.each_record(&splitter, |record| {
            if !record.is_blank() {
                splitter.check_width(record, guesses.len(), has_header)?;
                for (guess, field) in guesses.iter_mut().zip(record.fields()) {
                    guess.see(field.text);
                }
                rows += 1;
            }
            Ok(())
        })?;
        Ok((guesses, rows))
    };
    let chunks = record_chunks(
        path,
        options.encoding,
        &shape.splitter,
        shape.skipped,
        &Meter::default(),
    )?;
    // Other cores would run ahead, past the end of a sample.
    let surveyed: Box<dyn Iterator<Item = _>> = match sample_rows {
        Some(_) => Box::new(chunks.map(move |chunk| survey_chunk(chunk?))),
        None => Box::new(parallel::map_stream(chunks, survey_chunk)),
    };
    let mut rows_left = sample_rows.unwrap_or(usize::MAX);
    for outcome in surveyed {
        let (found, rows) = outcome?;
        for (guess, later) in guesses.iter_mut().zip(found) {
            guess.merge(later);
        }
        rows_left = rows_left.saturating_sub(rows);
        if rows_left == 0 && !guesses.iter().any(Guess::is_disputed) {
            break;
        }
    }
    Ok(guesses)
}
