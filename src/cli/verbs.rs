//! The list of verbs, and the step from each to the file that carries it out.

use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::{cat, course, figures, flume_ng, hdfs, inspect, lab, report, shell, sql, sqoop, viva};
use crate::convert;
use crate::db::sample;
use crate::home::Workbench;

/// A lab workbench for data ingestion: Sqoop, Flume, Avro, Parquet and SequenceFile, with no
/// Hadoop.
#[derive(Parser)]
#[command(name = "ingestlab", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Run a lab, by number or name, or all of them
    Lab(lab::LabArgs),
    /// Show every figure beside its published value; exit 1 if one has drifted
    Figures(figures::Figures),
    /// Write your lab record as one HTML page
    Report(report::Record),
    /// Drill for the viva
    Viva(viva::Viva),
    /// Sqoop's command line: import, export, job, merge, eval and the rest
    #[command(disable_help_flag = true)]
    Sqoop(ToolWords),
    /// Flume's command line: run an agent, or check its config
    #[command(disable_help_flag = true)]
    FlumeNg(ToolWords),
    /// The file commands: hdfs dfs -ls, -cat, -rm and the rest
    #[command(visible_alias = "hadoop", disable_help_flag = true)]
    Hdfs(ToolWords),
    /// Show a file's schema, rows and codec, and where its bytes go
    Inspect(inspect::Inspect),
    /// Print the rows of a file or a folder
    Cat(cat::Cat),
    /// Rewrite a file or a folder in another format
    Convert(convert::Request),
    /// Query landed files, warehouse tables and the sample database
    Sql(sql::Sql),
    #[command(hide = true, aliases = ["export", "eval", "job", "list-tables"])]
    #[command(disable_help_flag = true)]
    Import(ToolWords),
    /// Show where the workbench keeps its files
    Home,
    /// Put the sample database back as it was seeded
    Reset,
    /// Print the set-up that makes sqoop, flume-ng, hdfs and hadoop work under their own names
    #[command(after_help = "For bash, put this in ~/.bashrc:  eval \"$(ingestlab shell)\"")]
    Shell(shell::Shell),
    /// Print tab completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Copy the course's data, prose and questions to a new folder, to edit
    Course { folder: String },
}

/// The rest of a command line, which is read by another tool's rules.
#[derive(clap::Args)]
struct ToolWords {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

/// Gives `false` if the verb made a check, such as `hdfs dfs -test`, and the answer was no.
pub fn run(workbench: &Workbench, cli: Cli, out: &mut dyn Write) -> Result<bool> {
    let Some(verb) = cli.verb else {
        return lab::list(out).map(|()| true);
    };
    match verb {
        Verb::Figures(args) => return figures::run(workbench, args, out),
        Verb::Hdfs(args) => return hdfs::run(workbench, &args.words, out),
        Verb::Lab(args) => lab::run(workbench, args, out)?,
        Verb::Report(args) => report::run(workbench, args)?,
        Verb::Viva(args) => viva::run(workbench, args, out)?,
        Verb::Sqoop(args) => sqoop::run(workbench, &args.words, out)?,
        Verb::FlumeNg(args) => flume_ng::run(workbench, &args.words, out)?,
        Verb::Inspect(args) => inspect::run(workbench, args, out)?,
        Verb::Cat(args) => cat::run(workbench, args, out)?,
        Verb::Sql(args) => sql::run(workbench, args, out)?,
        Verb::Shell(args) => shell::run(args, out)?,
        Verb::Course { folder } => course::run(workbench, &folder)?,
        Verb::Convert(request) => {
            convert::run(workbench, &request)?;
        }
        Verb::Home => writeln!(out, "{}", workbench.home.root().display())?,
        Verb::Reset => {
            sample::reset(workbench)?;
            workbench
                .log
                .info("The sample database is as it was seeded");
        }
        Verb::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ingestlab", &mut script);
            out.write_all(&script)?;
        }
        Verb::Import(_) => refuse!(
            Usage,
            "that is one of Sqoop's tools, so it follows the word sqoop, as in: ingestlab sqoop \
             import ..."
        ),
    }
    Ok(true)
}
