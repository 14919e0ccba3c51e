//! A file, or a folder of files, read as one table.
//!
//! Columns are matched by name, so files written before a column was added give NULL for it.
//! Folders named `key=value` add a column, as in Hive. Names that start with `_` or a dot are
//! passed over, and so are the `.tmp` files that a running agent has not finished.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::datatypes::{Field, Schema, SchemaRef};

use super::anatomy::Anatomy;
use super::kind::Format;
use super::layout::Layout;
use super::partition::{parse_partition, partition_kind};
use super::source::{Batches, ReadOptions, Scan, Source, until_error};
use super::{lob, open};
use crate::base::disk;
use crate::home::{Home, Metastore, Place};
use crate::value::{self, Builder, Cell, Kind, View, flat_field, flatten};

pub struct Part {
    pub place: Place,
    pub format: Format,
    pub layout: Option<Layout>,
    source: Box<dyn Source>,
    partition: Vec<(String, Option<String>)>,
}

impl Part {
    fn open(
        place: Place,
        partition: Vec<(String, Option<String>)>,
        metastore: Option<&Metastore>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut format = Format::of(&place.path)?;
        let layout = find_layout(&place.path, format, metastore, options)?;
        // Sqoop's text may start with a brace, and its layout says that it is not JSON.
        if format == Format::Jsonl && layout.is_some() && !disk::name(&place.path).contains(".json")
        {
            format = Format::Text;
        }
        let source = open::open(&place.path, format, layout.clone(), options)?;
        Ok(Self {
            place,
            format,
            layout,
            source,
            partition,
        })
    }

    pub fn schema(&self) -> SchemaRef {
        self.source.schema()
    }

    pub fn anatomy(&self) -> Result<Anatomy> {
        self.source.anatomy().with_context(|| self.failure())
    }

    /// The file's own rows, in its own columns.
    pub fn read(self: &Arc<Self>, scan: &Scan) -> Batches {
        let part = self.clone();
        let scan = scan.clone();
        let mut batches = None;
        let failure = self.failure();

        let batches = until_error(move || {
            let batches = match &mut batches {
                Some(batches) => batches,
                None => batches.insert(lob::with_values(
                    part.source.read(&scan)?,
                    disk::parent(&part.place.path),
                    &scan.meter,
                )),
            };
            batches.next().transpose()
        });
        Box::new(batches.map(move |batch| batch.with_context(|| failure.clone())))
    }

    fn failure(&self) -> String {
        format!("cannot read {}", self.place)
    }

    fn partition_value(&self, field: &Field, rows: usize) -> Result<Option<ArrayRef>> {
        let Some((_, value)) = self.partition.iter().find(|(key, _)| key == field.name()) else {
            return Ok(None);
        };
        let mut builder = Builder::new(Kind::of(field).unwrap_or(Kind::Text));
        (0..rows)
            .try_for_each(|_| builder.push(value.as_deref().map_or(Cell::Null, Cell::Text)))?;
        builder.finish().map(Some)
    }

    /// This file's own spelling of a column's name, which may be in another letter case.
    fn own_name(&self, name: &str) -> Option<String> {
        let schema = self.schema();
        let names = value::names(&schema);
        value::position(&names, name).map(|index| names[index].to_string())
    }

    /// Reshapes one of this file's batches to the table's columns.
    fn conform(&self, batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
        let rows = batch.num_rows();
        let names = value::names(batch.schema_ref());
        let column = |field: &Arc<Field>| match value::position(&names, field.name()) {
            Some(index) if batch.column(index).data_type() == field.data_type() => {
                Ok(batch.column(index).clone())
            }
            Some(index) => Builder::convert(
                &View::column(&flatten(&batch.project(&[index])?)?, 0)?,
                rows,
                Kind::of(field).unwrap_or(Kind::Text),
            )
            .with_context(|| format!("{}, column {}", self.failure(), field.name())),
            None => Ok(self
                .partition_value(field, rows)?
                .unwrap_or_else(|| new_null_array(field.data_type(), rows))),
        };
        let columns = schema.fields().iter().map(column).collect::<Result<_>>()?;
        Ok(RecordBatch::try_new_with_options(
            schema.clone(),
            columns,
            &RecordBatchOptions::new().with_row_count(Some(rows)),
        )?)
    }
}

