//! The algorithms. Each takes a prepared problem and ends with evidence, or with the reason it stopped.

pub mod bmc;
pub mod car;
pub mod equalities;
pub mod explore;
pub mod invariants;
pub mod kind;
mod loop_free;
pub mod pdr;
mod shared;
pub mod shoals;
pub mod sim;
pub mod swarm;
mod walks;
pub mod wander;

pub use shared::{BitProblem, Exchange};

use crate::evidence::{BitProof, Proof};
use crate::system::Trace;

/// What an engine found, still unchecked.
pub enum Evidence {
    /// A trace of the problem, not yet of the original system.
    Unsafe(Trace),
    Safe(Proof),
}

impl From<BitProof> for Evidence {
    fn from(proof: BitProof) -> Evidence {
        Evidence::Safe(Proof::Bits(Box::new(proof)))
    }
}

/// The reason that an engine gives once it has ruled out every counterexample up to `depth`.
pub fn bound_reached(depth: usize) -> String {
    format!("no counterexample up to depth {depth}")
}
