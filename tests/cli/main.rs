//! Drives the real binary. Each test has a folder and a home of its own.

mod faults;
mod figures;
mod files;
mod flume;
mod guessing;
mod house;
mod labs;
mod properties;
mod sqoop;
mod viva;
mod workdir;
