//! The characters that give a text file its shape, and the options of a text writer.

use serde::{Deserialize, Serialize};

use crate::base::policy::Policy;
use crate::value::Kind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub field: u8,
    pub line: u8,
    pub enclose: Option<u8>,
    pub always_enclose: bool,
    pub escape: Option<u8>,
    /// What stands for NULL in a text column, and in any other.
    pub null_string: String,
    pub null_other: String,
    /// RFC 4180, as PostgreSQL reads it: a quote is doubled, a bare empty field is NULL, a quoted
    /// one never is.
    pub is_csv: bool,
}

impl Default for Dialect {
    /// Sqoop's defaults.
    fn default() -> Self {
        let null = String::from("null");
        Self {
            field: b',',
            line: b'\n',
            enclose: None,
            always_enclose: false,
            escape: None,
            null_string: null.clone(),
            null_other: null,
            is_csv: false,
        }
    }
}

impl Dialect {
    pub fn csv(field: u8) -> Self {
        Self {
            field,
            enclose: Some(b'"'),
            null_string: String::new(),
            null_other: String::new(),
            is_csv: true,
            ..Self::default()
        }
    }

    pub(super) fn null_marker(&self, kind: Kind) -> &str {
        if kind == Kind::Text {
            &self.null_string
        } else {
            &self.null_other
        }
    }
}

#[derive(Clone, Default)]
pub struct TextOptions {
    pub dialect: Dialect,
    pub has_header: bool,
    pub policy: Policy,
}

impl TextOptions {
    pub fn csv(separator: u8) -> Self {
        Self {
            dialect: Dialect::csv(separator),
            has_header: true,
            policy: Policy::Safe,
        }
    }
}
