//! `report`: the lab record that a student hands in.

use super::options::chosen_labs;
use anyhow::Result;

use crate::home::Workbench;
use crate::home::Side;
use crate::home::Staging;
use crate::lab;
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


pub fn sections(workbench: &Workbench, reports: &[Report]) -> Result<String> {
    reports.iter().map(|report| html::section(report, &viva::for_record(&workbench.course, report)?)).collect()
}

pub fn run(workbench: &Workbench, record: Record) -> Result<()> {
    let target = workbench.home.place(&record.out, Side::Local)?;
    require!(
        [".html", ".htm"].iter().any(|extension| record.out.to_lowercase().ends_with(extension)),
        Usage, "--out must end in .html. For a PDF, print that page from a browser"
    );
    let reports = lab::run_all(workbench, &chosen_labs(&record.labs)?, false)?;
    let body = html::cover(&[("Name", &record.name), ("Roll number", &record.roll)], &reports)
        + &sections(workbench, &reports)?;
    Staging::write(
        &workbench.home,
        &target,
        html::page(format!("Lab record {}", record.name).trim(), &body).as_bytes(),
    )?;
    workbench.log.info(format_args!("Wrote {} to {target}", crate::base::words::count(reports.len(), "lab")));
    Ok(())
}
