//! What PDR asks of a solver.

use super::atoms::{Atoms, Unit};
use super::frames::Lemma;
use crate::circuit::Lit;
use crate::control::Outcome;
use crate::engine::Evidence;
use crate::term::{Bv, Term};

/// The frame of the lemmas that hold in every reachable state.
pub const FOREVER: usize = usize::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// No state of the frame steps into the unit.
    Blocked,
    /// The back end holds a model with such a state.
    Reached,
    Unknown,
}

/// The last model, in words.
pub struct Point {
    pub location: Option<Lit>,
    /// The condition on registers and inputs for reaching the target, which `values` satisfy.
    pub condition: Term,
    pub values: Vec<(Term, Bv)>,
}

/// Frame 0 holds the initial states. Every query includes the constraints on the present state.
/// Where a method takes a `target`, none stands for the bad states.
pub trait Backend {
    fn add_frame(&mut self, atoms: &mut Atoms);

    /// Excludes the lemma's unit from frames `first` to `last`, which may be [`FOREVER`].
    fn add_lemma(&mut self, atoms: &mut Atoms, lemma: &Lemma, first: usize, last: usize) -> Outcome<()>;

    /// Notes that stronger lemmas have replaced this one up to frame `last`.
    fn retire(&mut self, _lemma: &Lemma, _last: usize) {}

    fn has_bad_state(&mut self, atoms: &mut Atoms, frame: usize) -> Outcome<bool>;

    /// Whether the frame may hold a state of `unit`.
    fn meets(&mut self, atoms: &mut Atoms, frame: usize, unit: &[Lit]) -> Outcome<bool>;

    /// Can a state of `frame`, outside `unit` if `from_outside`, step into `unit`? Cores prefer early literals.
    fn step(&mut self, atoms: &mut Atoms, frame: usize, unit: &[Lit], from_outside: bool) -> Outcome<Step>;

    /// Whether the last blocked step needed `lit`.
    fn needed(&self, lit: Lit) -> bool;

    /// Whether `lit` holds in the present state of the last model.
    fn holds(&mut self, atoms: &mut Atoms, lit: Lit) -> bool;

    /// A cube around the last model's state that steps into `target`, if the back end can find one cheaply.
    fn lift(
        &mut self,
        _atoms: &mut Atoms,
        _target: Option<&[Lit]>,
        _thorough: bool,
    ) -> Outcome<Option<Unit>> {
        Ok(None)
    }

    fn point(&mut self, atoms: &mut Atoms, target: Option<&[Lit]>) -> Option<Point>;

    /// Whether the back end can work with these atoms at a fair cost.
    fn accepts(&mut self, _atoms: &mut Atoms, _unit: &[Lit]) -> bool {
        true
    }

    /// A hint that the next steps from `frame` are about parts of `unit`; none ends it.
    fn focus(&mut self, _frame: usize, _unit: Option<&[Lit]>) {}

    /// Lemmas that other engines have proved since the last call. The first `frames` frames have no bad state.
    fn exchange(&mut self, _frames: usize) -> Vec<Unit> {
        Vec::new()
    }

    /// Work done so far, in units that repeat exactly.
    fn work(&self) -> u64;

    /// A concrete trace from an initial state in the first unit, through the others, to a bad state in the last.
    fn counterexample(&mut self, atoms: &mut Atoms, path: &[Unit]) -> Outcome<Evidence>;

    fn proof(&mut self, atoms: &mut Atoms, lemmas: &[Unit]) -> Outcome<Evidence>;
}
