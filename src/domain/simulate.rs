//! Simulation of a cone on a set of states that is grown from one point.

use super::{Domain, WIDEST, WordSet};
use crate::term::{Op, Tape, Term, TermMap, Terms};

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    /// Still only the value that it has at the point.
    Exact,
    Set(WordSet),
    /// A word too wide for a [`WordSet`] that may have other values.
    Unknown,
}

struct Step {
    op: Op,
    width: u32,
    args: [usize; 3],
    at_point: Option<WordSet>,
}

pub struct SetSimulator {
    domain: Domain,
    steps: Vec<Step>,
    positions: TermMap<usize>,
    slots: Vec<Slot>,
    changed: Vec<bool>,
}

impl SetSimulator {
    /// Starts at the values in `point`, which must cover the cone of `roots`.
    pub fn new(
        terms: &Terms,
        roots: impl IntoIterator<Item = Term>,
        point: &Tape,
        domain: Domain,
    ) -> SetSimulator {
        let cone: Vec<Term> = terms.cone(roots);
        let positions: TermMap<usize> =
            cone.iter().enumerate().map(|(position, &term)| (term, position)).collect();
        let step = |&term: &Term| -> Step {
            let node = terms[term];
            let at_point =
                (node.sort.width <= WIDEST).then(|| WordSet::exactly(&point.bv(term)).seen_by(domain));
            let operand = |i: usize| -> usize {
                positions[node.operands().get(i).or(node.operands().first()).unwrap_or(&term)]
            };
            Step { op: node.op, width: node.sort.width, args: [0, 1, 2].map(operand), at_point }
        };
        let steps: Vec<Step> = cone.iter().map(step).collect();
        SetSimulator {
            domain,
            slots: vec![Slot::Exact; steps.len()],
            changed: vec![false; steps.len()],
            steps,
            positions,
        }
    }

    /// A superset of the values of `term`, or none if it is too wide.
    pub fn get(&self, term: Term) -> Option<WordSet> {
        self.set_at(self.positions[&term])
    }

    fn set_at(&self, position: usize) -> Option<WordSet> {
        match self.slots[position] {
            Slot::Exact => self.steps[position].at_point,
            Slot::Set(set) => Some(set),
            Slot::Unknown => None,
        }
    }

    /// Lets `var` range over `set` (over everything, for none) if `target` then still has its one value.
    pub fn try_widen(&mut self, var: Term, set: Option<WordSet>, target: Term) -> bool {
        let undo: Vec<(usize, Slot)> = self.update(var, set);
        let kept: bool = self.slots[self.positions[&target]] == Slot::Exact;
        if !kept {
            undo.into_iter().for_each(|(position, slot)| self.slots[position] = slot);
        }
        kept
    }

    /// Lets `var` range over `set`, which must hold its value at the point.
    pub fn widen(&mut self, var: Term, set: Option<WordSet>) {
        self.update(var, set);
    }

    fn update(&mut self, var: Term, set: Option<WordSet>) -> Vec<(usize, Slot)> {
        let Some(&start) = self.positions.get(&var) else { return Vec::new() };
        let mut undo: Vec<(usize, Slot)> = Vec::new();
        for position in start..self.steps.len() {
            let slot: Slot = if position == start {
                self.slot_for(position, set.map(|set| set.seen_by(self.domain)))
            } else if self.steps[position].args.iter().any(|&arg| self.changed[arg]) {
                self.evaluate(position)
            } else {
                continue;
            };
            if slot != self.slots[position] {
                undo.push((position, std::mem::replace(&mut self.slots[position], slot)));
                self.changed[position] = true;
            }
        }
        undo.iter().for_each(|&(position, _)| self.changed[position] = false);
        undo
    }

    fn slot_for(&self, position: usize, set: Option<WordSet>) -> Slot {
        match (set, self.steps[position].width) {
            (Some(set), _) if set.only().is_some() => Slot::Exact,
            (Some(set), _) => Slot::Set(set),
            (None, width @ ..=WIDEST) => Slot::Set(WordSet::any(width)),
            (None, _) => Slot::Unknown,
        }
    }

    fn evaluate(&self, position: usize) -> Slot {
        let Step { op, width, args, .. } = self.steps[position];
        if args.iter().all(|&arg| self.slots[arg] == Slot::Exact) {
            return Slot::Exact;
        }
        let [a, b, c]: [Option<WordSet>; 3] = args.map(|arg| self.set_at(arg));
        if op == Op::Ite {
            return match a.and_then(WordSet::only) {
                Some(choice) => self.slots[args[2 - choice as usize]],
                None => self.slot_for(position, b.zip(c).map(|(b, c)| b.join(c))),
            };
        }
        self.slot_for(
            position,
            a.zip(b).filter(|_| width <= WIDEST).map(|(a, b)| WordSet::apply(self.domain, op, width, a, b)),
        )
    }
}
