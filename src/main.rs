//! ingestlab. The modules are listed from the top down: each may use only those after it.

mod cli;

mod report;

mod sqoop;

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
mod platform;
mod policy;
mod secret;
mod sync;
mod words;

/// Batches are built on one thread and freed on another, which the system allocators handle slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
