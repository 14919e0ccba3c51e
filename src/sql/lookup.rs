//! Finds the rows of a join's inner table that may equal a value, by a hash of its key column.
//!
//! SQLite compares each row that is found, so a hash may join unequal values but must never part
//! equal ones.

use std::hash::BuildHasher;

use arrow::array::RecordBatch;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::value::{Cell, Kind, Style, View};

/// The numbers of a batch and of a row in it.
pub type Spot = (u32, u32);

pub struct Lookup {
    kind: Kind,
    /// The key's place in each batch.
    slot: usize,
    /// For values of the column's own type, and for the rest. Each is built when it is first
    /// needed.
    exact: Option<Chains>,
    loose: Option<Chains>,
}

/// Each hash leads to its first row, and each row to the next with that hash.
struct Chains {
    first: HashMap<u32, Spot>,
    next: Vec<Vec<Spot>>,
}

const END: Spot = (u32::MAX, 0);

impl Lookup {
    pub fn new(kind: Kind, slot: usize) -> Self {
        Self {
            kind,
            slot,
            exact: None,
            loose: None,
        }
    }

    /// Adds to `found` in the table's order.
    pub fn find(&mut self, batches: &[(i64, RecordBatch)], value: Cell, found: &mut Vec<Spot>) {
        let (chains, hash): (_, fn(Cell) -> u32) = match (self.kind, value) {
            (_, Cell::Null) => return,
            (Kind::Int | Kind::Long, Cell::Int(_)) | (Kind::Text, Cell::Text(_)) => {
                (&mut self.exact, exact_hash)
            }
            _ => (&mut self.loose, loose_hash),
        };
        let chains = chains.get_or_insert_with(|| {
            let rows = batches.iter().map(|(_, batch)| batch.num_rows());
            let mut next: Vec<_> = rows.map(|rows| vec![END; rows]).collect();
            let mut first = HashMap::default();
            for (number, (_, batch)) in batches.iter().enumerate().rev() {
                let view = View::new(self.kind, batch.column(self.slot));
                for row in (0..batch.num_rows())
                    .rev()
                    .filter(|row| view.get(*row) != Cell::Null)
                {
                    let later = first.insert(hash(view.get(row)), (number as u32, row as u32));
                    next[number][row] = later.unwrap_or(END);
                }
            }
            Chains { first, next }
        });
        let mut spot = chains.first.get(&hash(value)).copied().unwrap_or(END);
        while spot != END {
            found.push(spot);
            spot = chains.next[spot.0 as usize][spot.1 as usize];
        }
    }
}

fn hash_of(value: impl std::hash::Hash) -> u32 {
    FixedState::default().hash_one(value) as u32
}

/// Tells apart the long ids that round to one double.
fn exact_hash(cell: Cell) -> u32 {
    match cell {
        Cell::Int(value) => hash_of(value),
        Cell::Text(text) => hash_of(text),
        _ => 0,
    }
}

/// Equal for any two values that SQLite might find equal, such as 1, 1.0 and '1'.
fn loose_hash(cell: Cell) -> u32 {
    let number = match cell {
        Cell::Bool(truth) => f64::from(truth),
        Cell::Int(value) => value as f64,
        Cell::Double(value) => value,
        _ => {
            let text = cell.text(Style::Plain);
            let Ok(number) = text.trim().parse() else {
                return hash_of(text);
            };
            number
        }
    };
    // Adding zero turns -0.0 into 0.0.
    hash_of((number + 0.0).to_bits())
}
