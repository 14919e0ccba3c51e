//! `sqoop export`: files into a table that already exists, with the table's types.
//!
//! Sqoop gives each mapper its own connection and commits as it goes, so a failure leaves a partial
//! load. Here the cores parse, and one connection writes in one transaction: all of the rows
//! arrive, or none.

mod faithful;
mod input;
mod load;

use anyhow::{Context, Result, anyhow};

use super::options::{Export, UpdateMode};
use crate::base::log::Log;
use crate::base::policy::Policy;
use crate::base::words;
use crate::db::Connection;
use crate::home::{Side, Workbench};
use crate::value::{self, Column};
use input::Input;
use load::{Loader, Mode};

pub use load::Exported;

const DEFAULT_ROWS_PER_STATEMENT: usize = 100;

/// The tables that an export writes, as SQL names them.
struct Tables {
    target: String,
    staging: Option<String>,
}

pub fn run(workbench: &Workbench, options: &Export) -> Result<Exported> {
    let log = &workbench.log;
    let policy = Policy::from_flag(options.faithful, log);
    let address = options.login.address(workbench)?;
    let place = workbench.home.existing(&options.export_dir, Side::Hdfs)?;
    let db = &mut *address.connect()?;
    let columns = chosen_columns(options, db)?;
    let tables = checked_tables(options, db)?;
    let input = Input::open(workbench, options, &place, columns)?;

    let loaded_table = tables.staging.as_ref().unwrap_or(&tables.target);
    let may_copy = policy.is_safe() && db.copies_as_it_inserts(loaded_table)?;
    let mode = mode(options, may_copy, db, &input.columns, log)?;
    let mut loader = Loader::new(db.dialect(), loaded_table, &input.columns, mode);
    if let (Policy::Faithful, Some(layout), None) = (policy, &input.text_layout, &tables.staging) {
        faithful::load_by_bytes(db, &mut loader, &place, layout, options.num_mappers)?;
    } else {
        in_transaction(db, |db| {
            load(db, &mut loader, &input, &tables, options, log)
        })?;
    }

    let done = loader.done;
    log.info(format_args!("Exported {} records.", done.rows));
    if let Some(first) = &done.first_unmatched {
        log.warn(format_args!(
            "{} matched no row and changed nothing, the first with {first}. To insert them, add \
             --update-mode allowinsert",
            words::count(done.unmatched, "other record")
        ));
    }
    Ok(done)
}

fn chosen_columns(options: &Export, db: &mut dyn Connection) -> Result<Vec<Column>> {
    let columns = db.columns(options.login.schema(), &options.table)?;
    let Some(names) = &options.columns else {
        return Ok(columns);
    };
    names
        .iter()
        .map(|name| Ok(columns[value::find(&columns, name, "--columns")?].clone()))
        .collect()
}

fn checked_tables(options: &Export, db: &mut dyn Connection) -> Result<Tables> {
    let schema = options.login.schema();
    let mut checked = |name: &str| {
        db.check_can_roll_back(schema, name)?;
        anyhow::Ok(db.dialect().table(schema, name))
    };
    let target = checked(&options.table)?;
    let staging = options.staging_table.as_deref().map(checked).transpose()?;
    require!(
        staging.as_ref() != Some(&target),
        Usage,
        "--staging-table must be another table than --table"
    );
    Ok(Tables { target, staging })
}

fn mode(
    options: &Export,
    may_copy: bool,
    db: &dyn Connection,
    columns: &[Column],
    log: &Log,
) -> Result<Mode> {
    if let Some(names) = &options.update_key {
        return Ok(Mode::Update {
            keys: names
                .iter()
                .map(|name| value::find(columns, name, "--update-key"))
                .collect::<Result<_>>()?,
            inserts: options.update_mode == Some(UpdateMode::Allowinsert),
        });
    }
    if options.direct {
        if db.dialect().has_copy() {
            return Ok(Mode::Copy);
        }
        log.note(
            "only PostgreSQL has COPY, so --direct reads the files as CSV and inserts the rows \
             in batches",
        );
    }
    Ok(match options.rows_per_statement {
        None if may_copy => Mode::Copy,
        typed => Mode::Insert {
            rows_per_statement: typed.unwrap_or(DEFAULT_ROWS_PER_STATEMENT),
        },
    })
}

fn load(
    db: &mut dyn Connection,
    loader: &mut Loader,
    input: &Input,
    Tables { target, staging }: &Tables,
    options: &Export,
    log: &Log,
) -> Result<()> {
    // An update changes no count, so there is nothing to validate.
    let validates = options.validate && options.update_key.is_none();
    let rows_before = validates.then(|| db.count(target)).transpose()?;
    if let Some(staging) = staging {
        require!(
            options.clear_staging_table || db.count(staging)? == 0,
            Protected,
            "the staging table {staging} is not empty. To empty it, add --clear-staging-table"
        );
        db.execute(&format!("DELETE FROM {staging}"))?;
    }
    loader.load(db, input.batches()?, log)?;
    if let Some(staging) = staging {
        let names = db.dialect().quote_all(&input.columns);
        db.execute(&format!(
            "INSERT INTO {target} ({names}) SELECT {names} FROM {staging}"
        ))?;
        db.execute(&format!("DELETE FROM {staging}"))?;
    }
    if let Some(rows_before) = rows_before {
        let sent = loader.done.rows;
        let gained = db.count(target)? as i64 - rows_before as i64;
        require!(
            gained == sent as i64,
            CopyDiffers,
            "Error validating row counts: {sent} rows were sent, and the table gained {gained}"
        );
    }
    Ok(())
}

fn in_transaction(
    db: &mut dyn Connection,
    work: impl FnOnce(&mut dyn Connection) -> Result<()>,
) -> Result<()> {
    const UNCHANGED: &str = "the export failed, and the table is as it was";
    db.execute(db.dialect().begin_writing())
        .context(UNCHANGED)?;
    if let Err(error) = work(db) {
        // If the connection is gone, the server has rolled back already.
        let _ = db.execute("ROLLBACK");
        return Err(error.context(UNCHANGED));
    }
    match db.execute("COMMIT") {
        Ok(_) => Ok(()),
        Err(error) if db.execute("SELECT 1").is_ok() => Err(error.context(UNCHANGED)),
        Err(_) => Err(anyhow!(
            "the connection was lost during COMMIT, so the outcome is unknown: the table has all \
             of the rows or none. Count them before you export again"
        )),
    }
}
