//! The rows of a query, as typed values.
//!
//! A lab declares a struct with one field for each column, in the query's order, and derives
//! `Deserialize`. A field is a count (`u64`), a [`Money`] or a [`Label`]. A row of one column is
//! that one value.

use std::fmt::{self, Display};
use std::iter::Sum;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::report::shown;

pub fn typed<T: DeserializeOwned>(rows: Vec<Vec<Option<String>>>) -> Result<Vec<T>> {
    let read = |row: Vec<Option<String>>| {
        let mut cells: Vec<_> = row
            .into_iter()
            .map(|cell| cell.map_or(Value::Null, json_cell))
            .collect();
        let row = if cells.len() == 1 {
            cells.remove(0)
        } else {
            Value::Array(cells)
        };
        serde_json::from_value(row).context("a query gave other values than the lab expects")
    };
    rows.into_iter().map(read).collect()
}

pub fn only<T>(rows: Vec<T>) -> Result<T> {
    rows.into_iter().next().context("a query gave no rows")
}

/// A database gives every value as text.
fn json_cell(text: String) -> Value {
    text.parse().map_or(Value::String(text), Value::Number)
}

/// The result of `SELECT COUNT(*), SUM(revenue)`, by which the labs check a copy against its
/// source.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub struct Totals {
    pub rows: u64,
    pub revenue: Money,
}

/// An amount in rupees. The sum of no rows, which SQL gives as NULL, is zero.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<f64>", into = "Value")]
pub struct Money(pub f64);

impl Money {
    pub fn rupees(self) -> String {
        format!("₹{}", shown(&self.into()))
    }

    pub fn rounded(self) -> u64 {
        self.0.round() as u64
    }
}

impl From<Option<f64>> for Money {
    fn from(amount: Option<f64>) -> Self {
        Self(amount.unwrap_or(0.0))
    }
}

/// A whole amount is shown with no point.
impl From<Money> for Value {
    fn from(Money(amount): Money) -> Self {
        if amount.fract() == 0.0 {
            json!(amount as i64)
        } else {
            json!(amount)
        }
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.map(|amount| amount.0).sum())
    }
}

/// A name or a code. It is text even if it looks like a number, as the HTTP status 500 does.
#[derive(Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Label(pub String);

impl From<Value> for Label {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::String(text) => text,
            Value::Null => "NULL".into(),
            other => other.to_string(),
        })
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
