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
use crate::home::Context;
use args::Args;
use flags::Tool;

/// What a command did, for the labs to measure.
pub enum Outcome {
    Imported(Imported),
    Exported(Exported),
    Other,
}

/// Runs everything after the word `sqoop`.
pub fn run(context: &Context, words: &[String], out: &mut dyn Write) -> Result<Outcome> {
    let words = options_file::expand(&context.home, words)?;
    let outcome = Args::parse(&words, context.log).and_then(|args| run_tool(context, &args, None, out));
    outcome.map_err(|error| match error.downcast_ref::<Unreachable>() {
        Some(cause) => diagnose::no_server(cause, &words),
        None => error,
    })
}

fn run_tool(context: &Context, args: &Args, job: Option<&job::Job>, out: &mut dyn Write) -> Result<Outcome> {
    match args.tool {
        _ if args.has("help") => flags::write_help(Some(args.tool), out),
        Tool::Import => {
            return import::run(context, args, &connect::address(context, args)?, job, out)
                .map(Outcome::Imported);
        }
        Tool::Export => return export::run(context, args).map(Outcome::Exported),
        Tool::Job => return job::run(context, args, out),
        Tool::ImportAllTables => import::run_all(context, args, out),
        Tool::CreateHiveTable => import::create_hive_table(context, args, out),
        Tool::Merge => merge::run(context, args),
        Tool::Eval => tools::eval(context, args, out),
        Tool::ListTables | Tool::ListDatabases => tools::list(context, args, out),
        Tool::Help => flags::write_help(args.rest.first().map(|name| Tool::named(name)).transpose()?, out),
        Tool::Version => {
            Ok(writeln!(out, "Sqoop 1.4.7, as played by ingestlab {}", env!("CARGO_PKG_VERSION"))?)
        }
    }
    .map(|()| Outcome::Other)
}
