//! Chooses a type for a CSV column: the narrowest that holds every value without changing it.

use anyhow::{Result, bail};

use super::spelling::{self, is_missing};
use super::{CsvOptions, DateOrder, DecimalMark};
use crate::column::{Builder, Cell, Kind, MICROS_A_DAY, parse};
use crate::words;

/// What the plain numbers seen so far need of their type.
#[derive(Clone, Default)]
pub struct Digits {
    whole: usize,
    places: Option<(usize, usize)>,
    overflows_long: bool,
    outgrows_double: bool,
    is_scientific: bool,
}

impl Digits {
    pub fn see(&mut self, number: &str) {
        let (whole, fraction) =
            number.trim_start_matches('-').split_once('.').unwrap_or((number.trim_start_matches('-'), ""));
        let (fewest, most) = self.places.unwrap_or((usize::MAX, 0));
        self.places = Some((fewest.min(fraction.len()), most.max(fraction.len())));
        self.whole = self.whole.max(whole.len());
        self.is_scientific |= number.contains(['e', 'E', 'N', 'I']);
        self.overflows_long |= whole.len() > 18 && number.parse::<i64>().is_err();
        self.outgrows_double |= !fits_double(number);
    }

    /// `None` for numbers that only their own digits can hold.
    pub fn kind(&self, avoids_decimals: bool) -> Option<Kind> {
        let (fewest, most) = self.places?;
        let decimal = |precision: usize| {
            (self.whole + most <= precision).then_some(Kind::Decimal(precision as u8, most as i8))
        };
        match () {
            _ if self.is_scientific => (!self.outgrows_double).then_some(Kind::Double),
            _ if most == 0 => (!self.overflows_long).then_some(Kind::Long),
            _ if avoids_decimals => (!self.outgrows_double).then_some(Kind::Double),
            // Always two places is money.
            _ if self.outgrows_double || (fewest, most) == (2, 2) => decimal(18).or(decimal(38)),
            _ => Some(Kind::Double),
        }
    }
}

#[inline]
pub fn fits_double(number: &str) -> bool {
    (number.len() <= 15 && !number.contains(['e', 'E']))
        || number.parse().is_ok_and(|value| Cell::Double(value).exact() == parse::exact(number))
}

/// The readings of a column that no value has ruled out yet.
#[derive(Clone)]
pub struct Guess {
    pub has_values: bool,
    pub has_text: bool,
    is_bool: bool,
    is_time: bool,
    numbers: Vec<(DecimalMark, Digits)>,
    orders: Vec<DateOrder>,
    has_time_of_day: bool,
    currency: Option<char>,
    /// The first value that two of the remaining readings disagree about.
    disputed: Option<String>,
    prefers_point: bool,
    avoids_decimals: bool,
    /// How many values are plain numbers, how many are not, and the last of those that might have been a number.
    plain: usize,
    other: usize,
    doubtful: String,
}

impl Guess {
    pub fn new(options: &CsvOptions, separator: u8) -> Self {
        let is_typed = !options.all_text;
        let marks = [DecimalMark::Point, DecimalMark::Comma]
            .into_iter()
            .filter(|mark| is_typed && options.decimal.is_none_or(|given| given == *mark));
        let orders = [DateOrder::Dmy, DateOrder::Mdy]
            .into_iter()
            .filter(|order| is_typed && options.dates.is_none_or(|given| given == *order));
        Self {
            has_values: false,
            has_text: false,
            is_bool: is_typed,
            is_time: is_typed && !options.avoids_decimals_and_times,
            avoids_decimals: options.avoids_decimals_and_times,
            plain: 0,
            other: 0,
            doubtful: String::new(),
            numbers: marks.map(|mark| (mark, Digits::default())).collect(),
            orders: orders.collect(),
            has_time_of_day: false,
            currency: None,
            disputed: None,
            // Where the decimal mark is a comma, spreadsheets separate fields with semicolons.
            prefers_point: separator != b';',
        }
    }

    pub fn see(&mut self, text: &str) {
        let text = text.trim();
        self.has_text |= !text.is_empty();
        if is_missing(text) {
            return;
        }
        self.has_values = true;
        self.is_bool = self.is_bool && truth(text).is_some();
        self.is_time = self.is_time && text.len() >= 7 && parse::time(text).is_some();
        let is_plain = spelling::is_plain_number(text);
        *(if is_plain { &mut self.plain } else { &mut self.other }) += 1;
        if !self.numbers.is_empty() && !is_plain {
            text.clone_into(&mut self.doubtful);
            match (self.currency, spelling::currency(text)) {
                (Some(known), Some(other)) if known != other => self.numbers.clear(),
                (known, other) => self.currency = known.or(other),
            }
        }
        self.numbers.retain_mut(|(mark, digits)| {
            spelling::number(text, *mark).map(|number| digits.see(&number)).is_some()
        });
        self.orders.retain(|order| {
            spelling::instant(text, *order).map(|(_, has_time)| self.has_time_of_day |= has_time).is_some()
        });
        if self.disputed.is_none() {
            let dates_differ = self.orders.len() == 2
                && spelling::instant(text, DateOrder::Dmy) != spelling::instant(text, DateOrder::Mdy);
            let numbers_differ = self.numbers.len() == 2 && !self.prefers_point && text.contains(['.', ',']);
            self.disputed = (dates_differ || numbers_differ).then(|| text.to_string());
        }
    }

