//! Conditions that let a reader skip a partition or a row group without opening it.

use std::cmp::Ordering;

use crate::value::Cell;

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Operator {
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, PartialEq)]
pub enum Bound {
    Number(bigdecimal::BigDecimal),
    Text(String),
}

#[derive(Clone, PartialEq)]
pub struct Filter {
    pub column: String,
    pub operator: Operator,
    pub bound: Bound,
}

impl Filter {
    /// Whether some value from `min` to `max` might pass. In any doubt, it might.
    pub fn may_match(&self, min: Cell, max: Cell) -> bool {
        let (Some(min), Some(max)) = (self.compare(min), self.compare(max)) else {
            return true;
        };
        match self.operator {
            Operator::Equal => min.is_le() && max.is_ge(),
            Operator::Less => min.is_lt(),
            Operator::AtMost => min.is_le(),
            Operator::Greater => max.is_gt(),
            Operator::AtLeast => max.is_ge(),
        }
    }

    fn compare(&self, cell: Cell) -> Option<Ordering> {
        match (cell, &self.bound) {
            (
                Cell::Int(_) | Cell::Float(_) | Cell::Double(_) | Cell::Decimal(..),
                Bound::Number(bound),
            ) => Some(cell.exact()?.cmp(bound)),
            (Cell::Text(_) | Cell::Date(_) | Cell::Timestamp(_), Bound::Text(bound)) => {
                Some(cell.to_string().cmp(bound))
            }
            _ => None,
        }
    }
}
