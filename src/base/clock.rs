//! The time, the time zone and random numbers. A lab uses a fixed clock, so that every run gives
//! the same bytes.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use chrono::{DateTime, FixedOffset, Local, Utc};

/// 2025-08-12 09:00 in India, when the unit's log begins.
const FIXED_START_MS: i64 = 1_754_969_400_000;

/// The 16 random bytes that separate the blocks of an Avro file, a SequenceFile or a LobFile.
pub type Marker = [u8; 16];

#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Fixed>>);

struct Fixed {
    now_ms: AtomicI64,
    random: Mutex<fastrand::Rng>,
}

impl Clock {
    pub fn fixed() -> Self {
        let random = Mutex::new(fastrand::Rng::with_seed(4));
        Self(Some(Arc::new(Fixed {
            now_ms: AtomicI64::new(FIXED_START_MS),
            random,
        })))
    }

    pub fn now_ms(&self) -> i64 {
        self.0.as_ref().map_or_else(
            || Utc::now().timestamp_millis(),
            |fixed| fixed.now_ms.load(Ordering::Relaxed),
        )
    }

    pub fn is_fixed(&self) -> bool {
        self.0.is_some()
    }

    /// Moves a fixed clock on. The real one needs no help.
    pub fn advance(&self, ms: i64) {
        if let Some(fixed) = &self.0 {
            fixed.now_ms.fetch_add(ms, Ordering::Relaxed);
        }
    }

    /// An instant in this machine's zone, or in UTC on the fixed clock.
    pub fn local(&self, instant: DateTime<Utc>) -> DateTime<FixedOffset> {
        if self.is_fixed() {
            instant.fixed_offset()
        } else {
            instant.with_timezone(&Local).fixed_offset()
        }
    }

    pub fn marker(&self) -> Marker {
        match &self.0 {
            Some(fixed) => crate::base::parallel::lock(&fixed.random)
                .u128(..)
                .to_be_bytes(),
            None => fastrand::u128(..).to_be_bytes(),
        }
    }
}
