//! Parsers for the kinds of value that several flags take. Each error says what the flag takes.

use std::convert::Infallible;

use crate::base::limits;

pub fn whole_number(typed: &str) -> Result<u64, &'static str> {
    typed.trim().parse().map_err(|_| "it takes a whole number")
}

pub fn mappers(typed: &str) -> Result<usize, String> {
    let count = typed
        .trim()
        .parse()
        .ok()
        .filter(|count| (1..=limits::SPLITS).contains(count));
    count.ok_or_else(|| format!("it takes a whole number from 1 to {}", limits::SPLITS))
}

/// One item of a list with commas.
pub fn item(typed: &str) -> Result<String, Infallible> {
    Ok(typed.trim().to_string())
}

/// As in Java, every value but `true` is false.
pub fn java_boolean(typed: &str) -> Result<bool, Infallible> {
    Ok(typed.eq_ignore_ascii_case("true"))
}
