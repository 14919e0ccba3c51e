//! The 108,000-row tables of the format labs, and the unit's log.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{
    Array, ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch, StringArray, StringBuilder,
    UInt32Array,
};
use arrow::datatypes::{Float64Type, Int64Type};

use crate::base::course::Course;
use crate::value::{Cell, names};

pub const COPIES: usize = 12_000;

pub fn log_lines(course: &Course) -> Result<Vec<String>> {
    Ok(course
        .text("data/access.log")?
        .lines()
        .map(|line| format!("{line}\n"))
        .collect())
}

pub fn pick(rows: &RecordBatch, indices: impl IntoIterator<Item = usize>) -> Result<RecordBatch> {
    Ok(arrow::compute::take_record_batch(
        rows,
        &UInt32Array::from_iter_values(indices.into_iter().map(|index| index as u32)),
    )?)
}

fn column<'a>(rows: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef> {
    Ok(rows.column(crate::value::find(
        &names(rows.schema_ref()),
        name,
        "labs/data/sales.csv",
    )?))
}

pub fn by_revenue(rows: &RecordBatch) -> Result<RecordBatch> {
    let revenue = column(rows, "revenue")?
        .as_primitive::<Float64Type>()
        .values();
    let mut order: Vec<_> = (0..revenue.len()).collect();
    order.sort_by(|a, b| revenue[*a].total_cmp(&revenue[*b]));
    pick(rows, order)
}

fn with(rows: &RecordBatch, changed: &[(&str, ArrayRef)]) -> Result<RecordBatch> {
    let replace = |(name, old): (&str, &ArrayRef)| {
        changed
            .iter()
            .find(|(changed, _)| *changed == name)
            .map_or(old, |(_, new)| new)
            .clone()
    };
    Ok(RecordBatch::try_new(
        rows.schema(),
        names(rows.schema_ref())
            .into_iter()
            .zip(rows.columns())
            .map(replace)
            .collect(),
    )?)
}

/// Each row's store, a hyphen, and a number.
fn numbered_stores(rows: &RecordBatch, number: impl Fn(usize) -> usize) -> Result<ArrayRef> {
    use std::fmt::Write;
    let mut stores = StringBuilder::new();
    for (row, store) in column(rows, "store")?.as_string::<i32>().iter().enumerate() {
        write!(stores, "{}-{}", store.unwrap_or_default(), number(row))?;
        stores.append_value("");
    }
    Ok(Arc::new(stores.finish()))
}

pub fn repetitive(sales: &RecordBatch, copies: usize) -> Result<RecordBatch> {
    pick(
        sales,
        (0..sales.num_rows() * copies).map(|row| row % sales.num_rows()),
    )
}

/// What the unit measured.
pub fn varied(repeated: &RecordBatch) -> Result<RecordBatch> {
    let qty = column(repeated, "qty")?
        .as_primitive::<Int64Type>()
        .values()
        .iter()
        .enumerate()
        .map(|(row, qty)| qty + row as i64 % 97);
    let revenue = column(repeated, "revenue")?
        .as_primitive::<Float64Type>()
        .values()
        .iter()
        .enumerate()
        .map(|(row, revenue)| revenue + (row % 8191) as f64 / 4.0);
    let store = numbered_stores(repeated, |row| row % 500)?;
    with(
        repeated,
        &[
            ("qty", Arc::new(Int64Array::from_iter_values(qty))),
            ("revenue", Arc::new(Float64Array::from_iter_values(revenue))),
            ("store", store),
        ],
    )
}

/// What the unit says it measured.
pub fn distinct(repeated: &RecordBatch) -> Result<RecordBatch> {
    let revenue = Float64Array::from_iter_values(
        (0..repeated.num_rows()).map(|row| 600.0 + row as f64 / 4.0),
    );
    with(
        repeated,
        &[
            ("revenue", Arc::new(revenue)),
            ("store", numbered_stores(repeated, |row| row)?),
        ],
    )
}

/// The random choices behind one realistic sale.
struct Pick {
    store: usize,
    product: usize,
    qty: usize,
    discount_percent: usize,
}

/// A year of a chain's sales, in date order. A few of the 60 stores and 800 products take most of
/// the trade.
pub fn realistic(sales: &RecordBatch, rows: usize) -> Result<RecordBatch> {
    const NEW_YEAR_2025: i32 = 20_089;
    let mut random = fastrand::Rng::with_seed(2025);
    let prices: Vec<f64> = (0..800)
        .map(|_| f64::from(random.u32(20..2000)) / 2.0)
        .collect();
    // Cubing a uniform number crowds it towards 0, where the popular items are.
    let mut popular = |count: usize| {
        let uniform = random.f64();
        (uniform * uniform * uniform * count as f64) as usize
    };
    let picks: Vec<_> = (0..rows)
        .map(|_| Pick {
            store: popular(60),
            product: popular(800),
            qty: 1 + popular(24),
            discount_percent: 5 * popular(5),
        })
        .collect();
    let named = |name: &str,
                 count: usize,
                 is_numbered: bool,
                 choose: &dyn Fn(usize) -> usize|
     -> Result<ArrayRef> {
        let original = column(sales, name)?.as_string::<i32>();
        let spell = |number: usize| {
            format!(
                "{}{}",
                original.value(number % original.len()),
                if is_numbered {
                    format!(" {number}")
                } else {
                    String::new()
                }
            )
        };
        let all: Vec<_> = (0..count).map(spell).collect();
        Ok(Arc::new(StringArray::from_iter_values(
            (0..rows).map(|row| &all[choose(row)]),
        )))
    };
    let days: Vec<_> = (0..365)
        .map(|day| Cell::Date(NEW_YEAR_2025 + day).to_string())
        .collect();
    let revenue = |pick: &Pick| {
        (prices[pick.product] * (pick.qty * (100 - pick.discount_percent)) as f64).round() / 100.0
    };
    let profit = |pick: &Pick| (revenue(pick) * (10 + pick.product % 25) as f64).round() / 100.0;
    let changed: [(&str, ArrayRef); 8] = [
        (
            "date_key",
            Arc::new(StringArray::from_iter_values(
                (0..rows).map(|row| &days[row * 365 / rows]),
            )),
        ),
        ("store", named("store", 60, true, &|row| picks[row].store)?),
        (
            "region",
            named("region", 60, false, &|row| picks[row].store)?,
        ),
        (
            "product",
            named("product", 800, true, &|row| picks[row].product)?,
        ),
        (
            "category",
            named("category", 800, false, &|row| picks[row].product)?,
        ),
        (
            "qty",
            Arc::new(Int64Array::from_iter_values(
                picks.iter().map(|pick| pick.qty as i64),
            )),
        ),
        (
            "revenue",
            Arc::new(Float64Array::from_iter_values(picks.iter().map(revenue))),
        ),
        (
            "profit",
            Arc::new(Float64Array::from_iter_values(picks.iter().map(profit))),
        ),
    ];
    with(sales, &changed)
}
