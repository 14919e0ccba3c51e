//! `--direct`: the server's own bulk path, on the live database. It reads no dump file.
//!
//! On PostgreSQL that is one `COPY` to CSV, in the server's own spellings. Sqoop runs mysqldump for MySQL and
//! parses its output, which mangles rows; there, and on SQLite, we import in the ordinary way.

use std::fs::File;

use anyhow::Result;

use super::part::Output;
use super::selection::Selection;
use crate::value::Column;
use crate::value::Kind;
use crate::db::Database;
use crate::db::Engine;
use crate::format::Format;
use crate::format::text::Dialect;
use crate::base::log::Log;
use crate::sqoop::args::Args;
use crate::base::limits;
use crate::base::words;

pub fn applies(args: &Args, engine: Engine, output: &Output, log: &Log) -> bool {
    let dialect = &output.options.text.dialect;
    let reshaping = [
        "hive-import",
        "map-column-java",
        "merge-key",
        "boundary-query",
        "hive-drop-import-delims",
        "hive-delims-replacement",
        "null-non-string",
    ];
    let is_plain_csv = output.options.format == Format::Text
        && dialect.line == b'\n'
        && dialect.enclose.is_none()
        && dialect.escape.is_none();
    let applies = engine == Engine::Postgres && is_plain_csv && !reshaping.iter().any(|flag| args.has(flag));
    if args.has("direct") && !applies {
        log.note("--direct is PostgreSQL's COPY to plain CSV, which this import cannot use, so it runs in the ordinary way");
    }
    args.has("direct") && applies
}

/// Writes the one part file, and gives its rows.
pub fn copy(
    db: &mut dyn Database,
    selection: &Selection,
    args: &Args,
    output: &mut Output,
    number: usize,
) -> Result<u64> {
    let (engine, typed) = (selection.engine, &output.options.text.dialect);
    let null = if args.has("null-string") { typed.null_string.clone() } else { String::new() };
    let dialect =
        Dialect { null_string: null.clone(), null_other: null.clone(), ..Dialect::csv(typed.field) };
    let select = |column: &Column| {
        format!(
            "{}({}{})",
            if column.kind == Kind::Bool { "upper" } else { "" },
            engine.quote(&column.name),
            if column.kind == Kind::Bool { "::text" } else { "" }
        )
    };
    let query = format!(
        "SELECT {} FROM {}",
        words::join(selection.columns.iter().map(select), ", "),
        selection.rows()
    );
    let statement = format!(
        "COPY ({query}) TO STDOUT (FORMAT csv, DELIMITER {}, NULL {})",
        engine.string(&char::from(dialect.field).to_string()),
        engine.string(&null)
    );
    let (file, mut buffer) = (File::create(output.path('m', number))?, Vec::new());
    let mut encoder = output.options.codec.unwrap_or_default().encoder(file)?;
    let rows = db.copy_out(&statement, &mut |row| {
        buffer.extend_from_slice(row);
        Ok(if buffer.len() >= limits::BATCH_BYTES {
            encoder.write_all(&std::mem::take(&mut buffer))
        } else {
            Ok(())
        }?)
    })?;
    encoder.write_all(&buffer)?;
    encoder.finish()?;
    output.options.text.dialect = dialect;
    Ok(rows)
}
