//! Every stated limit. docs/limits.md gives the reasons.

const MIB: usize = 1 << 20;

/// Mappers, and splits made by `--split-limit`.
pub const SPLITS: usize = 1_000;
/// Connections that one import holds open. Further mappers queue for them.
pub const CONNECTIONS: usize = 16;
/// One Flume event.
pub const EVENT_BYTES: usize = 16 * MIB;
/// One record, block, page or header of a data file, before or after decompression.
pub const BLOCK_BYTES: usize = 256 * MIB;
/// The values of one column that a library decodes at a time, which come from several blocks.
pub const DECODED_BYTES: usize = 2 * BLOCK_BYTES;
/// Levels of lists and records inside a column.
pub const NESTING: usize = 32;
/// Columns of one table or file.
pub const COLUMNS: usize = 2_000;
/// Partition folders written by one command.
pub const PARTITIONS: usize = 10_000;
/// A config, schema, options, notes, roster or question file.
pub const SMALL_FILE_BYTES: usize = 16 * MIB;

/// A batch of rows ends at whichever of these two it reaches first.
pub const BATCH_ROWS: usize = 8_192;
pub const BATCH_BYTES: usize = 2 * MIB;
/// Encoded bytes that a Parquet row group or an ORC stripe may hold in memory.
pub const ROW_GROUP_BYTES: usize = 24 * MIB;

/// Checks a length that a file declares, before anything is allocated for it.
pub fn declared(length: i64, what: &str) -> anyhow::Result<usize> {
    usize::try_from(length)
        .ok()
        .filter(|length| *length <= BLOCK_BYTES)
        .ok_or_else(|| {
            refusal!(
                OverLimit,
                "{what} claims {length} bytes, and the limit is {} MiB: the file is damaged or \
                 too large to read",
                BLOCK_BYTES / MIB
            )
        })
}

/// Checks the memory that a file's own numbers say one batch of its rows will need.
pub fn declared_batch(bytes: i64) -> anyhow::Result<()> {
    require!(
        (0..=DECODED_BYTES as i64).contains(&bytes),
        OverLimit,
        "a batch of its values claims {bytes} bytes, and the limit is {} MiB: the file is \
         damaged or too large to read",
        DECODED_BYTES / MIB
    );
    Ok(())
}

pub fn check_nesting(levels: usize) -> anyhow::Result<()> {
    require!(
        levels <= NESTING,
        OverLimit,
        "it nests deeper than the limit of {NESTING} levels"
    );
    Ok(())
}
