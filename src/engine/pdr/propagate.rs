//! Propagation of lemmas to later frames, the fixed-point test, and promotion to the infinite frame.

use super::atoms::Unit;
use super::backend::{Backend, FOREVER, Step};
use super::frames::Lemma;
use super::reach::Reach;
use crate::control::Outcome;
use crate::term::deeper;

/// Pushes lemmas forward. If a frame is left with none of its own, returns the invariant.
pub fn propagate<B: Backend>(reach: &mut Reach<B>) -> Outcome<Option<Vec<Unit>>> {
    let top: usize = reach.frames.top();
    for frame in reach.frames.lowest_changed..top {
        let mut lemmas: Vec<Lemma> = reach.frames.levels[frame].clone();
        lemmas.sort_by_key(|lemma| lemma.unit.len());
        for lemma in lemmas {
            if reach.frames.levels[frame].iter().any(|kept| kept.id == lemma.id)
                && reach.step(frame, &lemma.unit, false)? == Step::Blocked
            {
                let core: Unit = reach.core(&lemma.unit)?;
                reach.add_lemma(&core, frame + 1)?;
            }
        }
        if reach.frames.levels[frame].is_empty() {
            let lemmas = reach.frames.forever.iter().chain(reach.frames.levels[frame..].iter().flatten());
            return Ok(Some(lemmas.map(|lemma| lemma.unit.to_vec()).collect()));
        }
    }
    reach.frames.lowest_changed = top;
    Ok(None)
}

/// Moves the lemmas of the top frame that are inductive on their own to the infinite frame, and takes
/// in those of other engines.
pub fn promote<B: Backend>(reach: &mut Reach<B>) -> Outcome<()> {
    for unit in reach.backend.exchange(reach.frames.top()) {
        if reach.frames.excluded_until(&reach.atoms, &Lemma::new(&reach.atoms, &unit), FOREVER).is_none() {
            reach.add_lemma(&unit, FOREVER)?;
        }
    }
    let mut candidates: Vec<Lemma> = reach.frames.levels[reach.frames.top()].clone();
    while let Some(lemma) = candidates.pop() {
        try_promote(reach, &lemma, &mut candidates)?;
    }
    Ok(())
}

/// If another candidate excludes the predecessor that is in the way, that one is tried first.
fn try_promote<B: Backend>(
    reach: &mut Reach<B>,
    lemma: &Lemma,
    candidates: &mut Vec<Lemma>,
) -> Outcome<bool> {
    loop {
        let predecessor: Option<Unit> = match reach.step(FOREVER, &lemma.unit, true)? {
            Step::Blocked => return reach.add_lemma(&lemma.unit, FOREVER).map(|()| true),
            Step::Reached => reach.backend.lift(&mut reach.atoms, Some(&lemma.unit), false)?,
            Step::Unknown => None,
        };
        let Some(predecessor) = predecessor.map(|cube| Lemma::new(&reach.atoms, &cube)) else {
            return Ok(false);
        };
        let Some(position) = candidates.iter().position(|other| other.subsumes(&predecessor, &reach.atoms))
        else {
            return Ok(false);
        };
        let helper: Lemma = candidates.swap_remove(position);
        if !deeper(|| try_promote(reach, &helper, candidates))? {
            return Ok(false);
        }
    }
}
