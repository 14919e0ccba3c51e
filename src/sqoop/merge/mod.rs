//! `sqoop merge` and `--merge-key`: newer rows replace older ones with the same key.
//!
//! As in Sqoop, the result is one `part-r-00000`, sorted by the key as text. The sort spills to a scratch
//! file, so memory stays flat. Sqoop needs the import's generated class to parse the files; we have their
//! layout in the metastore.

mod latest;
mod sort;

use anyhow::{Result, bail, ensure};

use super::args::Args;
use super::delimiters;
use super::import::part::Output;
use crate::value::Column;
use crate::value::Kind;
use crate::base::disk;
use crate::format::avro::AvroForm;
use crate::format::text::Dialect;
use crate::format::text::read_records;
use crate::format::Dataset;
use crate::format::Format;
use crate::format::Layout;
use crate::format::ReadOptions;
use crate::home::Workbench;
use crate::home::Metastore;
use crate::home::Place;
use crate::home::Side;
use crate::home::Staging;
use crate::base::policy::Policy;
use latest::merge;

pub fn run(workbench: &Workbench, args: &Args) -> Result<()> {
    let [new, old] = ["new-data", "onto"].map(|flag| workbench.home.existing(args.required(flag)?, Side::Hdfs));
    let (new, old, key) = (new?, old?, args.required("merge-key")?);
    let target = workbench.home.place(args.required("target-dir")?, Side::Hdfs)?;
    let staging = Staging::begin(&workbench.home, &target)?;
    ensure!(!target.path.exists(), "Output directory {target} already exists. Choose another --target-dir");
    let layout = text_layout(workbench, args, &[&new, &old])?;
    let (new, old) =
        (open(workbench, args, &new, layout.as_ref())?, open(workbench, args, &old, layout.as_ref())?);
    let Some(first) = new.parts.first().or(old.parts.first()) else {
        bail!("neither folder holds any files")
    };
    let columns = first
        .layout
        .as_ref()
        .map_or_else(|| Column::all_of(&first.schema()), |layout| layout.columns.clone());
    let mut output = Output::new(workbench, args, columns, Policy::Safe, staging.output())?;
    output.options.format = first.format;
    output.options.avro = AvroForm::Native;
    output.options.text.dialect =
        first.layout.as_ref().map_or_else(Dialect::default, |layout| layout.dialect.clone());
    let rows = merge(workbench, [&old, &new], key, &staging.scratch("runs"), &output)?;
    let changes = output.record_layout(&target)?;
    staging.replace(changes)?;
    workbench.log.info(format_args!("Merged {rows} records into {target}"));
    Ok(())
}

/// Replaces an import's staged files with their merge onto the target's.
pub fn into_staging(
    workbench: &Workbench,
    args: &Args,
    target: &Place,
    staging: &Staging,
    output: &Output,
    key: &str,
) -> Result<()> {
    let increment = staging.scratch("increment");
    std::fs::rename(&output.folder, &increment)?;
    disk::create_folder(&output.folder)?;
    let layout = output.layout();
    let new =
        Dataset::open(&workbench.home, &Place::staged(&increment), &ReadOptions::laid_out(layout.clone(), &workbench.log))?;
    merge(
        workbench,
        [&open(workbench, args, target, Some(&layout))?, &new],
        key,
        &staging.scratch("runs"),
        output,
    )
    .map(drop)
}

/// Text files are read by their own recorded layout, and failing that by `fallback`.
fn open(workbench: &Workbench, args: &Args, place: &Place, fallback: Option<&Layout>) -> Result<Dataset> {
    let with_flags = |layout: &Layout| {
        anyhow::Ok(Layout {
            dialect: delimiters::input(args, layout.dialect.clone(), &workbench.log)?,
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
fn text_layout(workbench: &Workbench, args: &Args, places: &[&Place]) -> Result<Option<Layout>> {
    let files =
        places.iter().map(|place| disk::data_files(&place.path)).collect::<Result<Vec<_>>>()?.concat();
    if let Some(metastore) = Metastore::if_present(&workbench.home)? {
        for file in &files {
            if let Some(layout) = Layout::find(&metastore, file)? {
                return Ok(Some(layout));
            }
        }
    }
    let dialect = delimiters::input(args, Dialect::default(), &workbench.log)?;
    let Some(file) = files.iter().find(|file| {
        disk::size(file).is_ok_and(|size| size > 0)
            && Format::of(file).is_ok_and(|format| format == Format::Text)
    }) else {
        return Ok(None);
    };
    let head = disk::head(file, 1 << 16)?;
    let line = String::from_utf8_lossy(head.split(|byte| *byte == dialect.line).next().unwrap_or_default());
    let width = read_records(&line, &dialect)?.first().map_or(1, Vec::len);
    workbench
        .log
        .note("no import recorded the columns of these files, so they are column_1, column_2 and so on");
    Ok(Some(Layout {
        columns: (1..=width).map(|number| Column::new(&format!("column_{number}"), Kind::Text)).collect(),
        dialect,
    }))
}
