//! `--validate`: the files, read back, against one unsplit scan of the same snapshot.
//!
//! Sqoop compares only row counts, and leaves a failed import in place. We compare the sum of every
//! numeric column too, and publish nothing on a mismatch.

use anyhow::Result;

use super::selection::Selection;
use crate::base::policy::Policy;
use crate::db::Connection;
use crate::format::{Dataset, ReadOptions, Scan};
use crate::home::{Place, Workbench};
use crate::sqoop::part::Output;
use crate::sqoop::split::Split;
use crate::value::{Column, Kind, Totals};

pub fn check(
    workbench: &Workbench,
    db: &mut dyn Connection,
    selection: &Selection,
    output: &Output,
    policy: Policy,
) -> Result<()> {
    let mut source = Totals::default();
    // Columns that are not summed are read as text, which any value can be.
    let as_summed = |(column, written): (&Column, &Column)| {
        let is_text = written.kind == Kind::Text;
        Column {
            kind: if is_text { written.kind } else { column.kind },
            ..column.clone()
        }
    };
    let columns: Vec<_> = selection
        .columns
        .iter()
        .zip(&output.columns)
        .map(as_summed)
        .collect();
    db.scan(
        &selection.query(&Split::everything().condition),
        &columns,
        &mut |batch| source.add(&batch),
    )?;
    let files = Dataset::open(
        &workbench.home,
        &Place::staged(&output.folder),
        &ReadOptions::laid_out(output.layout(), &workbench.log),
    )?;
    let landed = Totals::of(files.read(&Scan::default())?)?;
    require!(
        source.rows == landed.rows,
        CopyDiffers,
        "Error validating row counts: the table has {} rows and the files {}. Nothing was \
         published",
        source.rows,
        landed.rows
    );
    if !policy.is_safe() {
        workbench
            .log
            .info("Data successfully validated: the row count");
        return Ok(());
    }
    for (index, column) in columns.iter().enumerate() {
        let Some(sums) = source.sum(index).zip(landed.sum(index)) else {
            continue;
        };
        let [there, here] = [sums.0, sums.1].map(|sum| sum.to_plain_string());
        require!(
            there == here,
            CopyDiffers,
            "Error validating sums: {} adds up to {there} in the table and {here} in the files. \
             Nothing was published",
            column.name
        );
    }
    workbench
        .log
        .info("Data successfully validated: the row count and the sum of every numeric column");
    Ok(())
}
