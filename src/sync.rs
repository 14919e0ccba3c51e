//! The few threading helpers that the engines share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use anyhow::Result;

/// Locks a mutex. A panic in its last holder is reported by that thread, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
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
    run_pool(&mut vec![(); cores()], tasks, |(), task| work(task))
}

/// Like [`map_parallel`] for a stream too long to hold: works on one handful of items at a time.
pub fn map_stream<T: Send, R: Send>(
    mut items: impl Iterator<Item = Result<T>> + Send,
    work: impl Fn(T) -> Result<R> + Sync + Send,
) -> impl Iterator<Item = Result<R>> + Send {
    let handfuls = std::iter::from_fn(move || {
        let done = map_parallel(items.by_ref().take(cores().min(8) * 2), |item| Ok(item.and_then(&work)));
        done.ok().filter(|done| !done.is_empty())
    });
    handfuls.flatten()
}

/// Runs an iterator on a thread of its own, a few items ahead of its consumer.
pub fn read_ahead<T: Send + 'static>(
    items: impl Iterator<Item = T> + Send + 'static,
) -> impl Iterator<Item = T> + Send {
    let (sender, receiver) = mpsc::sync_channel(4);
    let mut producer = Some(thread::spawn(move || {
        for item in items {
            if sender.send(item).is_err() {
                break;
            }
        }
    }));
    std::iter::from_fn(move || {
        let item = receiver.recv().ok();
        // A producer that died must not pass for one that finished.
        if item.is_none()
            && let Some(Err(panic)) = producer.take().map(thread::JoinHandle::join)
        {
            std::panic::resume_unwind(panic);
        }
        item
    })
}
