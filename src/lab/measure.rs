//! The arithmetic and the options that several labs share.

use anyhow::Result;
use arrow::array::RecordBatch;
use serde_json::{Value, json};

use super::Bench;
use crate::value::View;
use crate::value::flatten;
use crate::format::text::CsvOptions;
use crate::format::Dataset;
use crate::format::ReadOptions;
use crate::format::Scan;
use crate::home::Side;
use crate::base::words;
use crate::base::words::shell_word;

/// A lab holds a student's file in memory, so it takes only the start of a long one.
pub const OWN_ROWS: usize = 200_000;

/// A printed number as a figure: whole if it can be.
pub fn number(text: &str) -> Value {
    text.parse::<f64>()
        .map_or(Value::Null, |value| if value.fract() == 0.0 { json!(value as i64) } else { json!(value) })
}

pub fn whole(value: &Value) -> u64 {
    value.as_f64().unwrap_or(0.0).round() as u64
}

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

pub fn rupees(amount: &Value) -> String {
    format!("₹{}", crate::report::shown(amount))
}

pub fn distinct_values(batch: &RecordBatch) -> Result<Vec<usize>> {
    let count = |array: &arrow::array::ArrayRef| {
        let rows =
            arrow::row::RowConverter::new(vec![arrow::row::SortField::new(array.data_type().clone())])?
                .convert_columns(std::slice::from_ref(array))?;
        Ok(rows.iter().collect::<foldhash::HashSet<_>>().len())
    };
    batch.columns().iter().map(count).collect()
}

/// Whether one of the unit's files holds exactly these rows. If not, the bench is told.
pub fn check_specimen(bench: &mut Bench, name: &str, rows: &RecordBatch) -> Result<()> {
    bench.supply(name)?;
    let held = bench.open(name, ReadOptions::default())?.collect()?;
    bench.has_stale_specimen |= held.columns() != rows.columns();
    Ok(())
}

/// The first rows of a student's file.
pub fn own_rows(bench: &mut Bench, file: &str, csv: CsvOptions) -> Result<RecordBatch> {
    let (home, options) =
        (&bench.workbench.home, ReadOptions { csv, row_limit: Some(OWN_ROWS), log: bench.user_log.clone(), ..ReadOptions::default() });
    let dataset = Dataset::open(home, &home.existing(file, Side::Local)?, &options)?;
    let (mut batches, mut rows, mut bytes, mut all) = (Vec::new(), 0, 0, dataset.read(&Scan::default())?);
    while rows < OWN_ROWS
        && bytes < 256 << 20
        && let Some(batch) = all.next()
    {
        let batch = flatten(&batch?)?;
        batches.push(batch.slice(0, batch.num_rows().min(OWN_ROWS - rows)));
        (rows, bytes) = (OWN_ROWS.min(rows + batch.num_rows()), bytes + batch.get_array_memory_size());
    }
    anyhow::ensure!(rows > 0, "{file} has no rows to measure");
    bench.fact("own", json!({"rows": rows, "is_cut": rows == OWN_ROWS || bytes >= 256 << 20}));
    Ok(arrow::compute::concat_batches(batches[0].schema_ref(), &batches)?)
}

pub fn cell_text(batch: &RecordBatch, column: usize, row: usize) -> Result<String> {
    Ok(View::column(batch, column)?.get(row).to_string())
}

/// A database of the student's own.
#[derive(clap::Args)]
pub struct Server {
    /// A JDBC URL to use in place of the lab's own SQLite database
    #[arg(long, value_name = "URL")]
    pub connect: Option<String>,
    #[arg(long, requires = "connect")]
    pub username: Option<String>,
    /// As Sqoop takes it: in HDFS, or file:///
    #[arg(long, requires = "connect", value_name = "FILE")]
    pub password_file: Option<String>,
}

impl Server {
    /// Sqoop's flags for it, if one was named.
    pub fn flags(&self) -> Option<String> {
        let flags = [
            ("connect", &self.connect),
            ("username", &self.username),
            ("password-file", &self.password_file),
        ];
        self.connect.as_ref().map(|_| {
            words::join(
                flags
                    .iter()
                    .filter_map(|(flag, value)| Some(format!("--{flag} {}", shell_word(value.as_ref()?)))),
                " ",
            )
        })
    }
}
