//! The names of the file formats.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Jsonl,
    Avro,
    Parquet,
    SequenceFile,
    Orc,
    LobFile,
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Jsonl => "JSON Lines",
            Self::Orc => "ORC",
            other => return write!(f, "{other:?}"),
        })
    }
}
