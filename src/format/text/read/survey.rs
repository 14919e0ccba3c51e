//! Finds the columns and types of a text file that comes with no layout.

use std::io::Read;

use anyhow::Result;

use super::{TextFile, decoded};
use crate::value::Column;
use crate::value::Kind;
use crate::format::Meter;
use crate::format::text::chunk::Chunk;
use crate::format::text::chunk::Chunker;
use crate::format::text::guess::Guess;
use crate::format::text::column_type::ColumnType;
use crate::format::text::CsvOptions;
use crate::format::text::sniff;
use crate::base::disk;
use crate::base::parallel;
use crate::base::words;

impl TextFile {
    pub(super) fn guess_layout(&mut self, options: &CsvOptions, sample_rows: Option<usize>) -> Result<()> {
        let mut sample = Vec::new();
        decoded(&self.path, self.encoding, &Meter::default())?
            .take(sniff::SAMPLE_BYTES as u64)
            .read_to_end(&mut sample)?;
        // Bytes that are not UTF-8 are reported with their line when they are read. Until then, offsets must hold.
        let sample: String = sample
            .utf8_chunks()
            .map(|part| part.valid().to_string() + &"?".repeat(part.invalid().len()))
            .collect();
        let shape = sniff::sniff(&sample, &disk::name(&self.path), options, &self.log)?;
        (self.splitter, self.skipped, self.is_lines) = (shape.splitter, shape.skipped, shape.is_lines);
        self.columns = shape.names.iter().map(|name| Column::new(name, Kind::Text)).collect();
        if sample[..self.skipped].contains('?') {
            let mut header =
                Chunker::new(decoded(&self.path, self.encoding, &Meter::default())?, &self.splitter, 0)?;
            header.next()?;
        }
        let guesses = self.survey(options, sample_rows)?;
        let mut types = Vec::new();
        for (index, (column, guess)) in self.columns.iter_mut().zip(&guesses).enumerate() {
            let is_stray = shape.has_header && column.name.is_empty() && !guess.has_text;
            let name =
                if column.name.is_empty() { format!("column_{}", index + 1) } else { column.name.clone() };
            let reading = if is_stray { ColumnType::Dropped } else { guess.settle(&name)? };
            if let Some(value) = guess.spoiler() {
                self.log.note(format_args!(
                    "column {name} is read as text, because it holds {}",
                    words::excerpt(value)
                ));
            }
            *column = Column::new(&name, reading.kind());
            types.push(reading);
        }
        self.types = Some(types);
        Ok(())
    }

    /// Looks at every row, or at whole chunks until it has seen `sample_rows` and no reading is in doubt.
    fn survey(&self, options: &CsvOptions, sample_rows: Option<usize>) -> Result<Vec<Guess>> {
        let mut guesses = vec![Guess::new(options, self.splitter.dialect.field); self.columns.len()];
        if self.is_lines {
            return Ok(guesses);
        }
        let (file, fresh) = (self.clone(), guesses.clone());
        let survey_chunk = move |chunk: Chunk| {
            let (mut guesses, mut rows) = (fresh.clone(), 0);
            chunk.each_record(&file.splitter, |record| {
                if !record.is_blank() {
                    file.check_width(record)?;
                    let fields = record.fields();
                    guesses.iter_mut().zip(fields).for_each(|(guess, field)| guess.see(field.text));
                    rows += 1;
                }
                Ok(())
            })?;
            Ok((guesses, rows))
        };
        let mut left = sample_rows.unwrap_or(usize::MAX);
        let chunks = self.chunks(&Meter::default())?;
        // Other cores would run ahead, past the end of a sample.
        let all: Box<dyn Iterator<Item = _>> = match sample_rows {
            Some(_) => Box::new(chunks.map(move |chunk| survey_chunk(chunk?))),
            None => Box::new(parallel::map_stream(chunks, survey_chunk)),
        };
        for surveyed in all {
            let (found, rows) = surveyed?;
            guesses.iter_mut().zip(found).for_each(|(guess, later)| guess.merge(later));
            left = left.saturating_sub(rows);
            if left == 0 && !guesses.iter().any(Guess::is_disputed) {
                break;
            }
        }
        Ok(guesses)
    }
}
