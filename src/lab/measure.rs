//! The arithmetic and the checks that several labs share.

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::row::{RowConverter, SortField};
use serde_json::json;

use super::bench::Bench;
use crate::base::refusal::Refusal;
use crate::base::words;
use crate::format::text::CsvOptions;
use crate::format::{Dataset, ReadOptions, Scan};
use crate::home::Side;
use crate::value::{self, flatten};

/// A lab holds a student's file in memory, so it takes only the start of a long one.
const OWN_ROWS: usize = 200_000;
const OWN_BYTES: usize = 256 << 20;

pub fn rounded(value: f64, places: i32) -> f64 {
    (value * 10f64.powi(places)).round() / 10f64.powi(places)
}

pub fn ratio(top: u64, bottom: u64) -> f64 {
    rounded(top as f64 / bottom.max(1) as f64, 1)
}

pub fn percent(part: u64, whole: u64) -> f64 {
    ratio(100 * part, whole)
}

pub fn times(top: u64, bottom: u64) -> String {
    format!("{}x", words::grouped(format!("{:.1}", ratio(top, bottom))))
}

/// `None` if a command was refused for one of the reasons that the lab is showing. Any other error
/// is passed on.
pub fn unless_refused<T>(expected: &[Refusal], outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if Refusal::of(&error).is_some_and(|kind| expected.contains(&kind)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The number of different values in each column.
pub fn distinct_values(batch: &RecordBatch) -> Result<Vec<usize>> {
    let count = |array: &arrow::array::ArrayRef| {
        let rows = RowConverter::new(vec![SortField::new(array.data_type().clone())])?
            .convert_columns(std::slice::from_ref(array))?;
        Ok(rows.iter().collect::<foldhash::HashSet<_>>().len())
    };
    batch.columns().iter().map(count).collect()
}

/// Whether one of the unit's files holds exactly these rows. If not, the bench is told.
pub fn check_specimen(bench: &mut Bench, name: &str, rows: &RecordBatch) -> Result<()> {
    bench.supply(name)?;
    let held = bench.read(name)?;
    bench.has_stale_specimen |= held.columns() != rows.columns();
    Ok(())
}

/// The first rows of a student's file.
pub fn own_rows(bench: &mut Bench, file: &str, csv: CsvOptions) -> Result<RecordBatch> {
    let home = &bench.workbench.home;
    let options = ReadOptions {
        csv,
        row_limit: Some(OWN_ROWS),
        log: bench.user_log.clone(),
        ..ReadOptions::default()
    };
    let dataset = Dataset::open(home, &home.existing(file, Side::Local)?, &options)?;
    let mut batches = Vec::new();
    let mut rows = 0;
    let mut bytes = 0;
    let mut all = dataset.read(&Scan::default())?;
    while rows < OWN_ROWS
        && bytes < OWN_BYTES
        && let Some(batch) = all.next()
    {
        let batch = flatten(&batch?)?;
        batches.push(batch.slice(0, batch.num_rows().min(OWN_ROWS - rows)));
        rows = OWN_ROWS.min(rows + batch.num_rows());
        bytes += batch.get_array_memory_size();
    }
    require!(rows > 0, Invalid, "{file} has no rows to measure");
    bench.fact(
        "own",
        json!({"rows": rows, "is_cut": rows == OWN_ROWS || bytes >= OWN_BYTES}),
    );
    Ok(arrow::compute::concat_batches(
        batches[0].schema_ref(),
        &batches,
    )?)
}

/// The number of different values in one column.
pub fn distinct_in(batch: &RecordBatch, column: &str) -> Result<usize> {
    let index = value::find(&value::names(batch.schema_ref()), column, "the lab's rows")?;
    Ok(distinct_values(&batch.project(&[index])?)?
        .into_iter()
        .sum())
}
