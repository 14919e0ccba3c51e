//! `sqoop import` and `import-all-tables`. [`run`] is one import from start to end.

mod direct;
mod hive;
mod incremental;
mod mappers;
mod mapping;
mod selection;
mod target;
mod validate;

use std::io::Write;

use anyhow::{Context, Result};

use super::job::SavedJob;
use super::merge;
use super::options::{Import, ImportAllTables, IncrementalMode};
use super::part::Output;
use crate::base::log::Log;
use crate::base::policy::Policy;
use crate::base::{disk, limits, words};
use crate::db::Address;
use crate::format::WriteOptions;
use crate::format::avro::{AvroForm, avro_name};
use crate::format::text::{self, TextOptions};
use crate::home::{Staging, Workbench};
use crate::sql::warehouse::hive_dialect;
use crate::value::Column;
use incremental::Increment;
use mapping::Mapping;
use selection::Selection;
use target::{Landing, Target};

pub use hive::create_hive_table;
pub use mappers::Mapper;

const UNCHANGED: &str = "the import failed, and its target is as it was";
/// Without `--verbose`, only this many mappers are listed.
const LISTED_MAPPERS: usize = 16;

pub struct Imported {
    /// As the database declares them.
    pub columns: Vec<Column>,
    pub bounding_query: Option<String>,
    pub mappers: Vec<Mapper>,
    pub connections: usize,
    /// The `--last-value` for the next incremental import.
    pub last_value: Option<String>,
}

impl Imported {
    pub fn rows_by_mapper(&self) -> Vec<u64> {
        self.mappers.iter().map(|mapper| mapper.rows).collect()
    }

    pub fn rows(&self) -> u64 {
        self.mappers.iter().map(|mapper| mapper.rows).sum()
    }
}

pub fn run(
    workbench: &Workbench,
    options: &Import,
    job: Option<&SavedJob>,
    out: &mut dyn Write,
) -> Result<Imported> {
    options.check()?;
    import_from(
        &*options.login.address(workbench)?,
        workbench,
        options,
        job,
        out,
    )
}

fn import_from(
    address: &dyn Address,
    workbench: &Workbench,
    options: &Import,
    job: Option<&SavedJob>,
    out: &mut dyn Write,
) -> Result<Imported> {
    let log = &workbench.log;
    let policy = Policy::from_flag(options.files.faithful, log);

    // Lock the target. Until the last step, every file is written to a staging folder beside it.
    let target = Target::choose(workbench, options)?;
    let staging = Staging::begin(&workbench.home, &target.place)?;
    let landing = target.landing(workbench, options, address)?;

    // Open the mappers' connections, and decide which rows and columns they will read.
    let increment = Increment::begin(workbench, options, address)?;
    let table = options
        .rows
        .table
        .as_ref()
        .map(|table| address.dialect().table(options.login.schema(), table));
    let mut pool = address.snapshot(
        options.files.num_mappers.min(limits::CONNECTIONS),
        table.as_deref(),
        log,
    )?;
    let mut selection = Selection::new(options, &mut *pool[0])?;
    let window = increment
        .map(|increment| increment.narrow(&mut selection, &mut *pool[0]))
        .transpose()?;
    let mut imported = Imported {
        columns: selection.columns.clone(),
        bounding_query: None,
        mappers: Vec::new(),
        connections: pool.len(),
        last_value: window.as_ref().and_then(|window| window.next.clone()),
    };
    if window.as_ref().is_some_and(|window| window.is_empty) {
        log.info("No new rows detected since last import.");
        return Ok(imported);
    }

    // Split the rows, and write one part file for each split.
    let mapping = Mapping::new(options, &selection.columns, log)?;
    let write_options = write_options(workbench, options, &mapping.written, policy)?;
    let mut output = Output::new(staging.output(), mapping.written.clone(), write_options)?;
    output.lob_limit = options.files.inline_lob_limit;
    let define =
        |hive: &hive::HiveTarget| hive.define(workbench, output.layout(), output.options.format);
    let hive_table = target.hive.as_ref().map(define).transpose()?;
    let first_part = if landing == Landing::Add {
        target.next_part()?
    } else {
        0
    };
    if direct::applies(options, address.dialect(), &output, log) {
        let copied = direct::copy(&mut *pool[0], &selection, options, &mut output, first_part);
        imported.mappers = vec![copied.context(UNCHANGED)?];
    } else {
        let plan = selection.plan(options, &mut *pool[0], policy, log)?;
        if let Some(query) = &plan.bounding_query {
            log.info(format_args!("Bounding query: {query}"));
        }
        let work = mappers::Work {
            selection: &selection,
            mapping: &mapping,
            output: &output,
            first_part,
        };
        imported.mappers = work.run(&mut pool, &plan.splits, log).context(UNCHANGED)?;
        imported.bounding_query = plan.bounding_query;
        let appends =
            options.folder.append || options.increment.mode == Some(IncrementalMode::Append);
        if !appends && target.hive.is_none() {
            output.mark_success()?;
        }
    }
    if options.files.validate {
        validate::check(workbench, &mut *pool[0], &selection, &output, policy)?;
    }
    drop(pool);
    if let (Landing::Merge, Some(key)) = (landing, &options.increment.merge_key) {
        merge::into_staging(
            workbench,
            &options.text,
            &target.place,
            &staging,
            &output,
            key,
        )?;
    }

    // Publish the files, together with what the metastore must remember about them.
    let mut changes = output.record_layout(&target.place)?;
    if let Some(table) = &hive_table {
        changes.push(table.record()?);
    }
    if let (Some(job), Some(last_value)) = (job, &imported.last_value) {
        changes.push(job.advanced_to(last_value)?);
    }
    let bytes = disk::total_size(&disk::files(&staging.output(), |_| true)?)?;
    match landing {
        Landing::Add => staging.append(changes)?,
        Landing::Replace | Landing::Merge => staging.replace(changes)?,
    }

    list_mappers(&imported.mappers, options.files.verbose, log);
    log.info(format_args!(
        "Wrote {} to {}",
        words::count(bytes, "byte"),
        target.place
    ));
    log.info(format_args!("Retrieved {} records.", imported.rows()));
    if let Some(window) = window {
        window.explain(job.is_some(), log);
    }
    if let Some(table) = hive_table {
        writeln!(out, "{}", table.create_statement())?;
    }
    Ok(imported)
}

