//! The rules by which a sink closes a file and starts the next, which Flume calls rolling.

/// What closed a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Roll {
    Count,
    Size,
    Interval,
    Idle,
    MaxOpenFiles,
    Error,
    Shutdown,
}

/// What a file holds, or the most that it may hold.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub events: u64,
    /// As in Flume, only the events' bodies count.
    pub body_bytes: u64,
}

impl Amount {
    pub fn add_event(&mut self, body_bytes: usize) {
        self.events += 1;
        self.body_bytes += body_bytes as u64;
    }
}

impl Roll {
    /// The rule, if any, that a file has met. A limit of 0 is off.
    pub fn due(held: Amount, most: Amount) -> Option<Self> {
        if most.events > 0 && held.events >= most.events {
            Some(Self::Count)
        } else if most.body_bytes > 0 && held.body_bytes >= most.body_bytes {
            Some(Self::Size)
        } else {
            None
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "rollCount",
            Self::Size => "rollSize",
            Self::Interval => "rollInterval",
            Self::Idle => "idleTimeout",
            Self::MaxOpenFiles => "maxOpenFiles",
            Self::Error => "an error",
            Self::Shutdown => "shutdown",
        }
    }
}
