//! One value of a batch, and how it is spelt as text.

use std::fmt::{self, Display};

use super::kind::MICROS_A_DAY;
use super::print::{self, Style};
use super::short_decimal::short_decimal;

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

impl Cell<'_> {
    /// Appends the value as text. NULL appends nothing: its marker is the caller's business.
    #[inline]
    pub fn write(self, style: Style, out: &mut Vec<u8>) {
        match self {
            Self::Null => {}
            Self::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::Int(value) => print::integer(value, out),
            Self::Float(value) => print::float(value, f64::from(value), style, out),
            Self::Double(value) => print::double(value, style, out),
            Self::Decimal(digits, scale) => print::decimal(digits, scale as usize, out),
            Self::Number(text) | Self::Text(text) | Self::Json(text) => {
                out.extend_from_slice(text.as_bytes())
            }
            Self::Bytes(bytes) => print::hex(bytes, style, out),
            Self::Date(days) => print::date(days.into(), out),
            Self::Time(micros) => print::time(micros, out),
            Self::Timestamp(micros) => {
                print::date(micros.div_euclid(MICROS_A_DAY), out);
                out.push(b' ');
                print::time(micros.rem_euclid(MICROS_A_DAY), out);
                if style == Style::Java && micros % 1_000_000 == 0 {
                    out.extend_from_slice(b".0");
                }
            }
        }
    }

    pub fn text(self, style: Style) -> String {
        let mut bytes = Vec::with_capacity(32);
        self.write(style, &mut bytes);
        String::from_utf8(bytes).expect("every value is spelt in UTF-8")
    }

    #[inline]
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
        if is_bare {
            return self.write(Style::Plain, out);
        }
        out.push(b'"');
        self.write(Style::Plain, out);
        out.push(b'"');
    }

    /// Whether a double stands for a decimal of at most 15 digits, as opposed to using all of its
    /// own.
    pub fn is_short(self) -> bool {
        matches!(self, Self::Double(value) if short_decimal(value, 4).is_some())
            || self
                .exact()
                .is_some_and(|number| number.normalized().digits() <= 15)
    }

    /// The exact value of a finite number, taking a double to mean the digits that it prints as.
    pub fn exact(self) -> Option<bigdecimal::BigDecimal> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::Decimal(digits, scale) => {
                Some(bigdecimal::BigDecimal::new(digits.into(), scale.into()))
            }
            Self::Float(_) | Self::Double(_) | Self::Number(_) | Self::Text(_) => {
                super::parse::exact(&self.text(Style::Plain))
            }
            _ => None,
        }
    }
}

impl Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::Null {
            f.write_str("NULL")
        } else {
            f.write_str(&self.text(Style::Plain))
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
            let digits = random.i128(..) >> random.u32(..128);
            let scale = random.i8(0..=38);
            assert_eq!(
                Cell::Decimal(digits, scale).to_string(),
                bigdecimal::BigDecimal::new(digits.into(), scale.into()).to_plain_string()
            );
            assert_eq!(
                Cell::Int(digits as i64).to_string(),
                (digits as i64).to_string()
            );
            let double =
                f64::from(random.i32(..) >> random.u32(..32)) / 10f64.powi(random.i32(0..5));
            assert_eq!(Cell::Double(double).to_string(), format!("{double:?}"));
        }
    }
}
