//! The mappers: each runs the query for one split, and writes its rows to one part file.
//!
//! In Hadoop a mapper is a process on some machine of the cluster. Here it is a task. Each
//! connection has a thread, and the threads take the tasks one after another.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;

use super::mapping::Mapping;
use super::selection::Selection;
use crate::base::log::Log;
use crate::base::{parallel, words};
use crate::db::Connection;
use crate::sqoop::part::{Output, Task};
use crate::sqoop::split::Split;

/// What one mapper did.
pub struct Mapper {
    /// Its condition, as Sqoop would write it.
    pub range: String,
    pub rows: u64,
    /// Whether it read the rows whose split column is NULL.
    pub takes_nulls: bool,
}

impl Mapper {
    pub(super) fn new(split: &Split, rows: u64) -> Self {
        Self {
            range: split.range.clone(),
            rows,
            takes_nulls: split.takes_nulls,
        }
    }
}

/// What all the mappers of an import share.
pub struct Work<'a> {
    pub selection: &'a Selection,
    pub mapping: &'a Mapping,
    pub output: &'a Output,
    /// The number in the name of the first part file.
    pub first_part: usize,
}

impl Work<'_> {
    pub fn run(
        &self,
        pool: &mut [Box<dyn Connection>],
        splits: &[Split],
        log: &Log,
    ) -> Result<Vec<Mapper>> {
        let progress = log.progress(splits.len() as u64);
        let total = AtomicU64::new(0);
        parallel::run_pool(pool, splits.iter().enumerate(), |db, (index, split)| {
            let mut part = self.output.part(Task::Mapper(self.first_part + index))?;
            let mut rows = 0;
            db.scan(
                &self.selection.query(&split.condition),
                &self.mapping.scanned,
                &mut |batch| {
                    rows += batch.num_rows() as u64;
                    let so_far = total.fetch_add(batch.num_rows() as u64, Ordering::Relaxed);
                    progress.set_message(format!("mappers, {}", words::count(so_far, "row")));
                    part.write(&self.mapping.apply(&batch)?)
                },
            )?;
            part.finish()?;
            progress.inc(1);
            Ok(Mapper::new(split, rows))
        })
    }
}
