//! The clock, the policy and the other values that every step of a running agent is given.

use super::drill::Pause;
use crate::base::policy::Policy;
use crate::home::Workbench;

pub struct Conditions<'a> {
    /// Its stop signal is this agent's own.
    pub workbench: &'a Workbench,
    pub policy: Policy,
    pub pause: Pause<'a>,
}
