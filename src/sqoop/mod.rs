//! Sqoop: moves tables between a database and files, in parallel, from Sqoop 1.4.7's own command line.
//!
//! An import goes through these steps:
//! 1. `args` reads the command line, and `diagnose` explains one that was mangled on its way here;
//! 2. `import::selection` asks the database what the rows look like;
//! 3. `split` cuts the range of one column into a condition for each mapper;
//! 4. each mapper, a thread, scans its rows into a part file (`import::part`) in a staging folder;
//! 5. the folder is published whole, together with a saved job's new last value.
//!
//! There is no MapReduce and no generated Java. docs/sqoop.md lists every difference in behaviour.

mod args;
mod connect;
mod delimiters;
mod diagnose;
mod export;
mod flags;
mod import;
mod job;
mod merge;
mod options_file;
pub mod split;
mod tools;

use std::io::Write;

use anyhow::Result;
pub use export::Exported;
pub use import::Imported;

use crate::db::Unreachable;
use crate::home::Workbench;
use args::Args;
use flags::Tool;

/// What a command did, for the labs to measure.
pub enum Outcome {
    Imported(Imported),
    Exported(Exported),
    Other,
}

/// Runs everything after the word `sqoop`.
pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<Outcome> {
    let words = options_file::expand(&workbench.home, words)?;
    let outcome = Args::parse(&words, &workbench.log).and_then(|args| run_tool(workbench, &args, None, out));
    outcome.map_err(|error| match error.downcast_ref::<Unreachable>() {
        Some(cause) => diagnose::no_server(cause, &words),
        None => error,
    })
}

fn run_tool(workbench: &Workbench, args: &Args, job: Option<&job::Job>, out: &mut dyn Write) -> Result<Outcome> {
    match args.tool {
        _ if args.has("help") => flags::write_help(Some(args.tool), out),
        Tool::Import => {
            return import::run(workbench, args, &connect::address(workbench, args)?, job, out)
                .map(Outcome::Imported);
        }
        Tool::Export => return export::run(workbench, args).map(Outcome::Exported),
        Tool::Job => return job::run(workbench, args, out),
        Tool::ImportAllTables => import::run_all(workbench, args, out),
        Tool::CreateHiveTable => import::create_hive_table(workbench, args, out),
        Tool::Merge => merge::run(workbench, args),
        Tool::Eval => tools::eval(workbench, args, out),
        Tool::ListTables | Tool::ListDatabases => tools::list(workbench, args, out),
        Tool::Help => flags::write_help(args.rest.first().map(|name| Tool::named(name)).transpose()?, out),
        Tool::Version => {
            Ok(writeln!(out, "Sqoop 1.4.7, as played by ingestlab {}", env!("CARGO_PKG_VERSION"))?)
        }
    }
    .map(|()| Outcome::Other)
}
