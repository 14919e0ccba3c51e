//! `sqoop merge` and `--merge-key`: newer rows replace older ones with the same key.
//!
//! As in Sqoop, the result is one `part-r-00000`, sorted by the key as text. The sort spills to a
//! scratch file, so memory stays flat. Sqoop needs the import's generated class to parse the files;
//! we have their layout in the metastore.

mod latest;
mod sort;

use anyhow::Result;

use super::options::{Merge, Text};
use super::part::Output;
use crate::base::disk;
use crate::base::policy::Policy;
use crate::format::avro::AvroForm;
use crate::format::text::{Dialect, TextOptions, read_records};
use crate::format::{Dataset, Format, Layout, ReadOptions, WriteOptions};
use crate::home::{Metastore, Place, Side, Staging, Workbench};
use crate::value::{Column, Kind};
use latest::merge;

/// What Sqoop calls the generated class when there is no table to name it after.
pub const QUERY_CLASS: &str = "QueryResult";

pub fn run(workbench: &Workbench, options: &Merge) -> Result<()> {
    let home = &workbench.home;
    let new = home.existing(&options.new_data, Side::Hdfs)?;
    let old = home.existing(&options.onto, Side::Hdfs)?;
    let target = home.place(&options.target_dir, Side::Hdfs)?;
    let staging = Staging::begin(home, &target)?;
    require!(
        !target.path.exists(),
        Protected,
        "Output directory {target} already exists. Choose another --target-dir"
    );
    let layout = text_layout(workbench, &options.text, &[&new, &old])?;
    let new = open(workbench, &options.text, &new, layout.as_ref())?;
    let old = open(workbench, &options.text, &old, layout.as_ref())?;

    // The result is written as the first file was.
    let Some(first) = new.parts.first().or(old.parts.first()) else {
        refuse!(Missing, "neither folder holds any files")
    };
    let Layout { columns, dialect } = first.layout.clone().unwrap_or_else(|| Layout {
        columns: Column::all_of(&first.schema()),
        dialect: Dialect::default(),
    });
    let mut write_options = WriteOptions {
        format: first.format,
        marker: workbench.clock.marker(),
        text: TextOptions {
            dialect,
            has_header: false,
            policy: Policy::Safe,
        },
        avro: AvroForm::Native,
        ..WriteOptions::default()
    };
    write_options.sequence.sqoop_class = Some(QUERY_CLASS.to_string());
    let output = Output::new(staging.output(), columns, write_options)?;
    let rows = merge(
        workbench,
        [&old, &new],
        &options.merge_key,
        &staging.scratch("runs"),
        &output,
    )?;
    let changes = output.record_layout(&target)?;
    staging.replace(changes)?;
    workbench
        .log
        .info(format_args!("Merged {rows} records into {target}"));
    Ok(())
}

/// Replaces an import's staged files with their merge onto the target's.
pub fn into_staging(
    workbench: &Workbench,
    text: &Text,
    target: &Place,
    staging: &Staging,
    output: &Output,
    key: &str,
) -> Result<()> {
    let increment = staging.scratch("increment");
    std::fs::rename(&output.folder, &increment)?;
    disk::create_folder(&output.folder)?;
    let layout = output.layout();
    let new = Dataset::open(
        &workbench.home,
        &Place::staged(&increment),
        &ReadOptions::laid_out(layout.clone(), &workbench.log),
    )?;
    let old = open(workbench, text, target, Some(&layout))?;
    merge(
        workbench,
        [&old, &new],
        key,
        &staging.scratch("runs"),
        output,
    )?;
    Ok(())
}

/// Text files are read by their own recorded layout, and failing that by `fallback`.
fn open(
    workbench: &Workbench,
    text: &Text,
    place: &Place,
    fallback: Option<&Layout>,
) -> Result<Dataset> {
    let with_flags = |layout: &Layout| {
        anyhow::Ok(Layout {
            dialect: text.for_reading(layout.dialect.clone(), &workbench.log)?,
            ..layout.clone()
        })
    };
    let options = ReadOptions {
        fallback_layout: fallback.map(with_flags).transpose()?,
        log: workbench.log.clone(),
        ..ReadOptions::default()
    };
    Dataset::open(&workbench.home, place, &options)
}

/// The layout of any text file in these folders that has one; else numbered text columns.
fn text_layout(workbench: &Workbench, text: &Text, places: &[&Place]) -> Result<Option<Layout>> {
    let files = places
        .iter()
        .map(|place| disk::data_files(&place.path))
        .collect::<Result<Vec<_>>>()?
        .concat();
    if let Some(metastore) = Metastore::if_present(&workbench.home)? {
        for file in &files {
            if let Some(layout) = Layout::find(&metastore, file)? {
                return Ok(Some(layout));
            }
        }
    }
    let dialect = text.for_reading(Dialect::default(), &workbench.log)?;
    let Some(file) = files.iter().find(|file| {
        disk::size(file).is_ok_and(|size| size > 0)
            && Format::of(file).is_ok_and(|format| format == Format::Text)
    }) else {
        return Ok(None);
    };
    let head = disk::head(file, 1 << 16)?;
    let line = String::from_utf8_lossy(
        head.split(|byte| *byte == dialect.line)
            .next()
            .unwrap_or_default(),
    );
    let width = read_records(&line, &dialect)?.first().map_or(1, Vec::len);
    workbench.log.note(
        "no import recorded the columns of these files, so they are column_1, column_2 and so on",
    );
    Ok(Some(Layout {
        columns: (1..=width)
            .map(|number| Column::new(&format!("column_{number}"), Kind::Text))
            .collect(),
        dialect,
    }))
}
