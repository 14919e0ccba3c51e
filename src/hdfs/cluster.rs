//! The block size of a real HDFS cluster, and the NameNode's memory for each file. They make small
//! files expensive.

/// HDFS's default block.
pub const BLOCK_BYTES: u64 = 128 << 20;
/// The usual rule of thumb for what the NameNode keeps in memory for each file, and again for each
/// block.
pub const NAMENODE_BYTES: u64 = 150;