    /// The value that made text of a column that is mostly numbers.
    pub fn spoiler(&self) -> Option<&str> {
        let is_code = self.doubtful.bytes().all(|byte| byte.is_ascii_digit());
        (self.numbers.is_empty() && self.plain > 3 * self.other && !is_code).then_some(&self.doubtful)
    }

    pub fn is_disputed(&self) -> bool {
        self.disputed.is_some() && (self.orders.len() == 2 || self.numbers.len() == 2)
    }

    pub fn settle(&self, name: &str) -> Result<Reading> {
        if let Some(value) = self.disputed.as_deref().filter(|_| self.is_disputed()).map(words::excerpt) {
            match self.orders.len() {
                2 => bail!(
                    "column {name}: {value} could be day first or month first. Add --dates dmy or --dates mdy"
                ),
                _ => bail!(
                    "column {name}: the mark in {value} could be decimal or separate thousands. Add --decimal point or --decimal comma"
                ),
            }
        }
        let number = self.numbers.first().and_then(|(mark, digits)| {
            Some(Reading::Number(digits.kind(self.avoids_decimals)?, *mark, self.currency))
        });
        Ok(match (number, self.orders.first()) {
            _ if !self.has_values => Reading::Text,
            _ if self.is_bool => Reading::Bool,
            _ if self.is_time => Reading::Time,
            (Some(number), _) => number,
            (_, Some(order)) => Reading::Instant(
                if self.has_time_of_day { Kind::Timestamp } else { Kind::Date },
                (self.orders.len() == 1).then_some(*order),
            ),
            _ => Reading::Text,
        })
    }
}

fn truth(text: &str) -> Option<bool> {
    [false, true].into_iter().find(|value| text.eq_ignore_ascii_case(if *value { "true" } else { "false" }))
}

/// How the values of a column are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Text,
    Bool,
    Time,
    Number(Kind, DecimalMark, Option<char>),
    /// With no order if no value has needed one yet.
    Instant(Kind, Option<DateOrder>),
    /// A column with no heading and no values, which a spreadsheet left behind.
    Dropped,
}

impl Reading {
    pub fn kind(self) -> Kind {
        match self {
            Self::Text | Self::Dropped => Kind::Text,
            Self::Bool => Kind::Bool,
            Self::Time => Kind::Time,
            Self::Number(kind, ..) | Self::Instant(kind, _) => kind,
        }
    }

    /// `None` if the value is unlike those that the guess was made from.
    #[inline]
    pub fn push(self, text: &str, is_quoted: bool, builder: &mut Builder) -> Option<()> {
        if self == Self::Text {
            return builder
                .push(if text.is_empty() && !is_quoted { Cell::Null } else { Cell::Text(text) })
                .ok();
        }
        if let Self::Number(kind, DecimalMark::Point, _) = self
            && spelling::is_plain_number(text)
        {
            return (kind != Kind::Double || fits_double(text)).then(|| builder.push_text(text).ok())?;
        }
        let text = text.trim();
        let cell = match self {
            _ if is_missing(text) => Cell::Null,
            Self::Bool => Cell::Bool(truth(text)?),
            Self::Time => Cell::Time(parse::time(text)?),
            Self::Number(kind, mark, currency) => {
                let number = spelling::number(text, mark)
                    .filter(|_| spelling::currency(text).is_none_or(|symbol| Some(symbol) == currency))?;
                return (kind != Kind::Double || fits_double(&number))
                    .then(|| builder.push_text(&number).ok())?;
            }
            Self::Instant(kind, order) => {
                let (micros, has_time) = spelling::instant(text, order.unwrap_or(DateOrder::Dmy))?;
                let needs_order = order.is_none()
                    && text.as_bytes()[4] != b'-'
                    && spelling::instant(text, DateOrder::Mdy) != Some((micros, has_time));
                match kind {
                    _ if needs_order => return None,
                    Kind::Date => (!has_time).then_some(Cell::Date((micros / MICROS_A_DAY) as i32))?,
                    _ => Cell::Timestamp(micros),
                }
            }
            Self::Text | Self::Dropped => return None,
        };
        builder.push(cell).ok()
    }
}
