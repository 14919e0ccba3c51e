//! The options of `convert` that shape a SequenceFile.

use super::container::Compression;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "SequenceFile output")]
pub struct SequenceOptions {
    /// What --codec compresses at a time
    #[arg(long, value_enum, default_value = "block")]
    pub compression: Compression,
    /// The name of the class that Sqoop would have generated.
    #[arg(skip)]
    pub sqoop_class: Option<String>,
}
