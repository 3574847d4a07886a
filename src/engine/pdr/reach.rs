//! The frames together with their solver: the questions about reachability that every part of PDR asks.

use super::atoms::{Atom, Atoms, Unit};
use super::backend::{Backend, Step};
use super::frames::{Addition, Frames, Lemma};
use crate::circuit::Lit;
use crate::control::Outcome;

pub struct Reach<B> {
    pub atoms: Atoms,
    pub backend: B,
    pub frames: Frames,
}

impl<B: Backend> Reach<B> {
    pub fn add_frame(&mut self) {
        self.backend.add_frame(&mut self.atoms);
        self.frames.levels.push(Vec::new());
    }

    pub fn meets_initial(&mut self, unit: &[Lit]) -> Outcome<bool> {
        if unit.iter().any(|&lit| self.atoms.initially(lit) == Some(false)) {
            return Ok(false);
        }
        let is_simple =
            |&lit: &Lit| self.atoms.initially(lit).is_some() || matches!(self.atoms[lit], Atom::Bit { .. });
        Ok(unit.iter().all(is_simple) || self.backend.meets(&mut self.atoms, 0, unit)?)
    }

    pub fn step(&mut self, frame: usize, unit: &[Lit], from_outside: bool) -> Outcome<Step> {
        let mut ordered: Unit = unit.to_vec();
        self.atoms.sort_by_falling_activity(&mut ordered);
        self.backend.step(&mut self.atoms, frame, &ordered, from_outside)
    }

    /// The part of `unit` that the last blocked step needed, in the same order, still outside the initial states.
    pub fn core(&mut self, unit: &[Lit]) -> Outcome<Unit> {
        let core: Unit = unit.iter().copied().filter(|&lit| self.backend.needed(lit)).collect();
        if core.len() == unit.len() || !self.meets_initial(&core)? {
            return Ok(core);
        }
        let excluding = unit.iter().copied().filter(|&lit| self.atoms.initially(lit) == Some(false));
        Ok(match excluding.max_by_key(|&lit| self.atoms.activity(lit).to_bits()) {
            Some(kept) => unit.iter().copied().filter(|lit| *lit == kept || core.contains(lit)).collect(),
            None => unit.to_vec(),
        })
    }

    /// If `unit` can be excluded from `frame`, a part of it that can.
    pub fn try_exclude(&mut self, frame: usize, unit: &[Lit]) -> Outcome<Option<Unit>> {
        if !self.backend.accepts(&mut self.atoms, unit)
            || self.meets_initial(unit)?
            || self.step(frame - 1, unit, true)? != Step::Blocked
        {
            return Ok(None);
        }
        self.core(unit).map(Some)
    }

    /// Pushes a unit that is excluded from `frame` as far as it goes, and adds it. Returns it and that frame.
    pub fn learn(&mut self, mut unit: Unit, mut frame: usize) -> Outcome<(Unit, usize)> {
        while frame < self.frames.top() && self.step(frame, &unit, true)? == Step::Blocked {
            (unit, frame) = (self.core(&unit)?, frame + 1);
        }
        self.add_lemma(&unit, frame)?;
        Ok((unit, frame))
    }

    pub fn add_lemma(&mut self, unit: &[Lit], frame: usize) -> Outcome<()> {
        let Addition { lemma, first, replaced } =
            self.frames.add(&self.atoms, Lemma::new(&self.atoms, unit), frame);
        replaced.iter().for_each(|(old, last)| self.backend.retire(old, *last));
        self.backend.add_lemma(&mut self.atoms, &lemma, first, frame)
    }
}
