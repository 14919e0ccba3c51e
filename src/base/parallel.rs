//! Runs work on several cores, and gives the results in the order of the tasks.
//!
//! A panic on a helper thread is passed on to the thread that asked for the work.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use anyhow::Result;

/// Locks a mutex. A panic in its last holder is reported by that thread, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// One stream of rows cannot keep more threads than this busy, and each holds some of the rows.
pub fn stream_threads() -> usize {
    cores().min(8)
}

/// Runs every task on one of `workers`, a thread each. Results come back in task order, and the
/// first failure stops the tasks that have not begun.
pub fn run_pool<W: Send, T: Send, R: Send>(
    workers: &mut [W],
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(&mut W, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(tasks.into_iter().enumerate());
    let done = Mutex::new(Vec::new());
    let has_failed = AtomicBool::new(false);
    let drain = |worker: &mut W| {
        while !has_failed.load(Ordering::Relaxed) {
            let Some((index, task)) = lock(&queue).next() else {
                break;
            };
            let result = work(worker, task);
            has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
            lock(&done).push((index, result));
        }
    };
    if let Some((first, rest)) = workers.split_first_mut() {
        thread::scope(|scope| {
            let helpers: Vec<_> = rest
                .iter_mut()
                .map(|worker| scope.spawn(|| drain(worker)))
                .collect();
            drain(first);
            for helper in helpers {
                pass_on_panic(helper.join());
            }
        });
    }
    let mut done = std::mem::take(&mut *lock(&done));
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// What another thread gave. If that thread panicked, this one panics in the same way.
pub fn pass_on_panic<T>(outcome: thread::Result<T>) -> T {
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// `tasks.map(work)` on every core, in order.
pub fn map_parallel<T: Send, R: Send>(
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    map_on(cores(), tasks, work)
}

/// The same on `threads` threads, of which the caller's is always one.
pub fn map_on<T: Send, R: Send>(
    threads: usize,
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    run_pool(&mut vec![(); threads.max(1)], tasks, |(), task| work(task))
}

/// Like [`map_parallel`] for a stream too long to hold. The cores work a few items ahead of the
/// consumer.
pub fn map_stream<T: Send + 'static, R: Send + 'static>(
    items: impl Iterator<Item = Result<T>> + Send + 'static,
    work: impl Fn(T) -> Result<R> + Sync + Send + 'static,
) -> impl Iterator<Item = Result<R>> + Send {
    let workers = stream_threads();
    // Each item's result has a channel of its own, and those queue in the items' order.
    let (queue, results) = mpsc::sync_channel(workers + 1);
    let items = Arc::new(Mutex::new(items.fuse()));
    let work = Arc::new(work);
    let mut threads = Vec::new();
    for _ in 0..workers {
        let items = items.clone();
        let work = work.clone();
        let queue = queue.clone();
        threads.push(thread::spawn(move || {
            loop {
                let (sender, receiver) = mpsc::sync_channel(1);
                // The lock is held until the item has its place in the queue.
                let mut items = lock(&items);
                let Some(item) = items.next() else { break };
                if queue.send(receiver).is_err() {
                    break;
                }
                drop(items);
                let _ = sender.send(catch_unwind(AssertUnwindSafe(|| item.and_then(&*work))));
            }
        }));
    }
    std::iter::from_fn(move || {
        if let Ok(receiver) = results.recv() {
            return Some(pass_on_panic(
                receiver
                    .recv()
                    .expect("a worker answers for each item that it takes"),
            ));
        }
        // A worker that died must not pass for the end of the stream.
        for worker in threads.drain(..) {
            pass_on_panic(worker.join());
        }
        None
    })
}

/// Cuts each item into the pieces that [`map_stream`] should hand out. An error passes through.
pub fn flat_map_ok<T, P>(
    items: impl Iterator<Item = Result<T>>,
    mut cut: impl FnMut(T) -> Vec<P>,
) -> impl Iterator<Item = Result<P>> {
    items.flat_map(move |item| match item {
        Ok(item) => cut(item).into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

/// Runs an iterator off the consumer's thread, a few items ahead of it.
pub fn read_ahead<T: Send + 'static>(
    items: impl Iterator<Item = Result<T>> + Send + 'static,
) -> impl Iterator<Item = Result<T>> + Send {
    map_stream(items, Ok)
}
