//! One value of a batch, and how it is spelt as text.

use std::fmt::{self, Display};
use std::io::Write;

use anyhow::{Context, Result};
use arrow::array::{Array, AsArray, BinaryArray, BooleanArray, RecordBatch, StringArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::*;
use chrono::{Datelike, NaiveDate};

use super::builder::short_decimal;
use super::{Kind, MICROS_A_DAY};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f32),
    Double(f64),
    /// The digits without the point, and the scale.
    Decimal(i128, i8),
    Number(&'a str),
    Text(&'a str),
    Json(&'a str),
    Bytes(&'a [u8]),
    /// Days since 1970.
    Date(i32),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since 1970.
    Timestamp(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// As Sqoop's generated classes print: `1.0E7`, `00 ff`, `13:05:09.0`.
    Java,
    /// As spreadsheets and databases read: `10000000.0`, `00ff`, `13:05:09`.
    Plain,
}

impl Cell<'_> {
    /// Appends the value as text. NULL appends nothing: its marker is the caller's business.
    #[inline(always)]
    pub fn write(self, style: Style, out: &mut Vec<u8>) {
        match self {
            Self::Null => {}
            Self::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::Int(value) => write_decimal(value.into(), 0, out),
            Self::Float(value) => write_float(value, f64::from(value), style, out),
            // Most stored doubles are short decimals, whose digits need no search.
            Self::Double(value) => {
                match short_decimal(value, 3).filter(|digits| (1..10_000_000_000).contains(&digits.abs())) {
                    Some(digits) if digits % 100 == 0 => write_decimal((digits / 100).into(), 1, out),
                    Some(digits) if digits % 10 == 0 => write_decimal((digits / 10).into(), 2, out),
                    Some(digits) => write_decimal(digits.into(), 3, out),
                    None => write_float(value, value, style, out),
                }
            }
            Self::Decimal(digits, scale) => write_decimal(digits, scale as usize, out),
            Self::Number(text) | Self::Text(text) | Self::Json(text) => {
                out.extend_from_slice(text.as_bytes())
            }
            Self::Bytes(bytes) => write_hex(bytes, style, out),
            Self::Date(days) => write_date(days.into(), out),
            Self::Time(micros) => write_time(micros, out),
            Self::Timestamp(micros) => {
                write_date(micros.div_euclid(MICROS_A_DAY), out);
                out.push(b' ');
                write_time(micros.rem_euclid(MICROS_A_DAY), out);
                if style == Style::Java && micros % 1_000_000 == 0 {
                    out.extend_from_slice(b".0");
                }
            }
        }
    }

    pub fn text(self, style: Style) -> String {
        let mut bytes = Vec::new();
        self.write(style, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn write_json(self, out: &mut Vec<u8>) {
        let is_bare = match self {
            Self::Null => return out.extend_from_slice(b"null"),
            Self::Text(text) => {
                return serde_json::to_writer(out, text).expect("a vector accepts any string");
            }
            Self::Float(value) => value.is_finite(),
            Self::Double(value) => value.is_finite(),
            Self::Number(text) => text.ends_with(|c: char| c.is_ascii_digit()),
            Self::Bool(_) | Self::Int(_) | Self::Decimal(..) | Self::Json(_) => true,
            Self::Bytes(_) | Self::Date(_) | Self::Time(_) | Self::Timestamp(_) => false,
        };
        let quote: &[u8] = if is_bare { b"" } else { b"\"" };
        out.extend_from_slice(quote);
        self.write(Style::Plain, out);
        out.extend_from_slice(quote);
    }

    /// Whether a double stands for a decimal of at most 15 digits, as opposed to using all of its own.
    pub fn is_short(self) -> bool {
        matches!(self, Self::Double(value) if short_decimal(value, 4).is_some())
            || self.exact().is_some_and(|number| number.normalized().digits() <= 15)
    }

    /// The exact value of a finite number, taking a double to mean the digits that it prints as.
    pub fn exact(self) -> Option<bigdecimal::BigDecimal> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::Decimal(digits, scale) => Some(bigdecimal::BigDecimal::new(digits.into(), scale.into())),
            Self::Float(_) | Self::Double(_) | Self::Number(_) | Self::Text(_) => {
                super::parse::exact(&self.text(Style::Plain))
            }
            _ => None,
        }
    }
}

impl Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::Null { f.write_str("NULL") } else { f.write_str(&self.text(Style::Plain)) }
    }
}

fn write_float<F: ryu::Float + fmt::LowerExp>(value: F, wide: f64, style: Style, out: &mut Vec<u8>) {
    if !wide.is_finite() {
        return out.extend_from_slice(if wide.is_nan() {
            b"NaN"
        } else if wide > 0.0 {
            b"Infinity"
        } else {
            b"-Infinity"
        });
    }
    if style == Style::Plain || wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes());
    }
    let scientific = format!("{value:e}");
    out.extend_from_slice(
        scientific.replace('e', if scientific.contains('.') { "E" } else { ".0E" }).as_bytes(),
    );
}

/// The most digits that a `u64` has.
const LONG_DIGITS: usize = 20;

static FOUR_DIGITS: [[u8; 4]; 10_000] = {
    let (mut table, mut value) = ([[0; 4]; 10_000], 0);
    while value < table.len() {
        let ([a, b], [c, d]) = (two_digits(value as i64 / 100), two_digits(value as i64 % 100));
        table[value] = [a, b, c, d];
        value += 1;
    }
    table
};

