//! An exact `sum`, and the `decimal` collation.

use bigdecimal::{BigDecimal, ToPrimitive};
use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::Value;
use rusqlite::{Connection, Error, Result};

use crate::db::sqlite_cell;
use crate::value::{Cell, ExactSum, parse};

pub fn register(db: &Connection, query: &str) -> Result<()> {
    db.create_collation("decimal", |left, right| {
        match (parse::exact(left), parse::exact(right)) {
            (None, None) => left.cmp(right),
            (left, right) => left.cmp(&right),
        }
    })?;
    let query = query.to_lowercase();
    let may_compare = query.find("sum").is_some_and(|at| {
        ["having", "order by", "<", ">"]
            .iter()
            .any(|word| query[at..].contains(word))
    });
    db.create_window_function(
        "sum",
        1,
        FunctionFlags::SQLITE_DETERMINISTIC,
        Sum {
            may_be_text: !may_compare || query.contains("collate decimal"),
        },
    )
}

/// The double or the integer that stands for a number, if one does.
fn as_sqlite_number(number: &BigDecimal) -> Option<Value> {
    let double = number
        .to_string()
        .parse()
        .ok()
        .filter(|double| Cell::Double(*double).exact().as_ref() == Some(number));
    number
        .is_integer()
        .then(|| number.to_i64().map(Value::Integer))
        .flatten()
        .or(double.map(Value::Real))
}

/// A stored decimal as a number that compares as it does. `None` if it has too many digits for
/// that.
pub fn for_sqlite(decimal: Cell) -> Option<Value> {
    if let Cell::Decimal(digits, scale @ 1..=15) = decimal
        && digits.unsigned_abs() < 10u128.pow(15)
    {
        return Some(Value::Real(digits as f64 / 10i64.pow(scale as u32) as f64));
    }
    let number = decimal
        .exact()
        .filter(|number| number.is_integer() || number.normalized().digits() <= 15)?;
    match as_sqlite_number(&number)? {
        Value::Integer(whole)
            if whole.unsigned_abs() < 1 << 53 && !matches!(decimal, Cell::Decimal(_, 0)) =>
        {
            Some(Value::Real(whole as f64))
        }
        Value::Real(large) if large.abs() >= 1e15 => None,
        number => Some(number),
    }
}

/// A long decimal is text, and once it has passed through a function SQLite would rank it above
/// every number.
pub fn check_comparisons(query: &str, column: &str) -> anyhow::Result<()> {
    let query = query.to_lowercase();
    let name = regex::escape(&column.to_lowercase());
    let wrapped = format!(
        r"\b(?:max|min|coalesce|ifnull|nullif|iif)\s*\([^()]*{name}[^()]*\)|\bcase\b.*{name}.*\bend\b"
    );
    let compared = regex::Regex::new(&format!(
        r"(?s)(?:{wrapped})(?:\s*(?:[<>=!]|between\b|in\b)|.*\b(?:having|where)\b)|[<>=]\s*(?:{wrapped})"
    ))?;
    anyhow::ensure!(
        !compared.is_match(&query) || query.contains("collate decimal"),
        "{column} has values of more than 15 digits, which SQLite cannot compare inside a \
         function. Compare the bare column, or add COLLATE decimal and quote the number"
    );
    Ok(())
}

struct Sum {
    /// SQLite ranks any text above any number, so a sum that only text can hold must not be
    /// compared unawares.
    may_be_text: bool,
}

#[derive(Default)]
struct Running {
    exact: ExactSum,
    values: i64,
    has_fraction: bool,
    /// Values that use all of a double's digits were never decimals, so they are added as doubles.
    inexact: Option<f64>,
}

impl Running {
    fn add(&mut self, context: &Context, sign: i8) -> Result<()> {
        let cell = sqlite_cell(context.get_raw(0));
        match cell {
            Cell::Null => return Ok(()),
            Cell::Double(value) if !value.is_finite() || !cell.is_short() => {
                *self.inexact.get_or_insert(0.0) += value * f64::from(sign)
            }
            _ if self.exact.add(cell, sign) => self.has_fraction |= matches!(cell, Cell::Double(_)),
            _ => {
                return Err(Error::UserFunctionError(
                    format!(
                        "sum: {} is not a number",
                        crate::base::words::excerpt(&cell.to_string())
                    )
                    .into(),
                ));
            }
        }
        self.values += i64::from(sign);
        Ok(())
    }
}

impl Aggregate<Running, Value> for Sum {
    fn init(&self, _: &mut Context) -> Result<Running> {
        Ok(Running::default())
    }

    fn step(&self, context: &mut Context, running: &mut Running) -> Result<()> {
        running.add(context, 1)
    }

    fn finalize(&self, _: &mut Context, mut running: Option<Running>) -> Result<Value> {
        self.value(running.as_mut())
    }
}

impl WindowAggregate<Running, Value> for Sum {
    fn value(&self, running: Option<&mut Running>) -> Result<Value> {
        let Some(running) = running.filter(|running| running.values > 0) else {
            return Ok(Value::Null);
        };
        let total = running.exact.total();
        match (running.inexact, as_sqlite_number(&total)) {
            (Some(inexact), _) => Ok(Value::Real(inexact + total.to_f64().unwrap_or(f64::NAN))),
            // Keeping it a double keeps a later division from being an integer one.
            (_, Some(Value::Integer(whole)))
                if running.has_fraction && whole.unsigned_abs() < 1 << 53 =>
            {
                Ok(Value::Real(whole as f64))
            }
            (_, Some(number)) => Ok(number),
            _ if self.may_be_text => Ok(Value::Text(total.to_plain_string())),
            _ => Err(Error::UserFunctionError(
                "a sum has too many digits for SQLite to compare as a number. Write sum(x) \
                 COLLATE decimal, and quote what it is compared with; or use total(x), which \
                 rounds"
                    .into(),
            )),
        }
    }

    fn inverse(&self, context: &mut Context, running: &mut Running) -> Result<()> {
        running.add(context, -1)
    }
}
