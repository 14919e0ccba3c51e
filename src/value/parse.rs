//! Reads values from their ISO or Java spelling. `None` means that the text is not exactly such a
//! value.

use bigdecimal::BigDecimal;
use chrono::NaiveDate;

use super::kind::MICROS_A_DAY;
use super::plain::Plain;
use super::scale::rescale;

pub fn boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "t", "1", "yes", "y", "on"]) {
        Some(true)
    } else {
        among(["false", "f", "0", "no", "n", "off"]).then_some(false)
    }
}

/// Any decimal number. An absurd exponent is refused, since spelling it out would take gigabytes.
pub fn exact(text: &str) -> Option<BigDecimal> {
    let is_decimal = text.len() <= 150_000 && !text.contains('_');
    is_decimal
        .then(|| text.parse::<BigDecimal>().ok())?
        .filter(|number| number.fractional_digit_count().abs() <= 150_000)
}

/// The digits of a number at `scale`, if none is lost.
pub fn decimal(text: &str, scale: i8) -> Option<i128> {
    Plain::of(text).map_or_else(|| long_decimal(text, scale), |plain| plain.at_scale(scale))
}

fn long_decimal(text: &str, scale: i8) -> Option<i128> {
    let (digits, places) = exact(text)?.normalized().into_bigint_and_exponent();
    rescale(digits.try_into().ok()?, places.try_into().ok()?, scale)
}

/// Takes up to `most` digits from the front of `rest`.
#[inline]
fn number(rest: &mut &[u8], most: usize) -> Option<i64> {
    let mut value = None;
    for _ in 0..most {
        let [digit @ b'0'..=b'9', after @ ..] = *rest else {
            break;
        };
        value = Some(value.unwrap_or(0) * 10 + i64::from(digit - b'0'));
        *rest = after;
    }
    value
}

#[inline]
fn skip(rest: &mut &[u8], byte: u8) -> Option<()> {
    *rest = rest.strip_prefix(&[byte])?;
    Some(())
}

#[inline]
fn take_date(rest: &mut &[u8]) -> Option<i32> {
    let before = rest.len();
    let year = number(rest, 4).filter(|_| before - rest.len() == 4)?;
    let month = skip(rest, b'-').and_then(|()| number(rest, 2))?;
    let day = skip(rest, b'-').and_then(|()| number(rest, 2))?;
    Some(NaiveDate::from_ymd_opt(year as i32, month as u32, day as u32)?.to_epoch_days())
}

#[inline]
fn take_time(rest: &mut &[u8]) -> Option<i64> {
    let hour = number(rest, 2).filter(|hour| *hour < 24)?;
    let minute = skip(rest, b':')
        .and_then(|()| number(rest, 2))
        .filter(|minute| *minute < 60)?;
    let second = if skip(rest, b':').is_some() {
        number(rest, 2).filter(|second| *second < 60)?
    } else {
        0
    };
    let mut micros = 0;
    if skip(rest, b'.').is_some() {
        let before = rest.len();
        micros = number(rest, 6)? * 10i64.pow((6 + rest.len() - before) as u32);
        while skip(rest, b'0').is_some() {}
    }
    Some((hour * 3600 + minute * 60 + second) * 1_000_000 + micros)
}

pub fn date(text: &str) -> Option<i32> {
    timestamp(text)
        .filter(|micros| micros % MICROS_A_DAY == 0)
        .map(|micros| (micros / MICROS_A_DAY) as i32)
}

pub fn time(text: &str) -> Option<i64> {
    let mut rest = text.as_bytes();
    take_time(&mut rest).filter(|_| rest.is_empty())
}

/// A date, with or without a time. One that has an offset is moved to UTC.
pub fn timestamp(text: &str) -> Option<i64> {
    let rest = &mut text.as_bytes();
    let mut micros = i64::from(take_date(rest)?) * MICROS_A_DAY;
    if skip(rest, b' ').or_else(|| skip(rest, b'T')).is_some() {
        micros += take_time(rest)?;
        if let Some(sign) = skip(rest, b'+')
            .map(|()| 1)
            .or_else(|| skip(rest, b'-').map(|()| -1))
        {
            let hours = number(rest, 2)?;
            skip(rest, b':');
            micros -= sign * (hours * 60 + number(rest, 2).unwrap_or(0)) * 60_000_000;
        } else {
            skip(rest, b'Z');
        }
    }
    rest.is_empty().then_some(micros)
}

/// Hexadecimal, with Sqoop's spaces or PostgreSQL's `\x` or neither.
pub fn bytes(text: &str) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix("\\x").unwrap_or(text).replace(' ', "")).ok()
}
