//! Reads the values of a CSV column as the type that was guessed for it.

use super::csv_options::{DateOrder, DecimalMark};
use super::spreadsheet::{self, fits_double, is_missing, truth};
use crate::value::{Builder, Cell, Kind, MICROS_A_DAY, parse};

/// How the values of a column are read.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnType {
    Text,
    /// Text, for as long as no value shows it to be something else.
    Empty,
    Bool,
    Time,
    Number(Kind, DecimalMark, Option<char>),
    /// With no order if no value has needed one yet.
    Instant(Kind, Option<DateOrder>),
    /// A column with no heading and no values, which a spreadsheet left behind.
    Dropped,
}

impl ColumnType {
    pub fn kind(self) -> Kind {
        match self {
            Self::Text | Self::Empty | Self::Dropped => Kind::Text,
            Self::Bool => Kind::Bool,
            Self::Time => Kind::Time,
            Self::Number(kind, ..) | Self::Instant(kind, _) => kind,
        }
    }

    /// `None` if the value is unlike those that the guess was made from.
    #[inline]
    pub fn push(self, text: &str, is_quoted: bool, builder: &mut Builder) -> Option<()> {
        match self {
            _ if text.is_empty() && !is_quoted => builder.push(Cell::Null).ok(),
            Self::Text => builder.push_bytes(text.as_bytes()).ok(),
            Self::Number(_, DecimalMark::Point, _) if builder.push_plain(text).is_some() => {
                Some(())
            }
            _ => self.push_spelt(text, builder),
        }
    }

    fn push_spelt(self, text: &str, builder: &mut Builder) -> Option<()> {
        if self == Self::Empty {
            return is_missing(text.trim()).then(|| builder.push_text(text).ok())?;
        }
        let text = text.trim();
        let cell = match self {
            _ if is_missing(text) => Cell::Null,
            Self::Bool => Cell::Bool(truth(text)?),
            Self::Time => Cell::Time(parse::time(text)?),
            Self::Number(kind, mark, currency) => {
                let number = spreadsheet::number(text, mark).filter(|_| {
                    spreadsheet::currency(text).is_none_or(|symbol| Some(symbol) == currency)
                })?;
                return (kind != Kind::Double || fits_double(&number))
                    .then(|| builder.push_text(&number).ok())?;
            }
            Self::Instant(kind, order) => {
                let (micros, has_time) =
                    spreadsheet::instant(text, order.unwrap_or(DateOrder::Dmy))?;
                let needs_order = order.is_none()
                    && text.as_bytes()[4] != b'-'
                    && spreadsheet::instant(text, DateOrder::Mdy) != Some((micros, has_time));
                match kind {
                    _ if needs_order => return None,
                    Kind::Date => {
                        (!has_time).then_some(Cell::Date((micros / MICROS_A_DAY) as i32))?
                    }
                    _ => Cell::Timestamp(micros),
                }
            }
            Self::Text | Self::Empty | Self::Dropped => return None,
        };
        builder.push(cell).ok()
    }
}
