//! `report`: the lab record that a student hands in.

use anyhow::Result;

use super::options::chosen_labs;
use crate::home::{Side, Staging, Workbench};
use crate::lab;
use crate::report::{Report, html};
use crate::viva;

#[derive(clap::Args)]
pub struct Record {
    /// Numbers, names or ranges, such as 1-3,10 avro [default: all]
    #[arg(value_delimiter = ',')]
    labs: Vec<String>,
    /// Your name, for the first page
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    name: String,
    /// Your roll number
    #[arg(long, default_value = "", hide_default_value = true)]
    roll: String,
    #[arg(long, default_value = "record.html", value_name = "FILE")]
    out: String,
}

pub fn sections<'a>(
    workbench: &Workbench,
    reports: &'a [Report],
) -> Result<Vec<html::Section<'a>>> {
    let section = |report| {
        Ok(html::Section {
            report,
            questions: viva::for_record(&workbench.course, report)?,
        })
    };
    reports.iter().map(section).collect()
}

pub fn run(workbench: &Workbench, record: Record) -> Result<()> {
    let target = workbench.home.place(&record.out, Side::Local)?;
    require!(
        [".html", ".htm"]
            .iter()
            .any(|extension| record.out.to_lowercase().ends_with(extension)),
        Usage,
        "--out must end in .html. For a PDF, print that page from a browser"
    );
    let reports = lab::run_all(workbench, &chosen_labs(&record.labs)?, false)?;
    let student = html::Student {
        name: &record.name,
        roll: &record.roll,
    };
    let title = format!("Lab record {}", record.name);
    let page = html::labs(title.trim(), Some(student), &sections(workbench, &reports)?)?;
    Staging::write(&workbench.home, &target, page.as_bytes())?;
    workbench.log.info(format_args!(
        "Wrote {} to {target}",
        crate::base::words::count(reports.len(), "lab")
    ));
    Ok(())
}
