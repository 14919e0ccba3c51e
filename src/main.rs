//! The program. All of its work is in the library, starting from [`ingestlab::cli`].

/// Batches are built on one thread and freed on another, which the system's allocator handles
/// slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ingestlab::cli::main()
}
