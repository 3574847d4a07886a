//! Generalisation by dropping literals, with counterexamples to generalisation (CTGs) blocked on the way.

use fastrand::Rng;

use super::atoms::{Atom, Atoms, Unit};
use super::backend::{Backend, Step};
use super::frames::Lemma;
use super::reach::Reach;
use crate::circuit::Lit;
use crate::control::Outcome;

/// The share of lemmas whose literals are tried in a random order, which gets the search out of ruts.
const SHUFFLED: f32 = 0.2;

/// How hard to try when a literal cannot be dropped at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// How many CTGs in a row may be blocked.
    pub ctgs: u32,
    /// How many attempts one CTG and its own predecessors may use.
    pub budget: u32,
}

impl Effort {
    pub const PLAIN: Effort = Effort { ctgs: 0, budget: 0 };
    pub const CTG: Effort = Effort { ctgs: 3, budget: 1 };

    /// More effort the more often the search has returned to the nearest successors (arXiv 2501.02480).
    pub fn for_activity(activity: f32) -> Effort {
        match activity {
            ..10.0 => Effort::PLAIN,
            ..40.0 => Effort { ctgs: 2 + (activity as u32 - 10) / 10, budget: 1 },
            _ => Effort { ctgs: 5, budget: 5 + (2.0 * (activity - 40.0).powf(0.45)) as u32 },
        }
    }
}

/// Tries to drop each literal of `unit` in turn. `attempt` gets the present unit, the candidate and the
/// literals that have to stay, and returns the part of the candidate that will do, in the same order.
pub fn drop_literals(
    mut unit: Unit,
    mut kept: Unit,
    mut attempt: impl FnMut(&[Lit], Unit, &[Lit]) -> Outcome<Option<Unit>>,
) -> Outcome<Unit> {
    let mut position: usize = 0;
    while let Some(offset) = unit[position..].iter().position(|lit| !kept.contains(lit)) {
        position += offset;
        let mut candidate: Unit = unit.clone();
        let dropped: Lit = candidate.remove(position);
        match attempt(&unit, candidate, &kept)? {
            Some(smaller) => (unit, position) = (smaller, 0),
            None => kept.push(dropped),
        }
    }
    Ok(unit)
}

pub struct Generaliser {
    pub rng: Rng,
}

impl Generaliser {
    /// Least active literals first, and last those of the lemma that excludes the unit one frame lower.
    pub fn order(&mut self, atoms: &Atoms, unit: &mut Unit, parent: Option<&Lemma>) {
        if self.rng.f32() < SHUFFLED {
            self.rng.shuffle(unit);
        } else {
            atoms.sort_by_falling_activity(unit);
            unit.reverse();
        }
        if let Some(parent) = parent {
            unit.sort_by_key(|lit| parent.unit.binary_search(lit).is_ok());
        }
    }

    /// Shrinks a unit that can be excluded from `frame` until no literal can be dropped.
    pub fn minimise<B: Backend>(
        &mut self,
        reach: &mut Reach<B>,
        mut unit: Unit,
        frame: usize,
        effort: Effort,
    ) -> Outcome<Unit> {
        let parent: Option<&Lemma> =
            reach.frames.parent(&reach.atoms, &Lemma::new(&reach.atoms, &unit), frame - 1);
        self.order(&reach.atoms, &mut unit, parent);
        let pinned: Unit =
            unit.iter().copied().filter(|&lit| matches!(reach.atoms[lit], Atom::Location(_))).collect();
        let mut focused: usize = 0;
        let minimal: Unit = drop_literals(unit, pinned, |unit, candidate, kept| {
            if std::mem::replace(&mut focused, unit.len()) != unit.len() {
                reach.backend.focus(frame - 1, Some(unit));
            }
            self.descend(reach, candidate, kept, frame, effort)
        })?;
        reach.backend.focus(frame - 1, None);
        reach.atoms.reward(&minimal);
        Ok(minimal)
    }

    /// Looks for a part of `unit` that can be excluded and still has the `kept` literals.
    fn descend<B: Backend>(
        &mut self,
        reach: &mut Reach<B>,
        mut unit: Unit,
        kept: &[Lit],
        frame: usize,
        effort: Effort,
    ) -> Outcome<Option<Unit>> {
        let mut ctgs: u32 = 0;
        while !reach.meets_initial(&unit)? {
            match reach.step(frame - 1, &unit, true)? {
                Step::Blocked => return reach.core(&unit).map(Some),
                Step::Unknown => break,
                Step::Reached => {}
            }
            // The predecessor must join the excluded region, unless it can be blocked itself.
            let (joined, lost): (Unit, Unit) =
                unit.iter().partition(|&&lit| reach.backend.holds(&mut reach.atoms, lit));
            // Blocking a CTG even when the join must fail solved fewer models.
            if lost.is_empty() || lost.iter().any(|lit| kept.contains(lit)) {
                break;
            }
            if ctgs < effort.ctgs
                && frame > 1
                && let Some(predecessor) = reach.backend.lift(&mut reach.atoms, Some(&unit), false)?
                && self.block(reach, predecessor, frame - 1, &mut effort.budget.clone())?
            {
                ctgs += 1;
            } else {
                (unit, ctgs) = (joined, 0);
            }
        }
        Ok(None)
    }

    /// Tries to exclude a cube from `frame`, and its predecessors first, within a `budget` of attempts.
    pub fn block<B: Backend>(
        &mut self,
        reach: &mut Reach<B>,
        cube: Unit,
        frame: usize,
        budget: &mut u32,
    ) -> Outcome<bool> {
        if frame == 0 || reach.meets_initial(&cube)? {
            return Ok(false);
        }
        *budget -= 1;
        while reach.step(frame - 1, &cube, true)? != Step::Blocked {
            let predecessor: Option<Unit> =
                if *budget > 0 { reach.backend.lift(&mut reach.atoms, Some(&cube), false)? } else { None };
            match predecessor {
                Some(predecessor) if self.block(reach, predecessor.clone(), frame - 1, budget)? => {}
                _ => return Ok(false),
            }
        }
        let core: Unit = reach.core(&cube)?;
        let minimal: Unit = self.minimise(reach, core, frame, Effort::PLAIN)?;
        reach.learn(minimal, frame).map(|_| true)
    }
}
