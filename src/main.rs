//! The program. All of its work is in the library, starting from [`ingestlab::cli`].

#[global_allocator]
static ALLOCATOR: ingestlab::base::memory::Allocator = ingestlab::base::memory::Allocator;

fn main() -> std::process::ExitCode {
    ingestlab::cli::main()
}
