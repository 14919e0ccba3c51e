//! The few threading helpers that the engines share.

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

/// Runs every task on one of `workers`, a thread each. Results come back in task order, and the first
/// failure stops the tasks that have not begun.
pub fn run_pool<W: Send, T: Send, R: Send>(
    workers: &mut [W],
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(&mut W, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (queue, done, failed) =
        (Mutex::new(tasks.into_iter().enumerate()), Mutex::new(Vec::new()), AtomicBool::new(false));
    let drain = |worker: &mut W| {
        while !failed.load(Ordering::Relaxed) {
            let Some((index, task)) = lock(&queue).next() else { break };
            let result = work(worker, task);
            failed.fetch_or(result.is_err(), Ordering::Relaxed);
            lock(&done).push((index, result));
        }
    };
    thread::scope(|scope| {
        if let Some((first, rest)) = workers.split_first_mut() {
            for worker in rest {
                scope.spawn(|| drain(worker));
            }
            drain(first);
        }
    });
    let mut done = std::mem::take(&mut *lock(&done));
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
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

/// Like [`map_parallel`] for a stream too long to hold. The cores work a few items ahead of the consumer.
pub fn map_stream<T: Send + 'static, R: Send + 'static>(
    items: impl Iterator<Item = Result<T>> + Send + 'static,
    work: impl Fn(T) -> Result<R> + Sync + Send + 'static,
) -> impl Iterator<Item = Result<R>> + Send {
    let workers = stream_threads();
    // Each item's result has a channel of its own, and those queue in the items' order.
    let (queue, results) = mpsc::sync_channel::<mpsc::Receiver<Result<R>>>(workers + 1);
    let shared = Arc::new((Mutex::new(items.fuse()), work));
    let spawn = |_| {
        let (shared, queue) = (shared.clone(), queue.clone());
        thread::spawn(move || {
            loop {
                let ((result, receiver), mut items) = (mpsc::sync_channel(1), lock(&shared.0));
                let Some(item) = items.next().filter(|_| queue.send(receiver).is_ok()) else { break };
                drop(items);
                let _ = result.send(item.and_then(&shared.1));
            }
        })
    };
    let mut threads: Vec<_> = (0..workers).map(spawn).collect();
    // A worker that died must not pass for the end of the stream.
    let died = || anyhow::anyhow!("the data is damaged in a way that stopped its reader");
    std::iter::from_fn(move || match results.recv() {
        Ok(result) => Some(result.recv().unwrap_or_else(|_| Err(died()))),
        Err(_) => threads.drain(..).any(|worker| worker.join().is_err()).then(|| Err(died())),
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
