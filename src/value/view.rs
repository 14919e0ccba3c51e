//! Reads single values out of a batch.

use anyhow::{Context, Result};
use arrow::array::{Array, AsArray, BinaryArray, BooleanArray, RecordBatch, StringArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::*;

use super::cell::Cell;
use super::kind::Kind;

/// One column of a flat batch, downcast once so that reading a cell is cheap.
pub struct View<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Bool(&'a BooleanArray),
    Int(&'a [i32]),
    Long(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    Decimal(&'a [i128], i8),
    Number(&'a StringArray),
    Text(&'a StringArray),
    Json(&'a StringArray),
    Bytes(&'a BinaryArray),
    Date(&'a [i32]),
    Time(&'a [i64]),
    Timestamp(&'a [i64]),
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(kind: Kind, array: &'a dyn Array) -> Self {
        let values = match kind {
            Kind::Bool => Values::Bool(array.as_boolean()),
            Kind::Int => Values::Int(array.as_primitive::<Int32Type>().values()),
            Kind::Long => Values::Long(array.as_primitive::<Int64Type>().values()),
            Kind::Float => Values::Float(array.as_primitive::<Float32Type>().values()),
            Kind::Double => Values::Double(array.as_primitive::<Float64Type>().values()),
            Kind::Decimal(_, scale) => {
                Values::Decimal(array.as_primitive::<Decimal128Type>().values(), scale)
            }
            Kind::Number => Values::Number(array.as_string()),
            Kind::Text => Values::Text(array.as_string()),
            Kind::Json => Values::Json(array.as_string()),
            Kind::Bytes => Values::Bytes(array.as_binary()),
            Kind::Date => Values::Date(array.as_primitive::<Date32Type>().values()),
            Kind::Time => Values::Time(array.as_primitive::<Time64MicrosecondType>().values()),
            Kind::Timestamp => {
                Values::Timestamp(array.as_primitive::<TimestampMicrosecondType>().values())
            }
        };
        Self {
            nulls: array.nulls(),
            values,
        }
    }

    pub fn column(batch: &'a RecordBatch, index: usize) -> Result<Self> {
        let field = batch.schema_ref().field(index);
        let kind = Kind::of(field).with_context(|| {
            format!(
                "column {} has the type {}, which is not supported here",
                field.name(),
                field.data_type()
            )
        })?;
        Ok(Self::new(kind, batch.column(index)))
    }

    pub fn all(batch: &'a RecordBatch) -> Result<Vec<Self>> {
        (0..batch.num_columns())
            .map(|index| Self::column(batch, index))
            .collect()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Cell<'a> {
        self.visit(row, |cell| cell)
    }

    /// For loops over every value. An inlined visitor is compiled once for each type, and the cell
    /// stays in registers, where copying it through memory would take longer than spelling it.
    #[inline]
    pub fn visit<R>(&self, row: usize, visitor: impl FnOnce(Cell<'a>) -> R) -> R {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return visitor(Cell::Null);
        }
        match self.values {
            Values::Bool(array) => visitor(Cell::Bool(array.value(row))),
            Values::Int(values) => visitor(Cell::Int(values[row].into())),
            Values::Long(values) => visitor(Cell::Int(values[row])),
            Values::Float(values) => visitor(Cell::Float(values[row])),
            Values::Double(values) => visitor(Cell::Double(values[row])),
            Values::Decimal(values, scale) => visitor(Cell::Decimal(values[row], scale)),
            Values::Number(array) => visitor(Cell::Number(array.value(row))),
            Values::Text(array) => visitor(Cell::Text(array.value(row))),
            Values::Json(array) => visitor(Cell::Json(array.value(row))),
            Values::Bytes(array) => visitor(Cell::Bytes(array.value(row))),
            Values::Date(values) => visitor(Cell::Date(values[row])),
            Values::Time(values) => visitor(Cell::Time(values[row])),
            Values::Timestamp(values) => visitor(Cell::Timestamp(values[row])),
        }
    }
}
