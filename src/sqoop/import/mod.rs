//! `sqoop import` and `import-all-tables`.
//!
//! An import has four phases, which are the methods of `Run`: `lock_target`, `open_source`,
//! `write_parts` and `publish`.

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
use crate::db::{Address, Connection};
use crate::format::WriteOptions;
use crate::format::avro::{AvroForm, avro_name};
use crate::format::text::{self, TextOptions};
use crate::home::{Staging, Workbench};
use crate::sql::warehouse::{Table, hive_dialect};
use crate::value::Column;
use incremental::{Increment, Window};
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

/// What every phase of one import needs.
struct Run<'a> {
    workbench: &'a Workbench,
    options: &'a Import,
    policy: Policy,
    target: Target,
    landing: Landing,
    /// Until the import is published, every file is written here.
    staging: Staging,
}

/// The open database, and the rows to take from it.
struct Source {
    /// They share one snapshot. The first also answers the questions that come before the mappers.
    connections: Vec<Box<dyn Connection>>,
    selection: Selection,
    /// Set for an incremental import.
    window: Option<Window>,
}

/// The part files in the staging folder.
struct Written {
    output: Output,
    hive_table: Option<Table>,
}

fn import_from(
    address: &dyn Address,
    workbench: &Workbench,
    options: &Import,
    job: Option<&SavedJob>,
    out: &mut dyn Write,
) -> Result<Imported> {
    let log = &workbench.log;
    let run = Run::lock_target(workbench, options, address)?;
    let mut source = run.open_source(address)?;
    let mut imported = Imported {
        columns: source.selection.columns.clone(),
        bounding_query: None,
        mappers: Vec::new(),
        connections: source.connections.len(),
        last_value: source
            .window
            .as_ref()
            .and_then(|window| window.next.clone()),
    };
    if source.window.as_ref().is_some_and(|window| window.is_empty) {
        log.info("No new rows detected since last import.");
        return Ok(imported);
    }
    let written = run.write_parts(&mut source, &mut imported)?;
    drop(source.connections);
    run.publish(&written, &imported, job)?;

    if let Some(window) = source.window {
        window.explain(job.is_some(), log);
    }
    if let Some(table) = written.hive_table {
        writeln!(out, "{}", table.create_statement())?;
    }
    Ok(imported)
}

impl<'a> Run<'a> {
    fn lock_target(
        workbench: &'a Workbench,
        options: &'a Import,
        address: &dyn Address,
    ) -> Result<Self> {
        let policy = Policy::from_flag(options.files.faithful, &workbench.log);
        let target = Target::choose(workbench, options)?;
        let staging = Staging::begin(&workbench.home, &target.place)?;
        let landing = target.landing(workbench, options, address)?;
        Ok(Self {
            workbench,
            options,
            policy,
            target,
            landing,
            staging,
        })
    }

    fn open_source(&self, address: &dyn Address) -> Result<Source> {
        let Self {
            workbench, options, ..
        } = *self;
        let increment = Increment::begin(workbench, options, address)?;
        let quoted = |table| address.dialect().table(options.login.schema(), table);
        let table = options.rows.table.as_deref().map(quoted);
        let count = options.files.num_mappers.min(limits::CONNECTIONS);
        let mut connections = address.open_readers(count, table.as_deref(), &workbench.log)?;
        let db = &mut *connections[0];
        let mut selection = Selection::new(options, db)?;
        let window = match increment {
            Some(increment) => Some(increment.narrow(&mut selection, db)?),
            None => None,
        };
        Ok(Source {
            connections,
            selection,
            window,
        })
    }

    /// Splits the rows, writes one part file for each split, and notes in `imported` what each
    /// mapper did.
    fn write_parts(&self, source: &mut Source, imported: &mut Imported) -> Result<Written> {
        let Self {
            workbench,
            options,
            policy,
            ..
        } = *self;
        let Source {
            connections,
            selection,
            ..
        } = source;
        let log = &workbench.log;
        let mapping = Mapping::new(options, &selection.columns, log)?;
        let write_options = write_options(workbench, options, &mapping.written, policy)?;
        let mut output = Output::new(
            self.staging.output(),
            mapping.written.clone(),
            write_options,
        )?;
        output.lob_limit = options.files.inline_lob_limit;
        let hive_table = match &self.target.hive {
            Some(hive) => Some(hive.define(workbench, output.layout(), output.options.format)?),
            None => None,
        };
        let first_part = match self.landing {
            Landing::Add => self.target.next_part()?,
            Landing::Replace | Landing::Merge => 0,
        };

        let db = &mut *connections[0];
        if direct::applies(options, db.dialect(), &output, log) {
            let copied = direct::copy(db, selection, options, &mut output, first_part);
            imported.mappers = vec![copied.context(UNCHANGED)?];
        } else {
            let plan = selection.plan(options, db, policy, log)?;
            let work = mappers::Work {
                selection,
                mapping: &mapping,
                output: &output,
                first_part,
            };
            imported.mappers = work
                .run(connections, &plan.splits, log)
                .context(UNCHANGED)?;
            imported.bounding_query = plan.shown_bounding_query;
            if self.writes_success_file() {
                output.mark_success()?;
            }
        }
        if options.files.validate {
            validate::check(workbench, &mut *connections[0], selection, &output, policy)?;
        }
        Ok(Written { output, hive_table })
    }

    /// MapReduce writes an empty `_SUCCESS`. When Sqoop moves the part files to another folder, it
    /// does not move that.
    fn writes_success_file(&self) -> bool {
        let appends = self.options.folder.append
            || self.options.increment.mode == Some(IncrementalMode::Append);
        !appends && self.target.hive.is_none()
    }

    /// Puts the files in place, together with what the metastore must remember about them.
    fn publish(self, written: &Written, imported: &Imported, job: Option<&SavedJob>) -> Result<()> {
        let Self {
            workbench,
            options,
            target,
            landing,
            staging,
            ..
        } = self;
        let Written { output, hive_table } = written;
        if let (Landing::Merge, Some(key)) = (landing, &options.increment.merge_key) {
            let text = &options.text;
            merge::into_staging(workbench, text, &target.place, &staging, output, key)?;
        }
        let mut changes = output.record_layout(&target.place)?;
        if let Some(table) = hive_table {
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

        let log = &workbench.log;
        list_mappers(&imported.mappers, options.files.verbose, log);
        let size = words::count(bytes, "byte");
        log.info(format_args!("Wrote {size} to {}", target.place));
        log.info(format_args!("Retrieved {} records.", imported.rows()));
        Ok(())
    }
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
