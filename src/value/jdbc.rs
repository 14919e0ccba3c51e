//! The codes of `java.sql.Types`, which Sqoop writes into Avro schemas and chooses its behaviour
//! by.

pub const BIT: i32 = -7;
pub const TINYINT: i32 = -6;
pub const BIGINT: i32 = -5;
pub const LONGVARBINARY: i32 = -4;
pub const VARBINARY: i32 = -3;
pub const BINARY: i32 = -2;
pub const CHAR: i32 = 1;
pub const NUMERIC: i32 = 2;
pub const DECIMAL: i32 = 3;
pub const INTEGER: i32 = 4;
pub const SMALLINT: i32 = 5;
pub const REAL: i32 = 7;
pub const DOUBLE: i32 = 8;
pub const VARCHAR: i32 = 12;
pub const BOOLEAN: i32 = 16;
pub const DATE: i32 = 91;
pub const TIME: i32 = 92;
pub const TIMESTAMP: i32 = 93;
pub const OTHER: i32 = 1111;
pub const BLOB: i32 = 2004;
pub const CLOB: i32 = 2005;
