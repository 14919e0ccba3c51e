//! `cat`: prints the rows of a file or a folder, as they are read.

use std::io::Write;

use anyhow::Result;
use arrow::array::RecordBatch;

use super::options::RowFormat;
use super::row_table::{self, PAGE_ROWS};
use crate::base::parallel;
use crate::format::text::CsvOptions;
use crate::format::{Batches, Dataset, ReadOptions, Scan};
use crate::home::{Side, Workbench};
use crate::sql::{LineSink, RowSink};
use crate::value::{self, View, flatten};

#[derive(clap::Args)]
pub struct Cat {
    /// A file or a folder, local or hdfs:///
    path: String,
    /// Only these columns, in this order
    #[arg(long, value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// Stop after this many rows
    #[arg(long, short = 'n', value_name = "ROWS")]
    limit: Option<usize>,
    /// Read Avro with this schema (.avsc)
    #[arg(long, value_name = "FILE")]
    reader_schema: Option<String>,
    #[arg(long, value_enum, default_value = "table")]
    format: RowFormat,
    #[command(flatten)]
    csv: CsvOptions,
}

pub fn run(workbench: &Workbench, cat: Cat, out: &mut dyn Write) -> Result<()> {
    let home = &workbench.home;
    let options = ReadOptions {
        csv: cat.csv,
        reader_schema: home.read_if_named(&cat.reader_schema)?,
        row_limit: cat.limit,
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    let dataset = Dataset::open(home, &home.existing(&cat.path, Side::Local)?, &options)?;
    let scan = Scan {
        columns: cat.columns,
        ..Scan::default()
    };
    let schema = dataset.scanned_schema(&scan)?;
    let names: Vec<_> = value::names(&schema)
        .into_iter()
        .map(String::from)
        .collect();
    let batches = value::first_rows(dataset.read(&scan)?, cat.limit.unwrap_or(usize::MAX));
    match cat.format {
        RowFormat::Table => print_table(names, Box::new(batches), out),
        format => print_lines(
            &names,
            Box::new(batches),
            LineSink::new(format == RowFormat::Jsonl, out),
        ),
    }
}

fn print_lines(names: &[String], batches: Batches, mut sink: LineSink) -> Result<()> {
    sink.start(names)?;
    let LineSink { lines, out, .. } = sink;
    let texts = parallel::map_stream(batches, move |batch| {
        let cells = batch.num_rows() * batch.num_columns();
        let mut text = Vec::with_capacity(batch.get_array_memory_size() + 8 * cells);
        lines.write_batch(&batch, &mut text)?;
        Ok(text)
    });
    for text in texts {
        out.write_all(&text?)?;
    }
    Ok(())
}

fn print_table(names: Vec<String>, batches: Batches, out: &mut dyn Write) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let texts = parallel::map_stream(in_pages(batches), move |page| {
        let mut rows = Vec::new();
        for batch in page {
            let batch = flatten(&batch)?;
            let views = View::all(&batch)?;
            for row in 0..batch.num_rows() {
                rows.push(
                    views
                        .iter()
                        .map(|view| row_table::readable(view.get(row)))
                        .collect(),
                );
            }
        }
        Ok(row_table::page(&names, rows))
    });
    for text in texts {
        out.write_all(text?.as_bytes())?;
    }
    Ok(())
}

/// Regroups the rows into pages. With no rows at all there is one empty page, which shows the
/// headings.
fn in_pages(mut batches: Batches) -> impl Iterator<Item = Result<Vec<RecordBatch>>> + Send {
    let mut left_over = None;
    let mut is_first = true;
    std::iter::from_fn(move || {
        let mut page = Vec::new();
        let mut room = PAGE_ROWS;
        while room > 0
            && let Some(batch) = left_over.take().or_else(|| batches.next())
        {
            let batch = match batch {
                Ok(batch) => batch,
                Err(error) => return Some(Err(error)),
            };
            let taken = batch.num_rows().min(room);
            if taken < batch.num_rows() {
                left_over = Some(Ok(batch.slice(taken, batch.num_rows() - taken)));
            }
            page.push(batch.slice(0, taken));
            room -= taken;
        }
        (std::mem::take(&mut is_first) || room < PAGE_ROWS).then_some(Ok(page))
    })
}
