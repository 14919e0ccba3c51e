//! Gathers rows into batches.

use anyhow::Result;
use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;

use super::builder::Builder;
use super::cell::Cell;
use super::column::{Column, schema_of};
use super::view::View;
use crate::base::{limits, words};

/// Collects rows until there are enough for a batch.
pub struct BatchBuilder {
    schema: SchemaRef,
    pub columns: Vec<Builder>,
    rows: usize,
}

impl BatchBuilder {
    pub fn new(columns: &[Column]) -> Self {
        Self {
            schema: schema_of(columns),
            columns: columns
                .iter()
                .map(|column| Builder::new(column.kind))
                .collect(),
            rows: 0,
        }
    }

    /// Counts a row whose cells have been pushed, and says whether the batch is full.
    #[inline]
    pub fn end_row(&mut self) -> bool {
        self.rows += 1;
        self.rows >= limits::BATCH_ROWS
            || self.columns.iter().map(Builder::text_bytes).sum::<usize>() >= limits::BATCH_BYTES
    }

    pub fn push_row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<bool> {
        for (index, (builder, cell)) in self.columns.iter_mut().zip(cells).enumerate() {
            builder.push(cell).map_err(|error| {
                error.context(format!("column {}", self.schema.field(index).name()))
            })?;
        }
        Ok(self.end_row())
    }

    /// Names the row under way by its first value, for an error in the given column.
    #[cold]
    pub fn locate(&mut self, column: usize) -> String {
        let row = self.rows;
        let first = &mut self.columns[0];
        let value = first
            .finish()
            .ok()
            .filter(|array| array.len() > row)
            .map(|array| View::new(first.kind(), &array).get(row).to_string());
        let row = value.map_or("a row".to_string(), |value| {
            format!(
                "the row where {} is {}",
                self.schema.field(0).name(),
                words::one_line(&value, 40)
            )
        });
        format!("{row}, column {}", self.schema.field(column).name())
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn finish(&mut self) -> Result<RecordBatch> {
        let named = self.columns.iter_mut().zip(self.schema.fields());
        let arrays = named.map(|(builder, field)| {
            builder
                .finish()
                .map_err(|error| error.context(format!("column {}", field.name())))
        });
        let options =
            RecordBatchOptions::new().with_row_count(Some(std::mem::take(&mut self.rows)));
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            arrays.collect::<Result<_>>()?,
            &options,
        )?)
    }
}

/// The first `most` rows of a stream of batches. No batch after them is asked for.
pub fn first_rows(
    mut batches: impl Iterator<Item = Result<RecordBatch>>,
    mut most: usize,
) -> impl Iterator<Item = Result<RecordBatch>> {
    std::iter::from_fn(move || {
        if most == 0 {
            return None;
        }
        Some(batches.next()?.map(|batch| {
            let taken = batch.num_rows().min(most);
            most -= taken;
            batch.slice(0, taken)
        }))
    })
}

/// A batch in pieces of the size that a reader would hand over.
pub fn in_batches(batch: &RecordBatch) -> impl Iterator<Item = RecordBatch> {
    in_pieces(batch, limits::BATCH_ROWS)
}

pub fn in_pieces(batch: &RecordBatch, most_rows: usize) -> impl Iterator<Item = RecordBatch> {
    let rows = batch.num_rows();
    (0..rows)
        .step_by(most_rows)
        .map(move |start| batch.slice(start, most_rows.min(rows - start)))
}
