//! The merge itself: sorts the old and the new rows by key, and keeps the last row of each key.

use std::path::Path;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::row::{RowConverter, Rows, SortField};

use super::sort::{RUN_BYTES, Sorter};
use crate::base::{limits, parallel, words};
use crate::format::{Dataset, Scan};
use crate::home::Workbench;
use crate::sqoop::part::{Output, Task};
use crate::value::{self, Builder, Cell, Column, Style, View, flatten, schema_of};

/// `sides` are the old rows and then the new. Gives the number of rows written.
pub fn merge(
    workbench: &Workbench,
    sides: [&Dataset; 2],
    key: &str,
    scratch: &Path,
    output: &Output,
) -> Result<usize> {
    let schema = schema_of(&output.columns);
    let key_column = value::find(&output.columns, key, "--merge-key")?;
    let converter = RowConverter::new(
        schema
            .fields()
            .iter()
            .map(|field| SortField::new(field.data_type().clone()))
            .collect(),
    )?;
    let sorter = sort(sides, &output.columns, key_column, &converter, scratch)?;
    let mut part = output.part(Task::Reducer)?;
    let parser = converter.parser();
    let mut written = 0;
    let mut collapsed = 0;
    let mut write = |rows: &mut Rows| {
        part.write(&RecordBatch::try_new(
            schema.clone(),
            converter.convert_rows(&*rows)?,
        )?)?;
        written += rows.num_rows();
        rows.clear();
        anyhow::Ok(())
    };
    let mut kept = converter.empty_rows(0, 0);
    let mut kept_bytes = 0;
    // The record before this one, which is kept once another key follows it.
    let mut last_key = Vec::new();
    let mut last = Vec::new();
    sorter.finish(|key, value| {
        match last.split_first() {
            Some((side, _)) if key == last_key => collapsed += usize::from(*side == value[0]),
            Some((_, row)) => {
                kept.push(parser.parse(row));
                kept_bytes += row.len();
            }
            None => {}
        }
        key.clone_into(&mut last_key);
        value.clone_into(&mut last);
        if kept_bytes >= limits::BATCH_BYTES {
            kept_bytes = 0;
            write(&mut kept)?;
        }
        Ok(())
    })?;
    if let Some((_, row)) = last.split_first() {
        kept.push(parser.parse(row));
    }
    write(&mut kept)?;
    if collapsed > 0 {
        workbench.log.warn(format_args!(
            "{} shared a key with a later row of the same folder, and gave way to it",
            words::count(collapsed, "row")
        ));
    }
    part.finish()?;
    output.mark_success()?;
    Ok(written)
}

/// A record's key is the key column as text. Its value is the number of its side, and then the row.
fn sort(
    sides: [&Dataset; 2],
    columns: &[Column],
    key: usize,
    converter: &RowConverter,
    scratch: &Path,
) -> Result<Sorter> {
    let mut sorter = Sorter::new(scratch, RUN_BYTES)?;
    let mut spelt = Vec::new();
    let mut value = Vec::new();
    for (side, dataset) in (0u8..).zip(sides) {
        let names = value::names(&dataset.schema);
        if let Some(extra) = names
            .iter()
            .find(|name| value::position(columns, name).is_none())
        {
            refuse!(
                Protected,
                "the older files have a column {extra} that the newer lack, and merging would \
                 lose it"
            );
        }
        for batch in parallel::read_ahead(dataset.read(&Scan::default())?) {
            let batch = flatten(&batch?)?;
            let arrays = columns
                .iter()
                .map(|column| conform(&batch, column))
                .collect::<Result<Vec<_>>>()?;
            let keys = View::new(columns[key].kind, &arrays[key]);
            for (index, row) in converter.convert_columns(&arrays)?.iter().enumerate() {
                let cell = keys.get(index);
                require!(
                    cell != Cell::Null,
                    Misfit,
                    "Cannot join values on null key: a row has no {}",
                    columns[key].name
                );
                spelt.clear();
                value.clear();
                cell.write(Style::Java, &mut spelt);
                value.push(side);
                value.extend_from_slice(row.data());
                sorter.push(&spelt, &value)?;
            }
        }
    }
    Ok(sorter)
}

/// A batch's column of this name, in this type. NULLs if it has none.
fn conform(batch: &RecordBatch, column: &Column) -> Result<ArrayRef> {
    match value::position(&value::names(batch.schema_ref()), &column.name) {
        Some(index) if *batch.column(index).data_type() == column.kind.data_type() => {
            Ok(batch.column(index).clone())
        }
        Some(index) => {
            Builder::convert(&View::column(batch, index)?, batch.num_rows(), column.kind)
                .with_context(|| format!("column {}", column.name))
        }
        None => Ok(arrow::array::new_null_array(
            &column.kind.data_type(),
            batch.num_rows(),
        )),
    }
}