/// The columns and delimiters of a file that does not hold its own schema, if anyone knows them.
fn find_layout(
    path: &Path,
    format: Format,
    metastore: Option<&Metastore>,
    options: &ReadOptions,
) -> Result<Option<Layout>> {
    let is_text = matches!(format, Format::Text | Format::Jsonl);
    if !is_text && format != Format::SequenceFile {
        return Ok(None);
    }
    let known = match (&options.text_layout, metastore) {
        (Some(given), _) if is_text => Some(given.clone()),
        (_, Some(metastore)) => Layout::find(metastore, path)?,
        _ => None,
    };
    Ok(known.or(options.fallback_layout.clone()))
}

pub struct Dataset {
    pub schema: SchemaRef,
    pub parts: Vec<Arc<Part>>,
    pub partition_keys: Vec<String>,
}

impl Dataset {
    pub fn open(home: &Home, place: &Place, options: &ReadOptions) -> Result<Self> {
        require!(
            place.path.is_file() || place.path.is_dir(),
            Invalid,
            "{place} is a pipe or a device. Save it to a file first"
        );
        let metastore = Metastore::if_present(home)?;
        let mut parts = Vec::new();
        for path in disk::data_files(&place.path)? {
            let file = place.below(&path);
            if path != place.path && disk::name(&path).ends_with(".tmp") {
                options.log.note(format_args!(
                    "{file} is still being written, and is left out"
                ));
                continue;
            }
            let folders = disk::parent(&path)
                .strip_prefix(&place.path)
                .into_iter()
                .flatten();
            let partition = folders
                .filter_map(|folder| parse_partition(&folder.to_string_lossy()))
                .collect();
            let part = Part::open(file.clone(), partition, metastore.as_ref(), options);
            parts.push(Arc::new(
                part.with_context(|| format!("cannot read {file}"))?,
            ));
        }
        Self::of(parts)
    }

    fn of(parts: Vec<Arc<Part>>) -> Result<Self> {
        let mut fields: Vec<Field> = Vec::new();
        for part in &parts {
            let schema = part.schema();
            for (index, field) in schema.fields().iter().enumerate() {
                require!(
                    schema.index_of(field.name())? == index,
                    Invalid,
                    "{} has two columns named {}",
                    part.place,
                    field.name()
                );
                let is_same = |known: &Field| {
                    known.name() == field.name()
                        || schema.index_of(known.name()).is_err()
                            && known.name().eq_ignore_ascii_case(field.name())
                };
                match fields.iter_mut().find(|known| is_same(known)) {
                    Some(known) => {
                        *known = widen(known, field).with_context(|| {
                            format!("{} does not match the files before it", part.place)
                        })?
                    }
                    None => fields.push(field.as_ref().clone()),
                }
            }
        }
        let mut partition_keys: Vec<String> = Vec::new();
        for (key, _) in parts.iter().flat_map(|part| &part.partition) {
            if !fields.iter().any(|field| field.name() == key) {
                let values = parts
                    .iter()
                    .flat_map(|part| &part.partition)
                    .filter(|(other, _)| other == key);
                fields.push(
                    partition_kind(values.filter_map(|(_, value)| value.as_deref())).field(key),
                );
                partition_keys.push(key.clone());
            }
        }
        let is_in_every_file = |field: &Field| {
            parts
                .iter()
                .all(|part| part.schema().index_of(field.name()).is_ok())
        };
        let fields: Vec<_> = fields
            .into_iter()
            .map(|field| {
                if is_in_every_file(&field) {
                    field
                } else {
                    field.with_nullable(true)
                }
            })
            .collect();
        Ok(Self {
            schema: Arc::new(Schema::new(fields)),
            parts,
            partition_keys,
        })
    }

