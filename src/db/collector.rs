//! Gathers the rows of a scan into batches, and says which row a bad value is in.

use anyhow::Result;

use super::connection::BatchSink;
use crate::value::{BatchBuilder, Builder, Column};

pub struct Collector<'a> {
    batch: BatchBuilder,
    columns: &'a [Column],
    sink: BatchSink<'a>,
}

impl<'a> Collector<'a> {
    pub fn new(columns: &'a [Column], sink: BatchSink<'a>) -> Self {
        Self {
            batch: BatchBuilder::new(columns),
            columns,
            sink,
        }
    }

    /// Adds one row. `push` is called for each column, with its number and its builder.
    #[inline]
    pub fn row(&mut self, mut push: impl FnMut(usize, &mut Builder) -> Result<()>) -> Result<()> {
        for (index, builder) in self.batch.columns.iter_mut().enumerate() {
            if let Err(error) = push(index, builder) {
                refuse!(
                    Misfit,
                    "{}: {error}. Repair it, or keep it as it is with --map-column-java {}=String",
                    self.batch.locate(index),
                    self.columns[index].name
                );
            }
        }
        if self.batch.end_row() {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Hands on the rows that are waiting. Call it after the last row.
    pub fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() {
            Ok(())
        } else {
            (self.sink)(self.batch.finish()?)
        }
    }
}
