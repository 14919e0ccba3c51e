//! Splitting: from the smallest and largest value of one column to a condition for each mapper.
//!
//! Sqoop assumes that the values are spread evenly between the two. It never looks, which is why a
//! skewed column gives one mapper most of the rows.
//!
//! We cut where Sqoop cuts, and differ in that every row falls in exactly one split. NULLs get a
//! split of their own; a floating-point column keeps its last range; and except for integers, the
//! two outer ends are left open in the SQL, so that no rounding or collation can drop a row between
//! the bounds and the data.

mod cuts;

use anyhow::Result;
use arrow::array::ArrayRef;

use crate::base::policy::Policy;
use crate::db::{Connection, Dialect};
use crate::value::{Builder, Cell, Column, Kind, MICROS_A_DAY, View, jdbc};
use cuts::equal_width;

pub use cuts::integers;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    Sqoop,
    /// The unit's rule: range k starts at min + floor(k * (max - min + 1) / mappers).
    EqualWidth,
    /// Cuts where the data has equal numbers of rows, at the price of a sort.
    Quantile,
}

#[derive(Clone)]
pub struct Split {
    /// The range as Sqoop would write it.
    pub range: String,
    /// What selects its rows.
    pub condition: String,
    /// Whether it selects the rows that have NULL in the column.
    pub takes_nulls: bool,
}

impl Split {
    fn new(range: String, condition: String) -> Self {
        Self {
            range,
            condition,
            takes_nulls: false,
        }
    }

    fn exactly(condition: String) -> Self {
        Self::new(condition.clone(), condition)
    }

    pub fn everything() -> Self {
        Self::exactly("( 1=1 ) AND ( 1=1 )".into())
    }
}

pub struct Splitter<'a> {
    pub dialect: &'static dyn Dialect,
    pub column: &'a Column,
    /// The column as SQL. The queries below call it `c`.
    pub expression: String,
    /// What follows FROM, with a WHERE clause that further conditions can be joined to.
    pub rows: &'a str,
    pub boundary_query: Option<&'a str>,
    pub mappers: usize,
    pub limit: Option<u64>,
    pub method: Method,
    pub allows_text: bool,
    pub policy: Policy,
}