    /// The columns of the batches that [`Dataset::read`] gives for this scan.
    pub fn scanned_schema(&self, scan: &Scan) -> Result<SchemaRef> {
        let Some(wanted) = &scan.columns else {
            return Ok(self.schema.clone());
        };
        let names = value::names(&self.schema);
        let indices = wanted
            .iter()
            .map(|name| value::find(&names, name, "--columns"))
            .collect::<Result<Vec<_>>>()?;
        require!(
            indices
                .iter()
                .collect::<std::collections::HashSet<_>>()
                .len()
                == indices.len(),
            Invalid,
            "--columns names a column twice"
        );
        Ok(Arc::new(self.schema.project(&indices)?))
    }

    pub fn read(&self, scan: &Scan) -> Result<Batches> {
        Ok(Box::new(self.read_by_part(scan)?.map(|(_, batch)| batch)))
    }

    /// Like [`Dataset::read`], with the number of the file that each batch is from.
    pub fn read_by_part(
        &self,
        scan: &Scan,
    ) -> Result<impl Iterator<Item = (usize, Result<RecordBatch>)> + Send + use<>> {
        let schema = self.scanned_schema(scan)?;
        let scan = scan.clone();
        let mut parts = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            if self.may_match(part, &scan)? {
                parts.push((index, part.clone()))
            } else {
                scan.meter.files_skipped.add(1)
            }
        }
        Ok(parts.into_iter().flat_map(move |(index, part)| {
            scan.meter.files_read.add(1);
            let schema = schema.clone();
            let columns = Some(
                value::names(&schema)
                    .into_iter()
                    .filter_map(|name| part.own_name(name))
                    .collect(),
            );
            part.read(&Scan {
                columns,
                ..scan.clone()
            })
            .map(move |batch| (index, batch.and_then(|batch| part.conform(&batch, &schema))))
        }))
    }

    /// Every row, as one flat batch. For what is known to be small.
    pub fn collect(&self) -> Result<RecordBatch> {
        let batches = self
            .read(&Scan::default())?
            .map(|batch| flatten(&batch?))
            .collect::<Result<Vec<_>>>()?;
        Ok(arrow::compute::concat_batches(
            &value::flat_schema(&self.schema),
            &batches,
        )?)
    }

    fn may_match(&self, part: &Part, scan: &Scan) -> Result<bool> {
        for filter in scan
            .filters
            .iter()
            .filter(|filter| self.partition_keys.contains(&filter.column))
        {
            let field = self.schema.field_with_name(&filter.column)?;
            if let (Some(array), Some(kind)) = (part.partition_value(field, 1)?, Kind::of(field)) {
                let value = View::new(kind, &array).get(0);
                if value == Cell::Null || !filter.may_match(value, value) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// A type that holds the values of both fields.
fn widen(known: &Field, other: &Field) -> Result<Field> {
    if known.data_type() == other.data_type() {
        return Ok(known
            .clone()
            .with_nullable(known.is_nullable() || other.is_nullable()));
    }
    let kind = |field| Kind::of(&flat_field(field)).unwrap_or(Kind::Text);
    let wide = match (kind(known), kind(other)) {
        (first, second) if first == second => first,
        (Kind::Int | Kind::Long, Kind::Int | Kind::Long) => Kind::Long,
        (Kind::Date | Kind::Timestamp, Kind::Date | Kind::Timestamp) => Kind::Timestamp,
        (Kind::Double, number) | (number, Kind::Double) if number.is_numeric() => Kind::Double,
        (first, second) if first.is_numeric() && second.is_numeric() => Kind::Number,
        (Kind::Text, _) | (_, Kind::Text) => Kind::Text,
        (first, second) => refuse!(
            Invalid,
            "column {} is {} there and {} before. Read the files separately",
            known.name(),
            second.sql_name(),
            first.sql_name()
        ),
    };
    Ok(wide.field(known.name()))
}
