//! Brings any Arrow column that a file can hold down to one of our [`Kind`]s, losing nothing.
//!
//! Small and unsigned integers widen, nested values become JSON, and what has no exact counterpart
//! (a nanosecond timestamp, an interval) becomes its text.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
use arrow::util::display::FormatOptions;

use super::builder::Builder;
use super::cell::Cell;
use super::kind::Kind;
use super::view::View;

pub fn flat_field(field: &Field) -> Field {
    if Kind::of(field).is_some() {
        field.clone()
    } else {
        flat_kind(field.data_type()).field(field.name())
    }
}

pub fn flat_schema(schema: &Schema) -> SchemaRef {
    Arc::new(Schema::new(
        schema
            .fields()
            .iter()
            .map(|field| flat_field(field))
            .collect::<Vec<_>>(),
    ))
}

pub fn flatten(batch: &RecordBatch) -> Result<RecordBatch> {
    replace_columns(batch, flat_schema(batch.schema_ref()), |_, array| {
        flat_array(array).map(|(_, array)| array)
    })
}

/// A batch of the same rows with each column passed through `change`. An error names the column.
pub fn replace_columns(
    batch: &RecordBatch,
    schema: SchemaRef,
    mut change: impl FnMut(usize, &ArrayRef) -> Result<ArrayRef>,
) -> Result<RecordBatch> {
    let changed = batch.columns().iter().enumerate().map(|(index, array)| {
        change(index, array).with_context(|| format!("column {}", schema.field(index).name()))
    });
    let columns = changed.collect::<Result<_>>()?;
    Ok(RecordBatch::try_new_with_options(
        schema,
        columns,
        &RecordBatchOptions::new().with_row_count(Some(batch.num_rows())),
    )?)
}

fn flat_kind(data_type: &DataType) -> Kind {
    use DataType::*;
    match data_type {
        Int8 | Int16 | UInt8 | UInt16 => Kind::Int,
        UInt32 => Kind::Long,
        UInt64 => Kind::Decimal(20, 0),
        Float16 => Kind::Float,
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => Kind::decimal((*precision).into(), (*scale).into()),
        LargeBinary | BinaryView | FixedSizeBinary(_) => Kind::Bytes,
        Time32(_) => Kind::Time,
        Date64 | Timestamp(TimeUnit::Second | TimeUnit::Millisecond, _) => Kind::Timestamp,
        Dictionary(_, values) => flat_kind(values),
        nested if nested.is_nested() => Kind::Json,
        other => Kind::of(&Field::new("", other.clone(), true)).unwrap_or(Kind::Text),
    }
}

fn flat_array(array: &ArrayRef) -> Result<(Kind, ArrayRef)> {
    let kind = flat_kind(array.data_type());
    let format_options = FormatOptions::new().with_timestamp_format(Some("%Y-%m-%d %H:%M:%S%.f"));
    let cast = |array: &dyn Array, to: &DataType| {
        cast_with_options(
            array,
            to,
            &CastOptions {
                safe: false,
                format_options: format_options.clone(),
            },
        )
    };
    let flat = match array.data_type() {
        DataType::Timestamp(TimeUnit::Microsecond, _) => array.clone(),
        // Dropping the zone keeps the instant, in UTC.
        DataType::Timestamp(unit, Some(_)) => cast(
            &cast(array, &DataType::Timestamp(*unit, None))?,
            &kind.data_type(),
        )?,
        DataType::Null => Arc::new(StringArray::new_null(array.len())),
        _ if kind == Kind::Json => {
            let write = json_writer(array)?;
            let mut builder = Builder::new(kind);
            let mut text = Vec::new();
            for row in 0..array.len() {
                text.clear();
                write(row, &mut text);
                if text == b"null" {
                    builder.push(Cell::Null)
                } else {
                    builder.push_bytes(&text)
                }?;
            }
            builder.finish()?
        }
        _ => cast(array, &kind.data_type())?,
    };
    Ok((kind, flat))
}

type JsonWriter = Box<dyn Fn(usize, &mut Vec<u8>)>;

/// Arrow's own JSON writer turns NaN into null and refuses maps whose keys are not text.
fn json_writer(array: &ArrayRef) -> Result<JsonWriter> {
    let inner: JsonWriter = match array.data_type() {
        DataType::Struct(fields) => {
            let members: Vec<_> = array
                .as_struct()
                .columns()
                .iter()
                .map(json_writer)
                .collect::<Result<_>>()?;
            let fields = fields.clone();
            Box::new(move |row, out| {
                write_between(b"{}", 0..members.len(), out, |index, out| {
                    Cell::Text(fields[index].name()).write_json(out);
                    out.push(b':');
                    members[index](row, out);
                })
            })
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let (key_kind, keys) = flat_array(map.keys())?;
            let value = json_writer(map.values())?;
            let offsets = map.offsets().clone();
            Box::new(move |row, out| {
                write_between(
                    b"{}",
                    offsets[row] as usize..offsets[row + 1] as usize,
                    out,
                    |index, out| {
                        Cell::Text(&View::new(key_kind, &keys).get(index).to_string())
                            .write_json(out);
                        out.push(b':');
                        value(index, out);
                    },
                )
            })
        }
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            let list = arrow::compute::cast(array, &DataType::List(item.clone()))?;
            let item = json_writer(list.as_list::<i32>().values())?;
            let offsets = list.as_list::<i32>().offsets().clone();
            Box::new(move |row, out| {
                write_between(
                    b"[]",
                    offsets[row] as usize..offsets[row + 1] as usize,
                    out,
                    &item,
                )
            })
        }
        DataType::Union(fields, _) => {
            let union = array.as_union().clone();
            let branches = fields
                .iter()
                .map(|(id, _)| Ok((id, json_writer(union.child(id))?)));
            let branches = branches.collect::<Result<std::collections::HashMap<_, _>>>()?;
            Box::new(move |row, out| branches[&union.type_id(row)](union.value_offset(row), out))
        }
        nested if nested.is_nested() => refuse!(Unsupported, "the type {nested} is not supported"),
        _ => {
            let (kind, flat) = flat_array(array)?;
            Box::new(move |row, out| View::new(kind, &flat).get(row).write_json(out))
        }
    };
    let array = array.clone();
    Ok(Box::new(move |row, out| {
        if array.is_null(row) {
            Cell::Null.write_json(out)
        } else {
            inner(row, out)
        }
    }))
}

fn write_between(
    brackets: &[u8; 2],
    items: std::ops::Range<usize>,
    out: &mut Vec<u8>,
    write: impl Fn(usize, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for index in items.clone() {
        if index > items.start {
            out.push(b',');
        }
        write(index, out);
    }
    out.push(brackets[1]);
}
