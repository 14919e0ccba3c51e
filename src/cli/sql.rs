//! `sql`: prints the rows of a query as they come, and then what it had to read.

use std::io::Write;

use anyhow::Result;

use super::options::RowFormat;
use super::row_table::TableSink;
use crate::base::words;
use crate::home::Workbench;
use crate::sql::{self, LineSink, RowSink};

#[derive(clap::Args)]
pub struct Sql {
    #[arg(long, value_enum, default_value = "table")]
    format: RowFormat,
    #[command(flatten)]
    request: sql::Request,
}

pub fn run(workbench: &Workbench, args: Sql, out: &mut dyn Write) -> Result<()> {
    let mut sink: Box<dyn RowSink> = match args.format {
        RowFormat::Table => Box::new(TableSink::new(out)),
        format => Box::new(LineSink::new(format == RowFormat::Jsonl, out)),
    };
    let read = sql::run(workbench, &args.request, &mut *sink)?;
    sink.flush()?;
    if args.request.stats {
        let data = read.data_bytes.get();
        let footers = read.footer_bytes.get();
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
