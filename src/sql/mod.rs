//! `sql`: SQLite's SQL over landed files.
//!
//! Each file or folder is a virtual table (`table`). SQLite tells it which columns and conditions
//! the query has, and so it opens only the partitions, row groups and columns that matter. A name
//! is looked for among the `--table` options, then the warehouse's tables, then the sample
//! database's.
//!
//! SQLite has no decimal type. A decimal of up to 15 digits is given to it as the double that
//! stands for it, which compares exactly, and `sum` adds the digits themselves (`decimal`). A
//! column found to hold a longer one is given as text with a collation that orders it by value.

mod cursor;
mod decimal;
mod held;
mod lookup;
mod plan;
mod sink;
mod table;
pub mod warehouse;

use std::sync::Arc;

use anyhow::{Context, Result};
use rusqlite::Connection;

use crate::base::words;
use crate::db::{Dialect as _, SqliteDialect, sample, sqlite_cell};
use crate::format::text::CsvOptions;
use crate::format::{Dataset, Meter, ReadOptions};
use crate::home::{Side, Staging, Workbench};
use crate::value::{Cell, Kind, Style, parse};
use held::Held;
use plan::{Files, Shared, TooLong};
use warehouse::Table;

pub use sink::{LineSink, RowSink};

#[derive(clap::Parser)]
pub struct Request {
    /// One SELECT, in SQLite's SQL
    pub query: String,
    /// Read a file or a folder as a table. Repeat it for more
    #[arg(long = "table", value_name = "NAME=PATH")]
    pub tables: Vec<String>,
    /// Say how many bytes, files and row groups were read
    #[arg(long)]
    pub stats: bool,
    /// Write the result to a .csv or .jsonl file, not to the screen
    #[arg(long, value_name = "FILE")]
    pub out: Option<String>,
    #[command(flatten)]
    pub csv: CsvOptions,
}

/// Gives what the query read.
pub fn run(workbench: &Workbench, request: &Request, sink: &mut dyn RowSink) -> Result<Meter> {
    let mut tables = open_tables(workbench, request)?;
    // Only reading can tell whether a wide decimal column needs its width, and rows once printed
    // stay printed.
    let mut tried = None;
    while tried.is_none() && tables.iter().any(Files::may_outgrow_doubles) {
        let mut held = Held::default();
        match query(workbench, request, &tables, &mut held)
            .map_err(anyhow::Error::downcast::<TooLong>)
        {
            Ok(meter) => tried = Some((held, meter)),
            Err(Ok(TooLong { table, column })) => {
                for files in tables.iter_mut().filter(|files| files.name == table) {
                    files.long_columns.push(column);
                }
            }
            Err(Err(error)) => return Err(error),
        }
    }
    for files in &tables {
        files.long_columns.iter().try_for_each(|index| {
            decimal::check_comparisons(&request.query, &files.columns[*index].name)
        })?;
    }
    let answer = |sink: &mut dyn RowSink| match &tried {
        Some((held, meter)) if held.is_whole() => held.replay(sink).map(|()| meter.clone()),
        _ => query(workbench, request, &tables, sink),
    };
    let Some(file) = &request.out else {
        return answer(sink);
    };
    let target = workbench.home.place(file, Side::Local)?;
    let is_json = file.ends_with(".jsonl");
    require!(
        is_json || file.ends_with(".csv"),
        Usage,
        "--out must end in .csv or .jsonl. For another format, convert that file"
    );
    workbench.home.check_removable(&target)?;
    require!(
        !target.path.is_dir() && !tables.iter().any(|files| files.reads(&target)),
        Protected,
        "{target} is a folder, or a file that the query reads. Name another file"
    );
    let staging = Staging::begin(&workbench.home, &target)?;
    let mut output = std::fs::File::create(staging.output())?;
    let mut writer = LineSink::new(is_json, &mut output);
    let meter = answer(&mut writer)?;
    writer.flush()?;
    staging.replace(Vec::new()).map(|()| meter)
}

fn has_word(query: &str, word: &str) -> bool {
    query
        .to_lowercase()
        .split(|c: char| c.is_ascii() && !c.is_alphanumeric() && c != '_')
        .any(|typed| typed == word)
}

