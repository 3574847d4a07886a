//! Conflict analysis: learnt clauses, and the assumptions behind a refutation.

use super::clauses::{ClauseRef, Kind};
use super::{ACTIVE, Origin, Solver};
use crate::circuit::Lit;

const UNSEEN: u8 = 0;
/// In the learnt clause, or implied by literals that are.
const SEEN: u8 = 1;
const NEEDED: u8 = 2;

/// How far back the search for redundant literals looks.
const MINIMISE_DEPTH: u32 = 100;

#[derive(Clone, Default)]
pub(super) struct Scratch {
    marks: Vec<u8>,
    marked: Vec<u32>,
    learnt: Vec<Lit>,
    core: Vec<Lit>,
    in_core: Vec<bool>,
}

impl Scratch {
    pub fn grow(&mut self, vars: usize) {
        self.marks.resize(vars, UNSEEN);
        self.in_core.resize(2 * vars, false);
    }

    pub fn clear_core(&mut self) {
        self.core.drain(..).for_each(|lit| self.in_core[lit.index()] = false);
    }

    pub fn in_core(&self, lit: Lit) -> bool {
        self.in_core[lit.index()]
    }

    fn add_to_core(&mut self, lit: Lit) {
        self.in_core[lit.index()] = true;
        self.core.push(lit);
    }

    #[inline]
    fn mark(&mut self, var: usize, mark: u8) {
        self.marks[var] = mark;
        self.marked.push(var as u32);
    }

    fn unmark_all(&mut self) {
        self.marked.drain(..).for_each(|var| self.marks[var as usize] = UNSEEN);
    }
}

impl Solver {
    /// Learns the clause at the first unique implication point, jumps back and asserts it.
    pub(super) fn learn(&mut self, conflict: ClauseRef) {
        let mut learnt: Vec<Lit> = std::mem::take(&mut self.scratch.learnt);
        learnt.clear();
        learnt.push(ACTIVE);
        self.arena.clock = self.arena.clock.wrapping_add(1).max(1);
        let (level, mut open, mut position, mut reason) =
            (self.levels.len() as u32, 0, self.trail.len(), conflict);
        learnt[0] = loop {
            self.arena.touch(reason);
            for &lit in self.arena.lits(reason) {
                let its_level: u32 = self.origins[lit.var()].level;
                if self.scratch.marks[lit.var()] == UNSEEN && its_level > 0 {
                    self.scratch.mark(lit.var(), SEEN);
                    self.order.bump(lit.var());
                    if its_level == level { open += 1 } else { learnt.push(lit) }
                }
            }
            position = self.trail[..position]
                .iter()
                .rposition(|lit| self.scratch.marks[lit.var()] == SEEN)
                .expect("one is open");
            open -= 1;
            if open == 0 {
                break !self.trail[position];
            }
            reason = self.origins[self.trail[position].var()].reason;
        };
        let levels: u64 =
            learnt[1..].iter().fold(0, |levels, lit| levels | 1 << (self.origins[lit.var()].level & 63));
        let asserted: Lit = learnt[0];
        learnt.retain(|&lit| lit == asserted || !self.is_implied(lit.var(), levels, 0));
        self.scratch.unmark_all();
        self.order.decay();

        let Some(deepest) = (1..learnt.len()).max_by_key(|&i| self.origins[learnt[i].var()].level) else {
            self.backtrack(0);
            self.assign(asserted, ClauseRef::NONE);
            self.scratch.learnt = learnt;
            return;
        };
        learnt.swap(1, deepest);
        self.backtrack(self.origins[learnt[1].var()].level as usize);
        let kind: Kind = if learnt.contains(&!ACTIVE) { Kind::Temporary } else { Kind::Learnt };
        let clause: ClauseRef = self.attach(&learnt, kind, self.arena.clock);
        self.assign(asserted, clause);
        self.scratch.learnt = learnt;
    }

    /// Whether the other literals of the learnt clause, on the given `levels`, imply this one.
    fn is_implied(&mut self, var: usize, levels: u64, depth: u32) -> bool {
        let Origin { reason, level } = self.origins[var];
        if depth > 0 && (level == 0 || self.scratch.marks[var] != UNSEEN) {
            return level == 0 || self.scratch.marks[var] == SEEN;
        }
        if reason == ClauseRef::NONE || levels >> (level & 63) & 1 == 0 || depth > MINIMISE_DEPTH {
            return false;
        }
        let implied: bool = (0..self.arena.lits(reason).len()).all(|i| {
            let other: usize = self.arena.lits(reason)[i].var();
            other == var || self.is_implied(other, levels, depth + 1)
        });
        if depth > 0 {
            self.scratch.mark(var, if implied { SEEN } else { NEEDED });
        }
        implied
    }

    /// Collects the assumptions that falsify `conflict` at level 1.
    pub(super) fn find_core(&mut self, conflict: ClauseRef) {
        self.arena.touch(conflict);
        self.arena.lits(conflict).iter().for_each(|lit| self.scratch.mark(lit.var(), SEEN));
        self.trace_to_assumptions();
    }

    /// Collects `assumption` and the earlier ones that falsify it.
    pub(super) fn find_core_against(&mut self, assumption: Lit) {
        self.scratch.add_to_core(assumption);
        self.scratch.mark(assumption.var(), SEEN);
        self.trace_to_assumptions();
    }

    fn trace_to_assumptions(&mut self) {
        let mut next: usize = 0;
        while let Some(&var) = self.scratch.marked.get(next) {
            next += 1;
            let (Origin { reason, level }, plain) = (self.origins[var as usize], Lit::of(var as usize));
            if level == 0 || plain == ACTIVE {
                continue;
            }
            if reason == ClauseRef::NONE {
                self.scratch.add_to_core(plain.flip_if(self.value(plain) == Some(false)));
                continue;
            }
            self.arena.touch(reason);
            for lit in self.arena.lits(reason) {
                if self.scratch.marks[lit.var()] == UNSEEN {
                    self.scratch.mark(lit.var(), SEEN);
                }
            }
        }
        self.scratch.unmark_all();
    }
}
