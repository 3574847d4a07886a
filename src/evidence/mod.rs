//! Checks answers before anyone sees them. Nothing here searches, and nothing uses our own SAT solver.

mod bit_proof;
mod lasso;
mod obligations;
mod replay;
mod validity;
mod word_proof;

#[cfg(test)]
mod tests;

pub use bit_proof::{BitProof, Flaw, Induction};
pub use lasso::{close_lasso, loop_starts, replay_lasso};
pub use obligations::{Obligation, Obligations};
pub use replay::{Counterexample, Lasso, replay};
pub use validity::{holds_on_bits, holds_on_words};
pub use word_proof::WordProof;

use std::sync::Arc;

use crate::control::{Control, Outcome};
use crate::system::{Claim, Problem, System};
use crate::term::Term;

/// An engine's argument that no bad state is reachable.
pub enum Proof {
    Bits(Box<BitProof>),
    Words(Box<WordProof>),
}

/// What a proof comes to once it has been re-proved.
#[derive(Clone, Debug, Default)]
pub struct Invariant {
    /// The first of the invariant's conjuncts, in the model's own names.
    pub lemmas: Vec<String>,
    /// How many conjuncts there are in all.
    pub size: usize,
    /// For a proof by induction over paths, their length.
    pub induction_depth: Option<usize>,
    /// Whether the constraints admit no initial state, so that any property would hold.
    pub vacuous: bool,
    /// For a justice property, what the invariant shows.
    pub liveness: Option<String>,
    /// The whole of it on the original system, if the options asked for that.
    pub claim: Option<Arc<Claim>>,
}

impl Invariant {
    /// More lemmas than this are counted but not spelt out.
    pub const MOST_SHOWN: usize = 1000;

    pub fn add(&mut self, lemma: impl FnOnce() -> String) {
        self.size += 1;
        if self.lemmas.len() < Invariant::MOST_SHOWN {
            self.lemmas.push(lemma());
        }
    }
}

impl Proof {
    /// What this proof of `problem` says about the `system` whose `bads` it was made from.
    pub fn claim(self, problem: &Problem, system: &System, bads: &[Term], certify: bool) -> Claim {
        let (mut claim, induction): (Claim, Induction) = match self {
            Proof::Bits(proof) => (proof.claim(problem), proof.induction),
            Proof::Words(proof) => (proof.claim(problem), Induction::default()),
        };
        // A witness circuit cannot say that a path which repeats no state does not exist.
        claim.is_inductive &= certify && !induction.exhaustive && induction.distinct.is_empty();
        if claim.is_inductive {
            claim.exclude(system, bads, induction.depth);
        }
        claim
    }

    pub fn check(&mut self, control: &Control) -> Outcome<Invariant> {
        match self {
            Proof::Bits(proof) => proof.check(control),
            Proof::Words(proof) => proof.check(control),
        }
    }
}
