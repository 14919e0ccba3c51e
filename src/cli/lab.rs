//! `lab`: runs one lab, with its own options, or all of them.

use std::io::Write;

use anyhow::Result;
use clap::{ArgMatches, Command};
use serde_json::json;

use super::report::sections;
use super::terminal::{beside_results, width};
use crate::base::words;
use crate::home::Workbench;
use crate::lab::{self, LABS, Lab};
use crate::report::{Report, Table, html, markdown, text};
use crate::row;
use crate::viva;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LabFormat {
    Text,
    Json,
    Markdown,
    Html,
}

#[derive(clap::Args)]
#[command(
    subcommand_value_name = "LAB",
    subcommand_help_heading = "Labs",
    disable_help_subcommand = true
)]
pub struct LabArgs {
    #[arg(long, value_enum, default_value = "text", global = true)]
    format: LabFormat,
    /// Also show wall-clock times, which differ from run to run
    #[arg(long, global = true)]
    timed: bool,
    /// Ask for the key figure before it is measured
    #[arg(long, global = true)]
    predict: bool,
    #[command(subcommand)]
    chosen: Option<Chosen>,
}

/// The labs are subcommands that come from the catalogue, not from an enum.
struct Chosen(String, ArgMatches);

impl clap::FromArgMatches for Chosen {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (name, options) = matches
            .subcommand()
            .ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        Ok(Self(name.to_string(), options.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|chosen| *self = chosen)
    }
}

impl clap::Subcommand for Chosen {
    fn augment_subcommands(command: Command) -> Command {
        let labs = LABS.iter().map(|lab| {
            if lab.number < 10 {
                lab.command().alias(format!("0{}", lab.number))
            } else {
                lab.command()
            }
        });
        // Any other word gets through too, so that it can be answered with the nearest lab.
        command
            .subcommands(labs)
            .subcommand(Command::new("all").about("Every lab, and a summary"))
            .allow_external_subcommands(true)
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(_: &str) -> bool {
        true
    }
}

pub fn list(out: &mut dyn Write) -> Result<()> {
    let labs = Table::new(
        "labs",
        "",
        &["lab", "name", "about"],
        LABS.iter().map(|lab| row![lab.number, lab.name, lab.title]),
    );
    writeln!(
        out,
        "ingestlab: labs on Sqoop, Flume, Avro, Parquet and SequenceFile\n"
    )?;
    writeln!(out, "{}", labs.text(Some(width())))?;
    writeln!(out, "Start with")?;
    writeln!(
        out,
        "  ingestlab lab 2      run one lab (lab all runs every one)"
    )?;
    writeln!(out, "  ingestlab viva       drill for the viva")?;
    writeln!(
        out,
        "  ingestlab --help     sqoop, flume-ng, hdfs dfs and the rest"
    )?;
    Ok(())
}

pub fn run(workbench: &Workbench, args: LabArgs, out: &mut dyn Write) -> Result<()> {
    let Some(Chosen(name, options)) = &args.chosen else {
        return list(out);
    };
    if name == "all" {
        if args.predict {
            refuse!(
                Usage,
                "--predict takes one lab at a time, as in: ingestlab lab 2 --predict"
            );
        }
        return print(
            workbench,
            &lab::run_all(workbench, &LABS.iter().collect::<Vec<_>>(), args.timed)?,
            args.format,
            out,
        );
    }
    let lab = Lab::find(name)?;
    let prediction = args
        .predict
        .then(|| viva::Prediction::ask(workbench, lab, width(), &mut beside_results()))
        .transpose()?;
    let reports = [lab.run(workbench, Some(options), args.timed)?];
    print(workbench, &reports, args.format, out)?;
    let Some(outcome) =
        prediction.map(|prediction| text::fill(&prediction.outcome(&reports[0]), width(), "", ""))
    else {
        return Ok(());
    };
    if args.format == LabFormat::Text {
        write!(out, "\n{outcome}")?
    } else {
        workbench.log.info(outcome)
    }
    Ok(())
}

fn print(
    workbench: &Workbench,
    reports: &[Report],
    format: LabFormat,
    out: &mut dyn Write,
) -> Result<()> {
    let summary = (reports.len() > 1).then(|| text::summary(reports));
    let page = match (format, reports) {
        (LabFormat::Json, [report]) => format!("{:#}\n", json!(report)),
        (LabFormat::Json, _) => format!("{:#}\n", json!(reports)),
        (LabFormat::Text, _) => words::join(
            reports
                .iter()
                .map(|report| text::report(report, width()))
                .chain(summary.map(|table| text::titled(&table, width()))),
            "\n\n",
        ),
        (LabFormat::Markdown, _) => words::join(
            reports
                .iter()
                .map(markdown::report)
                .chain(summary.map(|table| markdown::titled(&table))),
            "\n",
        ),
        (LabFormat::Html, [report]) => {
            html::labs(&report.heading(), None, &sections(workbench, reports)?)?
        }
        (LabFormat::Html, _) => html::labs("All labs", None, &sections(workbench, reports)?)?,
    };
    Ok(out.write_all(page.as_bytes())?)
}