fn open_tables(workbench: &Workbench, request: &Request) -> Result<Vec<Files>> {
    let options = ReadOptions {
        csv: request.csv.clone(),
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    let mut tables = Vec::new();
    for typed in &request.tables {
        let (name, path) = typed
            .split_once('=')
            .ok_or_else(|| refusal!(Usage, "--table takes NAME=PATH, not {typed}"))?;
        let dataset = Dataset::open(
            &workbench.home,
            &workbench.home.existing(path, Side::Local)?,
            &options,
        )?;
        require!(
            !dataset.schema.fields().is_empty(),
            Invalid,
            "{path} is empty, so it has no columns to query"
        );
        tables.push(Files::new("temp", name, dataset)?);
    }
    for table in Table::all(&workbench.home)?
        .into_iter()
        .filter(|table| has_word(&request.query, &table.name.table))
    {
        let options = ReadOptions {
            fallback_layout: Some(table.layout.clone()),
            ..options.clone()
        };
        let mut dataset = Dataset::open(
            &workbench.home,
            &workbench.home.existing(&table.location, Side::Hdfs)?,
            &options,
        )?;
        if dataset.parts.is_empty() {
            let mut columns = table.layout.columns.clone();
            columns.extend(
                table
                    .partition_key
                    .iter()
                    .map(|key| crate::value::Column::new(key, Kind::Text)),
            );
            dataset.schema = crate::value::schema_of(&columns);
        }
        tables.push(Files::new(
            if table.name.is_in_default() {
                "main"
            } else {
                &table.name.database
            },
            &table.name.table,
            dataset,
        )?);
    }
    Ok(tables)
}

fn query(
    workbench: &Workbench,
    request: &Request,
    tables: &[Files],
    sink: &mut dyn RowSink,
) -> Result<Meter> {
    let db = Connection::open_in_memory()?;
    let sqlite = SqliteDialect;
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    // Helper threads for the sorts behind GROUP BY and ORDER BY.
    db.execute_batch(&format!(
        "PRAGMA threads = {}",
        crate::base::parallel::cores()
    ))?;
    decimal::register(&db, &request.query)?;
    let needs_row_ids = ["or", "right", "full"]
        .iter()
        .any(|word| has_word(&request.query, word));
    let shared = Arc::new(Shared {
        tables: tables.to_vec(),
        needs_row_ids,
        ..Shared::default()
    });
    table::register(&db, &shared)?;
    let mut schemas = vec!["temp", "main"];
    for (index, files) in tables.iter().enumerate() {
        if !schemas.contains(&files.schema.as_str()) {
            db.execute_batch(&format!(
                "ATTACH ':memory:' AS {}",
                sqlite.quote(&files.schema)
            ))?;
            schemas.push(&files.schema);
        }
        let create = format!(
            "CREATE VIRTUAL TABLE {} USING files({index})",
            sqlite.table(Some(&files.schema), &files.name)
        );
        db.execute_batch(&create)
            .with_context(|| format!("cannot make the table {}", files.name))?;
    }
    let lacks_table = |error: &rusqlite::Error| error.to_string().starts_with("no such table");
    if db
        .prepare(&request.query)
        .is_err_and(|error| lacks_table(&error))
        && !schemas.contains(&"sample")
    {
        db.execute(
            "ATTACH ? AS sample",
            [sample::ensure(workbench)?.to_string_lossy()],
        )?;
    }
    let mut statement = match db.prepare(&request.query) {
        Err(error) if lacks_table(&error) => {
            let mut known: Vec<_> = Table::all(&workbench.home)?
                .iter()
                .map(|table| table.name.to_string().replace("default.", ""))
                .collect();
            let mut names = db.prepare(
                r"SELECT name FROM pragma_table_list
                  WHERE schema IN ('temp', 'sample')
                  AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY 1",
            )?;
            known.extend(
                names
                    .query_map([], |row| row.get(0))?
                    .collect::<Result<Vec<String>, _>>()?,
            );
            refuse!(
                Missing,
                "{error}. Name a file with --table NAME=PATH, or use one of {}",
                words::join(known, ", ")
            );
        }
        prepared => prepared.map_err(|error| anyhow::anyhow!("{error}"))?,
    };
    require!(
        statement.readonly() && statement.column_count() > 0,
        Invalid,
        "sql runs one SELECT. To change the sample database, use ingestlab sqoop eval"
    );
    let declared: Vec<_> = statement
        .columns()
        .map(|column| column.decl_type().unwrap_or_default().to_string())
        .collect();
    let names: Vec<_> = statement.column_names().map(String::from).collect();
    let scales: Vec<Option<i8>> = declared
        .iter()
        .map(|kind| {
            kind.strip_prefix("DECIMAL")?
                .strip_suffix(')')?
                .rsplit_once(',')?
                .1
                .parse()
                .ok()
        })
        .collect();
    let mut rows = statement.query([])?;
    let failure = |error: rusqlite::Error| {
        crate::base::parallel::lock(&shared.error)
            .take()
            .unwrap_or_else(|| anyhow::anyhow!("{error}"))
    };
    let mut next = rows.next().map_err(failure)?;
    sink.start(&names)?;
    while let Some(row) = next {
        // A column that comes through unchanged gets its own spelling back.
        let cell = |index: usize| match (
            sqlite_cell(row.get_ref_unwrap(index)),
            scales[index],
            declared[index].as_str(),
        ) {
            (cell @ (Cell::Int(_) | Cell::Double(_)), Some(scale), _) => {
                parse::decimal(&cell.text(Style::Plain), scale)
                    .map_or(cell, |digits| Cell::Decimal(digits, scale))
            }
            (Cell::Int(truth @ 0..=1), _, "BOOLEAN") => Cell::Bool(truth == 1),
            (Cell::Text(digits), _, plan::LONG_DECIMAL) => Cell::Number(digits),
            (cell, ..) => cell,
        };
        sink.row(&(0..names.len()).map(cell).collect::<Vec<_>>())?;
        next = rows.next().map_err(failure)?;
    }
    Ok(shared.meter.clone())
}
