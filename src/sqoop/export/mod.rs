//! `sqoop export`: files into a table that already exists, with the table's types.
//!
//! Sqoop gives each mapper its own connection and commits as it goes, so a failure leaves a partial load.
//! Here the cores parse, and one connection writes in one transaction: all of the rows arrive, or none.

mod faithful;
mod input;
mod load;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::args::Args;
use super::connect;
use crate::value;
use crate::value::Column;
use crate::db::Database;
use crate::db::Engine;
use crate::home::Workbench;
use crate::home::Side;
use crate::base::policy::Policy;
use crate::base::words;
use input::Input;
use load::{Loader, Mode};

#[derive(Default)]
pub struct Exported {
    pub rows: u64,
    /// Each is one round trip to the database.
    pub statements: u64,
    /// Rows whose update key matched nothing, and the first of them.
    unmatched: u64,
    first_unmatched: Option<String>,
}

pub fn run(workbench: &Workbench, args: &Args) -> Result<Exported> {
    let (table, log) = (args.required("table")?, &workbench.log);
    args.exclusive("staging-table", "update-key")?;
    let policy = Policy::from_flag(args.has("faithful"), &log);
    let (address, mappers) = (connect::address(workbench, args)?, args.mappers()?);
    let place = workbench.home.existing(args.required("export-dir")?, Side::Hdfs)?;
    let (engine, db) = (address.engine(), &mut *address.connect()?);
    let mut columns = engine.columns(db, args.schema(), table)?;
    if let Some(names) = args.list("columns") {
        columns = names
            .iter()
            .map(|name| Ok(columns[value::find(&columns, name, "--columns")?].clone()))
            .collect::<Result<_>>()?;
    }
    for name in [Some(table), args.get("staging-table")].into_iter().flatten() {
        if let Some(storage) = engine.engine_without_rollback(db, args.schema(), name)? {
            bail!(
                "{name} is a {storage} table, which could not undo a failed export. Convert it with ALTER TABLE ... ENGINE = InnoDB"
            );
        }
    }
    let input = Input::open(workbench, args, &place, columns)?;
    let (target, staging) = (
        engine.table(args.schema(), table),
        args.get("staging-table").map(|name| engine.table(args.schema(), name)),
    );
    ensure!(staging.as_ref() != Some(&target), "--staging-table must be another table than --table");
    let can_copy = engine.copies_as_it_inserts(db, staging.as_ref().unwrap_or(&target))?;
    let mode = mode(args, can_copy && policy.is_safe(), engine, &input.columns, workbench)?;
    let mut loader = Loader::new(engine, staging.as_ref().unwrap_or(&target), &input.columns, mode);

    if let (Policy::Faithful, Some(layout), None) = (policy, &input.text_layout, &staging) {
        faithful::load_by_bytes(db, &mut loader, &place, layout, mappers)?;
    } else {
        let load = |db: &mut dyn Database| {
            let before = args.has("validate").then(|| db.count(&target)).transpose()?;
            if let Some(staging) = &staging {
                ensure!(
                    args.has("clear-staging-table") || db.count(staging)? == 0,
                    "the staging table {staging} is not empty. To empty it, add --clear-staging-table"
                );
                db.execute(&format!("DELETE FROM {staging}"))?;
            }
            loader.load(db, input.batches()?, log)?;
            if let Some(staging) = &staging {
                let names = engine.quote_all(&input.columns);
                db.execute(&format!("INSERT INTO {target} ({names}) SELECT {names} FROM {staging}"))?;
                db.execute(&format!("DELETE FROM {staging}"))?;
            }
            if let Some(before) = before.filter(|_| !args.has("update-key")) {
                let gained = db.count(&target)? as i64 - before as i64;
                ensure!(
                    gained == loader.done.rows as i64,
                    "Error validating row counts: {} rows were sent, and the table gained {gained}",
                    loader.done.rows
                );
            }
            Ok(())
        };
        in_transaction(db, engine, load)?;
    }
    let done = loader.done;
    log.info(format_args!("Exported {} records.", done.rows));
    if let Some(first) = &done.first_unmatched {
        log.warn(format_args!("{} matched no row and changed nothing, the first with {first}. To insert them, add --update-mode allowinsert", words::count(done.unmatched, "other record")));
    }
    Ok(done)
}

fn mode(args: &Args, can_copy: bool, engine: Engine, columns: &[Column], workbench: &Workbench) -> Result<Mode> {
    let inserts = match args.get("update-mode") {
        None | Some("updateonly") => false,
        Some("allowinsert") => true,
        Some(other) => bail!("--update-mode takes updateonly or allowinsert, not {other}"),
    };
    if let Some(names) = args.list("update-key") {
        return Ok(Mode::Update {
            keys: names
                .iter()
                .map(|name| value::find(columns, name, "--update-key"))
                .collect::<Result<_>>()?,
            inserts,
        });
    }
    if args.has("direct") {
        if engine == Engine::Postgres {
            return Ok(Mode::Copy);
        }
        workbench.log.note(
            "only PostgreSQL has COPY, so --direct reads the files as CSV and inserts the rows in batches",
        );
    }
    let typed = args
        .properties
        .get("sqoop.export.records.per.statement")
        .map(|rows| rows.parse().ok().filter(|rows| *rows > 0));
    if can_copy && typed.is_none() {
        return Ok(Mode::Copy);
    }
    Ok(Mode::Insert {
        rows_per_statement: typed
            .unwrap_or(Some(100))
            .context("sqoop.export.records.per.statement takes a whole number from 1")?,
    })
}

fn in_transaction(
    db: &mut dyn Database,
    engine: Engine,
    work: impl FnOnce(&mut dyn Database) -> Result<()>,
) -> Result<()> {
    const UNCHANGED: &str = "the export failed, and the table is as it was";
    db.execute(if engine == Engine::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }).context(UNCHANGED)?;
    if let Err(error) = work(db) {
        // If the connection is gone, the server has rolled back already.
        let _ = db.execute("ROLLBACK");
        return Err(error.context(UNCHANGED));
    }
    db.execute("COMMIT").map(drop).map_err(|error| match db.execute("SELECT 1") {
        Ok(_) => error.context(UNCHANGED),
        Err(_) => anyhow!("the connection was lost during COMMIT, so the outcome is unknown: the table has all of the rows or none. Count them before you export again"),
    })
}
