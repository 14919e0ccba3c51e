//! What every other layer stands on. Nothing here knows about files of data, databases, Sqoop or
//! Flume.

#[macro_use]
pub mod refusal;

pub mod clock;
pub mod console;
pub mod course;
pub mod disk;
pub mod limits;
pub mod log;

pub mod parallel;
pub mod platform;
pub mod policy;

pub mod secret;
pub mod stop;
pub mod words;
