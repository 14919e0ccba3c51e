//! SQLite, PostgreSQL and MySQL behind three traits.
//!
//! - An [`Address`] says where a database is, and opens connections to it.
//! - A [`Connection`] runs SQL. A scan gives Arrow batches of exactly the values stored.
//! - A [`Dialect`] writes the SQL that differs from one database to the next.
//!
//! Each database has a folder that implements the three, and a row in `drivers.rs`.
//!
//! Sqoop's mappers each read whatever is committed when they start. Ours share one snapshot
//! wherever the database can give one.

mod address;
mod collector;
mod connection;
mod dialect;
mod drivers;
mod mysql;
mod postgres;
pub mod sample;
mod server;
mod sqlite;
mod tls;

pub use address::Address;
pub use connection::Connection;
pub use dialect::Dialect;
pub use drivers::address;
pub use mysql::MysqlDialect;
pub use server::split_password;
pub use sqlite::{SqliteDialect, sqlite_cell};
