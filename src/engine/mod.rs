//! The algorithms. Each takes a prepared problem and ends with evidence, or with the reason it stopped.

pub mod bmc;
pub mod car;
pub mod invariants;
pub mod kind;
pub mod pdr;
mod shared;
pub mod shoals;
pub mod sim;
pub mod swarm;
pub mod wander;

pub use shared::{BitProblem, Exchange};

use crate::evidence::Proof;
use crate::system::Trace;

/// What an engine found, still unchecked.
pub enum Evidence {
    /// A trace of the problem, not yet of the original system.
    Unsafe(Trace),
    Safe(Proof),
}

/// The reason that an engine gives once it has ruled out every counterexample up to `depth`.
pub fn bound_reached(depth: usize) -> String {
    format!("no counterexample up to depth {depth}")
}