impl Splitter<'_> {
    pub fn plan(mut self, db: &mut dyn Connection) -> Result<Vec<Split>> {
        self.check()?;
        if self.column.jdbc == jdbc::OTHER {
            self.expression = self.dialect.as_text(&self.expression);
        }
        let c = &self.expression;
        let rows = self.rows;
        let [lowest, highest] = self.bounds(db)?;
        let nulls = Split {
            takes_nulls: true,
            ..Split::exactly(format!("( {c} IS NULL ) AND ( {c} IS NULL )"))
        };
        let mut splits = match (self.value_in(&lowest), self.value_in(&highest)) {
            (Cell::Null, Cell::Null) => return Ok(vec![nulls]),
            (Cell::Null, _) | (_, Cell::Null) => {
                refuse!(Invalid, "--boundary-query gave NULL for one of its bounds")
            }
            (Cell::Bool(min), Cell::Bool(max)) => self.truths(min, max),
            (_, max) if self.method == Method::Quantile => {
                self.ranges(&self.quantiles(db, max)?, None)
            }
            (min, max) => self.by_rule(min, max)?,
        };
        let any_null = self
            .dialect
            .first_row(&format!("SELECT 1 FROM {rows} AND {c} IS NULL"));
        let takes_every_row = self.policy.is_safe() && self.boundary_query.is_none();
        if takes_every_row && !db.strings(&any_null)?.is_empty() {
            splits.push(nulls);
        }
        Ok(splits)
    }

    fn value_in<'b>(&self, bound: &'b ArrayRef) -> Cell<'b> {
        if bound.is_empty() {
            Cell::Null
        } else {
            View::new(self.column.kind, bound).get(0)
        }
    }

    fn check(&self) -> Result<()> {
        let name = &self.column.name;
        let kind = self.column.kind;
        let is_integer = matches!(kind, Kind::Int | Kind::Long);
        require!(
            kind != Kind::Bytes,
            Invalid,
            "{name} holds bytes, which have no ranges. Choose another --split-by column, or use \
             -m 1"
        );
        require!(
            kind != Kind::Text || self.allows_text,
            TextSplit,
            "{name} is text, which splits badly. Choose a numeric --split-by column, use -m 1, \
             or allow it with -Dorg.apache.sqoop.splitter.allow_text_splitter=true"
        );
        require!(
            self.limit.is_none()
                || is_integer
                || matches!(kind, Kind::Date | Kind::Time | Kind::Timestamp),
            Invalid,
            "--split-limit needs an integer or date column, and {name} is neither"
        );
        require!(
            self.method != Method::EqualWidth || is_integer,
            Invalid,
            "--split-method equal-width needs an integer column, and {name} is not one"
        );
        require!(
            self.method == Method::Sqoop || self.limit.is_none(),
            Invalid,
            "--split-limit works only with --split-method sqoop"
        );
        require!(
            self.method != Method::Quantile || self.boundary_query.is_none(),
            Invalid,
            "--split-method quantile finds its own boundaries. Leave out --boundary-query"
        );
        Ok(())
    }

    /// One-value arrays for the minimum and the maximum.
    fn bounds(&self, db: &mut dyn Connection) -> Result<[ArrayRef; 2]> {
        let c = &self.expression;
        let rows = self.rows;
        let kind = self.column.kind;
        if let Some(query) = self.boundary_query {
            let described = db.describe(query)?;
            require!(
                described.len() == 2,
                Invalid,
                "--boundary-query must give two columns: the lowest and the highest value"
            );
            let found = db.fetch(query, &described)?;
            let bound =
                |index| Builder::convert(&View::column(&found, index)?, found.num_rows(), kind);
            return Ok([bound(0)?, bound(1)?]);
        }
        // Sqoop asks for both at once, which SQLite answers with a full scan where it could use an
        // index.
        let mut bound = |function: &str, order: &str| {
            let query = if kind == Kind::Bool {
                let sorted =
                    format!("SELECT {c} FROM {rows} AND {c} IS NOT NULL ORDER BY 1 {order}");
                self.dialect.first_row(&sorted)
            } else {
                format!("SELECT {function}({c}) FROM {rows}")
            };
            anyhow::Ok(
                db.fetch(&query, std::slice::from_ref(self.column))?
                    .column(0)
                    .clone(),
            )
        };
        Ok([bound("MIN", "ASC")?, bound("MAX", "DESC")?])
    }

    fn quantiles(&self, db: &mut dyn Connection, max: Cell) -> Result<Vec<String>> {
        let c = &self.expression;
        let rows = self.rows;
        let mappers = self.mappers;
        let tiles = format!(
            "SELECT {c} AS v, NTILE({mappers}) OVER (ORDER BY {c}) AS tile FROM {rows} AND {c} \
             IS NOT NULL"
        );
        let starts = db.fetch(
            &format!("SELECT DISTINCT MIN(v) FROM ({tiles}) AS tiles GROUP BY tile ORDER BY 1"),
            std::slice::from_ref(self.column),
        )?;
        let view = View::column(&starts, 0)?;
        Ok((0..starts.num_rows())
            .map(|row| view.get(row))
            .chain([max])
            .map(|cell| self.dialect.literal(cell))
            .collect())
    }

    fn by_rule(&self, min: Cell, max: Cell) -> Result<Vec<Split>> {
        let literal = |cell: Cell| self.dialect.literal(cell);
        let is_reversed = min
            .exact()
            .zip(max.exact())
            .is_some_and(|(min, max)| min > max)
            && self.column.kind != Kind::Text;
        require!(
            !is_reversed || self.boundary_query.is_none(),
            Invalid,
            "--boundary-query gave its bounds in the wrong order: {min} is above {max}"
        );
        // Times are cut as milliseconds, and --split-limit counts their seconds.
        let instants =
            |from: i64, to: i64, cell: fn(i64) -> Cell<'static>| -> Result<Vec<String>> {
                let cuts = integers(
                    from.div_euclid(1000),
                    to.max(from).div_euclid(1000),
                    self.mappers,
                    self.limit.map(|seconds| seconds.saturating_mul(1000)),
                )?;
                let inner = cuts[1..cuts.len() - 1]
                    .iter()
                    .map(|millis| cell(millis * 1000));
                Ok(std::iter::once(min)
                    .chain(inner)
                    .chain([max])
                    .map(literal)
                    .collect())
            };
        let floats = |from: f64, to: f64| {
            let (cuts, overshoot) = cuts::doubles(from, to, self.mappers);
            let literals: Vec<_> = cuts
                .into_iter()
                .map(|cut| literal(Cell::Double(cut)))
                .collect();
            self.ranges(
                &literals,
                (!self.policy.is_safe()).then(|| literal(Cell::Double(overshoot))),
            )
        };
        let cuts = match (min, max) {
            (Cell::Int(min), Cell::Int(max)) => {
                let cuts = if self.method == Method::EqualWidth {
                    equal_width(min, max, self.mappers)
                } else {
                    integers(min, max, self.mappers, self.limit)?
                };
                cuts.iter().map(i64::to_string).collect()
            }
            (Cell::Double(min), Cell::Double(max)) => return Ok(floats(min, max)),
            (Cell::Float(min), Cell::Float(max)) => return Ok(floats(min.into(), max.into())),
            (Cell::Date(from), Cell::Date(to)) => {
                let micros = |days: i32| i64::from(days).saturating_mul(MICROS_A_DAY);
                instants(micros(from), micros(to), |micros| {
                    Cell::Date(micros.div_euclid(MICROS_A_DAY) as i32)
                })?
            }
            (Cell::Time(from), Cell::Time(to)) => instants(from, to, Cell::Time)?,
            (Cell::Timestamp(from), Cell::Timestamp(to)) => instants(from, to, Cell::Timestamp)?,
            (Cell::Text(min), Cell::Text(max)) => cuts::text(min, max, self.mappers)
                .iter()
                .map(|cut| self.dialect.string(cut))
                .collect(),
            _ => match min.exact().zip(max.exact()).filter(|_| !is_reversed) {
                Some((min, max)) => cuts::decimals(&min, &max, self.mappers)
                    .iter()
                    .map(|cut| cut.to_plain_string())
                    .collect(),
                None => vec![literal(min), literal(max)],
            },
        };
        Ok(self.ranges(&cuts, None))
    }

    fn truths(&self, min: bool, max: bool) -> Vec<Split> {
        let c = &self.expression;
        let split = |value: bool| {
            let literal = self.dialect.literal(Cell::Bool(value));
            let no = self.dialect.literal(Cell::Bool(false));
            let condition = if min == max && self.boundary_query.is_none() {
                format!("{c} IS NOT NULL")
            } else if value {
                format!("{c} <> {no}")
            } else {
                format!("{c} = {no}")
            };
            Split::new(
                format!("( {c} = {literal} ) AND ( {c} = {literal} )"),
                condition,
            )
        };
        if min == max {
            vec![split(min)]
        } else {
            vec![split(false), split(true)]
        }
    }

    /// `cuts` are SQL literals, from the minimum to the maximum. `last_start` replaces the last
    /// lower bound.
    fn ranges(&self, cuts: &[String], last_start: Option<String>) -> Vec<Split> {
        let c = &self.expression;
        let last = cuts.len() - 2;
        let kind = self.column.kind;
        let is_closed = matches!(kind, Kind::Int | Kind::Long)
            || self.boundary_query.is_some()
            || last_start.is_some();
        // The database may order text otherwise than we do. A row then goes to the first range
        // whose end it is below.
        let may_be_unordered = !self.dialect.orders_as_we_do(kind);
        let split = |index: usize| {
            let start = last_start
                .as_ref()
                .filter(|_| index == last)
                .unwrap_or(&cuts[index]);
            let upper = format!(
                "( {c} {} {} )",
                if index == last { "<=" } else { "<" },
                cuts[index + 1]
            );
            let range = format!("( {c} >= {start} ) AND {upper}");
            if is_closed && !may_be_unordered {
                return Split::exactly(range);
            }
            // With open ends, the cuts 1, 5 and 9 give `c < 5` and `c >= 5`: neither 1 nor 9 is
            // used.
            let first_used_cut = if is_closed { 0 } else { 1 };
            let first_needed_cut = if may_be_unordered { 0 } else { index };
            let mut bounds = Vec::new();
            for cut in cuts
                .iter()
                .take(index + 1)
                .skip(first_needed_cut.max(first_used_cut))
            {
                bounds.push(format!("( {c} >= {cut} )"));
            }
            if is_closed || index < last {
                bounds.push(upper);
            }
            let condition = if bounds.is_empty() {
                format!("{c} IS NOT NULL")
            } else {
                bounds.join(" AND ")
            };
            Split::new(range, condition)
        };
        (0..=last).map(split).collect()
    }
}
