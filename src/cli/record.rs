//! `report`: the lab record that a student hands in.

use anyhow::Result;

use crate::home::Workbench;
use crate::home::Side;
use crate::home::Staging;
use crate::lab;
use crate::lab::LABS;
use crate::lab::Lab;
use crate::report::Report;
use crate::report::html;
use crate::viva;

#[derive(clap::Args)]
pub struct Record {
    /// Numbers, names or ranges, such as 1-3,10 avro [default: all]
    #[arg(value_delimiter = ',')]
    labs: Vec<String>,
    /// Your name, for the first page
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    name: String,
    /// Your roll number
    #[arg(long, default_value = "", hide_default_value = true)]
    roll: String,
    #[arg(long, default_value = "record.html", value_name = "FILE")]
    out: String,
}

/// The labs that a list of numbers, names and ranges names, in order. An empty list names them all.
pub fn chosen_labs(typed: &[String]) -> Result<Vec<&'static Lab>> {
    let range = |word: &String| match word.split_once('-').filter(|(from, _)| from.parse::<u8>().is_ok()) {
        _ if word == "all" => Ok(0..=u8::MAX),
        Some((from, to)) => Ok(Lab::find(from)?.number.min(Lab::find(to)?.number)
            ..=Lab::find(from)?.number.max(Lab::find(to)?.number)),
        None => Lab::find(word).map(|lab| lab.number..=lab.number),
    };
    let ranges = typed.iter().map(range).collect::<Result<Vec<_>>>()?;
    Ok(LABS
        .iter()
        .filter(|lab| ranges.is_empty() || ranges.iter().any(|range| range.contains(&lab.number)))
        .collect())
}

pub fn sections(reports: &[Report]) -> Result<String> {
    reports.iter().map(|report| html::section(report, &viva::for_record(report)?)).collect()
}

pub fn run(workbench: &Workbench, record: Record) -> Result<()> {
    let target = workbench.home.place(&record.out, Side::Local)?;
    anyhow::ensure!(
        [".html", ".htm"].iter().any(|extension| record.out.to_lowercase().ends_with(extension)),
        crate::base::words::Usage("--out must end in .html. For a PDF, print that page from a browser".into())
    );
    let reports = lab::run_all(workbench, &chosen_labs(&record.labs)?, false)?;
    let body = html::cover(&[("Name", &record.name), ("Roll number", &record.roll)], &reports)
        + &sections(&reports)?;
    Staging::write(
        &workbench.home,
        &target,
        html::page(format!("Lab record {}", record.name).trim(), &body).as_bytes(),
    )?;
    workbench.log.info(format_args!("Wrote {} to {target}", crate::base::words::count(reports.len(), "lab")));
    Ok(())
}
