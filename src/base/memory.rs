//! The allocator, and the last guard against a small file that claims to hold gigabytes.
//!
//! Our own readers check every declared length. The Parquet and ORC libraries allocate for some before we can see
//! them, and a failed allocation cannot be caught, so the check has to be here.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::Mutex;

use mimalloc::MiMalloc;

use crate::base::limits;
use crate::base::parallel;

thread_local! {
    /// Set while a decoder runs. The panic hook then stays silent too, about what becomes an error.
    pub static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// The file most recently begun.
pub static READING: Mutex<String> = Mutex::new(String::new());

/// mimalloc, since batches are built on one thread and freed on another, which system allocators handle slowly.
pub struct Allocator;

#[inline]
fn check(size: usize) {
    // A growing buffer may be twice what it holds.
    if size > 2 * limits::BLOCK_BYTES + 1 && IS_DECODING.get() {
        eprintln!(
            "error: cannot read {}: a part of it claims {size} bytes, far over the limit. The file is damaged",
            parallel::lock(&READING)
        );
        std::process::exit(1);
    }
}

// SAFETY: every call goes to mimalloc unchanged, unless the process ends first.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        check(size);
        unsafe { MiMalloc.realloc(pointer, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }
}
