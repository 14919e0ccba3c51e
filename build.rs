//! `labs/` is built into the binary, and Cargo would not notice a file that is added to it.

fn main() {
    println!("cargo::rerun-if-changed=labs");
}
