//! Drives the real binary. Each test has a folder and a home of its own.

mod faults;
mod figures;
mod files;
mod flume;
mod flume_components;
mod guessing;
mod house;
mod labs;
mod layers;
mod properties;
mod released_home;
mod sqoop;
mod viva;
mod workdir;
