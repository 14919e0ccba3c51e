//! An agent's config file, and what is wrong with it.
//!
//! Components read their settings through a [`Scope`], which notes each key that is asked for. A
//! bad value becomes a [`Finding`], and the reading goes on. So one pass builds the agent and finds
//! every mistake. A key that nothing asked for is reported too, where Flume would ignore it in
//! silence.

mod finding;
mod properties;
mod scope;

pub use finding::{Finding, Severity};
pub use properties::Config;
pub use scope::{ComponentType, Scope};
