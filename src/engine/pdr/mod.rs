//! Property directed reachability over cubes, polytopes and their mixtures.
//!
//! The loop is that of Eén, Mishchenko and Brayton (FMCAD 2011). Units, probabilistic specialisation
//! and expansion by simulation follow Welp and Kuehlmann's hybrid PDR. Frames are kept per location
//! when the back end works on a control-flow automaton.

pub(super) mod atoms;
pub(super) mod backend;
mod expand;
pub(super) mod frames;
pub(super) mod generalise;
mod obligations;
mod project;
mod propagate;
mod reach;
mod reshape;
pub(super) mod sat_backend;
mod sat_encoding;
mod smt_backend;
mod specialise;

#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use atoms::{Atom, Atoms, Unit};
use backend::{Backend, Step};
use frames::{Frames, Lemma};
use generalise::{Effort, Generaliser};
use obligations::{Obligation, Obligations};
use reach::Reach;
use reshape::Reshaper;
use sat_backend::SatBackend;
pub use sat_encoding::{Clauses, SatEncoding};
use smt_backend::SmtBackend;
use specialise::{Kind, Specialiser};

use super::Evidence;
use super::invariants::WordProblem;
use crate::circuit::Lit;
use crate::control::{Control, Outcome, give_up};

/// An obligation this active is dropped; the search for bad states brings it back if it matters.
const STALE_ACTIVITY: f32 = 20.0;
/// The attempts that a conjecture and its predecessors get per frame.
const CONJECTURE_ALLOWANCE: u32 = 20;
/// How many steps ahead an obligation looks for a shifted copy of itself.
const LONGEST_LOOP: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    Cube,
    Polytope,
    #[default]
    Hybrid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simulation {
    Ternary,
    Interval,
    Hybrid,
    None,
}

/// How much work goes into counterexamples to generalisation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ctg {
    Off,
    #[default]
    Fixed,
    Dynamic,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub mode: Mode,
    /// If none, cubes are lifted by cores and polytopes projected, with the mode's own simulation
    /// wherever that is not possible.
    pub simulation: Option<Simulation>,
    pub cube_probability: Option<f64>,
    /// Where the adaptive cube probability starts.
    pub cube_prior: f64,
    pub ctg: Ctg,
    pub depth: Option<usize>,
    pub seed: u64,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            mode: Mode::default(),
            simulation: None,
            cube_probability: None,
            cube_prior: 0.5,
            ctg: Ctg::default(),
            depth: None,
            seed: 0,
        }
    }
}

pub struct Pdr<B> {
    reach: Reach<B>,
    obligations: Obligations,
    specialiser: Specialiser,
    generaliser: Generaliser,
    reshaper: Reshaper,
    config: Config,
    control: Control,
}

impl Pdr<SatBackend> {
    pub fn on_sat(encoding: &Arc<SatEncoding>, config: &Config, control: &Control) -> Pdr<SatBackend> {
        let mut atoms: Atoms = Atoms::new(encoding.bits.problem.clone(), encoding.bits.usage.clone());
        let backend: SatBackend =
            SatBackend::new(encoding, &mut atoms, config.mode == Mode::Hybrid, false, control);
        Pdr::new(atoms, backend, config, control)
    }

    /// Gives up after this much work, or at the first query that is not easy.
    pub fn limited_to(mut self, work: u64) -> Pdr<SatBackend> {
        self.reach.backend.work_limit = Some(work);
        self
    }
}

impl Pdr<SmtBackend> {
    pub fn on_smt(words: &WordProblem, config: &Config, control: &Control) -> Pdr<SmtBackend> {
        let atoms: Atoms = Atoms::new(words.problem.clone(), words.usage.clone());
        Pdr::new(atoms, SmtBackend::new(words, control), &Config { ctg: Ctg::Off, ..config.clone() }, control)
    }
}

