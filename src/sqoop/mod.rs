//! Sqoop: moves tables between a database and files, in parallel, from Sqoop 1.4.7's own command
//! line.
//!
//! An import goes through these steps:
//! 1. `args` sorts the words into flags, and `diagnose` explains a command that was mangled on its
//!    way here;
//! 2. the flags become the typed `options::Import`;
//! 3. `import::selection` asks the database what the rows look like;
//! 4. `split` cuts the range of one column into a condition for each mapper;
//! 5. each mapper scans its rows into a part file (`part`) in a staging folder;
//! 6. the folder is published whole, together with a saved job's new last value.
//!
//! There is no MapReduce and no generated Java. docs/sqoop.md lists every difference in behaviour.

mod args;
mod diagnose;
mod eval;
mod export;
mod flags;
mod help;
mod import;
mod job;
mod merge;
mod options;
mod options_file;
mod part;
pub mod split;
mod tool;

use std::io::Write;

use anyhow::Result;

use crate::base::refusal::Refusal;
use crate::home::Workbench;
use args::Args;
use job::SavedJob;

pub use export::Exported;
pub use import::{Imported, Mapper};
pub use tool::Tool;

/// What a command did, for the labs to measure.
pub enum Outcome {
    Imported(Imported),
    Exported(Exported),
    /// The rows that `eval` printed, with `None` for NULL. A long result is only printed.
    Rows(Vec<Vec<Option<String>>>),
    /// The tables or the databases that were listed.
    Names(Vec<String>),
    Other,
}

/// Runs everything after the word `sqoop`.
pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<Outcome> {
    let words = options_file::expand(&workbench.home, words)?;
    let args = Args::parse(&words, &workbench.log)?;
    run_tool(workbench, &args, None, out).map_err(|error| match Refusal::of(&error) {
        Some(Refusal::Unreachable) => diagnose::no_server(&error, &words),
        _ => error,
    })
}

fn run_tool(
    workbench: &Workbench,
    args: &Args,
    job: Option<&SavedJob>,
    out: &mut dyn Write,
) -> Result<Outcome> {
    if args.asks_for_help() {
        return help::write_flags(args.tool, out).map(|()| Outcome::Other);
    }
    let schema_words = if args.schema().is_some() { 2 } else { 0 };
    if args.rest.len() > schema_words && ![Tool::Job, Tool::Help].contains(&args.tool) {
        workbench
            .log
            .note("of the connector arguments after --, only --schema has an effect");
    }
    match args.tool {
        Tool::Import => {
            return import::run(workbench, &args.options()?, job, out).map(Outcome::Imported);
        }
        Tool::Export => return export::run(workbench, &args.options()?).map(Outcome::Exported),
        Tool::Eval => {
            let rows = eval::run(workbench, &args.options()?, out)?;
            return Ok(rows.map_or(Outcome::Other, Outcome::Rows));
        }
        Tool::ListTables | Tool::ListDatabases => {
            return list(workbench, args, out).map(Outcome::Names);
        }
        Tool::Job => {
            if let Some(run) = job::run(workbench, args, out)? {
                return run_tool(workbench, &run.args, run.job_to_advance.as_ref(), out);
            }
        }
        Tool::ImportAllTables => import::run_all(workbench, &args.options()?, out)?,
        Tool::CreateHiveTable => import::create_hive_table(workbench, args.options()?, out)?,
        Tool::Merge => merge::run(workbench, &args.options()?)?,
        Tool::Help => match args.rest.first() {
            Some(name) => help::write_flags(Tool::named(name)?, out)?,
            None => help::write_tools(out)?,
        },
        Tool::Version => writeln!(
            out,
            "Sqoop 1.4.7, as played by ingestlab {}",
            env!("CARGO_PKG_VERSION")
        )?,
    }
    Ok(Outcome::Other)
}

fn list(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<Vec<String>> {
    let login: options::Login = args.options()?;
    let mut db = login.address(workbench)?.connect()?;
    let names = if args.tool == Tool::ListTables {
        db.tables(login.schema())?
    } else {
        db.databases()?
    };
    for name in &names {
        writeln!(out, "{name}")?;
    }
    Ok(names)
}
