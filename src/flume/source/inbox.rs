//! Where the threads of a source that cannot be re-read leave their lines. It is bounded, so that a
//! full channel makes the program or the client at the other end wait.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use super::contract::POLL_INTERVAL;
use super::lines::Lines;
use crate::flume::event::Event;

pub struct Inbox<T> {
    receiver: Receiver<Vec<T>>,
    held: VecDeque<T>,
    last_arrival: Instant,
    /// Every sender has finished.
    pub is_closed: bool,
}

impl<T> Inbox<T> {
    pub fn new() -> (SyncSender<Vec<T>>, Self) {
        let (sender, receiver) = sync_channel(2);
        (
            sender,
            Self {
                receiver,
                held: VecDeque::new(),
                last_arrival: Instant::now(),
                is_closed: false,
            },
        )
    }

    fn hold(&mut self, items: Vec<T>) {
        self.held.extend(items);
        self.last_arrival = Instant::now();
    }

    pub fn take(&mut self, most: usize) -> Vec<T> {
        while self.held.len() < most
            && let Ok(items) = self
                .receiver
                .try_recv()
                .inspect_err(|error| self.is_closed = *error == TryRecvError::Disconnected)
        {
            self.hold(items);
        }
        self.held.drain(..most.min(self.held.len())).collect()
    }

    pub fn wait(&mut self) {
        match self.receiver.recv_timeout(POLL_INTERVAL) {
            Ok(items) => self.hold(items),
            Err(_) if self.is_closed => std::thread::sleep(POLL_INTERVAL),
            Err(_) => {}
        }
    }

    pub fn is_idle(&self, quiet: Duration) -> bool {
        self.held.is_empty() && (self.is_closed || self.last_arrival.elapsed() >= quiet)
    }
}

/// Sends every line of `input`, the last even if it has no terminator.
pub fn forward<T>(
    mut input: impl Read,
    strips_return: bool,
    sender: &SyncSender<Vec<T>>,
    wrap: impl Fn(Event) -> T,
) {
    let mut lines = Lines::new(0, strips_return);
    while lines.fill(&mut input).unwrap_or(false) {
        if sender
            .send(std::iter::from_fn(|| lines.next()).map(&wrap).collect())
            .is_err()
        {
            return;
        }
    }
    let _ = sender.send(lines.rest().into_iter().map(wrap).collect());
}
