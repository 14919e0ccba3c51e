//! The binary form of `COPY`, which is the cheapest for the server both to send and to load.
//!
//! ```text
//! header   11 bytes of signature, i32 flags, i32 length of an extension (none)
//! row      i16 fields, and for each an i32 length (-1 for NULL) and the value in network order
//! end      i16 -1
//! numeric  i16 count, i16 weight, u16 sign, u16 scale,
//!          then digits in base 10,000, the first times 10,000^weight
//! ```

use anyhow::{Context, Result};

use crate::db::collector::Collector;
use crate::format::hadoop::write_sized;
use crate::value::{Builder, Cell, Column, Kind, MICROS_A_DAY, View, jdbc, rescale};

pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const END: &[u8] = &[0xff, 0xff];

/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * MICROS_A_DAY;
/// 0001-01-01.
const FIRST_DAY: i32 = -719_162;
const FIRST_MICROS: i64 = FIRST_DAY as i64 * MICROS_A_DAY;
const NEGATIVE: i16 = 0x4000;

#[inline]
pub(super) fn push_row(row: &[u8], collector: &mut Collector) -> Result<()> {
    const PARTIAL: &str = "the server sent part of a row";
    let mut rest = row.get(2..).context(PARTIAL)?;
    collector.row(|_, builder| {
        let length;
        (length, rest) = rest.split_first_chunk().context(PARTIAL)?;
        let Ok(length) = usize::try_from(i32::from_be_bytes(*length)) else {
            return builder.push(Cell::Null);
        };
        push_value(rest.split_off(..length).context(PARTIAL)?, builder)
    })
}

#[inline]
fn push_value(bytes: &[u8], builder: &mut Builder) -> Result<()> {
    const INFINITE: &str = "'infinity' is not a point in time";
    let long = || bytes.try_into().map(i64::from_be_bytes);
    let int = || bytes.try_into().map(i32::from_be_bytes);
    match builder.kind() {
        Kind::Number | Kind::Text | Kind::Json | Kind::Bytes => builder.push_bytes(bytes),
        Kind::Bool => builder.push(Cell::Bool(bytes == [1])),
        Kind::Int | Kind::Long => builder.push(Cell::Int(match bytes.len() {
            2 => i16::from_be_bytes([bytes[0], bytes[1]]).into(),
            4 => int()?.into(),
            _ => long()?,
        })),
        Kind::Float => builder.push(Cell::Float(f32::from_bits(int()? as u32))),
        Kind::Double => builder.push(Cell::Double(f64::from_bits(long()? as u64))),
        Kind::Decimal(_, scale) => builder.push(Cell::Decimal(
            numeric(bytes, scale).context("a decimal is NaN or infinite")?,
            scale,
        )),
        Kind::Date => builder.push(Cell::Date(
            Some(int()?)
                .filter(|days| *days != i32::MIN)
                .and_then(|days| days.checked_add(EPOCH_DAYS))
                .context(INFINITE)?,
        )),
        Kind::Time => builder.push(Cell::Time(
            Some(long()?)
                .filter(|micros| *micros < MICROS_A_DAY)
                .context("'24:00:00' is not a time of day")?,
        )),
        Kind::Timestamp => {
            let micros = Some(long()?)
                .filter(|micros| *micros != i64::MIN)
                .and_then(|micros| micros.checked_add(EPOCH_MICROS));
            builder.push(Cell::Timestamp(micros.context(INFINITE)?))
        }
    }
}

fn numeric(bytes: &[u8], scale: i8) -> Option<i128> {
    let mut words = bytes
        .chunks_exact(2)
        .map(|pair| i16::from_be_bytes([pair[0], pair[1]]));
    let _ = words.next()?;
    let weight = words.next()?;
    let sign = words.next()?;
    let _ = words.next()?;
    let mut total = 0i128;
    for (index, digit) in words.enumerate() {
        let places = i8::try_from(4 * (index as i32 - i32::from(weight))).ok()?;
        total = total.checked_add(rescale(digit.into(), places, scale)?)?;
    }
    match sign {
        0 => Some(total),
        NEGATIVE => Some(-total),
        _ => None,
    }
}

