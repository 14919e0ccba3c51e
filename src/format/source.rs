//! The trait that each format's reader implements, and the options that a reader takes.

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use super::anatomy::Anatomy;
use super::filter::Filter;
use super::layout::Layout;
use super::meter::Meter;
use super::text::CsvOptions;
use crate::base::log::Log;

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// How to understand a file.
#[derive(Clone, Default)]
pub struct ReadOptions {
    pub csv: CsvOptions,
    /// The columns and delimiters of text files, whatever the metastore says of them.
    pub text_layout: Option<Layout>,
    /// The same, for any schemaless file that the metastore does not know.
    pub fallback_layout: Option<Layout>,
    /// An Avro schema, as JSON, to resolve Avro files against.
    pub reader_schema: Option<String>,
    /// Guess a CSV's types from its first rows, not from all. A later misfit is a
    /// `Refusal::WrongGuess`.
    pub guesses_from_sample: bool,
    /// No more rows than this will be read, so no more need be looked at.
    pub row_limit: Option<usize>,
    pub log: Log,
}

impl ReadOptions {
    /// For files that were written just now, and are not in the metastore yet.
    pub fn laid_out(layout: Layout, log: &Log) -> Self {
        Self {
            text_layout: Some(layout.clone()),
            fallback_layout: Some(layout),
            log: log.clone(),
            ..Self::default()
        }
    }
}

/// What to read of it. A source may return more than was asked for, never less.
#[derive(Clone, Default)]
pub struct Scan {
    pub columns: Option<Vec<String>>,
    pub filters: Vec<Filter>,
    pub meter: Meter,
}

/// An opened file. It holds the schema, but no file handle.
pub trait Source: Send + Sync {
    fn schema(&self) -> SchemaRef;
    fn read(&self, scan: &Scan) -> Result<Batches>;
    fn anatomy(&self) -> Result<Anatomy>;

    fn count_rows(&self) -> Result<u64> {
        self.read(&Scan {
            columns: Some(Vec::new()),
            ..Scan::default()
        })?
        .map(|batch| Ok(batch?.num_rows() as u64))
        .sum()
    }
}

/// Turns a fallible `next` into an iterator that ends at its first error.
pub fn until_error<T>(
    mut next: impl FnMut() -> Result<Option<T>> + Send,
) -> impl Iterator<Item = Result<T>> + Send {
    let mut has_failed = false;
    std::iter::from_fn(move || {
        let item = if has_failed { None } else { next().transpose() };
        has_failed |= matches!(item, Some(Err(_)));
        item
    })
}
