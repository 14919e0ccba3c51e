//! Turns a panic in a library's decoder into an error. Some of them panic on a damaged file.
//!
//! Put only the call to the library inside [`decoding`]. A panic of our own must reach `cli`, which
//! reports it as our bug and does not blame the user's file.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;

pub fn decoding<T, E: Into<anyhow::Error>>(
    library_call: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(library_call)) {
        Ok(outcome) => outcome.map_err(Into::into),
        Err(_) => refuse!(
            Damaged,
            "the file is damaged: its data does not match its own description of it"
        ),
    }
}
