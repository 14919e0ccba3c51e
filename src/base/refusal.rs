//! The kinds of reason for which ingestlab says no.
//!
//! An error that a user can mend carries a [`Refusal`] beside its sentence. Code that must tell one
//! error from another asks for the kind, so a sentence can be reworded without changing what the
//! program does. An error with no kind is a failure of something else, such as a full disk or a
//! database's own complaint.

use std::borrow::Cow;
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The command line is wrong. This is the one kind for which the program exits with 2.
    Usage,
    /// A setting, schema, query or lesson file asks for something that cannot be done.
    Invalid,
    /// The original tool or format has this feature, and ingestlab does not.
    Unsupported,
    /// The input is past one of the limits in `limits.rs`.
    OverLimit,
    /// A file, table, job or column that was named is not there.
    Missing,
    /// Going on would overwrite or remove something that the user did not ask to lose.
    Protected,
    /// Nothing answers at a database server's address.
    Unreachable,
    /// A file's bytes disagree with what the file says about itself.
    Damaged,
    /// A line of text does not have the fields or the quotes that a record needs.
    Malformed,
    /// A value does not fit the type of its column.
    Misfit,
    /// Text could be read in two ways, or a value would not read back as itself.
    Ambiguous,
    /// A value does not fit the type that was guessed from a sample of the rows.
    WrongGuess,
    /// An Avro reader's schema cannot read the writer's data.
    IncompatibleSchema,
    /// Sqoop was asked to split a text column without the property that allows it.
    TextSplit,
    /// `--validate` found that the copy differs from its source.
    CopyDiffers,
}

impl Refusal {
    /// An error of this kind. The sentence names the cause and the fix.
    pub fn because(self, sentence: impl Into<Cow<'static, str>>) -> Refused {
        Refused {
            kind: self,
            sentence: sentence.into(),
        }
    }

    /// The kind of an error, however much context has been added to it.
    pub fn of(error: &anyhow::Error) -> Option<Self> {
        error.downcast_ref::<Refused>().map(|refused| refused.kind)
    }
}

#[derive(Debug)]
pub struct Refused {
    kind: Refusal,
    sentence: Cow<'static, str>,
}

impl Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl std::error::Error for Refused {}

/// An error of a kind of [`Refusal`], with a sentence that is written as for `format!`.
macro_rules! refusal {
    ($kind:ident, $($sentence:tt)+) => {
        anyhow::Error::new($crate::base::refusal::Refusal::$kind.because(format!($($sentence)+)))
    };
}

/// Returns such an error.
macro_rules! refuse {
    ($($refusal:tt)+) => {
        return Err(refusal!($($refusal)+))
    };
}

/// Returns such an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($refusal:tt)+) => {
        if !$condition {
            refuse!($($refusal)+);
        }
    };
}
