//! Reads values from their ISO or Java spelling. `None` means that the text is not exactly such a value.

use bigdecimal::BigDecimal;
use chrono::NaiveDate;

use super::MICROS_A_DAY;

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

pub const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut index) = ([1; 20], 1);
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// Digits below this are kept exactly by a double.
const DOUBLE_DIGITS: u64 = POWERS_OF_TEN[15];

/// A short number in the everyday spelling: `-12` or `0.50`, but not `007`, `+91`, `.5` or `1e3`.
#[derive(Clone, Copy)]
pub struct Plain {
    is_negative: bool,
    /// Without the point.
    digits: u64,
    places: usize,
}

impl Plain {
    #[inline(always)]
    pub fn of(text: &str) -> Option<Self> {
        let unsigned = text.as_bytes().strip_prefix(b"-").unwrap_or(text.as_bytes());
        if unsigned.len() > 18 {
            return None;
        }
        let (mut digits, mut point) = (0, unsigned.len());
        for (index, byte) in unsigned.iter().enumerate() {
            match byte.wrapping_sub(b'0') {
                digit @ 0..10 => digits = digits * 10 + u64::from(digit),
                _ if *byte == b'.' && point == unsigned.len() && index + 1 < point => point = index,
                _ => return None,
            }
        }
        (point == 1 || (point > 1 && unsigned[0] != b'0')).then(|| Self {
            is_negative: unsigned.len() < text.len(),
            digits,
            places: unsigned.len().saturating_sub(point + 1),
        })
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        if self.is_negative { -(self.digits as i64) } else { self.digits as i64 }
    }

    #[inline(always)]
    pub fn whole(self) -> Option<i64> {
        (self.places == 0).then(|| self.signed())
    }

    #[inline(always)]
    pub fn at_scale(self, scale: i8) -> Option<i128> {
        rescale(self.signed().into(), self.places as i8, scale)
    }

    /// Both sides of the division are exact, so its result is the nearest double.
    #[inline(always)]
    pub fn double(self) -> Option<f64> {
        let size = self.digits as i64 as f64 / POWERS_OF_TEN[self.places] as i64 as f64;
        (self.digits < DOUBLE_DIGITS).then_some(if self.is_negative { -size } else { size })
    }
}

/// The decimal of at most 15 digits, `scale` of them after the point, that a double stands for.
#[inline(always)]
pub fn short_decimal(value: f64, scale: i8) -> Option<i64> {
    let factor = *POWERS_OF_TEN.get(scale as usize)? as f64;
    let digits = (value * factor + 0.5f64.copysign(value)) as i64;
    (digits.unsigned_abs() < DOUBLE_DIGITS && digits as f64 / factor == value).then_some(digits)
}

/// The digits of a number at `scale`, if none is lost.
pub fn decimal(text: &str, scale: i8) -> Option<i128> {
    Plain::of(text).map_or_else(|| long_decimal(text, scale), |plain| plain.at_scale(scale))
}

fn long_decimal(text: &str, scale: i8) -> Option<i128> {
    let (digits, places) = exact(text)?.normalized().into_bigint_and_exponent();
    rescale(digits.try_into().ok()?, places.try_into().ok()?, scale)
}

#[inline(always)]
pub fn rescale(digits: i128, from: i8, to: i8) -> Option<i128> {
    if from == to {
        return Some(digits);
    }
    let places = from.abs_diff(to);
    // Arithmetic on 128 bits is several times slower, and seldom needed.
    if let (Ok(short), Some(factor)) = (i64::try_from(digits), POWERS_OF_TEN[..19].get(usize::from(places))) {
        let factor = *factor as i64;
        return if to > from {
            Some(i128::from(short) * i128::from(factor))
        } else {
            (short % factor == 0).then(|| (short / factor).into())
        };
    }
    let factor = 10i128.checked_pow(places.into())?;
    if to > from { digits.checked_mul(factor) } else { (digits % factor == 0).then(|| digits / factor) }
}

/// Takes up to `most` digits from the front of `rest`.
#[inline(always)]
fn number(rest: &mut &[u8], most: usize) -> Option<i64> {
    let mut value = None;
    for _ in 0..most {
        let [digit @ b'0'..=b'9', after @ ..] = *rest else { break };
        (value, *rest) = (Some(value.unwrap_or(0) * 10 + i64::from(digit - b'0')), after);
    }
    value
}

#[inline]
fn skip(rest: &mut &[u8], byte: u8) -> Option<()> {
    *rest = rest.strip_prefix(&[byte])?;
    Some(())
}

#[inline(always)]
fn take_date(rest: &mut &[u8]) -> Option<i32> {
    let before = rest.len();
    let year = number(rest, 4).filter(|_| before - rest.len() == 4)?;
    let month = skip(rest, b'-').and_then(|()| number(rest, 2))?;
    let day = skip(rest, b'-').and_then(|()| number(rest, 2))?;
    Some(NaiveDate::from_ymd_opt(year as i32, month as u32, day as u32)?.to_epoch_days())
}

#[inline(always)]
fn take_time(rest: &mut &[u8]) -> Option<i64> {
    let hour = number(rest, 2).filter(|hour| *hour < 24)?;
    let minute = skip(rest, b':').and_then(|()| number(rest, 2)).filter(|minute| *minute < 60)?;
    let second = if skip(rest, b':').is_some() { number(rest, 2).filter(|second| *second < 60)? } else { 0 };
    let mut micros = 0;
    if skip(rest, b'.').is_some() {
        let before = rest.len();
        micros = number(rest, 6)? * 10i64.pow((6 + rest.len() - before) as u32);
        while skip(rest, b'0').is_some() {}
    }
    Some((hour * 3600 + minute * 60 + second) * 1_000_000 + micros)
}

pub fn date(text: &str) -> Option<i32> {
    timestamp(text).filter(|micros| micros % MICROS_A_DAY == 0).map(|micros| (micros / MICROS_A_DAY) as i32)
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
        if let Some(sign) = skip(rest, b'+').map(|()| 1).or_else(|| skip(rest, b'-').map(|()| -1)) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_numbers_are_read_as_the_standard_library_reads_them() {
        let (mut random, mut read) = (fastrand::Rng::with_seed(2), 0);
        let shape = regex::Regex::new(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$").unwrap();
        for _ in 0..50_000 {
            let text: String = (0..random.usize(..19))
                .map(|_| char::from(*random.choice(b"0012345678901234567899..-+e").unwrap()))
                .collect();
            assert_eq!(Plain::of(&text).is_some(), shape.is_match(&text), "{text}");
            let Some(plain) = Plain::of(&text) else { continue };
            assert_eq!(plain.whole(), text.parse().ok(), "{text}");
            assert_eq!(plain.at_scale(4), long_decimal(&text, 4), "{text}");
            if let Some(double) = plain.double() {
                assert_eq!(double.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{text}");
                read += 1;
            }
        }
        assert!(read > 5_000);
    }
}
