//! `cat` and `sql`: rows to standard output, as they come.

use std::io::Write;

use anyhow::Result;

use crate::value;
use crate::value::Cell;
use crate::value::Style;
use crate::value::View;
use crate::value::flatten;
use crate::format::text::CsvOptions;
use crate::format;
use crate::format::Dataset;
use crate::format::ReadOptions;
use crate::format::Scan;
use crate::home::Workbench;
use crate::home::Side;
use crate::report::Table;
use crate::sql;
use crate::sql::LineSink;
use crate::sql::RowSink;
use crate::base::parallel;
use crate::base::words;

/// A table's columns are sized a page at a time, so that a long one still streams.
const PAGE_ROWS: usize = 1000;
const CELL_CHARS: usize = 2000;
/// Each becomes a string of its own, which is far larger than its place in a batch.
const CELLS_AT_ONCE: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum RowFormat {
    Table,
    Csv,
    Jsonl,
}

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

#[derive(clap::Args)]
pub struct Sql {
    #[arg(long, value_enum, default_value = "table")]
    format: RowFormat,
    #[command(flatten)]
    request: sql::Request,
}

fn readable(cell: Cell) -> String {
    match cell {
        Cell::Null => cell.to_string(),
        Cell::Text(text) | Cell::Json(text) | Cell::Number(text) => words::one_line(text, CELL_CHARS),
        // Flume's events are bytes that are nearly always text, and a person wants to read them.
        Cell::Bytes(bytes) => match std::str::from_utf8(bytes) {
            Ok(text) if !text.contains(char::is_control) => readable(Cell::Text(text)),
            _ => readable(Cell::Text(&format!("0x{cell}"))),
        },
        _ => cell.text(Style::Plain),
    }
}

struct TableSink<'a> {
    out: &'a mut dyn Write,
    page: Table,
    has_printed: bool,
}

impl<'a> TableSink<'a> {
    fn new(out: &'a mut dyn Write) -> Self {
        Self { out, page: Table::default(), has_printed: false }
    }

    fn push(&mut self, row: Vec<String>) -> Result<()> {
        self.page.rows.push(row);
        if self.page.rows.len() >= PAGE_ROWS { self.flush() } else { Ok(()) }
    }
}

impl RowSink for TableSink<'_> {
    fn start(&mut self, names: &[String]) -> Result<()> {
        self.page.headers = names.iter().map(|name| words::one_line(name, usize::MAX)).collect();
        Ok(())
    }

    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.push(cells.iter().copied().map(readable).collect())
    }

    fn flush(&mut self) -> Result<()> {
        if !self.page.headers.is_empty() && (!self.has_printed || !self.page.rows.is_empty()) {
            self.out.write_all(self.page.text(None).as_bytes())?;
            (self.page.rows, self.has_printed) = (Vec::new(), true);
        }
        Ok(())
    }
}

pub fn cat(workbench: &Workbench, cat: Cat, out: &mut dyn Write) -> Result<()> {
    let reader_schema = workbench.home.read_if_named(&cat.reader_schema)?;
    let options = ReadOptions {
        csv: cat.csv,
        reader_schema,
        row_limit: cat.limit,
        log: workbench.log,
        ..ReadOptions::default()
    };
    let dataset = Dataset::open(&workbench.home, &workbench.home.existing(&cat.path, Side::Local)?, &options)?;
    let (scan, mut left) =
        (Scan { columns: cat.columns, ..Scan::default() }, cat.limit.unwrap_or(usize::MAX));
    let names: Vec<_> =
        value::names(&*dataset.scanned_schema(&scan)?).into_iter().map(String::from).collect();
    let mut all = dataset.read(&scan)?;
    let batches = std::iter::from_fn(move || {
        let batch = if left == 0 { None } else { all.next() };
        batch.map(|batch| {
            batch
                .map(|batch| batch.slice(0, batch.num_rows().min(left)))
                .inspect(|batch| left -= batch.num_rows())
        })
    });
    if cat.format != RowFormat::Table {
        let mut sink = LineSink::new(cat.format == RowFormat::Jsonl, out);
        sink.start(&names)?;
        let LineSink { lines, out, .. } = sink;
        let mut spelt = parallel::map_stream(batches, move |batch| {
            let mut text = Vec::with_capacity(
                batch.get_array_memory_size() + 8 * batch.num_rows() * batch.num_columns(),
            );
            lines.write_batch(&batch, &mut text).map(|()| text)
        });
        return spelt.try_for_each(|text| Ok(out.write_all(&text?)?));
    }
    let mut printer = TableSink::new(out);
    printer.start(&names)?;
    let spell = |batch| {
        let batch = flatten(&batch)?;
        let views = View::all(&batch)?;
        let spell_row = |row| views.iter().map(|view| readable(view.get(row))).collect();
        Ok((0..batch.num_rows()).map(spell_row).collect::<Vec<_>>())
    };
    let piece_rows = (CELLS_AT_ONCE / names.len().max(1)).max(1);
    let pieces = parallel::flat_map_ok(batches, move |batch| format::in_pieces(&batch, piece_rows).collect());
    for rows in parallel::map_stream(pieces, spell) {
        rows?.into_iter().try_for_each(|row| printer.push(row))?;
    }
    printer.flush()
}

pub fn sql(workbench: &Workbench, sql: Sql, out: &mut dyn Write) -> Result<()> {
    let mut sink: Box<dyn RowSink> = match sql.format {
        RowFormat::Table => Box::new(TableSink::new(out)),
        format => Box::new(LineSink::new(format == RowFormat::Jsonl, out)),
    };
    let read = sql::run(workbench, &sql.request, &mut *sink)?;
    sink.flush()?;
    if sql.request.stats {
        let (data, footers) = (read.data_bytes.get(), read.footer_bytes.get());
        workbench.log.info(format_args!(
            "Read {}: {} of data and {} of Parquet footers",
            words::count(data + footers, "byte"),
            words::grouped(data),
            words::grouped(footers)
        ));
        workbench.log.info(format_args!(
            "Files: {} read, {} skipped. Row groups: {} read, {} skipped",
            read.files_read.get(),
            read.files_skipped.get(),
            read.groups_read.get(),
            read.groups_skipped.get()
        ));
    }
    Ok(())
}
