//! Builds a column from single values, converting each to the column's type exactly or not at all.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{
    ArrayRef, BinaryArray, BooleanArray, BooleanBufferBuilder, Decimal128Array, Float32Array,
    Float64Array, Int32Array, Int64Array, StringArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{Date32Type, Time64MicrosecondType, TimestampMicrosecondType};

use super::cell::Cell;
use super::kind::{Kind, MICROS_A_DAY};
use super::parse;
use super::plain::Plain;
use super::print::Style;
use super::scale::rescale;
use super::short_decimal::short_decimal;
use super::view::View;
use crate::base::{limits, words};

pub struct Builder {
    kind: Kind,
    /// Listing these costs the other rows nothing.
    null_rows: Vec<usize>,
    // A kind uses one of these, or the last two.
    ints: Vec<i32>,
    longs: Vec<i64>,
    doubles: Vec<f64>,
    decimals: Vec<i128>,
    bytes: Vec<u8>,
    ends: Vec<i32>,
}

impl Builder {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            null_rows: vec![],
            ints: vec![],
            longs: vec![],
            doubles: vec![],
            decimals: vec![],
            bytes: vec![],
            ends: vec![0],
        }
    }

    /// Converts a whole column.
    pub fn convert(view: &View, rows: usize, kind: Kind) -> Result<ArrayRef> {
        let mut builder = Self::new(kind);
        (0..rows).try_for_each(|row| builder.push(view.get(row)))?;
        builder.finish()
    }

    #[inline]
    pub fn push(&mut self, cell: Cell) -> Result<()> {
        match (self.kind, cell) {
            (Kind::Long, Cell::Int(value))
            | (Kind::Time, Cell::Time(value))
            | (Kind::Timestamp, Cell::Timestamp(value)) => self.longs.push(value),
            (Kind::Double, Cell::Double(value)) => self.doubles.push(value),
            (Kind::Int, Cell::Int(value)) if i32::try_from(value).is_ok() => {
                self.ints.push(value as i32)
            }
            (Kind::Date, Cell::Date(days)) => self.ints.push(days),
            (Kind::Text | Kind::Json | Kind::Bytes, Cell::Text(text)) => {
                return self.push_bytes(text.as_bytes());
            }
            (Kind::Bytes, Cell::Bytes(bytes)) => return self.push_bytes(bytes),
            (Kind::Decimal(precision, to), Cell::Decimal(digits, from))
                if from == to && has_precision(digits, precision) =>
            {
                self.decimals.push(digits)
            }
            (_, Cell::Null) => self.push_null(),
            (_, Cell::Text(text)) => return self.push_text(text),
            _ => return self.push_converted(cell),
        }
        Ok(())
    }

    /// Parses a value from its spelling in a text file.
    #[inline]
    pub fn push_text(&mut self, text: &str) -> Result<()> {
        match self.kind {
            Kind::Text | Kind::Json => self.push_bytes(text.as_bytes()),
            _ => self
                .push_plain(text)
                .map_or_else(|| self.push_parsed(text), Ok),
        }
    }

    /// The short way for an everyday number. `None`, with nothing pushed, for any other text or
    /// column.
    #[inline]
    pub fn push_plain(&mut self, text: &str) -> Option<()> {
        match self.kind {
            Kind::Int => self.ints.push(Plain::of(text)?.whole()?.try_into().ok()?),
            Kind::Long => self.longs.push(Plain::of(text)?.whole()?),
            Kind::Double => self.doubles.push(Plain::of(text)?.double()?),
            Kind::Decimal(_, scale) => self.push_digits(Plain::of(text)?.at_scale(scale)?)?,
            _ => return None,
        }
        Some(())
    }

    fn push_parsed(&mut self, text: &str) -> Result<()> {
        // Overflow to infinity is a loss, but "Infinity" itself is a value.
        let in_range =
            |value: &f64| value.is_finite() || !text.contains(|c: char| c.is_ascii_digit());
        let pushed = match self.kind {
            Kind::Text | Kind::Json => return self.push_bytes(text.as_bytes()),
            Kind::Number => {
                let is_number = parse::exact(text).is_some()
                    || ["NaN", "Infinity", "-Infinity"].contains(&text);
                if is_number {
                    return self.push_bytes(text.as_bytes());
                }
                None
            }
            Kind::Bytes => match parse::bytes(text) {
                Some(bytes) => return self.push_bytes(&bytes),
                None => None,
            },
            Kind::Bool => parse::boolean(text).map(|value| self.ints.push(value.into())),
            Kind::Int => text
                .parse()
                .ok()
                .or_else(|| parse::decimal(text, 0)?.try_into().ok())
                .map(|value| self.ints.push(value)),
            Kind::Long => text
                .parse()
                .ok()
                .or_else(|| parse::decimal(text, 0)?.try_into().ok())
                .map(|value| self.longs.push(value)),
            Kind::Float => text
                .parse::<f32>()
                .ok()
                .map(f64::from)
                .filter(in_range)
                .map(|value| self.doubles.push(value)),
            Kind::Double => text
                .parse()
                .ok()
                .filter(in_range)
                .map(|value| self.doubles.push(value)),
            Kind::Decimal(_, scale) => {
                parse::decimal(text, scale).and_then(|digits| self.push_digits(digits))
            }
            Kind::Date => parse::date(text).map(|days| self.ints.push(days)),
            Kind::Time => parse::time(text).map(|micros| self.longs.push(micros)),
            Kind::Timestamp => parse::timestamp(text).map(|micros| self.longs.push(micros)),
        };
        pushed.ok_or_else(|| self.misfit(text))
    }

    /// Appends text or bytes as they are. Text is checked to be UTF-8 once, in [`Builder::finish`].
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() > limits::BLOCK_BYTES {
            return Err(refusal!(
                OverLimit,
                "a value of {} bytes is over the limit of {}",
                bytes.len(),
                limits::BLOCK_BYTES
            ));
        }
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len() as i32);
        Ok(())
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The bytes of its text or binary values so far.
    pub fn text_bytes(&self) -> usize {
        self.bytes.len()
    }

    fn len(&self) -> usize {
        self.ints.len()
            + self.longs.len()
            + self.doubles.len()
            + self.decimals.len()
            + self.ends.len()
            - 1
    }

    #[inline]
    fn push_null(&mut self) {
        self.null_rows.push(self.len());
        match self.kind {
            Kind::Bool | Kind::Int | Kind::Date => self.ints.push(0),
            Kind::Long | Kind::Time | Kind::Timestamp => self.longs.push(0),
            Kind::Float | Kind::Double => self.doubles.push(0.0),
            Kind::Decimal(..) => self.decimals.push(0),
            Kind::Number | Kind::Text | Kind::Json | Kind::Bytes => {
                self.ends.push(self.bytes.len() as i32)
            }
        }
    }

    fn take_nulls(&mut self) -> Option<NullBuffer> {
        (!self.null_rows.is_empty()).then(|| {
            let mut has_value = BooleanBufferBuilder::new(self.len());
            has_value.append_n(self.len(), true);
            for row in self.null_rows.drain(..) {
                has_value.set_bit(row, false);
            }
            has_value.finish().into()
        })
    }

    #[inline]
    fn push_digits(&mut self, digits: i128) -> Option<()> {
        let Kind::Decimal(precision, _) = self.kind else {
            return None;
        };
        has_precision(digits, precision).then(|| self.decimals.push(digits))
    }

    fn push_converted(&mut self, cell: Cell) -> Result<()> {
        let pushed = match (self.kind, cell) {
            (Kind::Bool, Cell::Bool(value)) => {
                self.ints.push(value.into());
                Some(())
            }
            (Kind::Float, Cell::Float(value)) => {
                self.doubles.push(value.into());
                Some(())
            }
            (Kind::Double, Cell::Int(value)) if value.unsigned_abs() <= 1 << 53 => {
                self.doubles.push(value as f64);
                Some(())
            }
            (Kind::Decimal(_, to), Cell::Decimal(digits, from)) => {
                rescale(digits, from, to).and_then(|digits| self.push_digits(digits))
            }
            (Kind::Decimal(_, scale), Cell::Int(value)) => {
                rescale(value.into(), 0, scale).and_then(|digits| self.push_digits(digits))
            }
            (Kind::Decimal(_, scale), Cell::Double(value)) => match short_decimal(value, scale) {
                Some(digits) => self.push_digits(digits.into()),
                None => return self.push_text(&cell.to_string()),
            },
            (Kind::Timestamp, Cell::Date(days)) => i64::from(days)
                .checked_mul(MICROS_A_DAY)
                .map(|micros| self.longs.push(micros)),
            (kind, Cell::Bool(value)) if kind.is_numeric() => {
                return self.push(Cell::Int(value.into()));
            }
            (Kind::Text, Cell::Bytes(bytes)) => match std::str::from_utf8(bytes) {
                Ok(text) => return self.push_text(text),
                Err(_) => None,
            },
            (Kind::Bytes, _) => return self.push_bytes(cell.text(Style::Plain).as_bytes()),
            (_, Cell::Bytes(_)) => None,
            // A number fits a floating-point column if it comes back out with the same digits.
            (Kind::Float | Kind::Double, _) if cell.exact().is_some() => {
                let text = cell.text(Style::Plain);
                let narrowed = if self.kind == Kind::Float {
                    Cell::Float(text.parse()?)
                } else {
                    Cell::Double(text.parse()?)
                };
                let is_same_binary = match (cell, narrowed) {
                    (Cell::Double(wide), Cell::Float(narrow)) => wide == f64::from(narrow),
                    _ => false,
                };
                if is_same_binary || narrowed.exact() == cell.exact() {
                    return self.push(narrowed);
                }
                None
            }
            _ => return self.push_text(&cell.text(Style::Plain)),
        };
        pushed.ok_or_else(|| self.misfit(&cell.to_string()))
    }

    #[cold]
    fn misfit(&self, text: &str) -> anyhow::Error {
        refusal!(
            Misfit,
            "{} does not fit the type {}",
            words::excerpt(text),
            self.kind.sql_name()
        )
    }

    pub fn finish(&mut self) -> Result<ArrayRef> {
        /// Hands the values over, leaving room for as many again.
        fn take<T>(values: &mut Vec<T>) -> Vec<T> {
            std::mem::replace(values, Vec::with_capacity(values.len() + values.len() / 8))
        }
        let nulls = self.take_nulls();
        Ok(match self.kind {
            Kind::Bool => Arc::new(BooleanArray::new(
                self.ints.drain(..).map(|value| value != 0).collect(),
                nulls,
            )),
            Kind::Int => Arc::new(Int32Array::new(take(&mut self.ints).into(), nulls)),
            Kind::Date => Arc::new(
                Int32Array::new(take(&mut self.ints).into(), nulls)
                    .reinterpret_cast::<Date32Type>(),
            ),
            Kind::Long => Arc::new(Int64Array::new(take(&mut self.longs).into(), nulls)),
            Kind::Time => Arc::new(
                Int64Array::new(take(&mut self.longs).into(), nulls)
                    .reinterpret_cast::<Time64MicrosecondType>(),
            ),
            Kind::Timestamp => Arc::new(
                Int64Array::new(take(&mut self.longs).into(), nulls)
                    .reinterpret_cast::<TimestampMicrosecondType>(),
            ),
            Kind::Float => Arc::new(Float32Array::new(
                self.doubles.drain(..).map(|value| value as f32).collect(),
                nulls,
            )),
            Kind::Double => Arc::new(Float64Array::new(take(&mut self.doubles).into(), nulls)),
            Kind::Decimal(..) => Arc::new(
                Decimal128Array::new(take(&mut self.decimals).into(), nulls)
                    .with_data_type(self.kind.data_type()),
            ),
            Kind::Number | Kind::Text | Kind::Json | Kind::Bytes => {
                let offsets = OffsetBuffer::new(take(&mut self.ends).into());
                self.ends.push(0);
                let binary = BinaryArray::new(offsets, take(&mut self.bytes).into(), nulls);
                if self.kind == Kind::Bytes {
                    return Ok(Arc::new(binary));
                }
                Arc::new(StringArray::try_from_binary(binary.clone()).map_err(|_| {
                    let bad = binary
                        .iter()
                        .flatten()
                        .find(|bytes| std::str::from_utf8(bytes).is_err())
                        .unwrap_or_default();
                    refusal!(
                        Misfit,
                        "{} is not UTF-8 text",
                        words::excerpt(&String::from_utf8_lossy(bad))
                    )
                })?)
            }
        })
    }
}

#[inline]
fn has_precision(digits: i128, precision: u8) -> bool {
    digits.unsigned_abs()
        <= arrow::datatypes::MAX_DECIMAL128_FOR_EACH_PRECISION[usize::from(precision)] as u128
}
