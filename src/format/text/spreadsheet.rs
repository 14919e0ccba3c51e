//! Numbers and dates as spreadsheets spell them, rewritten in the one spelling that we parse.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::csv_options::{DateOrder, DecimalMark};
use crate::value::{Cell, Style, parse};

const CURRENCIES: [char; 5] = ['₹', '$', '€', '£', '¥'];

/// What a column of numbers or dates may hold in place of a value.
#[inline]
pub fn is_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "NA" | "N/A" | "n/a" | "#N/A" | "null" | "NULL" | "\\N"
    )
}

/// `-12` or `12.50`, but not `007`, which is a code, nor `+91`, which is a phone number.
#[inline]
pub fn is_plain_number(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let whole = digits
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let is_fraction = |rest: &[u8]| match rest {
        [b'.', places @ ..] => !places.is_empty() && places.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    (whole == 1 || (whole > 1 && digits[0] != b'0'))
        && (whole == digits.len() || is_fraction(&digits[whole..]))
}

pub fn currency(text: &str) -> Option<char> {
    text.chars().find(|c| CURRENCIES.contains(c))
}

/// `₹1,28,800.50` as `128800.50`. Digits must be grouped in threes, or in the Indian way.
#[inline]
pub fn number(text: &str, mark: DecimalMark) -> Option<Cow<'_, str>> {
    if is_plain_number(text) && (mark == DecimalMark::Point || !text.contains('.')) {
        return Some(text.into());
    }
    formatted_number(text, mark).map(Cow::Owned)
}

fn formatted_number(text: &str, mark: DecimalMark) -> Option<String> {
    static SHAPES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [(",", r"\."), (r"\.", ",")].map(|(group, point)| {
            let group = format!("[{group}'’ \u{a0}\u{202f}]");
            let western = format!("[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+");
            let indian = format!("[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}");
            let whole = format!("0|[1-9][0-9]*|{western}|{indian}");
            let exponent = "[eE][-+]?[0-9]{1,3}";
            Regex::new(&format!(
                "^(-?)({whole})?(?:{point}([0-9]+))?({exponent})?$"
            ))
            .expect("a fixed pattern")
        })
    });
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return ["NaN", "Infinity", "-Infinity"]
            .contains(&text)
            .then(|| text.to_string());
    }
    if text
        .bytes()
        .any(|byte| byte.is_ascii_alphabetic() && !byte.eq_ignore_ascii_case(&b'e'))
    {
        return None;
    }
    let bare = text.replacen(CURRENCIES, "", 1).replace('−', "-");
    // Accountants bracket a negative amount.
    let bare = bare
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .map_or(bare.clone(), |inner| format!("-{}", inner.trim()));
    let parts = SHAPES[mark as usize].captures(bare.trim())?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    let whole: String = part(2).chars().filter(char::is_ascii_digit).collect();
    // `12E3` is a code far more often than a number.
    let is_code = part(3).is_empty()
        && !part(4).is_empty()
        && !part(4).contains(['-', '+'])
        && !part(4).starts_with('e');
    if is_code || (whole.is_empty() && part(3).is_empty()) {
        return None;
    }
    let point = if part(3).is_empty() { "" } else { "." };
    Some(format!(
        "{}{}{point}{}{}",
        part(1),
        if whole.is_empty() { "0" } else { &whole },
        part(3),
        part(4)
    ))
}

/// A date or a timestamp, in microseconds since 1970, and whether it had a time of day.
#[inline]
pub fn instant(text: &str, order: DateOrder) -> Option<(i64, bool)> {
    match parse::timestamp(text) {
        Some(micros) => Some((micros, text.len() > 10)),
        // Most text has too few separators to be a date, and is spared the pattern.
        None if text.len() < 48 && text.matches(['-', '/', '.', ' ']).count() >= 2 => {
            formatted_instant(text, order)
        }
        None => None,
    }
}

fn formatted_instant(text: &str, order: DateOrder) -> Option<(i64, bool)> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        let part = "([0-9]{1,4}|[A-Za-z]{3,9})";
        Regex::new(&format!(
            "^{part}([-/. ]){part}(?:[-/. ]|, )([0-9]{{1,4}})(?:,?[ T]([0-9]{{1,2}})(:[0-9:.]+) \
             ?([AaPp][Mm])?)?$"
        ))
        .expect("a fixed pattern")
    });
    let parts = SHAPE.captures(text)?;
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    let first = &parts[1];
    let second = &parts[3];
    let third = &parts[4];
    let (year, month, day) = match order {
        _ if is_word(first) => (third, first, second),
        _ if first.len() == 4 => (first, second, third),
        _ if is_word(second) => (third, second, first),
        DateOrder::Dmy => (third, second, first),
        DateOrder::Mdy => (third, first, second),
    };
    let year = match (year.len(), year.parse::<i32>().ok()?) {
        (4, year) if is_word(month) || &parts[2] != " " => year,
        // `1.2.10` is a version, so two digits make a year only beside slashes or a month's name.
        (2, year) if is_word(month) || &parts[2] == "/" => {
            year + if year < 69 { 2000 } else { 1900 }
        }
        _ => return None,
    };
    let month = if is_word(month) {
        month.parse::<chrono::Month>().ok()?.number_from_month()
    } else {
        month.parse().ok()?
    };
    let date = Cell::Date(
        chrono::NaiveDate::from_ymd_opt(year, month, day.parse().ok()?)?.to_epoch_days(),
    );
    let Some(hour) = parts.get(5) else {
        return Some((parse::timestamp(&date.to_string())?, false));
    };
    let hour = match (hour.as_str().parse::<u32>().ok()?, parts.get(7)) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => {
            hour % 12
                + if half.as_str().eq_ignore_ascii_case("pm") {
                    12
                } else {
                    0
                }
        }
        _ => return None,
    };
    Some((
        parse::timestamp(&format!("{date} {hour}{}", &parts[6]))?,
        true,
    ))
}

/// Whether a double holds this number with no change to its value.
pub fn fits_double(number: &str) -> bool {
    // A double that a program printed is spelt as we would spell it, which is quicker to check than
    // its value.
    let is_kept = |double: Cell| {
        double.text(Style::Plain) == number || double.exact() == parse::exact(number)
    };
    (number.len() <= 15 && !number.contains(['e', 'E']))
        || number.parse().map(Cell::Double).is_ok_and(is_kept)
}

pub fn truth(text: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|value| text.eq_ignore_ascii_case(if *value { "true" } else { "false" }))
}
