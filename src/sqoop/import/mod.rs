//! `sqoop import` and `import-all-tables`.

mod direct;
mod hive;
mod incremental;
mod mapping;
pub(super) mod part;
mod selection;
mod target;
mod validate;

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
pub use hive::create_hive_table;

use super::args::Args;
use super::job::Job;
use super::split::Split;
use super::{connect, merge};
use crate::value::Column;
use crate::db::Address;
use crate::db::Database;
use crate::home::Workbench;
use crate::home::Staging;
use crate::base::policy::Policy;
use crate::base::disk;
use crate::base::limits;
use crate::base::parallel;
use crate::base::words;
use mapping::Mapping;
use part::Output;
use selection::Selection;
use target::{Landing, Target};

const UNCHANGED: &str = "the import failed, and its target is as it was";

pub struct Imported {
    /// As the database declares them.
    pub columns: Vec<Column>,
    pub bounding_query: Option<String>,
    /// Each mapper's range and the rows that it found.
    pub mappers: Vec<(String, u64)>,
    pub connections: usize,
    /// The `--last-value` for the next incremental import.
    pub last_value: Option<String>,
}

impl Imported {
    pub fn rows(&self) -> u64 {
        self.mappers.iter().map(|(_, rows)| rows).sum()
    }
}

/// Refuses flags that contradict each other, before anything is opened.
pub(super) fn check(args: &Args) -> Result<()> {
    args.required("connect")?;
    if !args.has("query") {
        args.required("table")?;
    }
    let exclusive = [
        ("query", "table"),
        ("query", "columns"),
        ("target-dir", "warehouse-dir"),
        ("append", "delete-target-dir"),
        ("incremental", "delete-target-dir"),
        ("incremental", "hive-overwrite"),
        ("append", "merge-key"),
        ("hive-drop-import-delims", "hive-delims-replacement"),
        ("validate", "where"),
        ("validate", "query"),
        ("validate", "incremental"),
    ];
    exclusive.into_iter().try_for_each(|(first, second)| args.exclusive(first, second))?;
    for flag in ["check-column", "last-value", "merge-key"] {
        ensure!(
            !args.has(flag) || args.has("incremental"),
            "--{flag} needs --incremental append or --incremental lastmodified"
        );
    }
    args.mappers().map(drop)
}

