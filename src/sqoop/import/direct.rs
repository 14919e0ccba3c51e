//! `--direct`: the server's own bulk path, on the live database. It reads no dump file.
//!
//! On PostgreSQL that is one `COPY` to CSV, in the server's own spellings. Sqoop runs mysqldump for
//! MySQL and parses its output, which mangles rows; there, and on SQLite, we import in the ordinary
//! way.

use std::fs::File;

use anyhow::Result;

use super::mappers::Mapper;
use super::selection::Selection;
use crate::base::limits;
use crate::base::log::Log;
use crate::db::{Connection, Dialect};
use crate::format::{Format, text};
use crate::sqoop::options::Import;
use crate::sqoop::part::{Output, Task};
use crate::sqoop::split::Split;

/// Whether `--direct` was asked for, and the server can write these files by itself.
pub fn applies(options: &Import, database: &dyn Dialect, output: &Output, log: &Log) -> bool {
    if !options.files.direct {
        return false;
    }
    let text = &output.options.text.dialect;
    let is_plain_csv = output.options.format == Format::Text
        && text.line == b'\n'
        && text.enclose.is_none()
        && text.escape.is_none();
    let reshapes_rows = options.hive.is_wanted
        || options.hive.delimiter_replacement().is_some()
        || !options.files.map_column_java.is_empty()
        || options.increment.merge_key.is_some()
        || options.rows.boundary_query.is_some()
        || options.text.sets_null_non_string();
    let applies = database.has_copy() && is_plain_csv && !reshapes_rows;
    if !applies {
        log.note(
            "--direct is PostgreSQL's COPY to plain CSV, which this import cannot use, so it \
             runs in the ordinary way",
        );
    }
    applies
}

/// Writes the one part file, and notes in `output` that it is CSV.
pub fn copy(
    db: &mut dyn Connection,
    selection: &Selection,
    options: &Import,
    output: &mut Output,
    part_number: usize,
) -> Result<Mapper> {
    let typed = &output.options.text.dialect;
    let mut csv = text::Dialect::csv(typed.field);
    csv.null_string = if options.text.sets_null_string() {
        typed.null_string.clone()
    } else {
        String::new()
    };
    csv.null_other = csv.null_string.clone();
    let file = File::create(output.path(Task::Mapper(part_number)))?;
    let mut encoder = output.options.codec.unwrap_or_default().encoder(file)?;
    let mut buffer = Vec::new();
    let rows = db.copy_out(
        &selection.columns,
        &selection.source_and_filters(),
        &csv,
        &mut |row| {
            buffer.extend_from_slice(row);
            if buffer.len() >= limits::BATCH_BYTES {
                encoder.write_all(&buffer)?;
                buffer.clear();
            }
            Ok(())
        },
    )?;
    encoder.write_all(&buffer)?;
    encoder.finish()?;
    output.options.text.dialect = csv;
    Ok(Mapper::new(&Split::everything(), rows))
}
