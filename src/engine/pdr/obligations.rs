//! Proof obligations, and the order in which they are taken up.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::atoms::Unit;
use super::frames::Lemma;
use super::specialise::Kind;

/// What is left of an obligation's activity for each frame that it climbs.
const CLIMB_DECAY: f32 = 0.6;

/// A set of states that all lead to a bad state, or to a conjecture.
pub struct Obligation {
    pub states: Lemma,
    pub kind: Kind,
    successor: Option<Rc<Obligation>>,
    depth: usize,
    /// Grows with every attempt, so it shows where the search is stuck.
    pub activity: Cell<f32>,
    /// For a conjecture and its predecessors, the attempts that they have left between them.
    pub allowance: Option<Rc<Cell<u32>>>,
}

impl Obligation {
    pub fn new(states: Lemma, kind: Kind, successor: Option<Rc<Obligation>>) -> Obligation {
        let (depth, allowance) =
            successor.as_ref().map_or((0, None), |next| (next.depth + 1, next.allowance.clone()));
        Obligation { states, kind, successor, depth, activity: Cell::new(0.0), allowance }
    }

    /// This obligation and those that it leads to.
    pub fn chain(&self) -> impl Iterator<Item = &Obligation> {
        std::iter::successors(Some(self), |obligation| obligation.successor.as_deref())
    }

    pub fn path(&self) -> Vec<Unit> {
        self.chain().map(|obligation| obligation.states.unit.to_vec()).collect()
    }

    pub fn is_root(&self) -> bool {
        self.depth == 0
    }
}

impl Drop for Obligation {
    /// A long chain would otherwise be dropped by recursion.
    fn drop(&mut self) {
        let mut next: Option<Rc<Obligation>> = self.successor.take();
        while let Some(mut last_owner) = next.and_then(Rc::into_inner) {
            next = last_owner.successor.take();
        }
    }
}

/// Lowest frame first, then the farthest from a bad state, then the smallest, then the newest.
type Priority = (usize, Reverse<usize>, usize, Reverse<u64>);

#[derive(Default)]
pub struct Obligations {
    queue: BTreeMap<Priority, Rc<Obligation>>,
    clock: u64,
}

impl Obligations {
    pub fn push(&mut self, obligation: Rc<Obligation>, frame: usize) {
        self.clock += 1;
        self.queue.insert(
            (frame, Reverse(obligation.depth), obligation.states.unit.len(), Reverse(self.clock)),
            obligation,
        );
    }

    /// Queues an obligation again just above the `last` frame from which it is now excluded.
    pub fn climb(&mut self, obligation: Rc<Obligation>, from: usize, last: usize) {
        if let Some(frame) = last.checked_add(1) {
            obligation.activity.update(|activity| activity * CLIMB_DECAY.powi((frame - from) as i32));
            self.push(obligation, frame);
        }
    }

    pub fn pop(&mut self, top: usize) -> Option<(Rc<Obligation>, usize)> {
        let ((frame, ..), obligation) =
            self.queue.first_entry().filter(|entry| entry.key().0 <= top)?.remove_entry();
        Some((obligation, frame))
    }
}
