//! A request that long-running work should finish what it has in hand and end, as Ctrl-C asks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Clones share one signal.
#[derive(Clone, Default)]
pub struct Stop {
    is_requested: Arc<AtomicBool>,
    outer: Option<Arc<Stop>>,
}

impl Stop {
    pub fn request(&self) {
        self.is_requested.store(true, Ordering::SeqCst);
    }

    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::SeqCst)
            || self
                .outer
                .as_ref()
                .is_some_and(|outer| outer.is_requested())
    }

    /// A signal for one piece of work. It hears this one, but the work can also stop itself without
    /// stopping others.
    pub fn inner(&self) -> Self {
        Self {
            is_requested: Arc::default(),
            outer: Some(Arc::new(self.clone())),
        }
    }
}
