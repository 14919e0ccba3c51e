//! Chooses a type for a CSV column: the narrowest that holds every value without changing it.

use anyhow::Result;

use super::column_type::ColumnType;
use super::csv_options::{CsvOptions, DateOrder, DecimalMark};
use super::spreadsheet::{self, fits_double, is_missing, truth};
use crate::base::words;
use crate::value::{Kind, parse};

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
        let unsigned = number.trim_start_matches('-');
        let whole = unsigned
            .bytes()
            .position(|byte| byte == b'.')
            .unwrap_or(unsigned.len());
        let places = unsigned.len().saturating_sub(whole + 1);
        let is_scientific = number.bytes().any(|byte| byte.is_ascii_alphabetic());
        self.merge(&Self {
            whole,
            places: Some((places, places)),
            overflows_long: whole > 18 && number.parse::<i64>().is_err(),
            outgrows_double: (is_scientific || number.len() > 15) && !fits_double(number),
            is_scientific,
        });
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        let both = self
            .places
            .zip(other.places)
            .map(|(ours, theirs)| (ours.0.min(theirs.0), ours.1.max(theirs.1)));
        self.places = both.or(self.places).or(other.places);
        self.whole = self.whole.max(other.whole);
        self.overflows_long |= other.overflows_long;
        self.outgrows_double |= other.outgrows_double;
        self.is_scientific |= other.is_scientific;
    }

    /// `None` for numbers that only their own digits can hold.
    pub fn kind(&self, avoids_decimals: bool) -> Option<Kind> {
        let (fewest, most) = self.places?;
        let decimal = |precision: usize| {
            (self.whole + most <= precision).then_some(Kind::Decimal(precision as u8, most as i8))
        };
        let double = (!self.outgrows_double).then_some(Kind::Double);
        // Numbers that always have two places are money.
        let is_money = fewest == 2 && most == 2;
        if self.is_scientific {
            double
        } else if most == 0 {
            (!self.overflows_long).then_some(Kind::Long)
        } else if !avoids_decimals && (self.outgrows_double || is_money) {
            decimal(18).or(decimal(38))
        } else {
            double
        }
    }
}

/// The readings of a column that no value has ruled out yet.
#[derive(Clone)]
pub struct Guess {
    has_values: bool,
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
    /// How many values are plain numbers, how many are not, and the last of those that might have
    /// been a number.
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
        let is_plain = spreadsheet::is_plain_number(text);
        if is_plain {
            self.plain += 1;
        } else {
            self.other += 1;
        }
        if !self.numbers.is_empty() && !is_plain {
            text.clone_into(&mut self.doubtful);
            self.see_currency(spreadsheet::currency(text));
        }
        self.numbers.retain_mut(|(mark, digits)| {
            spreadsheet::number(text, *mark)
                .map(|number| digits.see(&number))
                .is_some()
        });
        let mut instants = [None; 2];
        self.orders.retain(|order| {
            instants[*order as usize] = spreadsheet::instant(text, *order);
            instants[*order as usize]
                .inspect(|(_, has_time)| self.has_time_of_day |= has_time)
                .is_some()
        });
        if self.disputed.is_none() {
            let dates_differ = self.orders.len() == 2 && instants[0] != instants[1];
            let numbers_differ =
                self.numbers.len() == 2 && !self.prefers_point && text.contains(['.', ',']);
            self.disputed = (dates_differ || numbers_differ).then(|| text.to_string());
        }
    }

    fn see_currency(&mut self, symbol: Option<char>) {
        match (self.currency, symbol) {
            (Some(known), Some(other)) if known != other => self.numbers.clear(),
            (known, other) => self.currency = known.or(other),
        }
    }

    /// As if the values that `later` saw had been seen here.
    pub fn merge(&mut self, later: Self) {
        self.has_values |= later.has_values;
        self.has_text |= later.has_text;
        self.is_bool &= later.is_bool;
        self.is_time &= later.is_time;
        self.has_time_of_day |= later.has_time_of_day;
        self.plain += later.plain;
        self.other += later.other;
        if !self.numbers.is_empty() && !later.doubtful.is_empty() {
            self.doubtful = later.doubtful;
        }
        self.see_currency(later.currency);
        self.numbers.retain_mut(|(mark, digits)| {
            later
                .numbers
                .iter()
                .find(|(theirs, _)| theirs == mark)
                .map(|(_, more)| digits.merge(more))
                .is_some()
        });
        self.orders.retain(|order| later.orders.contains(order));
        self.disputed = self.disputed.take().or(later.disputed);
    }

    /// The value that made text of a column that is mostly numbers.
    pub fn spoiler(&self) -> Option<&str> {
        let is_code = self.doubtful.bytes().all(|byte| byte.is_ascii_digit());
        (self.numbers.is_empty() && self.plain > 3 * self.other && !is_code)
            .then_some(&self.doubtful)
    }

    pub fn is_disputed(&self) -> bool {
        self.disputed.is_some() && (self.orders.len() == 2 || self.numbers.len() == 2)
    }

    pub fn settle(&self, name: &str) -> Result<ColumnType> {
        if let Some(value) = self
            .disputed
            .as_deref()
            .filter(|_| self.is_disputed())
            .map(words::excerpt)
        {
            match self.orders.len() {
                2 => refuse!(
                    Ambiguous,
                    "column {name}: {value} could be day first or month first. Add --dates dmy \
                     or --dates mdy"
                ),
                _ => refuse!(
                    Ambiguous,
                    "column {name}: the mark in {value} could be decimal or separate thousands. \
                     Add --decimal point or --decimal comma"
                ),
            }
        }
        let number = self.numbers.first().and_then(|(mark, digits)| {
            Some(ColumnType::Number(
                digits.kind(self.avoids_decimals)?,
                *mark,
                self.currency,
            ))
        });
        Ok(match (number, self.orders.first()) {
            _ if !self.has_values => ColumnType::Empty,
            _ if self.is_bool => ColumnType::Bool,
            _ if self.is_time => ColumnType::Time,
            (Some(number), _) => number,
            (_, Some(order)) => ColumnType::Instant(
                if self.has_time_of_day {
                    Kind::Timestamp
                } else {
                    Kind::Date
                },
                (self.orders.len() == 1).then_some(*order),
            ),
            _ => ColumnType::Text,
        })
    }
}
