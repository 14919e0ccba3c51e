//! Reads the export folder as rows of the target table.
//!
//! Text is matched to columns by position, and everything else by name. Sqoop pads or drops surplus
//! fields and reads 31 February as 2 March; here each value fits its column exactly, or the export
//! stops.

use anyhow::{Context, Result};
use arrow::array::RecordBatch;

use crate::base::{disk, parallel};
use crate::format::avro::avro_name;
use crate::format::text::Dialect;
use crate::format::{Batches, Dataset, Format, Layout, ReadOptions, Scan};
use crate::home::{Metastore, Place, Workbench};
use crate::sqoop::options::Export;
use crate::value::{self, Builder, Cell, Column, Kind, View, flatten, schema_of};

pub struct Input {
    dataset: Dataset,
    /// The table's columns that the files fill, and where each is in the files.
    pub columns: Vec<Column>,
    sources: Vec<usize>,
    /// Set if the files are delimited text.
    pub text_layout: Option<Layout>,
}

impl Input {
    pub fn open(
        workbench: &Workbench,
        options: &Export,
        place: &Place,
        table: Vec<Column>,
    ) -> Result<Self> {
        let layout = Layout {
            columns: table.clone(),
            dialect: dialect(workbench, options, place)?,
        };
        let dataset = Dataset::open(
            &workbench.home,
            place,
            &ReadOptions {
                text_layout: Some(layout.clone()),
                log: workbench.log.clone(),
                ..ReadOptions::default()
            },
        )?;
        let names = value::names(&dataset.schema);
        let by_name = |column: &Column| {
            value::position(&names, &column.name)
                .or_else(|| value::position(&names, &avro_name(&column.name)))
        };
        // Hive's older ORC files number their columns.
        let is_numbered =
            names.len() == table.len() && names.iter().all(|name| name.starts_with("_col"));
        let found: Vec<_> = table
            .iter()
            .enumerate()
            .map(|(index, column)| {
                if is_numbered {
                    Some(index)
                } else {
                    by_name(column)
                }
            })
            .collect();
        let unused = (0..names.len()).find(|index| {
            !found.contains(&Some(*index))
                && !dataset
                    .partition_keys
                    .iter()
                    .any(|key| key == names[*index])
        });
        match (
            options.columns.is_some(),
            unused,
            found.iter().position(Option::is_none),
        ) {
            (false, Some(index), _) => refuse!(
                Missing,
                "the files have a column {}, and the table has none of that name. Add it, or \
                 choose columns with --columns",
                names[index]
            ),
            (true, _, Some(index)) if !names.is_empty() => refuse!(
                Missing,
                "--columns: the files have no column {}. They have {}",
                table[index].name,
                names.join(", ")
            ),
            _ => {}
        }
        let (mut columns, sources): (Vec<_>, _) = table
            .iter()
            .zip(found)
            .filter_map(|(column, source)| Some((column.clone(), source?)))
            .unzip();
        if columns.is_empty() {
            columns = table;
        }
        let text_layout = dataset
            .parts
            .iter()
            .all(|part| part.format == Format::Text)
            .then_some(layout);
        Ok(Self {
            dataset,
            columns,
            sources,
            text_layout,
        })
    }

    pub fn batches(&self) -> Result<Batches> {
        let columns = self.columns.clone();
        let sources = self.sources.clone();
        let mut rows_before = 0;
        let batches = self.dataset.read(&Scan::default())?.map(move |batch| {
            let batch = flatten(&batch?.project(&sources)?)?;
            let first_row = rows_before + 1;
            rows_before += batch.num_rows();
            let arrays = columns
                .iter()
                .enumerate()
                .map(|(index, column)| fit(&batch, index, column, first_row))
                .collect::<Result<_>>()?;
            Ok(RecordBatch::try_new(schema_of(&columns), arrays)?)
        });
        Ok(Box::new(parallel::read_ahead(batches)))
    }
}

/// What the import that wrote the files used, if we know it; then the flags.
fn dialect(workbench: &Workbench, options: &Export, place: &Place) -> Result<Dialect> {
    let first = disk::data_files(&place.path)?
        .into_iter()
        .find(|file| disk::size(file).is_ok_and(|size| size > 0));
    let recorded = Metastore::if_present(&workbench.home)?
        .zip(first)
        .map(|(metastore, file)| Layout::find(&metastore, &file))
        .transpose()?
        .flatten();
    let mut base = recorded.map_or_else(
        || {
            if options.direct {
                Dialect::csv(b',')
            } else {
                Dialect::default()
            }
        },
        |layout| layout.dialect,
    );
    if let Some(marker) = &options.null_marker {
        base.null_string = marker.clone();
        base.null_other = marker.clone();
    }
    let mut dialect = options.text.for_reading(base, &workbench.log)?;
    // COPY has one marker for every type.
    if dialect.is_csv && dialect.null_other.is_empty() {
        dialect.null_other = dialect.null_string.clone();
    }
    Ok(dialect)
}

/// One column of a batch in the table's type, with nothing that the database would round.
fn fit(
    batch: &RecordBatch,
    index: usize,
    column: &Column,
    first_row: usize,
) -> Result<arrow::array::ArrayRef> {
    let view = View::column(batch, index)?;
    let rows = batch.num_rows();
    let locate = |row: usize| format!("row {}, column {}", first_row + row, column.name);
    let array = if Kind::of(batch.schema_ref().field(index)) == Some(column.kind) {
        arrow::compute::cast(batch.column(index), &column.kind.data_type())?
    } else {
        let mut builder = Builder::new(column.kind);
        (0..rows).try_for_each(|row| builder.push(view.get(row)).with_context(|| locate(row)))?;
        builder.finish()?
    };
    if let Some(size) = column.size.filter(|_| column.kind != Kind::Text) {
        let view = View::new(column.kind, &array);
        let would_round = |cell: Cell| match cell {
            Cell::Time(micros) | Cell::Timestamp(micros) => {
                micros % 10i64.pow(6u32.saturating_sub(size)) != 0
            }
            Cell::Decimal(digits, scale)
                if digits.unsigned_abs() < 10u128.pow(size)
                    || scale == 0 && i64::try_from(digits).is_ok() =>
            {
                false
            }
            _ => cell
                .exact()
                .is_some_and(|number| number.normalized().digits() > size.into()),
        };
        if let Some(row) = (0..rows).find(|row| would_round(view.get(*row))) {
            let fix = if column.kind.is_numeric() {
                "In SQLite, declare it DECIMAL_TEXT"
            } else {
                "Give it more digits after the second"
            };
            refuse!(
                Misfit,
                "{}: the column would round {}. {fix}",
                locate(row),
                view.get(row)
            );
        }
    }
    Ok(array)
}