pub fn run(
    workbench: &Workbench,
    args: &Args,
    address: &Address,
    job: Option<&Job>,
    out: &mut dyn Write,
) -> Result<Imported> {
    check(args)?;
    let (log, policy) = (&workbench.log, Policy::from_flag(args.has("faithful"), &workbench.log));
    let target = Target::choose(workbench, args)?;
    let staging = Staging::begin(&workbench.home, &target.place)?;
    let landing = target.landing(workbench, args, address)?;

    let increment = incremental::Increment::begin(workbench, args, address)?;
    let table = args.get("table").map(|table| address.engine().table(args.schema(), table));
    let mut pool = address.snapshot(args.mappers()?.min(limits::CONNECTIONS), table.as_deref(), log)?;
    let mut selection = Selection::new(args, address.engine(), &mut *pool[0])?;
    let window = increment.map(|increment| increment.narrow(&mut selection, &mut *pool[0])).transpose()?;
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

    let mapping = Mapping::new(args, &selection.columns, log)?;
    let mut output = Output::new(workbench, args, mapping.written.clone(), policy, staging.output())?;
    let definition = target.hive.as_ref().map(|table| table.define(workbench, args, &output)).transpose()?;
    let first_part = if landing == Landing::Add { target.next_part()? } else { 0 };
    if direct::applies(args, address.engine(), &output, log) {
        imported.mappers = vec![(
            Split::everything().range,
            direct::copy(&mut *pool[0], &selection, args, &mut output, first_part).context(UNCHANGED)?,
        )];
    } else {
        let splits;
        (imported.bounding_query, splits) = selection.splits(args, &mut *pool[0], policy, log)?;
        imported.bounding_query.iter().for_each(|query| log.info(format_args!("Bounding query: {query}")));
        imported.mappers =
            run_mappers(workbench, &mut pool, &selection, &splits, &mapping, &output, first_part)?;
        if !args.has("append") && args.get("incremental") != Some("append") && target.hive.is_none() {
            output.mark_success()?;
        }
    }
    if args.has("validate") {
        validate::check(workbench, &mut *pool[0], &selection, &output, policy)?;
    }
    drop(pool);

    if let (Landing::Merge, Some(key)) = (landing, args.get("merge-key")) {
        merge::into_staging(workbench, args, &target.place, &staging, &output, key)?;
    }
    let mut changes = output.record_layout(&target.place)?;
    changes.extend(definition.as_ref().map(|table| table.record()).transpose()?);
    changes.extend(
        job.zip(imported.last_value.as_deref()).map(|(job, last)| job.advanced_to(last)).transpose()?,
    );
    let bytes = disk::total_size(&disk::files(&staging.output(), |_| true)?)?;
    if landing == Landing::Add { staging.add(changes) } else { staging.replace(changes) }?;

    for (index, (range, rows)) in
        imported.mappers.iter().enumerate().take(if args.has("verbose") { usize::MAX } else { 16 })
    {
        log.info(format_args!(
            "Mapper {index}: {}: {}",
            words::one_line(range, usize::MAX),
            words::count(rows, "row")
        ));
    }
    log.info(format_args!("Wrote {} to {}", words::count(bytes, "byte"), target.place));
    log.info(format_args!("Retrieved {} records.", imported.rows()));
    window.iter().for_each(|window| window.explain(job.is_some(), log));
    definition.iter().try_for_each(|table| writeln!(out, "{}", table.create_statement()))?;
    Ok(imported)
}

fn run_mappers(
    workbench: &Workbench,
    pool: &mut [Box<dyn Database>],
    selection: &Selection,
    splits: &[Split],
    mapping: &Mapping,
    output: &Output,
    first_part: usize,
) -> Result<Vec<(String, u64)>> {
    let (progress, total) = (workbench.log.progress(splits.len() as u64), AtomicU64::new(0));
    parallel::run_pool(pool, splits.iter().enumerate(), |db, (index, split)| {
        let (mut part, mut rows) = (output.part('m', first_part + index)?, 0);
        db.scan(&selection.query(&split.condition), &mapping.scanned, &mut |batch| {
            rows += batch.num_rows() as u64;
            progress.set_message(format!(
                "mappers, {}",
                words::count(total.fetch_add(batch.num_rows() as u64, Ordering::Relaxed), "row")
            ));
            part.write(&mapping.apply(&batch)?)
        })?;
        part.finish()?;
        progress.inc(1);
        Ok((split.range.clone(), rows))
    })
    .context(UNCHANGED)
}

pub fn run_all(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<()> {
    ensure!(
        !args.has("hive-table"),
        "--hive-table names one table, and import-all-tables makes many. Use --hive-database"
    );
    let address = connect::address(workbench, args)?;
    let mut db = address.connect()?;
    let (mut tables, excluded) =
        (address.engine().tables(&mut *db, args.schema())?, args.list("exclude-tables").unwrap_or_default());
    for name in &excluded {
        ensure!(
            tables.iter().any(|table| table == name),
            "--exclude-tables: there is no table {name}.{}",
            words::did_you_mean(name, &tables)
        );
    }
    tables.retain(|table| !excluded.contains(&table.as_str()));
    for (done, table) in tables.iter().enumerate() {
        let mut one = args.clone();
        one.flags.insert("table".into(), table.clone());
        workbench.log.info(format_args!("Importing {table}"));
        run(workbench, &one, &address, None, out).with_context(|| {
            format!("table {table} (the {done} before it were imported; --exclude-tables can skip it)")
        })?;
    }
    Ok(())
}
