//! ingestlab. The modules are listed from the top down: each may use only those after it.

#[cfg(test)]
mod fuzz;

mod cli;

mod viva;

mod lab;

mod report;

mod sqoop;

mod flume;

mod dfs;

mod warehouse;

mod db;

mod format;

mod home;

mod clock;
mod column;
mod course;
mod disk;
mod hdfs;
mod limits;
mod log;
mod memory;
mod platform;
mod policy;
mod secret;
mod sync;
mod words;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    cli::main()
}
