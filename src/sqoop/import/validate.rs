//! `--validate`: the files, read back, against one unsplit scan of the same snapshot.
//!
//! Sqoop compares only row counts, and leaves a failed import in place. We compare the sum of every numeric
//! column too, and publish nothing on a mismatch.

use anyhow::{Result, ensure};

use super::part::Output;
use super::selection::Selection;
use crate::value::Totals;
use crate::db::Database;
use crate::format::Dataset;
use crate::format::ReadOptions;
use crate::format::Scan;
use crate::home::Workbench;
use crate::home::Place;
use crate::base::policy::Policy;
use crate::sqoop::split::Split;

pub fn check(
    workbench: &Workbench,
    db: &mut dyn Database,
    selection: &Selection,
    output: &Output,
    policy: Policy,
) -> Result<()> {
    let mut source = Totals::default();
    // Columns that are not summed are read as text, which any value can be.
    let as_summed = |(column, written): (&crate::value::Column, &crate::value::Column)| {
        let is_text = written.kind == crate::value::Kind::Text;
        crate::value::Column { kind: if is_text { written.kind } else { column.kind }, ..column.clone() }
    };
    let columns: Vec<_> = selection.columns.iter().zip(&output.columns).map(as_summed).collect();
    db.scan(&selection.query(&Split::everything().condition), &columns, &mut |batch| source.add(&batch))?;
    let files = Dataset::open(
        &workbench.home,
        &Place::staged(&output.folder),
        &ReadOptions::laid_out(output.layout(), &workbench.log),
    )?;
    let landed = Totals::of(files.read(&Scan::default())?)?;
    ensure!(
        source.rows == landed.rows,
        "Error validating row counts: the table has {} rows and the files {}. Nothing was published",
        source.rows,
        landed.rows
    );
    for (index, column) in columns.iter().enumerate().filter(|_| policy.is_safe()) {
        if let Some((there, here)) = source.sum(index).zip(landed.sum(index)) {
            let [there, here] = [there, here].map(|sum| sum.to_plain_string());
            ensure!(
                there == here,
                "Error validating sums: {} adds up to {there} in the table and {here} in the files. Nothing was published",
                column.name
            );
        }
    }
    workbench.log.info(format_args!(
        "Data successfully validated: the row count{}",
        if policy.is_safe() { " and the sum of every numeric column" } else { "" }
    ));
    Ok(())
}