/// Whether [`write_row`] knows the column's binary form. We hold the other types as their text.
pub fn can_write(column: &Column) -> bool {
    column.jdbc != jdbc::OTHER && !matches!(column.kind, Kind::Number | Kind::Json)
}

/// Each view is of its column's kind.
#[inline]
pub fn write_row(columns: &[Column], views: &[View], row: usize, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(&(columns.len() as i16).to_be_bytes());
    for (column, view) in columns.iter().zip(views) {
        let written = view.visit(
            row,
            #[inline]
            |cell| write_value(column, cell, out),
        );
        require!(
            written.is_some(),
            Misfit,
            "column {}: {} is out of range for its type. Repair the value, or widen the column",
            column.name,
            view.get(row)
        );
    }
    Ok(())
}

#[inline]
fn write_value(column: &Column, cell: Cell, out: &mut Vec<u8>) -> Option<()> {
    match cell {
        Cell::Null => out.extend_from_slice(&(-1i32).to_be_bytes()),
        Cell::Bool(value) => write_sized(&[value.into()], out),
        Cell::Int(value) => match column.jdbc {
            jdbc::SMALLINT => write_sized(&i16::try_from(value).ok()?.to_be_bytes(), out),
            jdbc::INTEGER => write_sized(&i32::try_from(value).ok()?.to_be_bytes(), out),
            _ => write_sized(&value.to_be_bytes(), out),
        },
        Cell::Float(value) => write_sized(&value.to_be_bytes(), out),
        Cell::Double(value) => write_sized(&value.to_be_bytes(), out),
        Cell::Decimal(digits, scale) => write_numeric(digits, scale as u32, out),
        Cell::Text(text) => write_sized(text.as_bytes(), out),
        Cell::Bytes(bytes) => write_sized(bytes, out),
        // As text, and so by INSERT, the server refuses the year 0, which is a placeholder more
        // often than 1 BC.
        Cell::Date(days @ FIRST_DAY..) => write_sized(&(days - EPOCH_DAYS).to_be_bytes(), out),
        Cell::Timestamp(micros @ FIRST_MICROS..) => {
            write_sized(&(micros - EPOCH_MICROS).to_be_bytes(), out)
        }
        Cell::Time(micros) => write_sized(&micros.to_be_bytes(), out),
        Cell::Date(_) | Cell::Timestamp(_) | Cell::Number(_) | Cell::Json(_) => return None,
    }
    Some(())
}

fn write_numeric(digits: i128, scale: u32, out: &mut Vec<u8>) {
    // The point falls between two groups, so the last group may have to be filled with zeros.
    let mut groups = [0i16; 11];
    let mut rest = digits.unsigned_abs();
    let filled = scale.next_multiple_of(4) - scale;
    let unit = 10u128.pow(4 - filled);
    groups[0] = (rest % unit) as i16 * 10i16.pow(filled);
    rest /= unit;
    let mut count = 1;
    while rest > 0 {
        groups[count] = (rest % 10_000) as i16;
        rest /= 10_000;
        count += 1;
    }
    let weight = count as i16 - 1 - scale.div_ceil(4) as i16;
    out.extend_from_slice(&(8 + 2 * count as i32).to_be_bytes());
    let head = [
        count as i16,
        weight,
        if digits < 0 { NEGATIVE } else { 0 },
        scale as i16,
    ];
    for word in head.iter().chain(groups[..count].iter().rev()) {
        out.extend_from_slice(&word.to_be_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_reads_back_as_it_was_written() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let digits = random.i128(..) >> random.u32(1..128);
            let scale = random.i8(0..=38);
            let mut out = Vec::new();
            write_numeric(digits, scale as u32, &mut out);
            assert_eq!(
                numeric(&out[4..], scale),
                Some(digits),
                "{digits} at scale {scale}"
            );
        }
    }
}