/// Every number takes the same steps, since a loop over its own length is mispredicted and a copy of unknown
/// length is a call.
#[inline(always)]
fn write_decimal(digits: i128, scale: usize, out: &mut Vec<u8>) {
    if digits < 0 {
        out.push(b'-');
    }
    let (Ok(mut rest), ..=18) = (u64::try_from(digits.unsigned_abs()), scale) else {
        let text = format!("{:0width$}", digits.unsigned_abs(), width = scale + 1);
        let (whole, fraction) = text.split_at(text.len() - scale);
        return out.extend([whole, if scale > 0 { "." } else { "" }, fraction].concat().bytes());
    };
    let whole_digits = (rest.checked_ilog10().unwrap_or(0) as usize + 1).saturating_sub(scale).max(1);
    let mut padded = [0; 2 * LONG_DIGITS];
    for group in padded[..LONG_DIGITS].as_chunks_mut().0.iter_mut().rev() {
        (*group, rest) = (FOUR_DIGITS[(rest % 10_000) as usize], rest / 10_000);
    }
    let append = |start: usize, length: usize, out: &mut Vec<u8>| {
        out.extend_from_slice(&padded[start..][..LONG_DIGITS]);
        out.truncate(out.len() - LONG_DIGITS + length);
    };
    append(LONG_DIGITS - scale - whole_digits, whole_digits, out);
    if scale > 0 {
        out.push(b'.');
        append(LONG_DIGITS - scale, scale, out);
    }
}

fn write_hex(bytes: &[u8], style: Style, out: &mut Vec<u8>) {
    for (index, pair) in hex::encode(bytes).as_bytes().chunks(2).enumerate() {
        if index > 0 && style == Style::Java {
            out.push(b' ');
        }
        out.extend_from_slice(pair);
    }
}

#[inline(always)]
const fn two_digits(value: i64) -> [u8; 2] {
    [b'0' + value as u8 / 10, b'0' + value as u8 % 10]
}

fn write_date(days: i64, out: &mut Vec<u8>) {
    // The calendar repeats every 400 years, which carries chrono to the far dates that Spark can write.
    const CYCLE_DAYS: i64 = 146_097;
    let date = NaiveDate::from_epoch_days(days.rem_euclid(CYCLE_DAYS) as i32)
        .expect("a day within 400 years of 1970");
    let year = i64::from(date.year()) + 400 * days.div_euclid(CYCLE_DAYS);
    if (0..10_000).contains(&year) {
        out.extend_from_slice([two_digits(year / 100), two_digits(year % 100)].as_flattened());
    } else {
        let _ = write!(out, "{year:+05}");
    }
    let (month, day) = (two_digits(date.month().into()), two_digits(date.day().into()));
    out.extend_from_slice(&[b'-', month[0], month[1], b'-', day[0], day[1]]);
}

fn write_time(micros: i64, out: &mut Vec<u8>) {
    let (seconds, fraction) =
        (micros.rem_euclid(100 * 3_600_000_000) / 1_000_000, micros.rem_euclid(1_000_000));
    let [h, m, s] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    out.extend_from_slice(&[h[0], h[1], b':', m[0], m[1], b':', s[0], s[1]]);
    if fraction > 0 {
        out.push(b'.');
        out.extend_from_slice(
            [fraction / 10_000, fraction / 100 % 100, fraction % 100].map(two_digits).as_flattened(),
        );
        while out.last() == Some(&b'0') {
            out.pop();
        }
    }
}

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
            Kind::Timestamp => Values::Timestamp(array.as_primitive::<TimestampMicrosecondType>().values()),
        };
        Self { nulls: array.nulls(), values }
    }

    pub fn column(batch: &'a RecordBatch, index: usize) -> Result<Self> {
        let field = batch.schema_ref().field(index);
        let kind = Kind::of(field).with_context(|| {
            format!("column {} has the type {}, which is not supported here", field.name(), field.data_type())
        })?;
        Ok(Self::new(kind, batch.column(index)))
    }

    pub fn all(batch: &'a RecordBatch) -> Result<Vec<Self>> {
        (0..batch.num_columns()).map(|index| Self::column(batch, index)).collect()
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Cell<'a> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return Cell::Null;
        }
        match self.values {
            Values::Bool(array) => Cell::Bool(array.value(row)),
            Values::Int(values) => Cell::Int(values[row].into()),
            Values::Long(values) => Cell::Int(values[row]),
            Values::Float(values) => Cell::Float(values[row]),
            Values::Double(values) => Cell::Double(values[row]),
            Values::Decimal(values, scale) => Cell::Decimal(values[row], scale),
            Values::Number(array) => Cell::Number(array.value(row)),
            Values::Text(array) => Cell::Text(array.value(row)),
            Values::Json(array) => Cell::Json(array.value(row)),
            Values::Bytes(array) => Cell::Bytes(array.value(row)),
            Values::Date(values) => Cell::Date(values[row]),
            Values::Time(values) => Cell::Time(values[row]),
            Values::Timestamp(values) => Cell::Timestamp(values[row]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelt_as_the_standard_library_spells_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (digits, scale) = (random.i128(..) >> random.u32(..128), random.i8(0..=38));
            assert_eq!(
                Cell::Decimal(digits, scale).to_string(),
                bigdecimal::BigDecimal::new(digits.into(), scale.into()).to_plain_string()
            );
            assert_eq!(Cell::Int(digits as i64).to_string(), (digits as i64).to_string());
            let double = f64::from(random.i32(..) >> random.u32(..32)) / 10f64.powi(random.i32(0..5));
            assert_eq!(Cell::Double(double).to_string(), format!("{double:?}"));
        }
    }
}
