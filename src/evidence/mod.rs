//! Checks answers before anyone sees them. Nothing here searches, and nothing uses our own SAT solver.

mod bit_proof;
mod replay;
mod word_proof;

#[cfg(test)]
mod tests;

pub use bit_proof::{BitProof, Induction};
pub use replay::{Counterexample, replay};
pub use word_proof::WordProof;

use crate::control::{Control, Outcome};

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
    pub fn check(&mut self, control: &Control) -> Outcome<Invariant> {
        match self {
            Proof::Bits(proof) => proof.check(control),
            Proof::Words(proof) => proof.check(control),
        }
    }
}
