//! The viva trainer: a bank of questions, generators of fresh ones, marking, and what a student
//! keeps missing.
//!
//! Answers take their figures from the labs, run just now, so a question cannot drift from its
//! proof. Numbers and choices are marked here. Prose is marked by the student, against marking
//! points.

mod bank;
mod generate;
mod marking;
mod paper;
mod predict;
mod progress;
mod question;
mod roster;
mod session;
mod sheets;

pub use bank::{Bank, crib, for_record};
pub use paper::{Filter, mock, pick, revision_sheet};
pub use predict::Prediction;
pub use progress::Progress;
pub use session::ask_all;
pub use sheets::write_sheets;