impl<B: Backend> Pdr<B> {
    fn new(atoms: Atoms, backend: B, config: &Config, control: &Control) -> Pdr<B> {
        Pdr {
            reshaper: Reshaper::new(if config.mode == Mode::Cube {
                Vec::new()
            } else {
                atoms.problem.thresholds()
            }),
            reach: Reach { atoms, backend, frames: Frames::new() },
            obligations: Obligations::default(),
            specialiser: Specialiser::new(config),
            generaliser: Generaliser { rng: fastrand::Rng::with_seed(config.seed) },
            config: config.clone(),
            control: control.clone(),
        }
    }

    pub fn run(&mut self) -> Outcome<Evidence> {
        self.run_for(u64::MAX).map(|evidence| evidence.expect("the work is unlimited"))
    }

    /// Pauses after about this much work; another call goes on from there.
    pub fn run_for(&mut self, work: u64) -> Outcome<Option<Evidence>> {
        let end: u64 = self.reach.backend.work().saturating_add(work);
        while self.reach.backend.work() < end {
            let top: usize = self.reach.frames.top();
            let evidence: Option<Evidence> = if let Some((obligation, frame)) = self.obligations.pop(top) {
                self.block(obligation, frame)?
            } else if self.reach.backend.has_bad_state(&mut self.reach.atoms, top)? {
                self.add_obligation(None, top)?
            } else {
                self.next_frame()?
            };
            if evidence.is_some() {
                return Ok(evidence);
            }
        }
        Ok(None)
    }

    fn next_frame(&mut self) -> Outcome<Option<Evidence>> {
        let top: usize = self.reach.frames.top();
        self.reach.add_frame();
        if let Some(lemmas) = propagate::propagate(&mut self.reach)? {
            return self.reach.backend.proof(&mut self.reach.atoms, &lemmas).map(Some);
        }
        if self.config.depth == Some(top) {
            return give_up(super::bound_reached(top));
        }
        self.control.counters().depth.set(top + 1);
        propagate::promote(&mut self.reach)?;
        Ok(None)
    }

    /// Turns the last model into an obligation in `frame`; a counterexample, if that holds an initial state.
    fn add_obligation(
        &mut self,
        successor: Option<Rc<Obligation>>,
        frame: usize,
    ) -> Outcome<Option<Evidence>> {
        let target: Option<&[Lit]> = successor.as_ref().map(|successor| &*successor.states.unit);
        let (unit, kind): (Unit, Kind) = self.specialiser.specialise(&mut self.reach, target)?;
        let obligation: Obligation = Obligation::new(Lemma::new(&self.reach.atoms, &unit), kind, successor);
        self.control.counters().obligations.add(1);
        if frame > 0 && !self.reach.meets_initial(&unit)? {
            let later = obligation.chain().skip(1).take(LONGEST_LOOP).map(|next| &*next.states.unit);
            let region: Option<Unit> = self.reshaper.accelerate(&mut self.reach.atoms, &unit, later);
            self.conjecture(region, frame)?;
            self.obligations.push(Rc::new(obligation), frame);
        } else if let Some(allowance) = &obligation.allowance {
            allowance.set(0);
        } else {
            return self.reach.backend.counterexample(&mut self.reach.atoms, &obligation.path()).map(Some);
        }
        Ok(None)
    }

