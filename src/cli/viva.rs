//! `viva`: the drill, the mock paper, the crib, progress and a class's sheets.

use std::io::Write;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::options::chosen_labs;
use super::terminal::width;
use crate::base::words;
use crate::format::text::CsvOptions;
use crate::home::Workbench;
use crate::report::{html, text};
use crate::viva::{self, Bank, Filter, Progress};

#[derive(Clone, Copy, clap::ValueEnum)]
enum SheetFormat {
    Text,
    Markdown,
    Html,
    Json,
}

#[derive(clap::Args)]
pub struct Viva {
    #[command(subcommand)]
    mode: Option<Mode>,
    /// Only these labs, such as 2 or 7-10,avro
    #[arg(long, global = true, value_delimiter = ',', value_name = "LABS")]
    lab: Vec<String>,
    /// Only questions worth this much
    #[arg(long)]
    #[arg(value_parser = PossibleValuesParser::new(["2", "5", "10"]).try_map(|n| n.parse::<u8>()))]
    marks: Option<u8>,
    /// How many questions [default: 10, or all with --answers]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=5000))]
    count: Option<u16>,
    /// Only fresh questions from the generators
    #[arg(long)]
    generated: bool,
    /// The same seed gives the same questions, whatever your progress
    #[arg(long, global = true)]
    seed: Option<u64>,
    /// Print the questions with their answers, without asking
    #[arg(long, global = true)]
    answers: bool,
    /// Add the questions in this TOML file
    #[arg(long, global = true, value_name = "FILE")]
    bank: Vec<String>,
    /// For --answers and the crib
    #[arg(long, global = true, value_enum, default_value = "text")]
    format: SheetFormat,
}

#[derive(clap::Subcommand)]
enum Mode {
    /// One page for the night before: what the unit says, and what we measure
    Crib,
    /// A paper in the exam's shape
    Mock,
    /// Show your weak labs
    Progress,
    /// Write a different paper for each student, and the key
    Sheets {
        /// A CSV with a roll column and a name column
        #[arg(long, value_name = "FILE")]
        roster: String,
        #[arg(long, value_name = "DIR")]
        out: String,
        /// The roster's text encoding, such as windows-1252 [default: UTF-8]
        #[arg(long, value_parser = crate::format::text::encoding, value_name = "NAME")]
        encoding: Option<&'static encoding_rs::Encoding>,
    },
}

fn print(markdown: &str, format: SheetFormat, out: &mut dyn Write) -> Result<()> {
    let page = match format {
        SheetFormat::Text => text::prose(markdown, width()),
        SheetFormat::Markdown => markdown.to_string(),
        SheetFormat::Html => html::prose("Viva", markdown)?,
        SheetFormat::Json => format!("{:#}\n", serde_json::json!({"markdown": markdown})),
    };
    Ok(out.write_all(page.as_bytes())?)
}

pub fn run(workbench: &Workbench, args: Viva, out: &mut dyn Write) -> Result<()> {
    let bank = Bank::load(workbench, &args.bank)?;
    let labs = chosen_labs(&args.lab)?
        .iter()
        .map(|lab| lab.number)
        .collect::<Vec<_>>();
    // What is printed is repeatable. What is asked is fresh each time.
    let seed = args
        .seed
        .unwrap_or(if args.answers { 0 } else { fastrand::u64(..) });
    let questions = match args.mode {
        Some(Mode::Crib) if !args.lab.is_empty() => {
            refuse!(
                Usage,
                "the crib covers every lab. For some labs only, use: ingestlab viva --answers \
                 --lab LABS"
            )
        }
        Some(Mode::Crib) => return print(&viva::crib(workbench)?, args.format, out),
        Some(Mode::Progress) => {
            let table = Progress::load(&workbench.home)?.by_lab();
            return Ok(match table.rows.first() {
                Some(weakest) => writeln!(
                    out,
                    "{}\nNext: ingestlab lab {1}, then ingestlab viva --lab {1}",
                    text::titled(&table, width()),
                    weakest[0]
                ),
                None => writeln!(
                    out,
                    "You have answered nothing yet. Start with: ingestlab viva"
                ),
            }?);
        }
        Some(Mode::Sheets {
            roster,
            out: folder,
            encoding,
        }) => {
            let students = viva::write_sheets(
                workbench,
                &bank,
                &labs,
                (
                    &roster,
                    CsvOptions {
                        encoding,
                        ..CsvOptions::default()
                    },
                ),
                &folder,
                args.seed.unwrap_or(0),
            )?;
            return Ok(writeln!(
                out,
                "Wrote {} and the key to {folder}",
                words::count(students, "paper")
            )?);
        }
        Some(Mode::Mock) => viva::mock(workbench, &bank, &labs, seed)?,
        None => {
            let progress = (args.seed.is_none() && !args.answers)
                .then(|| Progress::load(&workbench.home))
                .transpose()?;
            let filter = Filter {
                labs,
                marks: args.marks,
                only_generated: args.generated,
            };
            let count = args
                .count
                .map(usize::from)
                .or((!args.answers).then_some(10));
            viva::pick(workbench, &bank, &filter, count, seed, progress.as_ref())?
        }
    };
    match (args.answers, args.format) {
        (true, SheetFormat::Json) => Ok(writeln!(out, "{:#}", serde_json::json!(questions))?),
        (true, format) => print(&viva::revision_sheet(&questions, seed, true), format, out),
        (false, _) => viva::ask_all(workbench, &questions, seed, width(), out),
    }
}
