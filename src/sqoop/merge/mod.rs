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
use crate::column::{Column, Kind};
use crate::disk;
use crate::format::avro::AvroForm;
use crate::format::text::{Dialect, read_records};
use crate::format::{Dataset, Format, Layout, ReadOptions};
use crate::home::{Context, Metastore, Place, Side, Staging};
use crate::policy::Policy;
use latest::merge;

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let [new, old] = ["new-data", "onto"].map(|flag| context.home.existing(args.required(flag)?, Side::Hdfs));
    let (new, old, key) = (new?, old?, args.required("merge-key")?);
    let target = context.home.place(args.required("target-dir")?, Side::Hdfs)?;
    let staging = Staging::begin(&context.home, &target)?;
    ensure!(!target.path.exists(), "Output directory {target} already exists. Choose another --target-dir");
    let layout = text_layout(context, args, &[&new, &old])?;
    let (new, old) =
        (open(context, args, &new, layout.as_ref())?, open(context, args, &old, layout.as_ref())?);
    let Some(first) = new.parts.first().or(old.parts.first()) else {
        bail!("neither folder holds any files")
    };
    let columns = first
        .layout
        .as_ref()
        .map_or_else(|| Column::all_of(&first.schema()), |layout| layout.columns.clone());
    let mut output = Output::new(context, args, columns, Policy::Safe, staging.output())?;
    output.options.format = first.format;
    output.options.avro = AvroForm::Native;
    output.options.text.dialect =
        first.layout.as_ref().map_or_else(Dialect::default, |layout| layout.dialect.clone());
    let rows = merge(context, [&old, &new], key, &staging.scratch("runs"), &output)?;
    let changes = output.record_layout(&target)?;
    staging.replace(changes)?;
    context.log.info(format_args!("Merged {rows} records into {target}"));
    Ok(())
}

/// Replaces an import's staged files with their merge onto the target's.
pub fn into_staging(
    context: &Context,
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
        Dataset::open(&context.home, &Place::staged(&increment), &ReadOptions::laid_out(layout.clone()))?;
    merge(
        context,
        [&open(context, args, target, Some(&layout))?, &new],
        key,
        &staging.scratch("runs"),
        output,
    )
    .map(drop)
}

/// Text files are read by their own recorded layout, and failing that by `fallback`.
fn open(context: &Context, args: &Args, place: &Place, fallback: Option<&Layout>) -> Result<Dataset> {
    let with_flags = |layout: &Layout| {
        anyhow::Ok(Layout {
            dialect: delimiters::input(args, layout.dialect.clone(), context.log)?,
            ..layout.clone()
        })
    };
    let options = ReadOptions {
        fallback_layout: fallback.map(with_flags).transpose()?,
        log: context.log,
        ..ReadOptions::default()
    };
    Dataset::open(&context.home, place, &options)
}

/// The layout of any text file in these folders that has one; else numbered text columns.
fn text_layout(context: &Context, args: &Args, places: &[&Place]) -> Result<Option<Layout>> {
    let files =
        places.iter().map(|place| disk::data_files(&place.path)).collect::<Result<Vec<_>>>()?.concat();
    if let Some(metastore) = Metastore::if_present(&context.home)? {
        for file in &files {
            if let Some(layout) = Layout::find(&metastore, file)? {
                return Ok(Some(layout));
            }
        }
    }
    let dialect = delimiters::input(args, Dialect::default(), context.log)?;
    let Some(file) = files.iter().find(|file| {
        disk::size(file).is_ok_and(|size| size > 0)
            && Format::of(file).is_ok_and(|format| format == Format::Text)
    }) else {
        return Ok(None);
    };
    let head = disk::head(file, 1 << 16)?;
    let line = String::from_utf8_lossy(head.split(|byte| *byte == dialect.line).next().unwrap_or_default());
    let width = read_records(&line, &dialect)?.first().map_or(1, Vec::len);
    context
        .log
        .note("no import recorded the columns of these files, so they are column_1, column_2 and so on");
    Ok(Some(Layout {
        columns: (1..=width).map(|number| Column::new(&format!("column_{number}"), Kind::Text)).collect(),
        dialect,
    }))
}
