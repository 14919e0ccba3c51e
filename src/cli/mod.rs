//! Arguments in, exit code out.

mod figures;
mod inspect;
mod lab;
mod record;
mod rows;
mod setup;
mod viva;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use crate::base::clock::Clock;
use crate::home::Workbench;
use crate::home::Home;
use crate::base::log::Log;
use crate::convert;
use crate::base::words::Usage;
use crate::hdfs;
use crate::flume;
use crate::sqoop;

/// A lab workbench for data ingestion: Sqoop, Flume, Avro, Parquet and SequenceFile, with no Hadoop.
#[derive(Parser)]
#[command(name = "ingestlab", version, max_term_width = 100)]
struct Cli {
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
    Report(record::Record),
    /// Drill for the viva
    Viva(viva::Viva),
    /// Sqoop's command line: import, export, job, merge, eval and the rest
    #[command(disable_help_flag = true)]
    Sqoop(Words),
    /// Flume's command line: run an agent, or check its config
    #[command(disable_help_flag = true)]
    FlumeNg(Words),
    /// The file commands: hdfs dfs -ls, -cat, -rm and the rest
    #[command(visible_alias = "hadoop", disable_help_flag = true)]
    Hdfs(Words),
    /// Show a file's schema, rows and codec, and where its bytes go
    Inspect(inspect::Inspect),
    /// Print the rows of a file or a folder
    Cat(rows::Cat),
    /// Rewrite a file or a folder in another format
    Convert(convert::Request),
    /// Query landed files, warehouse tables and the sample database
    Sql(rows::Sql),
    #[command(hide = true, aliases = ["export", "eval", "job", "list-tables"], disable_help_flag = true)]
    Import(Words),
    /// Show where the workbench keeps its files
    Home,
    /// Put the sample database back as it was seeded
    Reset,
    /// Print the set-up that makes sqoop, flume-ng, hdfs and hadoop work under their own names
    #[command(after_help = "For bash, put this in ~/.bashrc:  eval \"$(ingestlab shell)\"")]
    Shell {
        #[arg(value_enum, default_value = "bash")]
        shell: clap_complete::Shell,
    },
    /// Print tab completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Copy the course's data, prose and questions to a new folder, to edit
    Course { folder: String },
}

/// A command line that another tool's rules apply to.
#[derive(clap::Args)]
struct Words {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Spelling {
    Text,
    Json,
    Markdown,
}

/// Text is laid out for 80 columns, or for a terminal that is narrower.
fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| usize::from(width.0).clamp(40, 80))
}

/// Standard output, remembering whether its reader has gone.
struct Stdout {
    inner: io::Stdout,
    is_closed: bool,
}

impl Stdout {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes);
        self.watch(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.inner.flush();
        self.watch(flushed)
    }
}

pub fn main() -> ExitCode {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::base::memory::IS_DECODING.get() {
            report_panic(panic);
        }
    }));
    let (cli, mut out) = (Cli::parse(), Stdout { inner: io::stdout(), is_closed: false });
    match run(cli, &mut out).and_then(|passed| Ok(out.flush().map(|()| passed)?)) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(_) if out.is_closed => ExitCode::SUCCESS,
        Err(error) => {
            let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
            causes.dedup_by(|cause, outer| outer.contains(&*cause));
            Log::default().info(format_args!("error: {}", causes.join(": ")));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// `false` is a check that was made and did not pass.
fn run(cli: Cli, out: &mut dyn Write) -> Result<bool> {
    let workbench = &Workbench { home: Home::open()?, clock: Clock::default(), log: Log::default() };
    match cli.verb {
        None => lab::list(out),
        Some(Verb::Lab(args)) => lab::run(workbench, args, out),
        Some(Verb::Figures(args)) => return figures::run(workbench, args, out),
        Some(Verb::Report(args)) => record::run(workbench, args),
        Some(Verb::Viva(args)) => viva::run(workbench, args, out),
        Some(Verb::Import(_)) => bail!(Usage(
            "that is one of Sqoop's tools, so it follows the word sqoop, as in: ingestlab sqoop import ..."
                .into()
        )),
        Some(Verb::Home) => Ok(writeln!(out, "{}", workbench.home.root().display())?),
        Some(Verb::Reset) => crate::db::sample::reset(&workbench.home)
            .map(|()| workbench.log.info("The sample database is as it was seeded")),
        Some(Verb::Shell { shell }) => setup::shell(shell, out),
        Some(Verb::Completions { shell }) => setup::completions(shell, out),
        Some(Verb::Course { folder }) => setup::copy_course(workbench, &folder),
        // Sqoop exits with 1 for wrong usage too.
        Some(Verb::Sqoop(Words { words })) => sqoop::run(workbench, &words, out)
            .map(drop)
            .map_err(|error| if error.is::<Usage>() { anyhow::anyhow!("{error:#}") } else { error }),
        Some(Verb::Hdfs(Words { words })) => match words.split_first() {
            Some((first, rest)) if first == "dfs" || first == "fs" => return hdfs::run(workbench, rest, out),
            Some((first, _)) if first == "--help" || first == "-h" => return hdfs::run(workbench, &words, out),
            _ => bail!(Usage("only the file commands are here, as in: ingestlab hdfs dfs -ls /".into())),
        },
        Some(Verb::FlumeNg(Words { words })) => {
            let summary = flume::run(
                workbench,
                &flume::Launch::from_words(&words).unwrap_or_else(|error| error.exit()),
                out,
            )?;
            if summary.failures.is_empty() { Ok(()) } else { bail!(summary.failures.join("; ")) }
        }
        Some(Verb::Inspect(args)) => inspect::run(workbench, args, out),
        Some(Verb::Cat(args)) => rows::cat(workbench, args, out),
        Some(Verb::Convert(request)) => convert::run(workbench, &request).map(drop),
        Some(Verb::Sql(args)) => rows::sql(workbench, args, out),
    }
    .map(|()| true)
}
