//! What to run, and within which limits.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::engine::car::Direction;
use crate::engine::pdr::{Mode, Simulation};
use crate::solver::Encoding;
use crate::system::Simplification;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Auto,
    Pdr,
    /// PDR on the control-flow automaton, after the search for invariants.
    Cfa,
    Car,
    Bmc,
    Kind,
    Sim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solver {
    Z3,
    Sat,
}

/// How much of a proof the caller wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Proofs {
    /// Its lemmas as text.
    #[default]
    Checked,
    /// Also its invariant as a term of the original system, as far as that exists.
    Claimed,
    /// An inductive claim. Proofs that give none are avoided, and another is looked for if one comes first.
    Certified,
}

/// An option that is none adapts to the model.
#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    pub mode: Mode,
    pub simulation: Option<Simulation>,
    pub cube_probability: Option<f64>,
    pub solver: Option<Solver>,
    pub encoding: Option<Encoding>,
    pub direction: Direction,
    pub preprocess: bool,
    pub proofs: Proofs,
    pub depth: Option<usize>,
    pub timeout: Option<Duration>,
    /// In bytes; by default, most of what the machine or container has.
    pub memory: Option<u64>,
    pub jobs: NonZeroUsize,
    pub seed: u64,
    /// Return without waiting for the other engines to wind down; for a caller that is about to exit.
    pub detach: bool,
}

impl Options {
    pub(super) fn simplification(&self) -> Simplification {
        match (self.preprocess, self.proofs) {
            (false, _) => Simplification::None,
            (true, Proofs::Certified) => Simplification::Certifiable,
            (true, _) => Simplification::Full,
        }
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            engine: Engine::default(),
            mode: Mode::default(),
            simulation: None,
            cube_probability: None,
            solver: None,
            encoding: None,
            direction: Direction::default(),
            preprocess: true,
            proofs: Proofs::default(),
            depth: None,
            timeout: None,
            memory: None,
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            seed: 0,
            detach: false,
        }
    }
}
