//! Calls the library in this process, for what a test of the binary cannot show.

mod damage;
mod one_process;
