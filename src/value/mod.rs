//! Typed values, between the databases and the file formats.
//!
//! Rows travel as Arrow batches. This module names the few column types that a database table needs
//! ([`Kind`]), reads single values out of such a batch ([`View`], [`Cell`]) and builds one from
//! single values ([`BatchBuilder`]). Every conversion here is exact or fails: nothing is rounded.

mod batch;
mod builder;
mod cell;
mod column;
mod flatten;
pub mod jdbc;
mod kind;
pub mod parse;
mod plain;
mod print;
mod scale;
mod short_decimal;
mod sum;
mod view;

pub use batch::{BatchBuilder, first_rows, in_batches, in_pieces};
pub use builder::Builder;
pub use cell::Cell;
pub use column::{Column, find, names, position, schema_of};
pub use flatten::{flat_field, flat_schema, flatten, replace_columns};
pub use kind::{Kind, MICROS_A_DAY};
pub use print::Style;
pub use scale::rescale;
pub use sum::{ExactSum, Totals};
pub use view::View;
