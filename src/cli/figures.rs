//! `figures`: every figure beside its published value, and the instructor's exports.

use std::io::Write;

use anyhow::{Context, Result};
use serde_json::json;

use super::options::TableFormat;
use super::terminal::width;
use crate::base::words;
use crate::home::{Side, Staging, Workbench};
use crate::lab::{self, LABS};
use crate::report::template::Placeholders;
use crate::report::{Figure, Table, Verdict, export, figures_table, markdown, text};

#[derive(clap::Args)]
pub struct Figures {
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,
    /// Write every figure as JSON and CSV, every table as Markdown and LaTeX, and every chart as
    /// SVG
    #[arg(long, value_name = "DIR")]
    out: Option<String>,
    /// List what has moved since an earlier --format json, and exit 1 if anything has
    #[arg(long, value_name = "OLD.json", conflicts_with = "render")]
    against: Option<String>,
    /// Print these notes with each {{ id }} and {{ table.id }} filled in
    #[arg(long, value_name = "NOTES")]
    render: Option<String>,
}

/// `false` if a figure has drifted or moved.
pub fn run(workbench: &Workbench, args: Figures, out: &mut dyn Write) -> Result<bool> {
    let input = workbench
        .home
        .read_if_named(&args.against.clone().or(args.render.clone()))?
        .unwrap_or_default();
    let reports = lab::run_all(workbench, &LABS.iter().collect::<Vec<_>>(), false)?;
    let figures: Vec<&Figure> = reports.iter().flat_map(|report| &report.figures).collect();
    let spell = |table: &Table| match args.format {
        TableFormat::Text => text::titled(table, width()),
        TableFormat::Markdown => markdown::titled(table),
        TableFormat::Json => format!("{:#}\n", json!(table)),
    };
    if let Some(folder) = &args.out {
        let target = workbench.home.place(folder, Side::Local)?;
        let files = export::files(&reports)?;
        Staging::write_folder(&workbench.home, &target, &files, &export::manifest())?;
        workbench.log.info(format_args!(
            "Wrote {} to {target}",
            words::count(files.len() + 1, "file")
        ));
    }
    let mut has_moved = false;
    match (&args.against, &args.render, &args.out) {
        (Some(file), ..) => {
            let moved = export::moved(&input, &figures).with_context(|| file.clone())?;
            has_moved = !moved.rows.is_empty();
            if has_moved || args.format == TableFormat::Json {
                write!(out, "{}", spell(&moved))?
            } else {
                writeln!(out, "Nothing has moved.")?
            }
        }
        (_, Some(file), _) => {
            let placeholders = Placeholders::new(
                &reports,
                if file.ends_with(".tex") {
                    Table::latex
                } else {
                    Table::markdown
                },
            );
            write!(
                out,
                "{}",
                placeholders.fill(&input).with_context(|| file.clone())?
            )?;
        }
        (.., Some(_)) => {}
        _ if args.format == TableFormat::Json => writeln!(out, "{:#}", json!(figures))?,
        _ => write!(
            out,
            "{}",
            words::join(
                reports
                    .iter()
                    .map(|report| spell(&figures_table(&report.heading(), report.figures.iter()))),
                "\n"
            )
        )?,
    }
    let drifted: Vec<_> = figures
        .iter()
        .filter(|figure| figure.verdict == Some(Verdict::Drifted))
        .map(|figure| figure.id.as_str())
        .collect();
    anyhow::ensure!(
        drifted.is_empty(),
        "{} drifted from labs/figures.toml: {}",
        words::count(drifted.len(), "figure"),
        drifted.join(", ")
    );
    Ok(!has_moved)
}
