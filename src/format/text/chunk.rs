//! Cuts a stream of text into chunks of whole records, so that several cores can parse them.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs::Encoding;

use super::dialect::Dialect;
use super::split::{Record, Splitter};
use crate::base::limits;
use crate::format::codec::Codec;
use crate::format::meter::{Meter, Metered};
use crate::format::source::until_error;

const CHUNK_BYTES: usize = 1 << 20;

pub struct Chunk {
    pub text: String,
    pub first_line: usize,
}

impl Chunk {
    /// An error gains the record's line number.
    pub(super) fn each_record(
        &self,
        splitter: &Splitter,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let mut record = splitter.record(&self.text);
        let mut at = 0;
        while at < self.text.len() {
            let line = || {
                format!(
                    "line {}",
                    self.first_line + count_lines(&self.text.as_bytes()[..at], splitter)
                )
            };
            let end = splitter.split(at, true, &mut record).with_context(line)?;
            visit(&record).with_context(line)?;
            at = end.unwrap_or(self.text.len());
        }
        Ok(())
    }
}

fn count_lines(bytes: &[u8], splitter: &Splitter) -> usize {
    memchr::memchr_iter(splitter.dialect.line, bytes).count()
}

pub struct Chunker<R> {
    input: R,
    splitter: Splitter,
    left_over: Vec<u8>,
    line: usize,
}

impl<R: Read> Chunker<R> {
    /// `skipped` is the start of the input, which holds no records: a title and a header.
    pub fn new(mut input: R, splitter: &Splitter, skipped: usize) -> Result<Self> {
        let mut start = vec![0; skipped];
        input.read_exact(&mut start)?;
        Ok(Self {
            input,
            splitter: splitter.clone(),
            left_over: Vec::new(),
            line: 1 + count_lines(&start, splitter),
        })
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        let mut bytes = std::mem::take(&mut self.left_over);
        loop {
            // Doubling keeps the cost of one huge record linear.
            let wanted = CHUNK_BYTES.max(bytes.len());
            bytes.reserve(wanted);
            let is_last = self
                .input
                .by_ref()
                .take(wanted as u64)
                .read_to_end(&mut bytes)?
                < wanted;
            let lines_end = if is_last {
                bytes.len()
            } else {
                memchr::memrchr(self.splitter.dialect.line, &bytes).map_or(0, |at| at + 1)
            };
            let mut rest = bytes.split_off(lines_end);
            let mut text = self.utf8(bytes)?;
            if !is_last {
                let end = self.records_end(&text);
                rest.splice(..0, text.drain(end..).as_str().bytes());
            }
            if is_last || !text.is_empty() {
                let first_line = self.line;
                self.line += count_lines(text.as_bytes(), &self.splitter);
                self.left_over = rest;
                return Ok((!text.is_empty()).then_some(Chunk { text, first_line }));
            }
            if rest.len() >= limits::BLOCK_BYTES {
                refuse!(
                    OverLimit,
                    "line {}: a record is over the limit of {} bytes. Is a quote left open?",
                    self.line,
                    limits::BLOCK_BYTES
                );
            }
            bytes = rest;
        }
    }

    /// The end of the last whole record. A malformed one ends the search, and is reported when it
    /// is parsed.
    fn records_end(&self, text: &str) -> usize {
        let dialect = &self.splitter.dialect;
        let marks = [dialect.enclose, dialect.escape].into_iter().flatten();
        let Some(first_mark) = marks
            .filter_map(|mark| memchr::memchr(mark, text.as_bytes()))
            .min()
        else {
            return text.len();
        };
        let mut at = memchr::memrchr(dialect.line, &text.as_bytes()[..first_mark])
            .map_or(0, |line_end| line_end + 1);
        let mut record = self.splitter.record(text);
        loop {
            match self.splitter.split(at, false, &mut record) {
                Ok(Some(end)) => at = end,
                Ok(None) => return at,
                Err(_) => return text.len(),
            }
        }
    }

    fn utf8(&self, bytes: Vec<u8>) -> Result<String> {
        String::from_utf8(bytes).map_err(|error| {
            let line = self.line
                + count_lines(
                    &error.as_bytes()[..error.utf8_error().valid_up_to()],
                    &self.splitter,
                );
            refusal!(
                Malformed,
                "line {line} is not UTF-8 text. Save the file as UTF-8 (in Excel, \"CSV \
                 UTF-8\"), or name its encoding, as in --encoding windows-1252"
            )
        })
    }
}

/// A file's text as UTF-8, decompressed and without its byte-order mark.
pub fn decoded(
    path: &Path,
    encoding: Option<&'static Encoding>,
    meter: &Meter,
) -> Result<Box<dyn Read + Send>> {
    let plain = Codec::of_file(path)?.decoder(Metered::open(path, meter)?)?;
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Ok(Box::new(
        decoder
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(plain),
    ))
}

/// A file's text in pieces of whole records, from the byte `skipped` on.
pub fn record_chunks(
    path: &Path,
    encoding: Option<&'static Encoding>,
    splitter: &Splitter,
    skipped: usize,
    meter: &Meter,
) -> Result<impl Iterator<Item = Result<Chunk>> + use<>> {
    let mut chunks = Chunker::new(decoded(path, encoding, meter)?, splitter, skipped)?;
    Ok(until_error(move || chunks.next()))
}

/// A file's text in pieces of whole lines.
pub fn line_chunks(
    path: &Path,
    encoding: Option<&'static Encoding>,
    meter: &Meter,
) -> Result<impl Iterator<Item = Result<Chunk>> + use<>> {
    record_chunks(
        path,
        encoding,
        &Splitter::new(&Dialect::default()),
        0,
        meter,
    )
}
