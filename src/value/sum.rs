//! Sums that lose no digit, and the totals by which a copy is checked against its source.

use anyhow::Result;
use arrow::array::RecordBatch;
use bigdecimal::BigDecimal;

use super::cell::Cell;
use super::flatten::flatten;
use super::kind::Kind;
use super::short_decimal::short_decimal;
use super::view::View;

/// Everyday numbers are added as millionths; only the rest pay for big arithmetic.
const SCALE: i8 = 6;

#[derive(Clone, Default)]
pub struct ExactSum {
    millionths: i128,
    rest: BigDecimal,
}

impl ExactSum {
    /// Adds `sign` times a number, and says whether the cell was one. NaN and infinity are not.
    #[inline]
    pub fn add(&mut self, cell: Cell, sign: i8) -> bool {
        let small = match cell {
            Cell::Int(value) => Some(i128::from(value) * 1_000_000),
            Cell::Double(value) => short_decimal(value, SCALE).map(i128::from),
            Cell::Decimal(digits, scale @ ..=SCALE) if i64::try_from(digits).is_ok() => {
                super::scale::rescale(digits, scale, SCALE)
            }
            _ => None,
        };
        let Some(millionths) = small else {
            return cell
                .exact()
                .map(|number| self.rest += number * BigDecimal::from(sign))
                .is_some();
        };
        self.millionths += millionths * i128::from(sign);
        true
    }

    pub fn total(&self) -> BigDecimal {
        (BigDecimal::new(self.millionths.into(), SCALE.into()) + &self.rest).normalized()
    }
}

/// The row count, and the sum of each numeric column by position.
#[derive(Default)]
pub struct Totals {
    pub rows: u64,
    sums: Vec<Option<ExactSum>>,
}

impl Totals {
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let flat = flatten(batch)?;
        self.rows += flat.num_rows() as u64;
        self.sums.resize(flat.num_columns(), None);
        for ((field, view), sum) in flat
            .schema_ref()
            .fields()
            .iter()
            .zip(View::all(&flat)?)
            .zip(&mut self.sums)
        {
            if Kind::of(field).is_some_and(Kind::is_numeric) {
                let sum = sum.get_or_insert_default();
                for row in 0..flat.num_rows() {
                    sum.add(view.get(row), 1);
                }
            }
        }
        Ok(())
    }

    pub fn of(batches: impl IntoIterator<Item = Result<RecordBatch>>) -> Result<Self> {
        let mut totals = Self::default();
        batches
            .into_iter()
            .try_for_each(|batch| totals.add(&batch?))?;
        Ok(totals)
    }

    pub fn sum(&self, column: usize) -> Option<BigDecimal> {
        self.sums.get(column)?.as_ref().map(ExactSum::total)
    }
}
