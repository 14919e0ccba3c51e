//! Appends numbers, dates and times as text: the reverse of `parse`.

use std::fmt;
use std::io::Write;

use chrono::{Datelike, NaiveDate};

use super::scale::POWERS_OF_TEN;
use super::short_decimal::print_short;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// As Sqoop's generated classes print: `1.0E7`, `00 ff`, `13:05:09.0`.
    Java,
    /// As spreadsheets and databases read: `10000000.0`, `00ff`, `13:05:09`.
    Plain,
}

#[inline]
pub fn double(value: f64, style: Style, out: &mut Vec<u8>) {
    if print_short(value, out).is_none() {
        float(value, value, style, out);
    }
}

/// `wide` is the same value as a double.
pub fn float<F: ryu::Float + fmt::LowerExp>(value: F, wide: f64, style: Style, out: &mut Vec<u8>) {
    if wide.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if wide.is_infinite() {
        return out.extend_from_slice(if wide > 0.0 {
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
        scientific
            .replace('e', if scientific.contains('.') { "E" } else { ".0E" })
            .as_bytes(),
    );
}

#[inline]
pub fn integer(value: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

#[inline]
pub fn decimal(digits: i128, scale: usize, out: &mut Vec<u8>) {
    if digits < 0 {
        out.push(b'-');
    }
    let (Ok(small), Some(factor)) = (
        u64::try_from(digits.unsigned_abs()),
        POWERS_OF_TEN.get(scale),
    ) else {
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
#[inline]
fn unsigned(value: u64, fewest: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    for _ in digits.len()..fewest {
        out.push(b'0');
    }
    out.extend_from_slice(digits.as_bytes());
}

pub fn hex(bytes: &[u8], style: Style, out: &mut Vec<u8>) {
    for (index, pair) in hex::encode(bytes).as_bytes().chunks(2).enumerate() {
        if index > 0 && style == Style::Java {
            out.push(b' ');
        }
        out.extend_from_slice(pair);
    }
}

#[inline]
fn two_digits(value: i64) -> [u8; 2] {
    [b'0' + value as u8 / 10, b'0' + value as u8 % 10]
}

#[inline]
pub fn date(days: i64, out: &mut Vec<u8>) {
    // The calendar repeats every 400 years, which carries chrono to the far dates that Spark can
    // write.
    const CYCLE_DAYS: i64 = 146_097;
    let date = NaiveDate::from_epoch_days(days.rem_euclid(CYCLE_DAYS) as i32)
        .expect("a day within 400 years of 1970");
    let year = i64::from(date.year()) + 400 * days.div_euclid(CYCLE_DAYS);
    if (0..10_000).contains(&year) {
        out.extend_from_slice([two_digits(year / 100), two_digits(year % 100)].as_flattened());
    } else {
        let _ = write!(out, "{year:+05}");
    }
    let month = two_digits(date.month().into());
    let day = two_digits(date.day().into());
    out.extend_from_slice(&[b'-', month[0], month[1], b'-', day[0], day[1]]);
}

#[inline]
pub fn time(micros: i64, out: &mut Vec<u8>) {
    let seconds = micros.rem_euclid(100 * 3_600_000_000) / 1_000_000;
    let fraction = micros.rem_euclid(1_000_000);
    let [h, m, s] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    out.extend_from_slice(&[h[0], h[1], b':', m[0], m[1], b':', s[0], s[1]]);
    if fraction > 0 {
        out.push(b'.');
        out.extend_from_slice(
            [fraction / 10_000, fraction / 100 % 100, fraction % 100]
                .map(two_digits)
                .as_flattened(),
        );
        while out.last() == Some(&b'0') {
            out.pop();
        }
    }
}
