//! Appends numbers, dates and times as text: the reverse of `parse`.

use std::fmt;
use std::io::Write;

use chrono::{Datelike, NaiveDate};

use super::Style;
use super::plain::{POWERS_OF_TEN, short_decimal};

#[inline(always)]
pub fn double(value: f64, style: Style, out: &mut Vec<u8>) {
    // Most stored doubles are short decimals, whose digits need no search.
    let thousandths = short_decimal(value, 3).map(i64::unsigned_abs);
    let Some(thousandths @ 1..10_000_000_000) = thousandths else { return float(value, value, style, out) };
    if value < 0.0 {
        out.push(b'-');
    }
    unsigned(thousandths / 1000, 1, out);
    let (tenths, [hundredths, last]) =
        ((thousandths % 1000 / 100) as u8, two_digits((thousandths % 100) as i64));
    out.extend_from_slice(&[b'.', b'0' + tenths, hundredths, last]);
    out.truncate(out.len() - usize::from(last == b'0') - usize::from([hundredths, last] == *b"00"));
}

pub fn float<F: ryu::Float + fmt::LowerExp>(value: F, wide: f64, style: Style, out: &mut Vec<u8>) {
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

#[inline(always)]
pub fn integer(value: i64, out: &mut Vec<u8>) {
    if value < 0 {
        out.push(b'-');
    }
    unsigned(value.unsigned_abs(), 1, out);
}

#[inline(always)]
pub fn decimal(digits: i128, scale: usize, out: &mut Vec<u8>) {
    if digits < 0 {
        out.push(b'-');
    }
    let (Ok(small), Some(factor)) = (u64::try_from(digits.unsigned_abs()), POWERS_OF_TEN.get(scale)) else {
        return long_decimal(digits.unsigned_abs(), scale, out);
    };
    unsigned(small / factor, 1, out);
    if scale > 0 {
        out.push(b'.');
        unsigned(small % factor, scale, out);
    }
}

fn long_decimal(digits: u128, scale: usize, out: &mut Vec<u8>) {
    let _ = write!(out, "{digits:0width$}", width = scale + 1);
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

/// Zeros in front make up `fewest` digits.
#[inline(always)]
fn unsigned(mut value: u64, mut fewest: usize, out: &mut Vec<u8>) {
    const GROUP: u64 = 100_000_000;
    for (digits, unit) in [(16, GROUP * GROUP), (8, GROUP)] {
        if value >= unit || fewest > digits {
            group(value / unit, fewest.saturating_sub(digits).max(1), out);
            (value, fewest) = (value % unit, digits);
        }
    }
    group(value, fewest, out);
}

/// Up to eight digits, worked out side by side in one word. A loop over the number's own length would be
/// mispredicted, and a copy of unknown length is a call.
#[inline(always)]
fn group(value: u64, fewest: usize, out: &mut Vec<u8>) {
    // Each step splits every lane in two. Multiplying and shifting divides the lanes by 100, and then by 10.
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | ((twos - 10 * tens) << 8);
    let unwanted = (digits.trailing_zeros() as usize / 8).min(8 - fewest);
    out.extend_from_slice(&((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * unwanted)).to_le_bytes());
    out.truncate(out.len() - unwanted);
}

pub fn hex(bytes: &[u8], style: Style, out: &mut Vec<u8>) {
    for (index, pair) in hex::encode(bytes).as_bytes().chunks(2).enumerate() {
        if index > 0 && style == Style::Java {
            out.push(b' ');
        }
        out.extend_from_slice(pair);
    }
}

#[inline(always)]
fn two_digits(value: i64) -> [u8; 2] {
    [b'0' + value as u8 / 10, b'0' + value as u8 % 10]
}

#[inline]
pub fn date(days: i64, out: &mut Vec<u8>) {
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

#[inline]
pub fn time(micros: i64, out: &mut Vec<u8>) {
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
