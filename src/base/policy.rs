//! The `--faithful` switch. By default we never lose or change data. With it, we repeat the
//! original tools' faults.

/// Whether to reproduce those faults of the original tools that a lab teaches.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Policy {
    #[default]
    Safe,
    Faithful,
}

impl Policy {
    pub fn from_flag(faithful: bool, log: &crate::base::log::Log) -> Self {
        if !faithful {
            return Self::Safe;
        }
        log.warn(
            "--faithful reproduces the original tool's faults: this run may lose or mangle data",
        );
        Self::Faithful
    }

    pub fn is_safe(self) -> bool {
        self == Self::Safe
    }
}
