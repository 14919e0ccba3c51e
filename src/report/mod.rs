//! What a lab found, and the ways to show it. A lab fills a [`Report`] and lays out no text itself.
//!
//! `text`, `markdown` and `html` each show a whole report. The pages of HTML are in `templates/`.

pub mod cell;
mod chart;
mod command;
pub mod escape;
pub mod export;
mod figure;
mod findings;
pub mod html;
pub mod markdown;
mod svg;
mod table;
pub mod template;
pub mod text;

pub use cell::shown;
pub use chart::Chart;
pub use figure::{Expectations, Figure, Verdict, figures_table};
pub use findings::Report;
pub use table::Table;