    fn block(&mut self, obligation: Rc<Obligation>, frame: usize) -> Outcome<Option<Evidence>> {
        let (unit, started): (&[Lit], u64) = (&obligation.states.unit.clone(), self.reach.backend.work());
        if obligation.allowance.as_ref().is_some_and(|allowance| allowance.get() == 0) {
            return Ok(None);
        }
        let mut excluded: Option<usize> =
            self.reach.frames.excluded_until(&self.reach.atoms, &obligation.states, frame);
        // Several polytopes can cover a unit that none covers alone.
        if excluded.is_none()
            && obligation.kind == Kind::Polytope
            && !self.reach.backend.meets(&mut self.reach.atoms, frame, unit)?
        {
            excluded = Some(frame);
        }
        if let Some(last) = excluded {
            self.obligations.climb(obligation, frame, last);
            return Ok(None);
        }
        obligation.allowance.iter().for_each(|allowance| allowance.update(|left| left - 1));
        obligation.activity.update(|activity| activity + 1.0);
        if self.config.ctg != Ctg::Dynamic && obligation.activity.get() > STALE_ACTIVITY {
            return Ok(None);
        }
        match self.reach.step(frame - 1, unit, obligation.kind == Kind::Polytope)? {
            Step::Unknown if obligation.allowance.is_some() => Ok(None),
            Step::Unknown => give_up("Z3 could not decide a query"),
            Step::Reached => {
                self.obligations.push(obligation.clone(), frame);
                self.add_obligation(Some(obligation), frame - 1)
            }
            Step::Blocked => {
                let general: Unit = self.generalise(&obligation, frame)?;
                let (lemma, last): (Unit, usize) = self.reach.learn(general, frame)?;
                self.specialiser.book(
                    obligation.kind,
                    self.reach.backend.work() - started,
                    lemma.len(),
                    last - frame,
                );
                self.count(&lemma);
                let region: Option<Unit> = self.reshaper.conjecture(&mut self.reach.atoms, &lemma, unit);
                self.conjecture(region, last)?;
                obligation
                    .allowance
                    .iter()
                    .filter(|_| obligation.is_root())
                    .for_each(|allowance| allowance.set(CONJECTURE_ALLOWANCE));
                self.obligations.climb(obligation, frame, last);
                Ok(None)
            }
        }
    }

    fn generalise(&mut self, obligation: &Obligation, frame: usize) -> Outcome<Unit> {
        let effort: Effort = match self.config.ctg {
            Ctg::Off => Effort::PLAIN,
            Ctg::Fixed => Effort::CTG,
            Ctg::Dynamic => Effort::for_activity(
                obligation.chain().skip(1).take(3).map(|next| next.activity.get()).fold(0.0, f32::max),
            ),
        };
        let core: Unit = self.reach.core(&obligation.states.unit)?;
        let mut unit: Unit = self.generaliser.minimise(&mut self.reach, core, frame, effort)?;
        if self.config.mode == Mode::Hybrid {
            while let Some(lifted) = self.reshaper.lift_bits(&mut self.reach, &unit, frame)? {
                unit = lifted;
            }
        }
        self.reshaper.enlarge(&mut self.reach, unit, frame)
    }

    /// Queues a region that need not be unreachable, but would save much work if it were.
    fn conjecture(&mut self, region: Option<Unit>, frame: usize) -> Outcome<()> {
        if let Some(unit) = region
            && self.reach.backend.accepts(&mut self.reach.atoms, &unit)
            && !self.reach.meets_initial(&unit)?
        {
            let mut conjecture: Obligation =
                Obligation::new(Lemma::new(&self.reach.atoms, &unit), Kind::Polytope, None);
            conjecture.allowance = Some(Rc::new(Cell::new(CONJECTURE_ALLOWANCE)));
            self.obligations.push(Rc::new(conjecture), frame);
        }
        Ok(())
    }

    fn count(&self, lemma: &[Lit]) {
        let has = |wanted: fn(&Atom) -> bool| lemma.iter().any(|&lit| wanted(&self.reach.atoms[lit]));
        let bits: bool = has(|atom| matches!(atom, Atom::Bit { .. } | Atom::Signal(_)));
        let words: bool =
            has(|atom| matches!(atom, Atom::Face { .. } | Atom::Congruence { .. } | Atom::Predicate(_)));
        let counters = self.control.counters();
        match (bits, words) {
            (true, true) => counters.mixed_lemmas.add(1),
            (true, false) => counters.cube_lemmas.add(1),
            (false, true) => counters.polytope_lemmas.add(1),
            (false, false) => {}
        }
    }
}