fn write_options(
    workbench: &Workbench,
    options: &Import,
    columns: &[Column],
    policy: Policy,
) -> Result<WriteOptions> {
    let base = if options.hive.is_wanted {
        hive_dialect()
    } else {
        text::Dialect::default()
    };
    let table = &options.rows.table;
    let mut write_options = WriteOptions {
        format: options.files.format(),
        codec: options.files.codec(),
        marker: workbench.clock.marker(),
        text: TextOptions {
            dialect: options.text.for_writing(base, &workbench.log)?,
            has_header: false,
            policy,
        },
        avro: AvroForm::Sqoop {
            table: table.clone(),
            columns: columns.to_vec(),
            has_logical_decimals: options.files.has_logical_decimals,
        },
        ..WriteOptions::default()
    };
    write_options.sequence.sqoop_class =
        Some(avro_name(table.as_deref().unwrap_or(merge::QUERY_CLASS)));
    Ok(write_options)
}

fn list_mappers(mappers: &[Mapper], is_verbose: bool, log: &Log) {
    let listed = if is_verbose {
        mappers.len()
    } else {
        LISTED_MAPPERS
    };
    for (index, mapper) in mappers.iter().enumerate().take(listed) {
        let range = words::one_line(&mapper.range, usize::MAX);
        log.info(format_args!(
            "Mapper {index}: {range}: {}",
            words::count(mapper.rows, "row")
        ));
    }
}

pub fn run_all(
    workbench: &Workbench,
    options: &ImportAllTables,
    out: &mut dyn Write,
) -> Result<()> {
    require!(
        options.hive.table.is_none(),
        Usage,
        "--hive-table names one table, and import-all-tables makes many. Use --hive-database"
    );
    let address = options.login.address(workbench)?;
    let mut tables = address.connect()?.tables(options.login.schema())?;
    for name in &options.exclude_tables {
        let hint = words::did_you_mean(name, &tables);
        require!(
            tables.contains(name),
            Missing,
            "--exclude-tables: there is no table {name}.{hint}"
        );
    }
    tables.retain(|table| !options.exclude_tables.contains(table));
    for (done, table) in tables.iter().enumerate() {
        workbench.log.info(format_args!("Importing {table}"));
        import_from(&*address, workbench, &options.for_table(table), None, out).with_context(|| {
            format!("table {table} (the {done} before it were imported; --exclude-tables can skip it)")
        })?;
    }
    Ok(())
}
